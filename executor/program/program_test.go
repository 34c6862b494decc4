package program_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/percolite/percolite"
)

// As in MySQL, OUT parameters go only to a client that asks for them, which this driver does not.
func TestPreparedCallSendsEachResultSet(t *testing.T) {
	c := connect(t, start(t, ""), "root")
	c.run(`CREATE PROCEDURE p(a INT, INOUT b INT, OUT c TEXT)
		BEGIN SELECT a; SELECT b UNION SELECT a + b; SET b = b * 2, c = 'done'; END`)
	for range 2 {
		c.expect("CALL p(?, ?, ?)", "1;5;6", 1, 5, nil)
	}
}

func TestKillEndsAnyLoop(t *testing.T) {
	s := start(t, "")
	c, other := connect(t, s, "root"), connect(t, s, "root")
	const spin = `BEGIN DECLARE CONTINUE HANDLER FOR SQLEXCEPTION BEGIN END;
		DO RELEASE_LOCK('begun'); l: LOOP ITERATE l; END LOOP;`
	c.run(`CREATE TABLE t (a INT); CREATE PROCEDURE p() ` + spin + ` END;
		CREATE FUNCTION f() RETURNS INT ` + spin + ` RETURN 1; END;
		CREATE TRIGGER g AFTER INSERT ON t FOR EACH ROW ` + spin + ` END`)
	id := c.ask("SELECT CONNECTION_ID()")
	for _, statement := range []string{"CALL p()", "SELECT f()", "INSERT INTO t VALUES (1)"} {
		c.expect("SELECT GET_LOCK('begun', 60)", "1")
		answer := make(chan string)
		go func() { answer <- c.ask(statement) }()
		other.run("DO GET_LOCK('begun', 60), RELEASE_LOCK('begun'); KILL QUERY " + id)
		if got := <-answer; got != "error 1317" {
			t.Errorf("%s: got %s", statement, got)
		}
	}
	c.expect("SELECT /*+ MAX_EXECUTION_TIME(20) */ f()", "error 3024")
	c.expect("SELECT COUNT(*) FROM t", "0")
}

func TestLimits(t *testing.T) {
	c := connect(t, start(t, ""), "root")
	c.run(`SET max_sp_recursion_depth = 255;
		CREATE PROCEDURE down(n INT) IF n > 0 THEN CALL down(n - 1); END IF;
		CREATE PROCEDURE hoard(s LONGBLOB) CALL hoard(s)`)
	c.run("CALL down(255)")
	c.expect("CALL down(256)", "error 1456")
	c.expect("CALL hoard(REPEAT('x', 4000000))", "error 3170")

	const chain = 300
	for i := range chain {
		c.run(fmt.Sprintf("CREATE FUNCTION f%d() RETURNS INT RETURN 1 + f%d()", i, i+1))
	}
	c.run(fmt.Sprintf("CREATE FUNCTION f%d() RETURNS INT RETURN 0", chain))
	c.expect(fmt.Sprintf("SELECT f%d()", chain-50), "50")
	c.expect("SELECT f0()", "error 1436")
	c.expect("CREATE PROCEDURE deep() "+strings.Repeat("BEGIN ", 100_000), "error 1436")
	c.run("CALL down(255)")
}

const audited = `CREATE TABLE t (id INT PRIMARY KEY, n INT); CREATE TABLE log (id INT PRIMARY KEY, n INT);
	CREATE TRIGGER doubled BEFORE INSERT ON t FOR EACH ROW SET NEW.n = 2 * NEW.id;
	CREATE TRIGGER audit AFTER INSERT ON t FOR EACH ROW INSERT INTO log VALUES (NEW.id, NEW.n)`

