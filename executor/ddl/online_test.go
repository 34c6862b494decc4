package ddl_test

import (
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/percolite/percolite"
)

// rows is enough for a table to be migrated online and through the bulk loader.
const rows = 10_000

type database struct {
	*sql.DB
	server *percolite.Server
	t      *testing.T
}

// start serves from memory until the test ends.
func start(t *testing.T) database {
	server, err := percolite.Start(percolite.Config{})
	if err != nil {
		t.Fatal(err)
	}
	return connect(t, server)
}

func connect(t *testing.T, server *percolite.Server) database {
	db := database{server.DB(), server, t}
	t.Cleanup(func() { db.must(server.Close()) })
	return db
}

func (db database) run(statements ...string) {
	db.t.Helper()
	for _, statement := range statements {
		if _, err := db.Exec(statement); err != nil {
			db.t.Fatalf("%s: %v", statement, err)
		}
	}
}

func (db database) value(query string) (v string) {
	db.t.Helper()
	if err := db.QueryRow(query).Scan(&v); err != nil {
		db.t.Fatalf("%s: %v", query, err)
	}
	return v
}

// fill makes the table t, in which u is unique though nothing says so yet.
func (db database) fill() {
	db.run("CREATE TABLE t (id INT PRIMARY KEY, u INT, s VARCHAR(20))", "INSERT INTO t VALUES (0, 0, 'a')")
	for n := 1; n < rows; n *= 2 {
		db.run(fmt.Sprintf("INSERT INTO t SELECT id + %d, u + %[1]d, CONCAT('s', "+
			"id %% 97) FROM t WHERE id + %[1]d < %d", n, rows))
	}
}

func (db database) digest(from string) string {
	db.t.Helper()
	return db.value("SELECT CONCAT(COUNT(*), ' rows, sum ', SUM(CRC32(CONCAT_WS(',', id, u, s)))) FROM " + from)
}

func errorNumber(err error) uint16 {
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return e.Number
	}
	return 0
}

// churn changes t and its copy alike until done is set, passing unique values from row to row.
// Each writer has rows of its own, so only DDL can make it fail.
func (db database) churn(writer, writers int, done *atomic.Bool) error {
	rng := rand.New(rand.NewPCG(uint64(writer), 0))
	pick := func() int { return rng.IntN(rows/writers)*writers + writer }
	for !done.Load() {
		a, b := pick(), pick()
		tx, err := db.Begin()
		if err != nil {
			return err
		}
		for _, table := range []string{"t", "copy"} {
			for _, statement := range []string{
				"DELETE FROM %[1]s WHERE id = %[2]d",
				"UPDATE %[1]s SET s = UPPER(s), u = IF(u >= 0, -u - 1, NULL) WHERE id = %[3]d",
				"INSERT INTO %[1]s (id, u, s) SELECT %[2]d, %[2]d, 'new' FROM DUAL WHERE %[3]d %% 3 > 0",
			} {
				if _, err := tx.Exec(fmt.Sprintf(statement+" -- %[1]s %[2]d %[3]d", table, a, b)); err != nil {
					return errors.Join(err, tx.Rollback())
				}
			}
		}
		if err := tx.Commit(); err != nil {
			return err
		}
	}
	return nil
}

func TestClusteringChangesBesideWriters(t *testing.T) {
	db := start(t)
	db.fill()
	db.run("CREATE TABLE copy (PRIMARY KEY (id)) SELECT * FROM t", "ALTER TABLE t DROP PRIMARY KEY, ADD INDEX (id)")
	var done atomic.Bool
	var wg sync.WaitGroup
	wg.Go(func() {
		if err := db.churn(0, 1, &done); err != nil {
			t.Error(err)
		}
	})
	stop := func() {
		done.Store(true)
		wg.Wait()
	}
	defer stop()
	db.run("ALTER TABLE t ADD UNIQUE clustered (id), LOCK = NONE", "ALTER TABLE t DROP INDEX clustered")
	stop()
	if got, want := db.digest("t"), db.digest("copy"); got != want {
		t.Errorf("the table has %s, and its copy %s", got, want)
	}
}

func TestMigrationsKeepUpWithWriters(t *testing.T) {
	db := start(t)
	db.fill()
	db.run("CREATE TABLE copy (PRIMARY KEY (id)) SELECT * FROM t")
	const writers = 4
	var done atomic.Bool
	var wg sync.WaitGroup
	defer wg.Wait()
	defer done.Store(true)
	for writer := range writers {
		wg.Go(func() {
			if err := db.churn(writer, writers, &done); err != nil {
				t.Error(err)
			}
		})
	}
	for _, alteration := range []string{
		"ADD INDEX i (s, u), LOCK = NONE",
		"DROP INDEX i, ADD INDEX i (u DESC, s), ADD INDEX other (s(2))",
		"MODIFY s VARCHAR(20) COLLATE utf8mb4_bin, ADD g BIGINT AS (id * 2) STORED",
		"DROP g, ADD CHECK (id >= 0), DROP INDEX i, ADD UNIQUE i (s, id, u)",
		"DROP INDEX i, ADD INDEX i (s, u), LOCK = SHARED",
	} {
		db.run("ALTER TABLE t " + alteration)
		digest := "(SELECT CONCAT(COUNT(*), ' ', SUM(CRC32(CONCAT_WS(',', id, u, s)))) FROM "
		if db.value("SELECT "+digest+"copy) = "+digest+"t FORCE INDEX (i)) AND "+digest+"copy) = "+
			digest+"t FORCE INDEX (PRIMARY))") != "1" {
			t.Fatalf("after %s the table, its index and its copy differ", alteration)
		}
	}
}
