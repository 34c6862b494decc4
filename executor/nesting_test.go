package executor

import (
	"fmt"
	"testing"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/value"
)

// call is an expression in whose evaluation a test runs statements, as a stored function would.
const call = "(SELECT COUNT(*) FROM information_schema.ENGINES)"

// A nester runs body whenever a statement evaluates call.
type nester struct {
	session.SystemSchema
	tester
	body func() error
}

func (n *nester) Rows(*session.Statement, *catalog.Table, []int, map[int]value.Value) ([][]value.Value, error) {
	return nil, n.body()
}

// inside runs a statement in the one that the client sent, and checks its answer.
func (c tester) inside(sql, want string) {
	c.t.Helper()
	var out transcript
	err := c.nest(sql, &out)
	c.compare("inside: "+sql, out.answer(err), want)
}

func (c tester) nest(sql string, out *transcript) error {
	return c.frame.Nest(func(inner *execute.Frame) error {
		_, err := c.runText(inner, sql, out)
		return err
	})
}

// onEveryStore runs a test on both stores, in each mode, with and without an open transaction.
func onEveryStore(t *testing.T, test func(*nester)) {
	t.Parallel()
	modes := [][]string{
		{"SET autocommit = 1"},
		{"SET autocommit = 0"},
		{"SET autocommit = 0", "SET transaction_isolation = 'READ-COMMITTED'"},
		{"SET autocommit = 0", "SET tidb_txn_mode = 'optimistic'"},
	}
	engines := map[string]*Engine{"embedded": startEngine(t, embeddedStore), "tikv": startEngine(t, clusterStore)}
	for name, e := range engines {
		n := &nester{SystemSchema: e.server.System}
		e.server.System = n
		for _, mode := range modes {
			t.Run(fmt.Sprint(name, mode), func(t *testing.T) {
				n.tester = connect(t, e, 1)
				n.do("DROP TABLE IF EXISTS t, log",
					"CREATE TABLE t (id INT PRIMARY KEY, v INT, KEY (v))",
					"INSERT INTO t VALUES (1, 10), (2, 20), (3, 30)",
					"CREATE TABLE log (id INT PRIMARY KEY, v INT)")
				n.do(mode...)
				test(n)
				n.do("ADMIN CHECK TABLE t, log")
			})
		}
	}
}

func TestInnerStatementSeesOuterWrites(t *testing.T) {
	onEveryStore(t, func(n *nester) {
		n.body = func() error {
			n.inside("SELECT id FROM log", "1")
			n.inside("INSERT INTO t SELECT 4, v FROM log", "")
			n.inside("SELECT v FROM t WHERE id = 4", "7")
			return nil
		}
		n.do("INSERT INTO log VALUES (1, 7), (2, " + call + ")")
		n.expect("SELECT COUNT(*), SUM(v) FROM t", "4,67")
		n.expect("SELECT * FROM log", "1,7;2,0")
	})
}

func TestOuterReadsDoNotSeeInnerWrites(t *testing.T) {
	onEveryStore(t, func(n *nester) {
		for query, want := range map[string]string{
			"SELECT id, v FROM t FORCE INDEX (PRIMARY)":                     "1,10;2,20;3,30",
			"SELECT id, v FROM t FORCE INDEX (v) WHERE v > 0":               "1,10;2,20;3,30",
			"SELECT id, (SELECT v FROM t b WHERE b.id = a.id + 1) FROM t a": "1,20;2,30;3,NULL",
			"SELECT a.id, b.v FROM t a STRAIGHT_JOIN t b ON b.id = a.id":    "1,10;2,20;3,30",
		} {
			n.do("DELETE FROM t", "INSERT INTO t VALUES (1, 10), (2, 20), (3, 30)")
			n.expectEach(query, want, func() {
				n.inside("UPDATE t SET v = v + 100", "")
				n.inside("INSERT INTO t SELECT MAX(id) + 1, 0 FROM t", "")
			})
			n.expect("SELECT v FROM t ORDER BY id", "310;320;330;200;100;0")
		}
	})
}

