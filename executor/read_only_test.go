package executor_test

import (
	"testing"

	"github.com/percolite/percolite"
)

func TestReadOnlyStopsACommitThatWasOnItsWay(t *testing.T) {
	for _, begin := range []string{"BEGIN PESSIMISTIC", "BEGIN OPTIMISTIC"} {
		s := startServer(t, percolite.Config{})
		s.root.run("CREATE TABLE test.t (id INT PRIMARY KEY)", "CREATE USER app", "GRANT ALL ON test.* TO app")
		app := s.connect(t, "app", "test")
		app.run(begin, "INSERT INTO t VALUES (1)")
		s.root.run("SET GLOBAL read_only = ON")
		app.expect("COMMIT", "error 1290")
		s.root.expect("SELECT COUNT(*) FROM test.t", "0")
	}
}

func TestReadOnlyAllowsTemporaryTables(t *testing.T) {
	s := startServer(t, percolite.Config{})
	s.root.run("CREATE USER app", "GRANT ALL ON test.* TO app", "SET GLOBAL read_only = ON")
	app := s.connect(t, "app", "test")
	app.run("CREATE TEMPORARY TABLE scratch (n INT)", "BEGIN", "INSERT INTO scratch VALUES (1)", "COMMIT")
	app.expect("SELECT n FROM scratch", "1")
	app.run("DROP TEMPORARY TABLE scratch")
	app.expect("CREATE TABLE lasting (n INT)", "error 1290")
}
