package executor_test

import (
	"database/sql"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/percolite/percolite"
)

func TestValuesRoundTripInBothProtocols(t *testing.T) {
	s := startServer(t, percolite.Config{})
	s.root.run("CREATE TABLE t (i BIGINT, u BIGINT UNSIGNED, f DOUBLE, d DECIMAL(20,5), s TEXT, b BLOB, " +
		"at DATETIME(6), j JSON, ok BOOL, n INT)")
	at := time.Date(2024, 2, 29, 23, 59, 59, 123456000, time.UTC)
	args := []any{
		math.MinInt64, uint64(math.MaxUint64), 0.1, "-1.5", "it's \\ 😀", []byte{0, 0xff, '\''}, at, `{"b":1,"a":[]}`,
		true, nil,
	}
	const want = `-9223372036854775808,18446744073709551615,0.1,-1.50000,it's \ 😀,` + "\x00\xff'" +
		`,2024-02-29 23:59:59.123456,{"a": [], "b": 1},1,NULL`
	for _, options := range []string{"", "interpolateParams=true",
		"interpolateParams=true&sql_mode=NO_BACKSLASH_ESCAPES", "maxAllowedPacket=0&tls=skip-verify"} {
		c := s.connect(t, "root", "test?"+options)
		c.run("TRUNCATE t")
		c.expect("INSERT INTO t VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", "", args...)
		c.expect("SELECT * FROM t", want)
		c.expect("SELECT * FROM t WHERE at = ? AND b = ? LIMIT ?", want, at, args[5], 1)
	}
}

func TestColumnMetadata(t *testing.T) {
	c := startServer(t, percolite.Config{}).root
	c.run("CREATE TABLE t (id INT UNSIGNED PRIMARY KEY, d DECIMAL(8,2), s VARCHAR(5) NOT NULL, b MEDIUMBLOB, " +
		"e ENUM('a'), at TIMESTAMP(3))")
	rows, err := c.QueryContext(t.Context(), "SELECT *, id + d AS total FROM t")
	check(t, err)
	defer func() { _ = rows.Close() }()
	columns, err := rows.ColumnTypes()
	check(t, err)
	check(t, rows.Err())
	var got []string
	for _, column := range columns {
		nullable, _ := column.Nullable()
		precision, scale, _ := column.DecimalSize()
		got = append(got, fmt.Sprint(column.Name(), " ", column.DatabaseTypeName(), " ", nullable, precision, scale))
	}
	const want = "id UNSIGNED INT false 0 0;d DECIMAL true 8 2;s VARCHAR false 0 0;b BLOB true 0 0;e ENUM true 0 " +
		"0;at TIMESTAMP true 3 3;total DECIMAL true 13 2"
	if strings.Join(got, ";") != want {
		t.Errorf("got %s", strings.Join(got, ";"))
	}
}

func TestAffectedAndFoundRows(t *testing.T) {
	s := startServer(t, percolite.Config{})
	s.root.run("CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT, v INT)")
	counts := func(c *client, statement string) string {
		result, err := c.ExecContext(t.Context(), statement)
		check(t, err)
		rows, _ := result.RowsAffected()
		id, _ := result.LastInsertId()
		return fmt.Sprint(rows, id)
	}
	got := []string{
		counts(s.root, "INSERT INTO t (v) VALUES (1), (2), (2)"),
		counts(s.root, "UPDATE t SET v = 2"),
		counts(s.connect(t, "root", "test?clientFoundRows=true"), "UPDATE t SET v = 2"),
	}
	if strings.Join(got, ";") != "3 1;1 0;3 0" {
		t.Errorf("got %q", got)
	}
}

func TestSeveralStatementsNeedTheClientsConsent(t *testing.T) {
	s := startServer(t, percolite.Config{})
	s.connect(t, "root", "").expect("SELECT 1; SELECT 2", "error 1064")
	if _, err := s.root.ExecContext(t.Context(),
		"SET @a = 1; SELECT nothing; SET @a = 2"); describe(err) != "error 1054" {
		t.Errorf("got %v", err)
	}
	s.root.expect("SELECT @a;\x00", "1")
}

func TestPreparedStatementSurvivesDDL(t *testing.T) {
	c := startServer(t, percolite.Config{}).root
	c.run("CREATE TABLE t (a INT PRIMARY KEY); INSERT INTO t VALUES (1)")
	stmt, err := c.PrepareContext(t.Context(), "SELECT * FROM t WHERE a = ?")
	check(t, err)
	defer func() { _ = stmt.Close() }()
	for _, step := range [][2]string{
		{"DO 0", "1"},
		{"ALTER TABLE t ADD b VARCHAR(3) DEFAULT 'new' FIRST", "new,1"},
		{"DROP TABLE t", "error 1146"},
		{"CREATE VIEW t AS SELECT 1.0 AS a", "1.0"},
	} {
		c.run(step[0])
		if got := render(stmt.QueryContext(t.Context(), 1)); got != step[1] {
			t.Errorf("after %s: got %s, want %s", step[0], got, step[1])
		}
	}
}

