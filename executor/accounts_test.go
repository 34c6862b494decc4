package executor_test

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/percolite/percolite"
)

// login returns the account that a client gets, or the whole text of its refusal.
func (s *server) login(t *testing.T, account, path string) string {
	c, err := s.dial(t, account, path)
	if err != nil {
		return err.Error()
	}
	defer c.close()
	return c.ask("SELECT CURRENT_USER()")
}

func (s *server) expectLogin(t *testing.T, account, path, want string) {
	t.Helper()
	if got := s.login(t, account, path); !strings.HasPrefix(got, want) {
		t.Errorf("%s/%s: got %s, want %s", account, path, got, want)
	}
}

func TestPasswords(t *testing.T) {
	s := startServer(t, percolite.Config{})
	s.root.run("CREATE USER sha IDENTIFIED BY 'pä55', old IDENTIFIED WITH mysql_native_password BY 'pä55'")
	for _, user := range []string{"sha", "old"} {
		for _, path := range []string{"?tls=skip-verify", "", ""} {
			s.expectLogin(t, user+":pä55", path, user+"@%")
			s.expectLogin(t, user+":wrong", path, "Error 1045")
			s.expectLogin(t, user, path, "Error 1045")
		}
		// SHOW CREATE USER carries the hash to another server.
		definition := s.root.ask("SHOW CREATE USER " + user)
		s.root.run("ALTER USER " + user + " IDENTIFIED BY 'new'")
		s.expectLogin(t, user+":pä55", "", "Error 1045")
		s.root.run("DROP USER "+user, definition)
		s.expectLogin(t, user+":pä55", "", user+"@%")
	}
	s.expectLogin(t, "root:any", "", "Error 1045")
}

func TestUnknownUserLooksLikeAWrongPassword(t *testing.T) {
	s := startServer(t, percolite.Config{})
	s.root.run("CREATE USER known IDENTIFIED BY 'secret' ACCOUNT LOCK")
	for _, password := range []string{"", ":wrong"} {
		known, unknown := s.login(t, "known"+password, "no_such_database"),
			s.login(t, "nobody"+password, "no_such_database")
		if strings.Replace(known, "known", "nobody", 1) != unknown || !strings.HasPrefix(known, "Error 1045") {
			t.Errorf("%s\n%s", known, unknown)
		}
	}
	s.expectLogin(t, "known:secret", "", "Error 3118")
}

func TestMostSpecificHostWins(t *testing.T) {
	s := startServer(t, percolite.Config{})
	s.root.run("CREATE USER u@'10.%'")
	s.expectLogin(t, "u", "", "Error 1045")
	for _, host := range []string{"%", "127.%", "127.0.0._", "127.0.0.0/255.0.0.0", "127.0.0.0/24", "localhost"} {
		s.root.run("CREATE USER u@'" + host + "'")
		s.expectLogin(t, "u", "", "u@"+host)
	}
}

func TestSecureTransport(t *testing.T) {
	s := startServer(t, percolite.Config{})
	s.root.run("CREATE USER careful REQUIRE SSL")
	s.expectLogin(t, "careful", "", "Error 1045")
	s.expectLogin(t, "careful", "?tls=skip-verify", "careful@%")
	s.root.run("SET GLOBAL require_secure_transport = ON")
	s.expectLogin(t, "root", "", "Error 3159")
	s.connect(t, "root", "?tls=skip-verify").expect("SHOW STATUS LIKE 'Ssl_version'", "Ssl_version,TLSv1.3")
}

func TestRevokeReachesCachedPlans(t *testing.T) {
	s := startServer(t, percolite.Config{})
	s.root.run("CREATE TABLE t (a INT PRIMARY KEY); INSERT INTO t VALUES (1); CREATE USER owner, reader",
		"GRANT SELECT ON t TO owner; CREATE DEFINER = owner VIEW v AS SELECT a FROM t; GRANT SELECT ON v TO reader")
	owner, reader := s.connect(t, "owner", "test"), s.connect(t, "reader", "test")
	prepared, err := owner.PrepareContext(t.Context(), "SELECT a FROM t WHERE a = ?")
	check(t, err)
	defer func() { _ = prepared.Close() }()
	expect := func(direct, throughView string) {
		t.Helper()
		for range 3 {
			owner.expect("SELECT a FROM t WHERE a = 1", direct)
			reader.expect("SELECT a FROM v WHERE a = 1", throughView)
			reader.expect("SELECT a FROM t WHERE a = 1", "error 1142") // whose plan is in the shared cache
			if got := render(prepared.QueryContext(t.Context(), 1)); got != direct {
				t.Errorf("prepared: got %s, want %s", got, direct)
			}
		}
	}
	expect("1", "1")
	s.root.run("REVOKE SELECT ON t FROM owner")
	expect("error 1142", "error 1356")
	s.root.run("DROP USER owner")
	expect("error 1142", "error 1449")
}

