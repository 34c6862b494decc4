package executor

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/wire"
	"github.com/percolite/percolite/txn"
)

func (c tester) text(sql string) string {
	var out transcript
	_, _, err := c.Query(sql, false, &out)
	return out.answer(err)
}

func (c tester) eventually(sql, want string) {
	c.t.Helper()
	for deadline := time.Now().Add(time.Minute); c.text(sql) != want && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	c.expect(sql, want)
}

// begin runs a statement that will wait, and returns the way to its answer.
func (c tester) begin(sql string) <-chan string {
	answer := make(chan string, 1)
	go func() { answer <- c.text(sql) }()
	return answer
}

func loginAs(t *testing.T, e *Engine, id uint32, user string) tester {
	t.Helper()
	s, err := e.Open(wire.Client{ID: id, User: user, Host: "localhost", Local: true, Disconnect: func() {}})
	must(t, err)
	t.Cleanup(s.Close)
	return tester{t, s.(*connection)}
}

func watchedTable(t *testing.T, open func(testing.TB, txn.Config) (txn.Store, error)) (*Engine, tester) {
	e := startEngine(t, open)
	c := connect(t, e, 1)
	c.do("CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT, KEY (a), KEY (b), KEY both_ways (a, b))",
		"INSERT INTO t VALUES (1, 1, 1), (2, 2, 2), (3, 3, 3), (4, 4, 4)")
	return e, c
}

func TestStatusCountsEachWayOfReading(t *testing.T) {
	_, c := watchedTable(t, embeddedStore)
	const counted = `SELECT GROUP_CONCAT(variable_name, '=', variable_value ORDER BY variable_name SEPARATOR ' ')
		FROM performance_schema.session_status
		WHERE variable_value > 0
		AND variable_name RLIKE '^(Handler_(read|write|update|delete)|Select|Sort|Created_tmp_t|Com_[isud])'`
	for _, step := range [][2]string{
		{"SELECT b FROM t WHERE id = 2", "Com_select=1 Handler_read_key=1"},
		{"SELECT b FROM t WHERE id > 2", "Com_select=1 Handler_read_key=1 Handler_read_next=2 Select_range=1"},
		{"SELECT id FROM t IGNORE INDEX (a, b, both_ways) ORDER BY a + b LIMIT 3",
			"Com_select=1 Handler_read_first=1 Handler_read_key=1 Handler_read_rnd_next=4 " +
				"Select_scan=1 Sort_rows=3 Sort_scan=1"},
		{"SELECT * FROM t ORDER BY id DESC LIMIT 2",
			"Com_select=1 Handler_read_key=1 Handler_read_last=1 Handler_read_prev=2 Select_scan=1"},
		{"UPDATE t SET b = b + 1 WHERE id = 1", "Com_update=1 Handler_read_key=1 Handler_update=1"},
		{"INSERT IGNORE INTO t VALUES (1, 1, 1), (NULLIF(1, 0), 0, 0)", "Com_insert=1"},
	} {
		for range 3 { // parsed, planned for the cache, and from the cache
			c.do("FLUSH STATUS")
			c.text(step[0])
			c.compare(step[0], c.text(counted), step[1])
		}
	}
	c.expect("SHOW GLOBAL STATUS WHERE variable_name IN ('Com_update', 'Innodb_rows_inserted', 'Innodb_rows_updated')",
		"Com_update,3;Innodb_rows_inserted,4;Innodb_rows_updated,3")
}

func TestParallelScansAreCounted(t *testing.T) {
	c := connect(t, startEngine(t, embeddedStore), 1)
	c.do("SET cte_max_recursion_depth = 100000", "CREATE TABLE big (id INT PRIMARY KEY, n INT)",
		`INSERT INTO big WITH RECURSIVE s (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < 60000)
		SELECT i, i % 7 FROM s`)
	c.text("ANALYZE TABLE big")
	for range 2 { // from the store, and from cached columns
		c.expect("SELECT COUNT(*) FROM big WHERE n = 3", "8572")
		c.expect(`SELECT rows_examined, rows_sent, select_scan, no_index_used
			FROM performance_schema.events_statements_history ORDER BY event_id DESC LIMIT 1`, "60000,1,1,1")
	}
}

