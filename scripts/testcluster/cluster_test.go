package testcluster_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/percolite/percolite"
	"github.com/percolite/percolite/scripts/testcluster"
	"github.com/percolite/percolite/txn"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never came about that %s", what)
		}
	}
}

func start(t *testing.T, ports ...string) *testcluster.Cluster {
	t.Parallel()
	log := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	cluster, err := testcluster.Start(percolite.Config{Logger: log}, "0", ports...)
	must(t, err)
	t.Cleanup(func() {
		if err := cluster.Close(); err != nil && !errors.Is(err, txn.ErrNoLease) {
			t.Error(err)
		}
	})
	return cluster
}

// A session is one connection.
type session struct {
	t    *testing.T
	conn *sql.Conn
}

func connect(t *testing.T, server testcluster.Server) session {
	conn, err := server.DB().Conn(t.Context())
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return session{t, conn}
}

func twoSessions(t *testing.T) (cluster *testcluster.Cluster, a, b session) {
	cluster = start(t, "0", "0")
	return cluster, connect(t, cluster.Servers[0]), connect(t, cluster.Servers[1])
}

func (s session) do(statements ...string) {
	s.t.Helper()
	for _, statement := range statements {
		if _, err := s.conn.ExecContext(s.t.Context(), statement); err != nil {
			s.t.Fatalf("%.100s: %v", statement, err)
		}
	}
}

// ask returns the rows of a statement, as "1,a 2,b", or its error number.
func (s session) ask(statement string) string {
	rows, err := s.conn.QueryContext(context.Background(), statement)
	var lines []string
	for err == nil && rows.Next() {
		columns, _ := rows.Columns()
		fields, targets := make([]string, len(columns)), make([]any, len(columns))
		for i := range fields {
			targets[i] = new(sql.NullString)
		}
		err = rows.Scan(targets...)
		for i, target := range targets {
			fields[i] = target.(*sql.NullString).String
		}
		lines = append(lines, strings.Join(fields, ","))
	}
	if err == nil {
		err = rows.Err()
	}
	if refusal, is := errors.AsType[*mysql.MySQLError](err); is {
		return fmt.Sprint("error ", refusal.Number)
	} else if err != nil {
		return err.Error()
	}
	return strings.Join(lines, " ")
}

func (s session) want(statement, want string) {
	s.t.Helper()
	if got := s.ask(statement); got != want {
		s.t.Fatalf("%s\ngot  %s\nwant %s", statement, got, want)
	}
}

// later runs a statement that is to wait.
func (s session) later(statement string) <-chan string {
	outcome := make(chan string, 1)
	go func() { outcome <- s.ask(statement) }()
	return outcome
}

// numbers is a table of the n from 1 to count.
func numbers(count int) string {
	return fmt.Sprintf(`(WITH RECURSIVE d (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM d WHERE i < 99)
		SELECT x.i * 100 + y.i + 1 AS n FROM d x, d y HAVING n <= %d) AS numbers`, count)
}

func TestASchemaChangeIsInForceEverywhereWhenItReturns(t *testing.T) {
	_, a, b := twoSessions(t)
	a.do("CREATE TABLE t (id INT PRIMARY KEY, v INT)")
	b.do("INSERT INTO t VALUES (1, 1)", "CREATE TABLE u (id INT PRIMARY KEY)", "INSERT INTO u VALUES (7)")
	a.do("ALTER TABLE t ADD UNIQUE (v)")
	b.want("INSERT INTO t VALUES (2, 1)", "error 1062")
	a.do("RENAME TABLE t TO w, u TO t")
	b.want("SELECT * FROM t", "7")
	b.do("DROP TABLE w")
	a.want("SELECT * FROM w", "error 1146")
	a.do("FLASHBACK TABLE w")
	b.want("SELECT * FROM w", "1,1")
}

func TestAnOlderSnapshotAvoidsAnotherServersNewIndex(t *testing.T) {
	_, a, b := twoSessions(t)
	a.do("CREATE TABLE t (id INT PRIMARY KEY, v INT)", "CREATE TABLE other (id INT)", "INSERT INTO t VALUES (1, 5)")
	b.do("BEGIN", "SELECT * FROM other")
	a.do("CREATE INDEX by_v ON t (v)", "CREATE TABLE newer (id INT)")
	b.want("SELECT id FROM t WHERE v = 5", "1")
	b.want("SELECT * FROM newer", "error 1412")
}

