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
	for _, charset := range []string{"utf8mb4", "utf8mb3", "latin1", "ascii", "binary"} {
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