func TestOneDigestServesEveryWayOfSending(t *testing.T) {
	_, c := watchedTable(t, embeddedStore)
	for id := range 5 {
		c.text(fmt.Sprintf("select b from t where id = %d /* %[1]d */", id%2-1))
		c.text(fmt.Sprint("SELECT b FROM t WHERE id = ", id))
	}
	p, err := c.Prepare("SELECT b FROM `t` WHERE id = ?")
	must(t, err)
	execute := func() {
		_, err = p.Execute([]value.Value{value.Text("1")}, &transcript{})
		must(t, err)
	}
	execute()
	c.do("PREPARE s FROM 'SELECT b FROM t WHERE id = ?'", "SET @id = 2")
	c.expect("EXECUTE s USING @id", "2")
	const row = ` FROM performance_schema.events_statements_summary_by_digest
		WHERE digest = STATEMENT_DIGEST('SELECT b FROM t WHERE id = 0')`
	c.expect(`SELECT schema_name, digest_text, count_star, sum_rows_sent, sum_rows_examined, sum_errors,
		min_timer_wait <= quantile_95 AND quantile_95 <= max_timer_wait`+row,
		"test,SELECT `b` FROM `t` WHERE `id` = ?,12,6,6,0,1")
	c.do("TRUNCATE performance_schema.events_statements_summary_by_digest")
	execute()
	c.expect("SELECT count_star, query_sample_text"+row, "1,SELECT b FROM `t` WHERE id = '1'")
}

func TestWatchersSeeNoPasswordAndOnlyWhatTheyMay(t *testing.T) {
	e, root := watchedTable(t, embeddedStore)
	logs := t.TempDir()
	root.do("SET long_query_time = 0", fmt.Sprintf(`SET GLOBAL slow_query_log_file = '%s/slow', GLOBAL slow_query_log = 1,
		GLOBAL general_log_file = '%[1]s/general', GLOBAL general_log = 1, GLOBAL log_slow_extra = 1`, logs),
		"CREATE USER u IDENTIFIED BY 'hunter2'", "CREATE USER plain, watcher", "GRANT PROCESS ON *.* TO watcher",
		"PREPARE s FROM 'SET PASSWORD FOR u = ''hunter2'''", "EXECUTE s", "SET @private = 'mine'")
	root.expect("ALTER USER u IDENTIFIED BY hunter2", "error 1064")
	root.text("SELECT '\n# Time: forged' FROM t WHERE id = 1")
	shown := root.text("SELECT * FROM performance_schema.events_statements_history") +
		root.text("SELECT * FROM performance_schema.events_statements_summary_by_digest")
	for _, name := range []string{"general", "slow"} {
		log, err := os.ReadFile(filepath.Join(logs, name))
		must(t, err)
		shown += string(log)
	}
	entry := regexp.MustCompile(`\n# User@Host: root\[root\] @ localhost \[\]  Id: +1\n` +
		`# Query_time: [\d.]+  Lock_time: 0.000000 Rows_sent: 1  Rows_examined: 1 .* Read_key: 1 .*\n` +
		"use `test`;\nSET timestamp=\\d+;\nSELECT '\n # Time: forged' FROM t WHERE id = 1;\n")
	if strings.Contains(shown, "hunter2") || !entry.MatchString(shown) {
		t.Errorf("a password, or no whole entry, in:\n%s", shown)
	}

	const others = `SELECT (SELECT COUNT(*) > 0 FROM performance_schema.threads WHERE thread_id = 1),
		(SELECT COUNT(*) > 0 FROM performance_schema.events_statements_history WHERE thread_id = 1),
		(SELECT COUNT(*) FROM performance_schema.user_variables_by_thread),
		(SELECT COUNT(*) FROM performance_schema.table_io_waits_summary_by_table)`
	loginAs(t, e, 2, "plain").expect(others, "0,0,0,0")
	loginAs(t, e, 3, "watcher").expect(others, "1,1,0,0")
	root.expect(others, "1,1,1,1")
}

func TestLockWaitsAndDeadlocksAreShown(t *testing.T) {
	for name, open := range map[string]func(testing.TB, txn.Config) (txn.Store, error){
		"embedded": embeddedStore, "cluster": clusterStore,
	} {
		t.Run(name, func(t *testing.T) {
			e, watcher := watchedTable(t, open)
			a, b := connect(t, e, 2), connect(t, e, 3)
			a.do("BEGIN", "UPDATE t SET b = 0 WHERE id = 1")
			b.do("BEGIN", "UPDATE t SET b = 0 WHERE id = 2")
			waited := b.begin("UPDATE t SET b = 9 WHERE id = 1")
			watcher.eventually(`SELECT locked_table, locked_index, waiting_pid, waiting_query, waiting_lock_mode,
				sql_kill_blocking_connection FROM sys.innodb_lock_waits`,
				"`test`.`t`,PRIMARY,3,UPDATE t SET b = 9 WHERE id = 1,X,REC_NOT_GAP,KILL 2")
			watcher.expect("SELECT lock_data FROM performance_schema.data_locks WHERE lock_status = 'WAITING'", "1")
			if answers := a.text("DELETE FROM t WHERE id = 2") + <-waited; answers != "error 1213" {
				t.Fatalf("the deadlock ended with %q", answers)
			}
			status := watcher.text("SHOW ENGINE INNODB STATUS")
			for _, want := range []string{
				"\nLATEST DETECTED DEADLOCK\n", "index PRIMARY of table `test`.`t` trx id", "*** WE ROLL BACK TRANSACTION (",
				"MySQL thread id 3, query id 3 localhost root\n", "\n---TRANSACTION ",
			} {
				if !strings.Contains(status, want) {
					t.Errorf("%q is missing from %s", want, status)
				}
			}
			watcher.expect(`SELECT MAX(sum_lock_time) > 0 FROM performance_schema.events_statements_summary_by_digest`, "1")

			a.do("ROLLBACK")
			b.do("ROLLBACK", "BEGIN", "DO (SELECT 1 FROM t LIMIT 1)")
			dropped := a.begin("DROP TABLE t")
			watcher.eventually("SELECT object_name, waiting_pid, blocking_pid FROM sys.schema_table_lock_waits", "t,2,3")
			b.do("COMMIT")
			a.compare("DROP TABLE", <-dropped, "")
		})
	}
}

