package percolite

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/prometheus/client_golang/prometheus"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func start(t testing.TB, cfg Config) *Server {
	t.Helper()
	return closeAtEnd(t, must(Start(cfg)))
}

func closeAtEnd(t testing.TB, s *Server) *Server {
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// A querier is a *sql.DB or a *sql.Conn.
type querier interface {
	ExecContext(context.Context, string, ...any) (sql.Result, error)
	QueryRowContext(context.Context, string, ...any) *sql.Row
}

func run(t testing.TB, db querier, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		if _, err := db.ExecContext(t.Context(), statement); err != nil {
			t.Fatalf("%s: %v", statement, err)
		}
	}
}

func expect(t testing.TB, db querier, query, want string) {
	t.Helper()
	var got string
	if err := db.QueryRowContext(t.Context(), query).Scan(&got); err != nil || got != want {
		t.Errorf("%s: got %q, %v; want %q", query, got, err, want)
	}
}

func errorNumber(err error) uint16 {
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return e.Number
	}
	return 0
}

func expectError(t testing.TB, db querier, statement string, number uint16, text string) {
	t.Helper()
	if _, err := db.ExecContext(t.Context(), statement); errorNumber(err) != number ||
		!strings.Contains(err.Error(), text) {
		t.Errorf("%s: got %v; want error %d with %q", statement, err, number, text)
	}
}

// await polls until something that another goroutine is doing has happened.
func await(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			stacks := make([]byte, 1<<20)
			t.Fatalf("gave up waiting until %s\n%s", what, stacks[:runtime.Stack(stacks, true)])
		}
	}
}

func awaitRow(t testing.TB, db querier, query string) {
	t.Helper()
	await(t, query+" finds a row", func() bool { return db.QueryRowContext(t.Context(), query).Scan(new(any)) == nil })
}

func TestEveryWayInReachesTheServer(t *testing.T) {
	const password = "p@ss/w:rd?"
	for name, cfg := range map[string]Config{
		"no socket": {}, "port": {Addr: "127.0.0.1:0"}, "socket": {Socket: filepath.Join(t.TempDir(), "s")},
		"password": {RootPassword: password}, "port and password": {Addr: "127.0.0.1:0", RootPassword: password},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, cfg)
			run(t, s.DB(), "CREATE TABLE t AS SELECT DATE '2020-01-02' AS d")
			db := must(sql.Open("mysql", s.DSN()+"&multiStatements=true"))
			defer func() { must(0, db.Close()) }()
			run(t, db, "DO 1; DO 2")
			expect(t, db, "SELECT d FROM t", "2020-01-02T00:00:00Z")
		})
	}
}

func TestServersShareNothing(t *testing.T) {
	var servers sync.WaitGroup
	for i := range 4 {
		db := start(t, Config{}).DB()
		servers.Go(func() {
			run(t, db, fmt.Sprint("CREATE TABLE t AS SELECT ", i, " AS n"), "CREATE USER u",
				fmt.Sprint("SET GLOBAL max_connections = ", 10+i))
			expect(t, db, "SELECT CONCAT_WS(' ', n, @@max_connections, GET_LOCK('only', 0), CONNECTION_ID()) FROM t",
				fmt.Sprint(i, 10+i, 1, 1))
		})
	}
	servers.Wait()
}

func TestCloseLeavesNoGoroutine(t *testing.T) {
	before := runtime.NumGoroutine()
	for _, dir := range []string{"", t.TempDir()} {
		s := must(Start(Config{Dir: dir, Addr: "127.0.0.1:0", Metrics: prometheus.NewRegistry()}))
		run(t, s.DB(), "CREATE TABLE t (a INT PRIMARY KEY)", "SET tidb_enable_1pc = OFF", "INSERT INTO t VALUES (1), (2)")
		abandoned := must(s.DB().Conn(context.Background()))
		run(t, abandoned, "BEGIN", "DELETE FROM t")
		must(0, must(s.Clone()).Close())
		must(0, s.Close())
		if err := s.DB().Ping(); err == nil {
			t.Error("the pool of a closed server still works")
		}
		if _, err := s.Clone(); !errors.Is(err, errClosed) {
			t.Errorf("cloning a closed server gave %v", err)
		}
		_ = abandoned.Close() // whatever it says of the server's having gone
	}
	await(t, "the goroutines have ended", func() bool { return runtime.NumGoroutine() <= before })
}