func TestAutoIncrementIDsNeverCollide(t *testing.T) {
	_, a, b := twoSessions(t)
	a.do("CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT)", "INSERT INTO t VALUES (), ()")
	// These lie among the values that the first server has reserved.
	b.do("INSERT INTO t VALUES (3), (4)")
	a.do("INSERT INTO t VALUES ()")
	a.want("SELECT LAST_INSERT_ID() > 4", "1")

	var inserting sync.WaitGroup
	for _, s := range []session{a, b} {
		inserting.Go(func() {
			for range 100 {
				if outcome := s.ask("INSERT INTO t VALUES (), (), ()"); outcome != "" {
					t.Error(outcome)
				}
			}
		})
	}
	inserting.Wait()
	a.do("ALTER TABLE t FORCE", "INSERT INTO t VALUES ()")
	b.do("INSERT INTO t VALUES ()")
	b.want("SELECT COUNT(*) FROM t", "607")

	a.do("DELETE FROM t", "ALTER TABLE t AUTO_INCREMENT = 5")
	b.do("INSERT INTO t VALUES ()")
	b.want("SELECT * FROM t", "5")
}

func TestAccountsAndGlobalsReachEveryServer(t *testing.T) {
	cluster, a, b := twoSessions(t)
	a.do("CREATE USER app IDENTIFIED BY 'secret'", "CREATE TABLE t (id INT)")
	b.do("GRANT SELECT ON test.* TO app")
	for _, server := range cluster.Servers {
		db, err := sql.Open("mysql", "app:secret@tcp("+server.Addr()+")/test")
		must(t, err)
		t.Cleanup(func() { must(t, db.Close()) })
		conn, err := db.Conn(t.Context())
		must(t, err)
		app := session{t, conn}
		app.want("SELECT * FROM t", "")
		app.want("KILL "+b.ask("SELECT CONNECTION_ID()"), "error 1095")
		a.do("REVOKE SELECT ON test.* FROM app")
		app.want("SELECT * FROM t", "error 1142")
		a.do("GRANT SELECT ON test.* TO app")
		must(t, conn.Close())
	}

	a.do("SET GLOBAL max_connections = 77, GLOBAL character_set_server = latin1")
	b.want("SELECT @@global.max_connections, @@global.collation_server", "77,latin1_swedish_ci")
	b.do("SET GLOBAL collation_server = utf8mb4_bin", "SET GLOBAL wait_timeout = 9", "SET GLOBAL wait_timeout = DEFAULT")
	a.want("SELECT @@global.character_set_server, @@global.collation_server, @@global.wait_timeout",
		"utf8mb4,utf8mb4_bin,28800")
	a.do("SET PERSIST_ONLY max_connect_errors = 5")
	b.want("SELECT @@global.max_connect_errors", "100")
}

func TestStatisticsReachAServerThatOnlyReads(t *testing.T) {
	_, a, b := twoSessions(t)
	const rows = "SELECT TABLE_ROWS FROM information_schema.TABLES WHERE TABLE_NAME = 't'"
	a.do("CREATE TABLE t (id INT PRIMARY KEY)")
	b.do("ANALYZE TABLE t")
	a.do("INSERT INTO t SELECT n FROM "+numbers(500), "ANALYZE TABLE t")
	b.want(rows, "500")
}

func TestLoadDataKeepsItsPlaceWhenALineIsADuplicate(t *testing.T) {
	a := connect(t, start(t, "0").Servers[0])
	a.do("SET GLOBAL local_infile = ON")
	var file strings.Builder
	for n := 1; n <= 5000; n++ {
		fmt.Fprintln(&file, n)
	}
	mysql.RegisterReaderHandler(t.Name(), func() io.Reader { return strings.NewReader(file.String()) })
	a.do("CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT, n INT UNIQUE, line INT)",
		"INSERT INTO t (n) VALUES (7), (3000)", "SET @line = 0",
		"LOAD DATA LOCAL INFILE 'Reader::"+t.Name()+"' IGNORE INTO TABLE t (n) SET line = (@line := @line + 1)")
	a.want("SELECT @@warning_count", "2")
	a.want("SELECT COUNT(*), MAX(id), SUM(line = n) FROM t", "5000,5000,4998")
}

func TestGetLockIsClusterWide(t *testing.T) {
	_, a, b := twoSessions(t)
	a.want("SELECT GET_LOCK('migrations', 0)", "1")
	b.want("SELECT GET_LOCK('migrations', 0), RELEASE_LOCK('migrations'), IS_USED_LOCK('migrations')",
		"0,0,"+a.ask("SELECT CONNECTION_ID()"))
	waiter := b.later("SELECT GET_LOCK('migrations', -1)")
	a.want("SELECT RELEASE_LOCK('migrations')", "1")
	if got := <-waiter; got != "1" {
		t.Fatalf("the waiter got %s", got)
	}
	a.want("SELECT IS_FREE_LOCK('migrations')", "0")
}