func TestTemporaryTableDoesNotStandInWithinAView(t *testing.T) {
	s := startServer(t, percolite.Config{})
	s.root.run("CREATE TABLE allowed (id INT); CREATE TABLE secret (id INT); INSERT INTO secret VALUES (1)",
		"CREATE VIEW v AS SELECT id FROM secret JOIN allowed USING (id)",
		"CREATE USER u; GRANT CREATE TEMPORARY TABLES ON test.* TO u; GRANT SELECT ON v TO u")
	u := s.connect(t, "u", "test")
	u.run("CREATE TEMPORARY TABLE allowed (id INT)", "INSERT INTO allowed VALUES (1)")
	u.expect("SELECT * FROM v", "")
}

func TestListingsShowOnlyWhatTheAccountMaySee(t *testing.T) {
	s := startServer(t, percolite.Config{})
	s.root.run("CREATE DATABASE hidden; CREATE TABLE hidden.classified (classified INT PRIMARY KEY CHECK "+
		"(classified > 0))",
		"CREATE TABLE classified (a INT); CREATE TABLE open (a INT); CREATE VIEW v AS SELECT classified AS a FROM "+
			"hidden.classified",
		"CREATE USER u, classified; GRANT SELECT ON open TO u; GRANT SELECT ON v TO u; "+
			"GRANT ALL ON hidden.* TO classified")
	s.connect(t, "classified", "hidden")
	u := s.connect(t, "u", "test")
	u.expect("SHOW DATABASES", "information_schema;performance_schema;test")
	u.expect("SHOW TABLES", "open;v")
	for table := range strings.SplitSeq(u.ask("SELECT CONCAT(table_schema, '.', table_name) FROM "+
		"information_schema.tables"), ";") {
		if got := u.ask("SELECT * FROM " + table); strings.Contains(got, "classified") ||
			strings.HasPrefix(got, "error") && got != "error 1227" && got != "error 1142" {
			t.Errorf("%s shows %.300s", table, got)
		}
	}
}

func TestPasswordsAreNeverShown(t *testing.T) {
	var log bytes.Buffer
	s := startServer(t, percolite.Config{
		Logger:    slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})),
		Variables: map[string]string{"slow_query_log": "ON", "long_query_time": "0"},
	})
	statements := []string{
		"CREATE USER u IDENTIFIED BY 'hunter2'", `ALTER USER u IDENTIFIED WITH mysql_native_password BY "hunter2"`,
		"SET PASSWORD FOR u = 'hunter2'", "/*!80000 ALTER USER u identified/**/by'hunter2' */",
		`PREPARE s FROM "ALTER USER u IDENTIFIED BY 'hunter2'"`, "ALTER USER u IDENTIFIED BY 'hunter2",
		"ALTER USER u IDENTIFIED BY hunter2",
	}
	watcher := s.connect(t, "root", "")
	for _, statement := range statements[:4] {
		// The global read lock keeps the statement running.
		watcher.run("FLUSH TABLES WITH READ LOCK")
		done := make(chan string)
		go func() { done <- s.root.ask(statement) }()
		list := ""
		for !strings.Contains(list, "Waiting for global read lock") {
			list = watcher.ask("SHOW FULL PROCESSLIST")
		}
		list += watcher.ask("SELECT * FROM information_schema.DATA_LOCK_WAITS") + watcher.ask("SELECT * "+
			"FROM mysql.user")
		watcher.run("UNLOCK TABLES")
		if result := <-done; result != "" || strings.Contains(list, "hunter2") {
			t.Errorf("%s: %s\n%s", statement, result, list)
		}
	}
	for _, statement := range statements[4:] {
		s.root.ask(statement)
	}
	s.expectLogin(t, "u:hunter2x", "", "Error 1045")
	check(t, s.Close())
	if text := log.String(); strings.Contains(text, "hunter2") || !strings.Contains(text, "slow statement") {
		t.Errorf("the log is:\n%s", text)
	}
	_, err := percolite.Start(percolite.Config{InitSQL: "ALTER USER IDENTIFIED BY 'hunter2'"})
	if err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a faulty init file gave: %v", err)
	}
}

func TestLostRootPasswordIsResetByInitSQL(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	first, err := percolite.Start(percolite.Config{Dir: dir, RootPassword: "lost"})
	check(t, err)
	check(t, first.Close())
	second, err := percolite.Start(percolite.Config{
		Dir: dir, Addr: "127.0.0.1:0", RootPassword: "ignored",
		InitSQL: "-- reset\r\nALTER USER root@localhost IDENTIFIED BY 'found';\r\n-- the end\r\n",
	})
	check(t, err)
	defer func() { check(t, second.Close()) }()
	s := &server{Server: second}
	s.expectLogin(t, "root:found", "", "root@localhost")
	s.expectLogin(t, "root:lost", "", "Error 1045")
	if info, err := os.Stat(dir); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o700 {
		t.Errorf("the data directory is %v: %v", info.Mode(), err)
	}
}
