package main

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

func translate(line string) string {
	var o serveOptions
	o.command()
	args, err := o.resolver.translateArguments(strings.Fields(line))
	if err != nil {
		return err.Error()
	}
	return strings.Join(append(args, o.resolver.idle...), " ")
}

func TestCommandLineFollowsMysqld(t *testing.T) {
	for line, want := range map[string]string{
		"mysqld --port 1 -P2 -u mysqld":                "--port=1 --port=2 --user=mysqld",
		"--skip-local-infile --enable-local_infile":    "--local-infile=OFF --local-infile=ON",
		"--skip-local-infile=0 --skip-networking=ON":   "--local-infile=ON --skip-networking=true",
		"--loose-no-such 3 --loose-max-connections 5":  "--max-connections=5",
		"--mysqlx=0 --skip-symbolic-links":             "",
		"--innodb-open-files 3 --skip-host-cache":      "innodb-open-files host-cache",
		"--innodb-buffer-pool-size=1G":                 "--innodb-buffer-pool-size=1G innodb-buffer-pool-size",
		"--skip-port --no-such":                        "unknown flag: --skip-port, --no-such",
		"--datadir":                                    "option datadir needs a value",
		"--mysql-native-password=ON --loose-mysqlx=ON": "option loose-mysqlx would",
		"--skip-grant-tables":                          "option skip-grant-tables would",
	} {
		if got := translate(line); got != want && (!strings.HasSuffix(want, "would") || !strings.HasPrefix(got, want)) {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

// Whatever the arguments are, an option that follows them is the last, unless it is taken for a value.
func FuzzArguments(f *testing.F) {
	f.Add("mysqld --skip-x --loose-y=1 -P 3 --")
	f.Fuzz(func(t *testing.T, line string) {
		var o serveOptions
		o.command()
		args, err := o.resolver.translateArguments(append(strings.Fields(line), "--port=1"))
		if err == nil && !strings.HasSuffix(args[len(args)-1], "--port=1") {
			t.Errorf("got %q", args)
		}
	})
}

func TestPackagedOptionFilesStartTheServer(t *testing.T) {
	etc, run, dir := t.TempDir(), t.TempDir(), t.TempDir()
	included := filepath.Join(etc, "conf.d")
	must(0, os.Mkdir(included, 0o700))
	writeFile(included, "mysql.cnf", "[mysql]\nprompt = x")
	writeFile(included, "notes.txt", "not an option file")
	writeFile(included, "mysqld.cnf", strings.Join([]string{
		"[mysqld]", "pid-file = " + run + "/pid", "bind-address = 127.0.0.1,127.0.0.1", "mysqlx-bind-address = 127.0.0.1",
		"key_buffer_size = 16M", "myisam-recover-options = BACKUP", "max_binlog_size = 100M", "host-cache-size=0",
		"skip-name-resolve", "secure-file-priv=NULL", "tls_version = TLSv1.3", "tmpdir = " + run,
	}, "\n"))
	top := writeFile(etc, "my.cnf", "!includedir "+included+"/\n")
	cmd := command(t, "--datadir", dir, "--port=0", "--defaults-file", top, "mysqld", "--skip-log-bin",
		"--default-authentication-plugin=mysql_native_password", "--innodb-flush-neighbors=0", "--mysqlx=0",
		"--lower-case-table-names=1", "--init-connect=SET @greeted = 1", "--skip-performance-schema")
	p := launch(t, cmd)
	root := p.connect(t, "root").
		run("CREATE DATABASE Shop; CREATE USER app IDENTIFIED BY 'pw'; GRANT ALL ON SHOP.* TO app")
	root.expect("SELECT CONCAT_WS(' ', @@tls_version, @@tmpdir, plugin) FROM mysql.user WHERE user = 'app'",
		"TLSv1.3 "+run+" mysql_native_password")
	p.connect(t, "app:pw").run("CREATE TABLE shop.T (a INT); INSERT INTO sHop.t VALUES (2)").
		expect("SELECT @greeted + T.a FROM SHOP.t", "3")
	contains(t, string(must(os.ReadFile(run+"/pid"))), strconv.Itoa(p.Process.Pid))
	p.stop(t)
	if _, err := os.Stat(run + "/pid"); err == nil {
		t.Error("the pid file outlived the server")
	}

	succeed(t, "--validate-config", "--defaults-file", top, "--log-error", "--log-error="+run+"/log")
	contains(t, string(must(os.ReadFile(run+"/log"))), "no effect", "key-buffer-size", "myisam-recover-options")
	refuse(t, command(t, "--defaults-file", writeFile(etc, "my.cnf", "!include "+top)), "more than 10 deep")
}

func packed(newWriter func(io.Writer) (io.WriteCloser, error), text string) string {
	var out bytes.Buffer
	writer := must(newWriter(&out))
	must(io.WriteString(writer, text))
	must(0, writer.Close())
	return out.String()
}

func TestImageVariablesAndScripts(t *testing.T) {
	dir, scripts := t.TempDir(), t.TempDir()
	writeFile(scripts, "1.sql.xz", packed(func(w io.Writer) (io.WriteCloser, error) { return xz.NewWriter(w) },
		"CREATE TABLE test.t (n INT)"))
	writeFile(scripts, "2.sql.zst", packed(func(w io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(w) },
		"INSERT INTO test.t VALUES (7)"))
	if _, err := exec.LookPath("bash"); err == nil {
		writeFile(scripts, "3.sh", `test -S "$MYSQL_UNIX_PORT"; mysql_note "with $MYSQL_ROOT_PASSWORD"`)
	}
	var stdout strings.Builder
	cmd := serving(t, dir, "--initdb-dir", scripts)
	cmd.Stdout = &stdout
	cmd.Env = append(cmd.Env, "PATH="+os.Getenv("PATH"), "MYSQL_RANDOM_ROOT_PASSWORD=yes", "MYSQL_ROOT_HOST=10.%")
	launch(t, cmd).stop(t)
	password := regexp.MustCompile(`GENERATED ROOT PASSWORD: (\w+)`).FindStringSubmatch(stdout.String())[1]
	root := launch(t, serving(t, dir)).connect(t, "root:"+password)
	root.expect("SELECT GROUP_CONCAT(host, n ORDER BY host) FROM mysql.user, test.t", "10.%7,localhost7")

	cmd = serving(t, t.TempDir(), "--initdb-dir", t.TempDir())
	cmd.Env = append(cmd.Env, "MYSQL_ALLOW_EMPTY_PASSWORD=yes")
	launch(t, cmd).connect(t, "root").
		expect("SELECT CONCAT(@@allow_empty_password, COUNT(*)) FROM mysql.user WHERE user = 'root'", "12")
}

func TestKeyOutlivesARestart(t *testing.T) {
	const query = "SELECT variable_value FROM performance_schema.global_status WHERE variable_name = 'Rsa_public_key'"
	dir := t.TempDir()
	p := launch(t, serving(t, dir))
	key := p.connect(t, "root").value(query)
	p.stop(t)
	launch(t, serving(t, dir)).connect(t, "root").expect(query, string(must(os.ReadFile(dir+"/public_key.pem"))))
	contains(t, key, string(must(os.ReadFile(dir+"/public_key.pem"))))
}
