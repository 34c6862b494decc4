package executor_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/percolite/percolite"
)

// startLogging starts a server with a binary log. Each option is "name=value".
func startLogging(t *testing.T, id int, options ...string) *server {
	variables := map[string]string{"log_bin": "ON", "server_id": fmt.Sprint(id)}
	for _, option := range options {
		name, text, _ := strings.Cut(option, "=")
		variables[name] = text
	}
	return startServer(t, percolite.Config{Variables: variables})
}

// follow makes c's server a replica. Later options override earlier ones.
func (c *client) follow(source *server, options ...string) {
	c.t.Helper()
	host, port, err := net.SplitHostPort(source.Addr())
	check(c.t, err)
	c.run(fmt.Sprintf("CHANGE REPLICATION SOURCE TO SOURCE_HOST = '%s', SOURCE_PORT = %s, %s", host, port,
		strings.Join(append([]string{"SOURCE_USER = 'root'", "SOURCE_AUTO_POSITION = 1"}, options...), ", ")),
		"START REPLICA")
}

// field returns one column of a statement's first row.
func (c *client) field(statement, name string) string {
	c.t.Helper()
	rows, err := c.QueryContext(c.t.Context(), statement)
	check(c.t, err)
	defer func() { _ = rows.Close() }()
	columns, err := rows.Columns()
	check(c.t, err)
	var found []byte
	cells := make([]any, len(columns))
	for i, column := range columns {
		cells[i] = new(any)
		if column == name {
			cells[i] = &found
		}
	}
	if rows.Next() {
		check(c.t, rows.Scan(cells...))
	}
	check(c.t, rows.Err())
	return string(found)
}

func (c *client) awaitField(statement, name, want string) {
	c.t.Helper()
	for deadline := time.Now().Add(time.Minute); c.field(statement, name) != want; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.t.Fatalf("%s never became %s: %s", name, want, c.ask(statement))
		}
	}
}

const replicaStatus = "SHOW REPLICA STATUS"

func (c *client) catchUp(source *server) {
	c.t.Helper()
	executed := source.root.ask("SELECT @@gtid_executed")
	for tries := 0; c.ask("SELECT WAIT_FOR_EXECUTED_GTID_SET(?, 1)", executed) != "0"; tries++ {
		if tries == 120 || c.field(replicaStatus, "Last_SQL_Errno") != "0" {
			c.t.Fatalf("the replica has not executed %s: %s", executed, c.ask(replicaStatus))
		}
	}
}

// expectSame compares the definitions and the rows of database test.
func (c *client) expectSame(source *server) {
	c.t.Helper()
	const tables = "SELECT table_name FROM information_schema.tables WHERE table_schema = 'test' ORDER BY 1"
	queries := []string{
		tables, "SELECT routine_name, routine_definition, routine_comment FROM information_schema.routines ORDER BY 1",
		"SELECT trigger_name, action_statement FROM information_schema.triggers ORDER BY 1",
	}
	for table := range strings.SplitSeq(source.root.ask(tables), ";") {
		columns := source.root.ask("SELECT GROUP_CONCAT('MD5(`', column_name, '`)' ORDER BY ordinal_position) "+
			"FROM information_schema.columns WHERE table_schema = 'test' AND table_name = ?", table)
		queries = append(queries, "SELECT "+columns+" FROM "+table+" ORDER BY "+columns, "SHOW COLUMNS FROM "+table,
			"CHECK TABLE "+table)
	}
	for _, query := range queries {
		c.expect(query, source.root.ask(query))
	}
}

func runWorkload(t *testing.T, c *client) {
	text, err := os.ReadFile(filepath.Join("..", "testdata", "replication", "workload.sql"))
	check(t, err)
	for line := range strings.Lines(strings.ReplaceAll(string(text), "\n  ", " ")) {
		statement, failure, fails := strings.Cut(strings.TrimSpace(line), " => ")
		if fails {
			c.expect(statement, failure)
		} else if statement != "" && statement[0] != '#' {
			c.run(statement)
		}
	}
}

// The last of the chain sees smaller images, which the one before it makes from its own rows.
func TestChainOfReplicasFollowsTheWorkload(t *testing.T) {
	source, middle := startLogging(t, 1, "time_zone=+00:00"), startLogging(t, 2, "binlog_row_image=MINIMAL")
	last := startServer(t, percolite.Config{Variables: map[string]string{"server_id": "3"}})
	middle.root.follow(source)
	last.root.follow(middle)
	runWorkload(t, source.root)
	for _, replica := range []*server{middle, last} {
		replica.root.catchUp(source)
		replica.root.run("SET time_zone = '+00:00'")
		replica.root.expectSame(source)
		replica.root.expect("SELECT @@gtid_executed", source.root.ask("SELECT @@gtid_executed"))
		replica.root.expect("SELECT status FROM information_schema.events", "REPLICA_SIDE_DISABLED")
		replica.connect(t, "app:second", "test").run("UPDATE made SET a = a")
		replica.connect(t, "two:second", "")
		replica.connect(t, "two:third", "")
	}
	if events := source.root.ask("SHOW BINLOG EVENTS IN 'binlog.000003'"); strings.Contains(events, "'second'") ||
		!strings.Contains(events, "ALTER USER") {
		t.Errorf("the log must have the change of a password, but not the password: %.2000s", events)
	}
}

