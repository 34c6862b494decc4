package percolite

import (
	"database/sql"
	"fmt"
	"testing"
)

// timestamp returns one that is after all commits so far, and before the next.
func timestamp(t *testing.T, s *Server) (ts string) {
	tx := must(s.DB().BeginTx(t.Context(), nil))
	must(0, tx.QueryRow("SELECT @@tidb_current_ts").Scan(&ts))
	must(0, tx.Commit())
	return ts
}

func connectAs(t *testing.T, s *Server, user string) *sql.Conn {
	conn := must(openAs(t, s, user).Conn(t.Context()))
	t.Cleanup(func() { must(0, conn.Close()) })
	return conn
}

func TestThePastNeedsThePrivilegeThenAndNow(t *testing.T) {
	s := StartTest(t, "CREATE DATABASE d", "CREATE DATABASE other", "USE d",
		"CREATE TABLE t (id INT PRIMARY KEY, secret TEXT)", "INSERT INTO t VALUES (1, 'old')",
		"CREATE USER always, late, revoked, reborn, old_name, definer", "CREATE VIEW v AS SELECT * FROM t",
		"CREATE DEFINER = definer VIEW by_definer AS SELECT * FROM t",
		"CREATE SQL SECURITY INVOKER VIEW by_invoker AS SELECT * FROM t",
		"GRANT SELECT ON test.* TO always, late, revoked, reborn, old_name",
		"GRANT SELECT ON d.* TO always, revoked, reborn, old_name", "GRANT SELECT ON d.by_invoker TO late")
	then := timestamp(t, s)
	run(t, s.DB(), "UPDATE d.t SET secret = 'new'", "REVOKE SELECT ON d.* FROM revoked", "RENAME USER old_name TO renamed",
		"DROP USER reborn", "CREATE USER reborn, newcomer",
		"GRANT SELECT, SHOW VIEW ON *.* TO late, reborn, newcomer, definer")
	asOf := " AS OF TIMESTAMP " + then

	for _, user := range []string{"always", "renamed"} {
		conn := connectAs(t, s, user)
		expect(t, conn, "SELECT secret FROM d.t"+asOf, "old")
		expect(t, conn, "SELECT secret FROM d.v"+asOf, "old")
		expectError(t, conn, "SELECT secret FROM d.by_definer"+asOf, 1356, "lack rights")
	}
	for _, user := range []string{"late", "revoked", "reborn", "newcomer"} {
		conn := connectAs(t, s, user)
		if user != "revoked" {
			run(t, conn, "PREPARE p FROM 'SELECT secret FROM d.t'", "EXECUTE p", "SELECT secret FROM d.t",
				"SELECT secret FROM d.t")
		}
		for _, table := range []string{"d.t", "d.v", "d.by_invoker", "d.missing"} {
			expectError(t, conn, "SELECT secret FROM "+table+asOf, 1142, "SELECT")
		}
		for enter, leave := range map[string]string{
			"SET tidb_snapshot = '" + then + "'": "SET tidb_snapshot = ''", "START TRANSACTION READ ONLY" + asOf: "COMMIT",
		} {
			for _, statement := range []string{
				"SELECT secret FROM d.t", "SET @a = (SELECT secret FROM d.v)", "EXPLAIN SELECT * FROM d.t", "CHECKSUM TABLE d.t",
				"SHOW CREATE TABLE d.t", "SHOW CREATE VIEW d.v", "SHOW COLUMNS FROM d.t", "SHOW INDEX FROM d.t",
			} {
				run(t, conn, enter)
				expectError(t, conn, statement, 1142, "denied")
				run(t, conn, leave)
			}
			run(t, conn, enter)
			if user != "revoked" {
				expectError(t, conn, "EXECUTE p", 1142, "denied")
			}
			expectError(t, conn, "SHOW TABLES FROM other", 1044, "denied")
			expect(t, conn, "SELECT COUNT(*) FROM information_schema.columns WHERE table_name IN ('t', 'v')", "0")
			expect(t, conn, "SELECT COUNT(*) FROM information_schema.schemata WHERE schema_name = 'other'", "0")
			run(t, conn, leave)
		}
	}
	expect(t, connectAs(t, s, "late"), "SELECT secret FROM d.t", "new")
}

func TestAsOfNowSeesTheLastCommit(t *testing.T) {
	db := StartTest(t, "CREATE TABLE t AS SELECT 0 AS n").DB()
	for n := range 50 {
		run(t, db, fmt.Sprint("UPDATE t SET n = ", n))
		expect(t, db, "SELECT a.n FROM t AS a AS OF TIMESTAMP NOW(6), t AS b AS OF TIMESTAMP NOW(6)", fmt.Sprint(n))
	}
}

func TestFlashbackNeedsThePrivilegeAtTheDrop(t *testing.T) {
	s := StartTest(t, "CREATE TABLE dropped AS SELECT 1 AS a", "CREATE TABLE emptied AS SELECT 2 AS a",
		"CREATE USER always, late", "GRANT ALL ON test.* TO always",
		"DROP TABLE dropped", "TRUNCATE emptied", "GRANT ALL ON test.* TO late")
	always, late := connectAs(t, s, "always"), connectAs(t, s, "late")
	for _, statement := range []string{"FLASHBACK TABLE dropped", "FLASHBACK TABLE emptied TO restored"} {
		expectError(t, late, statement, 1142, "SELECT")
		run(t, always, statement)
	}
	expect(t, always, "SELECT dropped.a + restored.a FROM dropped, restored", "3")
}