func TestCloneIsWholeAndIndependent(t *testing.T) {
	for _, dir := range []string{"", t.TempDir()} {
		original := start(t,
			Config{Dir: dir, Addr: "127.0.0.1:0", InitSQL: "CREATE TABLE test.t (id SERIAL, v INT, KEY (v))"})
		run(t, original.DB(), "INSERT INTO t (v) VALUES (1), (2)", "CREATE USER u", "SET GLOBAL max_connections = 7")
		uncommitted := must(original.DB().Conn(t.Context()))
		run(t, uncommitted, "BEGIN", "DELETE FROM t")

		clone := closeAtEnd(t, must(original.Clone()))
		run(t, uncommitted, "COMMIT")
		run(t, clone.DB(), "INSERT INTO t (v) VALUES (3)", "DROP USER u", "ADMIN CHECK TABLE t")
		expect(t, original.DB(), "SELECT CONCAT(COUNT(*), (SELECT user FROM mysql.user WHERE user = 'u')) FROM t", "0u")
		must(0, original.Close())

		grandchild := closeAtEnd(t, must(clone.Clone()))
		run(t, grandchild.DB(), "INSERT INTO t (v) VALUES (4)")
		expect(t, grandchild.DB(), "SELECT CONCAT(GROUP_CONCAT(id ORDER BY id), ' ', @@max_connections) FROM t", "1,2,3,4 7")
		expect(t, clone.DB(), "SELECT COUNT(*) FROM t", "3")
		if clone.Addr() == "" || clone.Addr() == grandchild.Addr() {
			t.Errorf("the clones listen on %q and %q", clone.Addr(), grandchild.Addr())
		}
	}
}

// BenchmarkClone clones 50 tables of 20 rows and two secondary indexes, reads from the clone, and closes it.
func BenchmarkClone(b *testing.B) {
	original := start(b, Config{})
	for i := range 50 {
		run(b, original.DB(),
			fmt.Sprintf("CREATE TABLE t%d (id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(40) UNIQUE, made DATETIME, KEY "+
				"(made))", i),
			fmt.Sprintf("INSERT INTO t%d (name, made) VALUES %s(UUID(), NOW())", i, strings.Repeat("(UUID(), NOW()), ", 19)))
	}
	for b.Loop() {
		clone := must(original.Clone())
		expect(b, clone.DB(), "SELECT COUNT(*) FROM t49", "20")
		must(0, clone.Close())
	}
}

func BenchmarkStart(b *testing.B) {
	for b.Loop() {
		s := must(Start(Config{}))
		expect(b, s.DB(), "SELECT 1", "1")
		must(0, s.Close())
	}
}

func TestSlowQueryLog(t *testing.T) {
	var log bytes.Buffer
	s := start(t,
		Config{Logger: slog.New(slog.NewTextHandler(&log, nil)), Variables: map[string]string{"slow_query_log": "ON"}})
	conn := must(s.DB().Conn(t.Context()))
	run(t, conn, "DO 'quick'", "SET long_query_time = 0", "DO 'two\nlines'", "CREATE USER u IDENTIFIED BY 'secret'",
		"SET GLOBAL slow_query_log = OFF", "DO 'unlogged'")
	must(0, s.Close())
	for text, want := range map[string]bool{
		`user=root@localhost database=test`: true, `sql="DO 'two\nlines'"`: true, "identified": true,
		"quick": false, "secret": false, "unlogged": false,
	} {
		if strings.Contains(strings.ToLower(log.String()), strings.ToLower(text)) != want {
			t.Errorf("whether the log has %q should be %v:\n%s", text, want, &log)
		}
	}
}

func openAs(t testing.TB, s *Server, user string) *sql.DB {
	db := must(sql.Open("mysql", user+strings.TrimPrefix(s.DSN(), "root")))
	t.Cleanup(func() { must(0, db.Close()) })
	return db
}