func TestImagesWithoutBlobs(t *testing.T) {
	source, replica := startLogging(t, 1, "binlog_row_image=NOBLOB"), startLogging(t, 2)
	source.root.run("CREATE TABLE t (id INT PRIMARY KEY, n INT, b BLOB)",
		"INSERT INTO t VALUES (1, 1, REPEAT('x', 50000)), (2, 2, 'y'), (3, 3, 'z')", "FLUSH BINARY LOGS",
		"UPDATE t SET n = 7", "UPDATE t SET b = 'new' WHERE id = 2", "DELETE FROM t WHERE id = 3")
	if size := source.root.field("SHOW BINARY LOG STATUS", "Position"); len(size) > 4 {
		t.Errorf("changes beside a blob took %s bytes", size)
	}
	replica.root.follow(source)
	replica.root.catchUp(source)
	replica.root.expectSame(source)
}

func TestPurgedTransactionsAreNotPassedOver(t *testing.T) {
	source, replica := startLogging(t, 1), startLogging(t, 2)
	source.root.run("CREATE TABLE t (a INT)", "FLUSH BINARY LOGS", "INSERT INTO t VALUES (1)")
	source.root.expect("PURGE BINARY LOGS TO 'binlog.000009'", "error 1373")
	source.root.run("PURGE BINARY LOGS TO 'binlog.000002'")
	first := source.root.ask("SELECT @@server_uuid") + ":1"
	source.root.expect("SELECT @@gtid_purged", first)
	replica.root.follow(source)
	replica.root.awaitField(replicaStatus, "Replica_IO_Running", "No")
	if message := replica.root.field(replicaStatus, "Last_IO_Error"); !strings.Contains(message, "1236") {
		t.Errorf("the receiver stopped with %q", message)
	}

	replica.root.run("STOP REPLICA", "SET sql_log_bin = 0", "CREATE TABLE t (a INT)",
		"SET GLOBAL gtid_purged = '"+first+"'", "START REPLICA")
	replica.root.catchUp(source)
	replica.root.expectSame(source)
}

func TestFilters(t *testing.T) {
	source, replica := startLogging(t, 1), startLogging(t, 2, "replicate_ignore_db=other")
	replica.root.run("CHANGE REPLICATION FILTER REPLICATE_WILD_IGNORE_TABLE = ('test.tmp%'), " +
		"REPLICATE_REWRITE_DB = ((old, test))")
	replica.root.follow(source)
	source.root.run("CREATE DATABASE other", "CREATE DATABASE old", "CREATE TABLE kept (a INT)",
		"CREATE TABLE tmp1 (a INT)", "USE other", "CREATE TABLE t (a INT)", "USE old", "CREATE TABLE moved (a INT)",
		"BEGIN", "INSERT INTO other.t VALUES (1)", "INSERT INTO test.tmp1 VALUES (2)",
		"INSERT INTO test.kept VALUES (3)", "INSERT INTO moved VALUES (4)", "COMMIT")
	replica.root.catchUp(source)
	replica.root.expect("SHOW TABLES", "kept;moved")
	replica.root.expect("SHOW DATABASES LIKE 'other'", "")
	replica.root.expect("SELECT * FROM kept, moved", "3,4")
}

func TestReplicaUsesTLSAndNeedsItsPrivilege(t *testing.T) {
	source, replica := startLogging(t, 1), startLogging(t, 2)
	source.root.run("CREATE USER copier IDENTIFIED BY 'pw' REQUIRE SSL")
	for _, step := range []struct{ option, failure string }{
		{"SOURCE_SSL = 0", "Access denied"}, {"SOURCE_SSL = 1, SOURCE_SSL_VERIFY_SERVER_CERT = 1", "certificate"},
		{"SOURCE_SSL_VERIFY_SERVER_CERT = 0", "REPLICATION SLAVE"},
	} {
		replica.root.follow(source, "SOURCE_USER = 'copier', SOURCE_PASSWORD = 'pw'", step.option)
		for replica.root.field(replicaStatus, "Last_IO_Errno") == "0" {
			time.Sleep(5 * time.Millisecond)
		}
		if message := replica.root.field(replicaStatus, "Last_IO_Error"); !strings.Contains(message, step.failure) {
			t.Errorf("with %s: %q", step.option, message)
		}
		replica.root.run("STOP REPLICA")
	}
	source.root.run("GRANT REPLICATION SLAVE ON *.* TO copier")
	replica.root.run("START REPLICA")
	replica.root.catchUp(source)
}