func TestTriggersAreAtomicWithABulkLoad(t *testing.T) {
	const rows = 5000
	var file strings.Builder
	for id := range rows {
		fmt.Fprintf(&file, "%d\t0\n", id+1)
	}
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "rows"), []byte(file.String()), 0o600))
	const load = "LOAD DATA INFILE 'rows' INTO TABLE t"
	const totals = "SELECT COUNT(*), IFNULL(SUM(n), 0), (SELECT COUNT(*) FROM log) FROM t"

	variables := map[string]string{"secure_file_priv": dir}
	s, err := percolite.Start(percolite.Config{Addr: "127.0.0.1:0", Variables: variables})
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	c := connect(t, s, "root")
	c.run(audited + fmt.Sprintf(`; CREATE TRIGGER picky AFTER INSERT ON t FOR EACH ROW
		IF NEW.id = %d THEN SIGNAL SQLSTATE '45000'; END IF`, rows))
	for _, begin := range []string{"DO 0", "BEGIN PESSIMISTIC", "BEGIN OPTIMISTIC"} {
		c.run(begin)
		c.expect(load, "error 1644")
		c.run("COMMIT")
		c.expect(totals, "0,0,0")
	}
	c.run("DROP TRIGGER picky")
	c.run(load)
	c.expect(totals, fmt.Sprintf("%d,%d,%[1]d", rows, rows*(rows+1)))
}

func TestTriggersFollowTheirTableThroughFlashback(t *testing.T) {
	c := connect(t, start(t, ""), "root")
	c.run(audited + "; DROP TABLE t")
	c.expect("SELECT COUNT(*) FROM information_schema.triggers", "0")
	c.run("FLASHBACK TABLE t; INSERT INTO t VALUES (4, 0)")
	c.expect("TABLE log", "4,8")
}

func TestDefinitionsSurviveARestartACloneAndABackup(t *testing.T) {
	dir, backup := t.TempDir(), t.TempDir()+"/copy"
	s := start(t, dir)
	c := connect(t, s, "root")
	c.run(audited + `; SET sql_mode = PIPES_AS_CONCAT;
		CREATE FUNCTION f(n INT) RETURNS TEXT RETURN 'n' || n;
		CREATE PROCEDURE p() BEGIN INSERT INTO t VALUES (1, 0); SELECT f(n) FROM log; END;
		CREATE EVENT e ON SCHEDULE AT '2037-01-01' DO CALL p()`)
	c.run("BACKUP DATABASE * TO 'local://" + backup + "'")
	clone := s.CloneTest(t)
	check(t, s.Close())
	for _, c := range []client{
		take(t, clone.DB()), connect(t, start(t, dir), "root"), connect(t, start(t, backup), "root"),
	} {
		c.expect("CALL test.p()", "n2")
		c.expect("SELECT event_definition FROM information_schema.events", "CALL p()")
	}
}

func BenchmarkPrograms(b *testing.B) {
	c := connect(b, start(b, ""), "root")
	c.run(audited + `; CREATE TABLE account (id INT PRIMARY KEY, balance INT);
		INSERT INTO account WITH RECURSIVE s (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM s WHERE n < 999)
			SELECT n, 0 FROM s;
		CREATE PROCEDURE arithmetic(n INT) BEGIN
			DECLARE total BIGINT DEFAULT 0;
			WHILE n > 0 DO SET total = (total * 31 + n) % 1000003, n = n - 1; END WHILE;
		END;
		CREATE PROCEDURE points(n INT) BEGIN
			DECLARE was INT;
			START TRANSACTION;
			WHILE n > 0 DO
				SELECT balance INTO was FROM account WHERE id = n % 1000;
				UPDATE account SET balance = was + 1 WHERE id = n % 1000;
				SET n = n - 1;
			END WHILE;
			COMMIT;
		END;
		CREATE PROCEDURE inserts(n INT) BEGIN
			START TRANSACTION;
			WHILE n > 0 DO INSERT INTO t VALUES (n, 0); SET n = n - 1; END WHILE;
			ROLLBACK;
		END`)
	for _, name := range []string{"arithmetic", "points", "inserts"} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			client{b, c.Conn}.run(fmt.Sprintf("CALL %s(%d)", name, b.N))
		})
	}
}
