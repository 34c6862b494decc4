package executor_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/percolite/percolite"
)

// TestBytesReachABlobUnchanged sends every byte by every route, as text of each character set.
func TestBytesReachABlobUnchanged(t *testing.T) {
	s := startServer(t, percolite.Config{})
	s.root.run("CREATE TABLE t (b BLOB)")
	var raw strings.Builder
	for b := range 256 {
		raw.WriteByte(byte(b))
	}
	raw.WriteString("é日😀")
	literal := "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(raw.String()) + "'"
	for _, charset := range []string{
		"utf8mb4", "utf8mb3", "latin1", "ascii", "binary", "cp1250", "swe7", "euckr", "ujis", "gb2312",
	} {
		// The driver sends a parameter that is over half of its packet as long data.
		for _, options := range []string{"", "maxAllowedPacket=500"} {
			c := s.connect(t, "root", "test?"+options)
			c.run("TRUNCATE t", "SET NAMES "+charset, "SET @v = "+literal, "INSERT INTO t VALUES (@v)")
			c.expect("INSERT INTO t VALUES (?)", "", raw.String())
			for range 3 { // the last has a cached plan
				c.run("INSERT INTO t VALUES (" + literal + ")")
			}
			s.root.expect("SELECT COUNT(*), HEX(b) FROM t GROUP BY b", fmt.Sprintf("5,%X", raw.String()))
		}
	}
}

func TestLoadDataKeepsOrRefusesBytes(t *testing.T) {
	c := startServer(t, percolite.Config{}).root
	mysql.RegisterReaderHandler("emoji", func() io.Reader { return strings.NewReader("a😀\n") })
	defer mysql.DeregisterReaderHandler("emoji")
	const load = "LOAD DATA LOCAL INFILE 'Reader::emoji' INTO TABLE t CHARACTER SET "
	c.run("CREATE TABLE t (b BLOB)", load+"ascii", load+"latin1", load+"binary", load+"utf8mb4")
	c.expect("SELECT COUNT(*), HEX(b) FROM t GROUP BY b", "4,61F09F9880")
	if _, err := c.ExecContext(t.Context(), load+"utf8mb3"); err == nil || !strings.Contains(err.Error(), "1300") {
		t.Errorf("got %v, want error 1300", err)
	}
}

func TestOverflowQuotesTheLiteralOfACachedPlan(t *testing.T) {
	c := startServer(t, percolite.Config{}).root
	c.run("CREATE TABLE t (n BIGINT)", "INSERT INTO t VALUES (0)", "UPDATE t SET n = n + 1", "UPDATE t SET n = n + 2")
	_, err := c.ExecContext(t.Context(), "UPDATE t SET n = n + 9223372036854775807")
	if err == nil || !strings.Contains(err.Error(), "+ 9223372036854775807") {
		t.Errorf("got %v", err)
	}
}

// A character of these sets can end in a backslash, a backquote or another delimiter.
func TestCharactersThatEndInDelimiters(t *testing.T) {
	s := startServer(t, percolite.Config{})
	for _, set := range []struct{ name, backslash, backquote string }{
		{"gbk", "\xbf\x5c", "\xbf\x60"}, {"gb18030", "\xbf\x5c", "\xbf\x60"}, {"big5", "\xa5\x5c", "\xa5\x60"},
		{"sjis", "\x95\x5c", "\x95\x60"}, {"cp932", "\xed\x5c", "\x95\x60"},
	} {
		c, lead := s.connect(t, "root", "test?multiStatements=true"), set.backslash[:1]
		c.run("SET NAMES "+set.name, "DROP TABLE IF EXISTS t")
		c.run("CREATE TABLE t (`a" + set.backquote + "` VARCHAR(9) CHARSET " + set.name + ", b BLOB)")
		// A client escapes a byte that would begin a character with the backslash after it.
		c.run("INSERT INTO t VALUES ('" + set.backslash + `', '\` + lead + `\';'); ` +
			"INSERT INTO t VALUES ('" + set.backslash + `\n', _binary'` + set.backslash + "')")
		c.expect("SELECT a"+set.backquote+", HEX(b) FROM t WHERE b LIKE '%;'",
			fmt.Sprintf("%s,%X273B", set.backslash, lead))
		c.expect("SELECT HEX(a"+set.backquote+"), HEX(b) FROM t WHERE b NOT LIKE '%;'",
			fmt.Sprintf("%X0A,%[1]X", set.backslash))

		file := set.backslash + "`" + set.backquote + "\n"
		mysql.RegisterReaderHandler("pair", func() io.Reader { return strings.NewReader("x" + file + file) })
		c.run("TRUNCATE t", "LOAD DATA LOCAL INFILE 'Reader::pair' INTO TABLE t CHARACTER SET "+set.name+
			" FIELDS TERMINATED BY '`' IGNORE 1 LINES")
		c.expect("SELECT * FROM t", set.backslash+","+set.backquote)
	}
	mysql.DeregisterReaderHandler("pair")
}