func TestValueLargerThanOneFrame(t *testing.T) {
	s := startServer(t, percolite.Config{})
	s.root.run("CREATE TABLE t (b LONGBLOB)")
	large := strings.Repeat("0123456789abcdef", 1<<20+1)
	// The driver sends a parameter as long data if its own limit on a packet is low.
	for _, options := range []string{"", "maxAllowedPacket=1048576", "interpolateParams=true"} {
		c := s.connect(t, "root", "test?"+options)
		c.run("BEGIN")
		c.expect("INSERT INTO t VALUES (?)", "", large)
		c.expect("SELECT b FROM t", large)
		c.run("ROLLBACK")
	}
}

func TestLatin1Client(t *testing.T) {
	s := startServer(t, percolite.Config{})
	s.root.run("CREATE TABLE t (é VARCHAR(9), b BLOB)")
	c := s.connect(t, "root", "test?charset=latin1")
	c.run("INSERT INTO t (\xe9, b) VALUES ('\xe9\x80', '\xff'), (_utf8mb4'\xc3\xa9', _binary '\xff\\'\xe9')")
	c.expect("INSERT INTO t VALUES (?, ?)", "", "\xe5", []byte{0xfe})
	s.root.expect("SELECT é, HEX(b) FROM t", "é€,FF;é,FF27E9;å,FE")
	c.expect("SELECT * FROM t", "\xe9\x80,\xff;\xe9,\xff'\xe9;\xe5,\xfe")
}

func TestTransactionOptions(t *testing.T) {
	c := startServer(t, percolite.Config{}).root
	c.run("CREATE TABLE t (a INT)")
	tx, err := c.BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelSerializable, ReadOnly: true})
	check(t, err)
	if _, err := tx.ExecContext(t.Context(), "INSERT INTO t VALUES (1)"); describe(err) != "error 1792" {
		t.Errorf("got %v", err)
	}
	check(t, tx.Commit())
	c.run("INSERT INTO t VALUES (1)")
}

func TestGlobalVariablesOutliveARestart(t *testing.T) {
	dir := t.TempDir()
	first := startServer(t, percolite.Config{Dir: dir})
	first.root.run("SET GLOBAL time_zone = '+02:00', max_connections = 77, collation_server = latin1_bin; " +
		"SET PERSIST_ONLY wait_timeout = 99")
	first.root.expect("SELECT @@time_zone, @@GLOBAL.time_zone, @@GLOBAL.wait_timeout", "SYSTEM,+02:00,28800")
	check(t, first.Close())
	second := startServer(t,
		percolite.Config{Dir: dir, Variables: map[string]string{"max_connections": "88", "max_allowed_packet": "16M"}})
	second.root.expect("SELECT @@time_zone, @@wait_timeout, @@character_set_server, @@max_connections, "+
		"@@max_allowed_packet", "+02:00,99,latin1,88,16777216")
}

func TestChecksumFollowsTheRowsAlone(t *testing.T) {
	c := startServer(t, percolite.Config{}).root
	c.run("CREATE TABLE t (a TEXT, b TEXT, at TIMESTAMP)")
	checksum := func(rows, zone string) string {
		c.run("SET time_zone = '+00:00'; TRUNCATE t; INSERT INTO t VALUES " + rows + "; SET time_zone = '" + zone + "'")
		return c.ask("CHECKSUM TABLE t")
	}
	original := checksum("('a', '', '2020-01-01'), ('b', 'c', NULL)", "+00:00")
	if reordered := checksum("('b', 'c', NULL), ('a', '', '2020-01-01')", "+03:00"); reordered != original {
		t.Errorf("got %s and %s", original, reordered)
	}
	for _, rows := range []string{"('a', NULL, '2020-01-01'), ('b', 'c', NULL)",
		"('a', '', '2020-01-01'), ('bc', '', NULL)"} {
		if checksum(rows, "+00:00") == original {
			t.Errorf("%s has the checksum of other rows", rows)
		}
	}
}

// The global read lock is tested here because it would stop the scenarios that share a server with it.
func TestGlobalReadLock(t *testing.T) {
	s := startServer(t, percolite.Config{})
	s.root.run("CREATE TABLE t (a INT)")
	writer, committer := s.connect(t, "root", "test?lock_wait_timeout=1"), s.connect(t, "root", "test")
	committer.run("BEGIN", "INSERT INTO t VALUES (1)")
	s.root.run("FLUSH TABLES WITH READ LOCK")
	committed := make(chan string)
	go func() { committed <- committer.ask("COMMIT") }()
	writer.expect("INSERT INTO t VALUES (2)", "error 1205")
	writer.expect("SELECT COUNT(*) FROM t", "0")
	s.root.expect("DROP TABLE t", "error 1223")
	s.root.run("UNLOCK TABLES")
	if result := <-committed; result != "" {
		t.Error(result)
	}
	writer.expect("SELECT * FROM t", "1")
}
