package executor_test

import (
	"context"
	"database/sql/driver"
	"fmt"
	"net"
	"runtime"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/percolite/percolite"
)

// A visitor is a connection whose socket can be cut without a goodbye.
type visitor struct {
	driver.Conn
	socket *net.TCPConn
}

// visit connects, and leaves open all that a session can hold: a transaction with a row lock,
// a named lock, a prepared statement, a variable and, now and then, a temporary table.
func (s *server) visit(t testing.TB, n int) *visitor {
	v, config := &visitor{}, mysql.NewConfig()
	config.User, config.Net, config.Addr, config.DBName, config.MultiStatements = "root", "tcp", s.Addr(), "test", true
	config.Logger = &mysql.NopLogger{}
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		socket, err := new(net.Dialer).DialContext(ctx, network, address)
		v.socket, _ = socket.(*net.TCPConn)
		return socket, err
	}
	connector, err := mysql.NewConnector(config)
	check(t, err)
	v.Conn, err = connector.Connect(t.Context())
	check(t, err)
	script := fmt.Sprintf("BEGIN; INSERT INTO t VALUES (%d); SET @got = GET_LOCK('lock %[1]d', 0); "+
		"PREPARE s FROM 'SELECT * FROM t'", n)
	if n%500 == 0 {
		script += "; CREATE TEMPORARY TABLE scratch (a INT)"
	}
	_, err = v.Conn.(driver.ExecerContext).ExecContext(t.Context(), script, nil)
	check(t, err)
	return v
}

// leave ends even visits politely, and odd ones with a reset.
func (v *visitor) leave(n int) {
	if n%2 == 1 {
		_ = v.socket.SetLinger(0)
		_ = v.socket.Close()
	}
	_ = v.Close()
}

// churn holds open connections at once, then makes cycles more one by one, and
// waits for their sessions and goroutines to end.
func (s *server) churn(t testing.TB, open, cycles int, whileOpen func()) {
	goroutines := runtime.NumGoroutine()
	visitors := make([]*visitor, open)
	for n := range visitors {
		visitors[n] = s.visit(t, n)
	}
	s.root.expect("SELECT COUNT(*) FROM information_schema.innodb_trx WHERE trx_rows_modified = 1", fmt.Sprint(open))
	whileOpen()
	for n, v := range visitors {
		v.leave(n)
	}
	for n := range cycles {
		s.visit(t, open+n).leave(n)
	}
	eventually(t, "every session ends", func() bool {
		return s.root.ask("SHOW STATUS LIKE 'Threads_connected'") == "Threads_connected,1"
	})
	eventually(t, "every goroutine ends", func() bool { return runtime.NumGoroutine() <= goroutines })
	s.root.expect("SHOW STATUS LIKE 'Prepared_stmt_count'", "Prepared_stmt_count,0")
	s.root.expect("SELECT COUNT(*) FROM information_schema.innodb_trx", "0")
}

// expectLocksFree takes again the locks of so many visits.
func (s *server) expectLocksFree(visits int) {
	s.root.run("SET cte_max_recursion_depth = 1000000, innodb_lock_wait_timeout = 1, lock_wait_timeout = 1; " +
		"LOCK TABLES t WRITE; UNLOCK TABLES; BEGIN")
	numbers := fmt.Sprintf("WITH RECURSIVE s (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM s WHERE n + 1 < %d) ", visits)
	s.root.expect(numbers+"SELECT SUM(IS_FREE_LOCK(CONCAT('lock ', n))) FROM s", fmt.Sprint(visits))
	s.root.run("INSERT INTO t " + numbers + "SELECT n FROM s; ROLLBACK")
}

// eventually polls for what the server does after its client has gone.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for !holds() {
		runtime.Gosched()
		if ctx.Err() != nil {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func TestClosedConnectionsLeaveNothingBehind(t *testing.T) {
	s := startServer(t, percolite.Config{})
	s.root.run("CREATE TABLE t (a INT PRIMARY KEY)")
	s.churn(t, 50, 200, func() {})
	s.expectLocksFree(250)
}

// BenchmarkConnectionLeaks holds 2,000 connections and then makes 100,000. Its figures include the clients' own memory.
func BenchmarkConnectionLeaks(b *testing.B) {
	const open, cycles, tolerance = 2000, 100_000, 2 << 20
	s := startServer(b, percolite.Config{CacheSize: 1 << 20}) // a larger cache would grow with the keys looked up
	s.root.run("CREATE TABLE t (a INT PRIMARY KEY)")
	s.churn(b, open, open, func() {}) // lets tables and caches reach their working size
	for b.Loop() {
		before := liveBytes()
		s.churn(b, open, cycles, func() { b.ReportMetric((liveBytes()-before)/open, "B/open-connection") })
		kept := liveBytes() - before
		b.ReportMetric(kept, "B-kept")
		if kept > tolerance {
			b.Errorf("%.0f bytes were never freed", kept)
		}
		s.expectLocksFree(open + cycles)
	}
}

func liveBytes() float64 {
	runtime.GC()
	runtime.GC() // the first leaves what sync.Pool holds
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc + stats.StackInuse)
}
