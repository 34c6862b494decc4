package executor_test

import (
	"testing"

	"github.com/percolite/percolite"
)

func TestAViewGivesNoPowerOverRowsThatItHides(t *testing.T) {
	s := startServer(t, percolite.Config{})
	s.root.run("CREATE TABLE test.doc (id INT PRIMARY KEY, owner INT)", "INSERT INTO test.doc VALUES (1, 2), (2, 1)",
		"CREATE VIEW test.mine AS SELECT * FROM test.doc WHERE owner = 1",
		"CREATE USER u", "GRANT SELECT, INSERT, UPDATE, DELETE ON test.mine TO u")
	u := s.connect(t, "u", "test")
	const takeOver = "INSERT INTO test.mine VALUES (1, 1) ON DUPLICATE KEY UPDATE owner = 1"
	u.expect(takeOver, "error 1062")
	u.expect("REPLACE INTO mine VALUES (1, 1)", "error 3059")
	u.run("INSERT INTO mine VALUES (2, 1) ON DUPLICATE KEY UPDATE id = 3")
	u.expect("SELECT GROUP_CONCAT(id) FROM mine", "3")

	s.root.run(takeOver)
	u.expect("SELECT GROUP_CONCAT(id ORDER BY id) FROM mine", "1,3")
}