func TestViewsOfSys(t *testing.T) {
	_, c := watchedTable(t, embeddedStore)
	c.do("CREATE TABLE n (id TINYINT AUTO_INCREMENT PRIMARY KEY) AUTO_INCREMENT = 100",
		"SELECT id FROM t WHERE b = 99", "SELECT * FROM t IGNORE INDEX (a, b, both_ways) WHERE a + b = 99")
	c.expect("SELECT * FROM sys.schema_unused_indexes", "test,t,a;test,t,both_ways")
	c.expect("SELECT dominant_index_name, sql_drop_index FROM sys.schema_redundant_indexes",
		"both_ways,ALTER TABLE `test`.`t` DROP INDEX `a`")
	c.expect("SELECT * FROM sys.schema_tables_with_full_table_scans", "test,t,4")
	c.expect("SELECT table_name, max_value, auto_increment_ratio FROM sys.schema_auto_increment_columns", "n,127,0.7874")
	c.expect("SHOW GLOBAL STATUS LIKE 'Open%tables'", "Open_tables,1;Opened_tables,1")
	for view := range strings.SplitSeq(c.text("SHOW TABLES FROM sys"), ";") {
		if answer := c.text("SELECT * FROM sys." + view); strings.HasPrefix(answer, "error") {
			t.Errorf("%s: %s", view, answer)
		}
	}
}

func TestSessionTracking(t *testing.T) {
	_, c := watchedTable(t, embeddedStore)
	c.TakeChanges()
	for _, step := range [][2]string{
		{"SET time_zone = '+01:00', sql_notes = 0", "[{0 time_zone +01:00}]"},
		{"USE test", "[{1  test}]"},
		{"SET session_track_state_change = ON", "[]"},
		{"SET @a = 1", "[{2  }]"},
		{"SET session_track_transaction_info = CHARACTERISTICS, session_track_state_change = OFF", "[]"},
		{"SET TRANSACTION ISOLATION LEVEL READ COMMITTED", "[{4  SET TRANSACTION ISOLATION LEVEL READ COMMITTED;}]"},
		{"START TRANSACTION READ WRITE",
			"[{5  T_______} {4  SET TRANSACTION ISOLATION LEVEL READ COMMITTED; START TRANSACTION READ WRITE;}]"},
		{"SELECT 1 FROM t", "[{5  T_R___S_}]"},
		{"DELETE FROM t", "[{5  T_R_W_S_}]"},
		{"COMMIT", "[{5  ________} {4  }]"},
	} {
		c.text(step[0])
		c.compare(step[0], fmt.Sprint(c.TakeChanges()), step[1])
	}
}

func TestInitConnectSparesAdministrators(t *testing.T) {
	e, root := watchedTable(t, embeddedStore)
	root.do("CREATE USER app", "SET GLOBAL init_connect = 'SET @a = 1; SET @b = 2'")
	loginAs(t, e, 2, "app").expect("SELECT @a + @b", "3")
	root.do("SET GLOBAL init_connect = 'nonsense'")
	_, err := e.Open(wire.Client{ID: 3, User: "app", Host: "localhost", Local: true, Disconnect: func() {}})
	root.compare("a login", new(transcript).answer(err), "error 1184")
	connect(t, e, 4).expect("SELECT @a", "NULL")
}

// mysqldump asks in the first way, and must not dump them. phpMyAdmin asks in the second.
func TestGrantTablesAreListedOnlyByName(t *testing.T) {
	c := connect(t, startEngine(t, embeddedStore), 1)
	c.do("USE mysql", "SHOW TABLES")
	if listed := c.text("SHOW TABLES FROM mysql"); !strings.Contains(listed, "tables_priv") {
		t.Errorf("got %s", listed)
	}
}
