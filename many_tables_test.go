package percolite

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/percolite/percolite/txn"
)

func TestTemporaryTablesCostNoSync(t *testing.T) {
	var syncs atomic.Int64
	disk := errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileSyncData && strings.HasSuffix(op.Path, ".log") {
			syncs.Add(1)
		}
		return nil
	}))
	now := time.Now() // a clock that runs has the oracle sync its ceiling
	s := start(t, Config{Dir: t.TempDir(), adjustStore: func(store *txn.Config) {
		store.FS, store.Clock = disk, func() time.Time { return now }
	}})
	conn := must(s.DB().Conn(t.Context()))
	defer func() { must(0, conn.Close()) }()
	run(t, conn, "CREATE TABLE kept (a INT PRIMARY KEY)", "CREATE TEMPORARY TABLE first (a INT)")

	before := syncs.Load()
	run(t, conn,
		"CREATE TEMPORARY TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, a INT) AUTO_INCREMENT = 50",
		"INSERT INTO t (a) VALUES (1), (2), (3)", "UPDATE t SET a = a + 10", "DELETE FROM t WHERE a = 13",
		"ALTER TABLE t ADD KEY (a)", "ALTER TABLE t MODIFY a VARCHAR(5)", "INSERT INTO t (a) VALUES ('x')",
		"CREATE TEMPORARY TABLE copied AS SELECT * FROM t", "TRUNCATE t", "DROP TEMPORARY TABLE t", "DROP TABLE first")
	expect(t, conn, "SELECT GROUP_CONCAT(id, ':', a ORDER BY id) FROM copied", "50:11,51:12,53:x")
	if n := syncs.Load() - before; n != 0 {
		t.Errorf("temporary tables took %d syncs", n)
	}
	run(t, conn, "BEGIN", "DELETE FROM copied", "INSERT INTO kept VALUES (1)", "COMMIT")
	if syncs.Load() == before {
		t.Error("a commit that also wrote a stored table was not synced")
	}
}

// BenchmarkManyTables measures what should not depend on the number of tables.
func BenchmarkManyTables(b *testing.B) {
	const create = `CREATE TABLE %s (id INT PRIMARY KEY AUTO_INCREMENT, parent INT, name VARCHAR(40) UNIQUE,
		price DECIMAL(8,2) CHECK (price > 0), made DATETIME, FOREIGN KEY (parent) REFERENCES t_%d (id))`
	for _, count := range []int{100, 10_000} {
		cfg := Config{Dir: b.TempDir()}
		s := must(Start(cfg))
		for n := range count {
			run(b, s.DB(), fmt.Sprintf(create, fmt.Sprint("t_", n), max(n-1, 0)))
		}
		must(0, s.Close())
		b.Run(fmt.Sprint("start/", count), func(b *testing.B) {
			for b.Loop() {
				s := must(Start(cfg))
				run(b, s.DB(), "SELECT * FROM t_50")
				b.StopTimer()
				must(0, s.Shutdown(context.Background()))
				b.StartTimer()
			}
		})
		s = must(Start(cfg))
		for _, work := range [][]string{
			{"create-and-drop", fmt.Sprintf(create, "extra", 50), "DROP TABLE extra"},
			{"alter", "ALTER TABLE t_50 ALTER price SET DEFAULT 1"},
			{"rename", "RENAME TABLE t_50 TO moved, moved TO t_50"},
			{"temporary", "CREATE TEMPORARY TABLE t (a INT)", "INSERT INTO t VALUES (1)", "DROP TABLE t"},
			{"tables", "SELECT * FROM information_schema.tables WHERE table_schema = 'test' AND table_name = 't_50'"},
			{"columns", "SELECT * FROM information_schema.columns WHERE table_schema = 'test' AND table_name = 't_50'"},
			{"keys", `SELECT * FROM information_schema.key_column_usage
				WHERE referenced_table_schema = 'test' AND referenced_table_name = 't_50'`},
		} {
			b.Run(fmt.Sprint(work[0], "/", count), func(b *testing.B) {
				for b.Loop() {
					run(b, s.DB(), work[1:]...)
				}
			})
		}
		must(0, s.Close())
	}
}