func TestEveryServerListsAndKillsAllTransactions(t *testing.T) {
	cluster, a, b := twoSessions(t)
	watcher, waiterID := connect(t, cluster.Servers[0]), b.ask("SELECT CONNECTION_ID()")
	a.do("CREATE TABLE t (id INT PRIMARY KEY)", "BEGIN", "INSERT INTO t VALUES (1)")
	waiter := b.later("INSERT INTO t VALUES (1)")
	want := cluster.Servers[0].Addr() + ",Idle " + cluster.Servers[1].Addr() + ",LockWaiting"
	eventually(t, "both transactions were listed", func() bool {
		return watcher.ask("SELECT INSTANCE, STATE FROM information_schema.CLUSTER_TIDB_TRX WHERE MEM_BUFFER_KEYS > 0 "+
			"ORDER BY ID") == want
	})
	watcher.want("KILL "+waiterID+" + 1", "error 1094")
	watcher.do("KILL QUERY " + waiterID)
	if got := <-waiter; got != "error 1317" {
		t.Errorf("the waiter got %q", got)
	}
}

func TestRegionErrorsAreInTheMetrics(t *testing.T) {
	cluster, registry := start(t, "0"), prometheus.NewPedanticRegistry()
	server, err := percolite.StartOnCluster(cluster.NewLink().URL(), percolite.Config{Metrics: registry})
	must(t, err)
	t.Cleanup(func() { must(t, server.Close()) })
	s := connect(t, testcluster.Server{Server: server})
	s.do("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)")
	cluster.Split()
	s.want("SELECT * FROM t", "1")
	families, err := registry.Gather()
	must(t, err)
	for _, family := range families {
		if family.GetName() == "percolite_tikv_region_errors_total" && family.GetMetric()[0].GetCounter().GetValue() > 0 {
			return
		}
	}
	t.Error("no region error was counted")
}

func TestServersThatStartTogetherSetUpTheClusterOnce(t *testing.T) {
	cluster := start(t)
	servers, failures := make([]*percolite.Server, 4), make([]error, 4)
	var starting sync.WaitGroup
	for i := range servers {
		starting.Go(func() {
			servers[i], failures[i] = percolite.StartOnCluster(cluster.NewLink().URL(),
				percolite.Config{InitSQL: fmt.Sprintf("CREATE TABLE test.t%d (id INT)", i)})
		})
	}
	starting.Wait()
	must(t, errors.Join(failures...))
	for _, server := range servers {
		t.Cleanup(func() { must(t, server.Close()) })
		connect(t, testcluster.Server{Server: server}).want("SHOW TABLES", "t0 t1 t2 t3")
	}
}

func TestWhatTiKVCannotGiveIsRefused(t *testing.T) {
	a := connect(t, start(t, "0").Servers[0])
	a.want("BACKUP DATABASE * TO 'local://"+t.TempDir()+"'", "error 1235")
}

func TestCollectionSparesAnotherServersSnapshot(t *testing.T) {
	cluster, a, b := twoSessions(t)
	a.do("CREATE TABLE t (id INT)", "CREATE TABLE gone (id INT)", "DROP TABLE gone")
	b.do("BEGIN", "SELECT * FROM t")
	reader := b.ask("SELECT CONNECTION_ID()")
	cluster.Advance(time.Minute)
	b.do("SET GLOBAL tidb_gc_life_time = '1s', GLOBAL tidb_gc_run_interval = '1s'")
	eventually(t, "the reader held back the safe point", func() bool {
		return a.ask("SELECT HOLDING_SESSION_ID FROM information_schema.GC_STATUS") == reader
	})
	b.want("SELECT * FROM t", "")
	eventually(t, "the dropped table was removed", func() bool {
		return countKeys(t, cluster, "\x00dropped/", "\x00dropped0") == 0
	})
}

// countKeys looks into the store through a member of its own.
func countKeys(t *testing.T, cluster *testcluster.Cluster, start, end string) (count int) {
	store, err := txn.OpenCluster(t.Context(), cluster.NewLink().URL(), txn.Config{})
	must(t, err)
	defer func() { must(t, store.Close()) }()
	client := store.Connect(0)
	defer client.Close()
	snapshot, err := client.Begin(t.Context(), txn.Options{})
	must(t, err)
	keys, err := snapshot.Scan(txn.Span{Start: []byte(start), End: []byte(end)}, false, txn.Read{})
	must(t, err)
	defer keys.Close()
	for keys.Next() {
		count++
	}
	must(t, keys.Err())
	return count
}