// Without heartbeats the replica would give up on an idle source, and connect again under another id.
func TestHeartbeatsKeepAnIdleConnection(t *testing.T) {
	t.Parallel()
	source, replica := startLogging(t, 1), startLogging(t, 2, "replica_net_timeout=1")
	replica.root.follow(source, "SOURCE_HEARTBEAT_PERIOD = 0.05")
	source.root.awaitField("SHOW REPLICAS", "Server_Id", "2")
	const dumps = "SELECT id FROM information_schema.processlist WHERE id <> CONNECTION_ID()"
	before := source.root.ask(dumps)
	time.Sleep(1500 * time.Millisecond)
	source.root.expect(dumps, before)
	replica.root.awaitField(replicaStatus, "Replica_IO_Running", "Yes")
}

func TestReplicaByPositionStopsWhereItIsTold(t *testing.T) {
	source, replica := startLogging(t, 1), startLogging(t, 2)
	position := func() string { return source.root.field("SHOW BINARY LOG STATUS", "Position") }
	source.root.run("CREATE TABLE t (a INT)", "INSERT INTO t VALUES (1)")
	from := position()
	replica.root.run("CREATE TABLE t (a INT)")
	replica.root.follow(source, "SOURCE_AUTO_POSITION = 0, SOURCE_LOG_FILE = 'binlog.000001', SOURCE_LOG_POS = "+from)
	replica.root.run("STOP REPLICA SQL_THREAD")
	source.root.run("INSERT INTO t VALUES (2)")
	until := position()
	source.root.run("INSERT INTO t VALUES (3)")
	replica.root.run("START REPLICA UNTIL SOURCE_LOG_FILE = 'binlog.000001', SOURCE_LOG_POS = " + until)
	replica.root.awaitField(replicaStatus, "Replica_SQL_Running", "No")
	replica.root.expect("SELECT * FROM t", "2")
	replica.root.run("START REPLICA")
	replica.root.expect("SELECT SOURCE_POS_WAIT('binlog.000001', "+position()+", 60) >= 0", "1")
	replica.root.expect("SELECT * FROM t", "2;3")
}

func TestApplierStopsAtADifferenceAndCanSkipIt(t *testing.T) {
	source, replica := startLogging(t, 1), startLogging(t, 2)
	replica.root.follow(source)
	source.root.run("CREATE TABLE t (a INT PRIMARY KEY)")
	replica.root.catchUp(source)
	replica.root.run("INSERT INTO t VALUES (3)")
	source.root.run("INSERT INTO t VALUES (1)", "INSERT INTO t VALUES (2), (3)", "INSERT INTO t VALUES (4)")
	replica.root.awaitField(replicaStatus, "Last_SQL_Errno", "1062")
	replica.root.expect("SELECT * FROM t", "1;3")
	replica.root.run("SET gtid_next = '"+source.root.ask("SELECT @@server_uuid")+":3'", "BEGIN", "COMMIT",
		"SET gtid_next = 'AUTOMATIC'", "START REPLICA")
	replica.root.catchUp(source)
	replica.root.expect("SELECT * FROM t", "1;3;4")
}

func TestSemiSynchronousCommitWaitsForTheReceiver(t *testing.T) {
	source := startLogging(t, 1, "rpl_semi_sync_source_timeout=600000")
	replica := startLogging(t, 2, "rpl_semi_sync_replica_enabled=ON")
	source.root.run("CREATE TABLE t (a INT)", "SET GLOBAL rpl_semi_sync_source_enabled = ON")
	writer, committed := source.connect(t, "root", "test"), make(chan string)
	writer.run("XA START 'x'", "INSERT INTO t VALUES (1)", "XA END 'x'", "XA PREPARE 'x'")
	go func() { committed <- writer.ask("XA COMMIT 'x'") + writer.ask("INSERT INTO t VALUES (2)") }()
	source.root.awaitField("SELECT COUNT(*) AS n FROM t", "n", "1")
	time.Sleep(50 * time.Millisecond)
	source.root.expect("SELECT COUNT(*) FROM t", "1")
	replica.root.follow(source, "SOURCE_DELAY = 3600")
	if failure := <-committed; failure != "" {
		t.Error(failure)
	}
	if got := replica.root.field(replicaStatus, "Retrieved_Gtid_Set"); !strings.HasSuffix(got, ":1-3") {
		t.Errorf("the commits returned when the replica had %s", got)
	}

	replica.root.run("STOP REPLICA")
	source.root.run("SET GLOBAL rpl_semi_sync_source_timeout = 10", "INSERT INTO t VALUES (3)")
	source.root.awaitField("SHOW STATUS LIKE 'Rpl_semi_sync_source_status'", "Value", "OFF")
}

func TestReplicaDropsAnEventThatIsOver(t *testing.T) {
	t.Parallel()
	source, replica := startLogging(t, 1), startLogging(t, 2)
	replica.root.follow(source)
	source.root.run("CREATE TABLE t (a INT)",
		"CREATE EVENT once ON SCHEDULE AT NOW() + INTERVAL 1 SECOND DO INSERT INTO t VALUES (1)")
	source.root.awaitField("SHOW EVENTS", "Name", "")
	replica.root.catchUp(source)
	replica.root.expect("SHOW EVENTS", "")
	replica.root.expect("SELECT * FROM t", "1")
}
