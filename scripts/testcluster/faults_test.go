package testcluster_test

import (
	"testing"

	"github.com/percolite/percolite/txn/tikv/mock"
)

func TestANearlyFullClusterCanBeReadAndEmptied(t *testing.T) {
	cluster, a, b := twoSessions(t)
	a.do("CREATE TABLE t (id INT PRIMARY KEY, v INT, KEY (v))", "INSERT INTO t VALUES (1, 1), (2, 2)",
		"CREATE TABLE old AS SELECT * FROM t", "CREATE TABLE log AS SELECT * FROM t")
	for _, server := range cluster.Servers {
		server.Link.Inject(mock.NearlyFull)
	}
	a.want("INSERT INTO t VALUES (3, 3)", "error 1021")
	a.do("DELETE FROM t WHERE id = 1", "DROP TABLE old", "TRUNCATE log", "DROP INDEX v ON t")
	b.want("SELECT v FROM t", "2")
	a.do("SET GLOBAL tidb_gc_life_time = '1s'")
	a.want("SELECT @@tidb_gc_life_time", "1s")
}

func TestAKeyTooLongForTiKVFailsItsStatement(t *testing.T) {
	_, a, _ := twoSessions(t)
	a.do("CREATE TABLE t (a VARCHAR(700) PRIMARY KEY, b VARCHAR(700), KEY (b)) COLLATE utf8mb4_0900_as_cs", "BEGIN")
	a.want("INSERT INTO t VALUES (REPEAT('a', 700), REPEAT('b', 700))", "error 1071")
	a.do("INSERT INTO t VALUES ('a', 'b')", "COMMIT")
	a.want("SELECT b FROM t", "b")
}