func TestFailureUndoesBothStatements(t *testing.T) {
	onEveryStore(t, func(n *nester) {
		n.do("INSERT INTO log VALUES (9, 9)")
		n.body = func() error { return n.nest("UPDATE t SET v = 0", new(transcript)) }
		n.expect("INSERT INTO log VALUES (1, 1), (2, "+call+"), (9, 9)", "error 1062")
		n.expect("SELECT "+call+" + 9223372036854775807 + 1", "error 1690") // it reads no stored table itself

		n.body = func() error {
			n.inside("DELETE FROM t WHERE id = 1", "")
			return n.nest("INSERT INTO t VALUES (5, 5), (2, 2)", new(transcript))
		}
		n.expect("INSERT INTO log VALUES (1, 1), (2, "+call+")", "error 1062")
		n.expect("SELECT * FROM t ORDER BY id", "1,10;2,20;3,30")
		n.expect("SELECT * FROM log", "9,9")
	})
}

func TestHandledFailureUndoesInnerStatementAlone(t *testing.T) {
	onEveryStore(t, func(n *nester) {
		n.body = func() error {
			n.inside("INSERT INTO t VALUES (5, 5), (2, 2)", "error 1062")
			n.inside("INSERT INTO t VALUES (6, 6)", "")
			return nil
		}
		n.do("INSERT INTO log VALUES (1, 1), (2, " + call + ")")
		n.expect("SELECT id FROM t ORDER BY id", "1;2;3;6")
		n.expect("SELECT id FROM log", "1;2")
	})
}

func TestOnlyOutermostStatementCommits(t *testing.T) {
	onEveryStore(t, func(n *nester) {
		other := connect(n.t, n.engine, 2)
		n.do("SAVEPOINT outside")
		n.body = func() error {
			n.inside("DELETE FROM t", "")
			for _, sql := range []string{"COMMIT", "ROLLBACK", "BEGIN", "DROP TABLE t", "FLUSH TABLES"} {
				n.inside(sql, "error 1422")
			}
			n.inside("ROLLBACK TO outside", "error 1305")
			n.inside("DELETE FROM log", "error 1442")
			other.expect("SELECT COUNT(*) FROM t", "3")
			return nil
		}
		n.do("INSERT INTO log VALUES (1, "+call+")", "COMMIT")
		other.expect("SELECT COUNT(*) FROM t", "0")
	})
}

func TestCachedStatementCanBeEnteredAgain(t *testing.T) {
	onEveryStore(t, func(n *nester) {
		n.do("PREPARE p FROM 'SELECT id + @zero * 0 FROM t WHERE id >= ? ORDER BY id'",
			"SET @zero = 0, @one = 1, @two = 2",
			"PREPARE q FROM 'SELECT id FROM t WHERE id >= ? ORDER BY id'")
		for range 4 {
			n.expectEach("SELECT id FROM t WHERE id >= 1 ORDER BY id", "1;2;3", func() {
				n.inside("SELECT id FROM t WHERE id >= 2 ORDER BY id", "2;3")
			})
			for _, name := range []string{"p", "q"} {
				n.expectEach("EXECUTE "+name+" USING @one", "1;2;3", func() {
					n.inside("EXECUTE "+name+" USING @two", "2;3")
				})
			}
		}
	})
}

func TestInnerFrameKeepsItsStateToItself(t *testing.T) {
	c := connect(t, startEngine(t, embeddedStore), 1)
	c.do("CREATE DATABASE other", "CREATE USER guest", "CREATE TABLE t (id INT)", "INSERT INTO t VALUES (1), (2)")
	c.expectEach("SELECT DATABASE(), CURRENT_USER() LIKE 'root@%' FROM t", "test,1;test,1", func() {
		must(t, c.frame.Nest(func(inner *execute.Frame) error {
			inner.Stmt.Tables.SetDatabase("other")
			inner.Stmt.Access.RunAs(account.Name{User: "guest", Host: "%"})
			var out transcript
			_, err := c.runText(inner, "SELECT DATABASE(), CURRENT_USER(), 1 / 0", &out)
			c.compare("inner", out.answer(err), "other,guest@%,NULL")
			c.compare("inner warnings", fmt.Sprint(inner.Stmt.Eval.Count()), "1")
			_, err = c.runText(inner, "SELECT * FROM test.t", &out)
			c.compare("inner privileges", out.answer(err), "error 1142")
			return nil
		}))
	})
	c.expect("SHOW WARNINGS", "")
}

func TestNestingIsBounded(t *testing.T) {
	c := connect(t, startEngine(t, embeddedStore), 1)
	var recurse func(*execute.Frame) error
	recurse = func(f *execute.Frame) error { return f.Nest(recurse) }
	c.expectEach("SELECT 1", "1", func() {
		c.compare("recursion", new(transcript).answer(recurse(c.frame)), "error 1436")
	})
	c.do("BEGIN", "COMMIT")
}
