package executor_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/percolite/percolite"
)

// loadLocal sends contents as the client's file, and returns the statement's error, after which the driver disconnects.
func (c *client) loadLocal(contents, rest string) error {
	name := c.t.Name()
	mysql.RegisterReaderHandler(name, func() io.Reader { return strings.NewReader(contents) })
	defer mysql.DeregisterReaderHandler(name)
	_, err := c.ExecContext(c.t.Context(), "LOAD DATA LOCAL INFILE 'Reader::"+name+"' "+rest)
	return err
}

func numberedLines(from, to int) string {
	var lines strings.Builder
	for n := from; n <= to; n++ {
		fmt.Fprintf(&lines, "%d\tline %[1]d\n", n)
	}
	return lines.String()
}

func TestFilesAsWindowsSavesThem(t *testing.T) {
	c := startServer(t, percolite.Config{}).root
	c.run("CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(30))")
	const csv = `INTO TABLE t FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '"' `
	for _, file := range []struct {
		contents, clauses, rows string
		warns                   bool
	}{
		{"\ufeff1,a\n2,b\n", "", "1,a;2,b", false},
		{"\ufeff\"1\",a\r\n2,\"b\"\r\n", `LINES TERMINATED BY '\r\n'`, "1,a;2,b", false},
		{"1,\"a\r\nb\"\n2,\\r\n", "", "1,a\r\nb;2,\r", false},
		{"1,a\r\n2,b\r\n", "", "1,a\r;2,b\r", true},
		{"1,\"a\"\r\n2,b\r\n", "", "1,\"a\"\r\n2,b\r\n", true},
		{"id,s\r1,a\r", "IGNORE 1 LINES", "", true},
	} {
		c.run("DELETE FROM t")
		check(t, c.loadLocal(file.contents, csv+file.clauses))
		if warnings := c.ask("SHOW WARNINGS"); strings.Contains(warnings, "LINES TERMINATED BY") != file.warns {
			t.Errorf("%q gave the warnings %q", file.contents, warnings)
		}
		c.expect("SELECT * FROM t", file.rows)
	}
}

func TestLocalFiles(t *testing.T) {
	s := startServer(t, percolite.Config{})
	c := s.root
	c.run("CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(30))")
	check(t, c.loadLocal(numberedLines(1, 20_000)+"1\tagain\n", "INTO TABLE t"))
	c.expect("SHOW WARNINGS", "Warning,1062,Duplicate entry '1' for key 't.PRIMARY'")
	c.expect("SELECT COUNT(*), SUM(s = CONCAT('line ', id)) FROM t", "20000,20000")

	if err := s.connect(t, "root", "test").loadLocal("0\tnew\nx\tbad\n"+numberedLines(1, 20_000),
		"REPLACE INTO TABLE t"); describe(err) != "error 1366" {
		t.Errorf("a bad line gave %v", err)
	}
	c.expect("SELECT MIN(id) FROM t", "1")

	c.run("SET GLOBAL local_infile = OFF")
	if err := c.loadLocal("", "INTO TABLE t"); describe(err) != "error 3948" {
		t.Errorf("with local_infile off: %v", err)
	}
}

func TestLoadingInBatches(t *testing.T) {
	s := startServer(t, percolite.Config{TxnTotalSizeLimit: 256 << 10})
	c := s.root
	c.run("CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(30))")
	fails := func(batchSize, contents, mention string) {
		t.Helper()
		if err := s.connect(t, "root", "test?tidb_dml_batch_size="+batchSize).loadLocal(contents,
			"REPLACE INTO TABLE t"); err == nil || !strings.Contains(err.Error(), mention) {
			t.Errorf("got %v, want an error that says %q", err, mention)
		}
	}
	fails("0", numberedLines(1, 20_000), "tidb_dml_batch_size")

	c.run("SET tidb_dml_batch_size = 100", "BEGIN")
	check(t, c.loadLocal(numberedLines(1, 250), "INTO TABLE t"))
	c.run("ROLLBACK")
	c.expect("SELECT COUNT(*) FROM t", "0")

	fails("100", numberedLines(1, 250)+"x\tbad\n", "at row 251; the first 200 rows of the file were committed")
	c.expect("SELECT COUNT(*) FROM t", "200")
	check(t, c.loadLocal(numberedLines(201, 20_000), "INTO TABLE t"))
	c.expect("SELECT ROW_COUNT(), COUNT(*) FROM t", "19800,20000")
}

func TestServerFilesStayInTheirDirectory(t *testing.T) {
	outside := t.TempDir()
	inside, secret := filepath.Join(outside, "files"), filepath.Join(outside, "secret")
	check(t, os.Mkdir(inside, 0o700))
	check(t, os.Mkdir(inside+"-sibling", 0o700))
	check(t, os.WriteFile(secret, []byte("1\n"), 0o600))
	check(t, os.Symlink(outside, filepath.Join(inside, "up")))
	check(t, os.Symlink(secret, filepath.Join(inside, "link")))
	check(t, os.Symlink(filepath.Join(outside, "made"), filepath.Join(inside, "dangling")))

	s := startServer(t, percolite.Config{Variables: map[string]string{"secure_file_priv": inside}})
	s.root.run("CREATE TABLE t (n INT)", "CREATE USER u", "GRANT ALL ON test.* TO u")
	for _, name := range []string{secret, inside + "/../secret", "../secret", "link", inside + "/up/secret",
		inside + "-sibling/x"} {
		s.root.expect("LOAD DATA INFILE '"+name+"' INTO TABLE t", "error 1290")
	}
	for _, name := range []string{outside + "/made", "../made", "up/made", inside + "-sibling/x"} {
		s.root.expect("SELECT 1 INTO OUTFILE '"+name+"'", "error 1290")
	}
	s.root.expect("SELECT 1 INTO OUTFILE 'dangling'", "error 1086")
	s.root.expect("LOAD DATA INFILE '"+inside+"' INTO TABLE t", "error 1085")
	s.root.expect("SELECT (SELECT 1 UNION SELECT 2) INTO OUTFILE 'own'", "error 1242")
	s.root.run("SELECT 7 INTO OUTFILE '"+inside+"/own'", "LOAD DATA INFILE 'own' INTO TABLE t")
	s.root.expect("SELECT * FROM t", "7")

	unprivileged := s.connect(t, "u", "test")
	for _, statement := range []string{"LOAD DATA INFILE 'own' INTO TABLE t", "SELECT 1 INTO DUMPFILE 'other'"} {
		if answer := unprivileged.ask(statement); answer != "error 1227" && answer != "error 1045" {
			t.Errorf("%s without FILE: %q", statement, answer)
		}
	}

	closed := startServer(t, percolite.Config{}).root
	closed.run("CREATE TABLE t (n INT)")
	closed.expect("LOAD DATA INFILE '"+secret+"' INTO TABLE t", "error 1290")
	closed.expect("SELECT 1 INTO OUTFILE 'own'", "error 1290")
}
