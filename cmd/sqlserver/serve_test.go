package main

import (
	"bytes"
	"compress/gzip"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/spf13/pflag"
)

func TestRefusalsAreOneLineAndChangeNothing(t *testing.T) {
	inUse, parent, foreign, newer := t.TempDir(), t.TempDir(), t.TempDir(), t.TempDir()
	first := launch(t, serving(t, inUse))
	writeFile(foreign, "notes.txt", "mine")
	writeFile(newer, "FORMAT", "Percolite data directory, format 999\n")
	fresh := filepath.Join(parent, "new")
	for _, c := range []struct {
		want, watched string
		cmd           *exec.Cmd
	}{
		{"another server is using it", inUse, serving(t, inUse)},
		{"another server is using it", inUse, command(t, "check", "--datadir", inUse)},
		{"address already in use", parent, serving(t, fresh, "--port", first.port)},
		{"address already in use", parent, serving(t, fresh, "--status-port", first.port)},
		{"is not a Percolite data directory", foreign, serving(t, foreign)},
		{"format 999 is newer", newer, serving(t, newer)},
		{"missing or empty", parent, command(t, "check", "--datadir", fresh)},
		{"unknown flag: --no-such-thing", parent, serving(t, fresh, "--no-such-thing")},
		{"can't be set to the value of 'sideways'", parent, serving(t, fresh, "--tidb-txn-mode=sideways")},
		{"no such file", parent, serving(t, fresh, "--init-file", filepath.Join(parent, "absent.sql"))},
	} {
		before := fingerprint(c.watched)
		refuse(t, c.cmd, c.want)
		if after := fingerprint(c.watched); after != before {
			t.Errorf("sqlserver %v changed\n%sinto\n%s", c.cmd.Args[1:], before, after)
		}
	}
	first.connect(t, "root").run("CREATE TABLE test.t (a INT)")
}

func TestSIGTERMDrains(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	p := launch(t, serving(t, dir, "--status-port", "0"))
	idle := p.connect(t,
		"root").run("CREATE TABLE test.t (id INT PRIMARY KEY, v INT); INSERT INTO test.t VALUES (1, 0), (2, 0)")
	idle.run("BEGIN; UPDATE test.t SET v = 100")
	// One statement can finish once the idle transaction is rolled back, and another never.
	finishing := p.connect(t, "root").begin("UPDATE test.t SET v = v + 1 WHERE id = 1")
	idle.awaitWaiters(1)
	endless := p.connect(t, "root").begin("UPDATE test.t SET v = 5 + SLEEP(3600) WHERE id = 2")
	idle.awaitWaiters(2)

	must(0, p.Process.Signal(syscall.SIGTERM))
	if err := <-finishing; err != nil {
		t.Errorf("a running statement was not let finish: %v", err)
	}
	if code, _ := get(t, p.statusURL+"/healthz", ""); code != http.StatusServiceUnavailable {
		t.Errorf("a draining server's health is %d", code)
	}
	if err := <-endless; err == nil {
		t.Error("an aborted statement was acknowledged")
	}
	p.awaitExit(t)
	launch(t, serving(t, dir)).connect(t, "root").expect("SELECT GROUP_CONCAT(v ORDER BY id) FROM test.t", "1,0")
}

func TestSecondSignalEndsAStartThatHangs(t *testing.T) {
	script := writeFile(t.TempDir(), "init.sql", "DO 'begun'; DO SLEEP(3600)")
	p := spawn(t, serving(t, t.TempDir(), "--init-file", script, "--slow-query-log", "--long-query-time=0"))
	p.logUntil(t, "begun")
	must(0, p.Process.Signal(syscall.SIGTERM))
	p.logUntil(t, "shutting down")
	must(0, p.Process.Signal(syscall.SIGTERM))
	if err := p.Wait(); err == nil || !strings.Contains(err.Error(), "terminated") {
		t.Errorf("the process ended with %v", err)
	}
}

func TestConnectionsLeaveTheStoreItsFiles(t *testing.T) {
	const fileLimit = 200
	cmd := serving(t, t.TempDir(), "--cache-size", "8M")
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -n 200 && exec "$@"`, "sh"}, cmd.Args...)
	p := launch(t, cmd)
	writer := p.connect(t, "root").run("CREATE TABLE test.t (pad LONGBLOB)")
	refused := 0
	for range fileLimit + 50 {
		socket := must(net.Dial("tcp", "127.0.0.1:"+p.port))
		t.Cleanup(func() { _ = socket.Close() })
		first := make([]byte, 27)
		must(0, socket.SetDeadline(time.Now().Add(time.Minute)))
		if must(io.ReadFull(socket, first)); bytes.HasSuffix(first, []byte("Too many connections")) {
			refused++
		}
	}
	if refused == 0 {
		t.Error("no connection was refused")
	}
	// Each of these fills a memtable, and so needs a new log and a new table.
	writer.run(strings.Repeat("INSERT INTO test.t VALUES (REPEAT('x', 1 << 20));", 8))
	writer.expect("SELECT COUNT(*) FROM test.t", "8")
}

func TestVersionAndCompletion(t *testing.T) {
	contains(t, succeed(t, "version"), "Percolite", "8.4.0-Percolite")
	contains(t, succeed(t, "--version"), succeed(t, "version"))
	contains(t, succeed(t, "completion", "bash"), "__start_sqlserver")
	contains(t, succeed(t, "__complete", "--status-p"), "--status-port")
}

func TestOptionFile(t *testing.T) {
	files, dir := t.TempDir(), filepath.Join(t.TempDir(), "my data")
	script := writeFile(files, "init.sql", "\ufeffCREATE TABLE test.t AS\r\nSELECT 'a;b' AS s;\r\n-- the end\r\n")
	options := writeFile(files, "my.cnf", "\ufeff"+strings.Join([]string{
		"[client]", "password = not ours",
		"[mysqld]", "# a comment", "; another", `datadir = "` + dir + `"`, "port=0", "init_file = " + script,
		"max_connections = 11  # overridden", "max-allowed-packet = 16M", "sql_mode='ANSI_QUOTES'",
		"default-time-zone = '+02:00'",
		"[Server]", "net_read_timeout=50", "net-read-timeout=60", "collation-server=utf8mb4_unicode_ci", "local-infile",
		"[mysqld-8.0]", "not-ours", "[mysqld-8.4]", "net_read_timeout=77#c", "character-set-server=utf8mb4",
		"slow-query-log", "skip-local-infile", "skip-name-resolve", "loose_no_such_thing = 1",
	}, "\r\n"))
	p := launch(t, command(t, "--max-connections=12", "--defaults-file", options))
	p.connect(t, "root").expect(
		`SELECT CONCAT_WS(' ', s, @@max_connections, @@max_allowed_packet, @@sql_mode, @@time_zone,
			@@slow_query_log, @@local_infile) FROM test.t`,
		"a;b 12 16777216 ANSI_QUOTES +02:00 1 0")
	p.connect(t, "root").expect("SELECT CONCAT_WS(' ', @@net_read_timeout, @@collation_server)", "77 utf8mb4_unicode_ci")
	must(os.Stat(filepath.Join(dir, "FORMAT")))

	for contents, want := range map[string]string{
		"[mysqld]\npig-file = x\nport = 0\nno_such_thing": "unknown options: pig-file, no_such_thing",
		"[mysqld]\ncache-size = many":                     `"many" for "--cache-size"`,
		"[mysqld]\ndatadir":                               "datadir needs a value",
		"[mysqld]\nssl-cert = x":                          "ssl-key",
		"port = 0\r[mysqld]\r":                            "port comes before any group",
		"[mysql]\nport = 0":                               "no [mysqld] group",
		"!includedir conf.d/\n[mysqld]":                   "conf.d/: no such file",
	} {
		refuse(t, serving(t, t.TempDir(), "--defaults-file", writeFile(files, "bad.cnf", contents)), want)
	}
}

func TestFirstStartFollowsTheMySQLImage(t *testing.T) {
	const password = `it's a \ secret`
	dir, scripts := t.TempDir(), t.TempDir()
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	must(io.WriteString(zipper, "INSERT INTO t VALUES (7)"))
	must(0, zipper.Close())
	writeFile(scripts, "2-rows.sql.gz", zipped.String())
	writeFile(scripts, "1-schema.sql", "CREATE TABLE t (n INT); CREATE DATABASE myxshop;")
	writeFile(scripts, "README", "not a script")
	container := func(dir string) *exec.Cmd {
		cmd := serving(t, dir, "--initdb-dir", scripts)
		cmd.Env = append(cmd.Env, "MYSQL_ROOT_PASSWORD=root", "MYSQL_DATABASE=my_shop", "MYSQL_USER=app",
			"MYSQL_PASSWORD_FILE="+writeFile(t.TempDir(), "secret", password+"\n"))
		return cmd
	}
	for range 2 {
		p := launch(t, container(dir))
		app := p.connect(t, "app:"+password)
		app.expect("SELECT GROUP_CONCAT(n) FROM my_shop.t", "7")
		if app.try("USE myxshop") == nil {
			t.Error("the grant reaches another database")
		}
		p.connect(t, "root:root")
		p.stop(t)
	}

	refuse(t, serving(t, t.TempDir(), "--initdb-dir", scripts), "set MYSQL_ROOT_PASSWORD")
	writeFile(scripts, "3-broken.sql", "INSERT INTO absent VALUES (1)")
	halfDone := t.TempDir()
	output, _ := container(halfDone).CombinedOutput()
	contains(t, string(output), "3-broken.sql", "'my_shop.absent' doesn't exist")
	refuse(t, container(halfDone), "did not finish")
	writeFile(scripts, "4.sh", "")
	refuse(t, container(t.TempDir()), `4.sh: exec: "bash"`)
}

func TestManualHasEveryFlag(t *testing.T) {
	manual := string(must(os.ReadFile("../../docs/operations.md")))
	new(serveOptions).command().Flags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden && !strings.Contains(manual, "`--"+flag.Name) {
			t.Errorf("the manual lacks --%s", flag.Name)
		}
	})
}
