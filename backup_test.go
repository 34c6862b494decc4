package percolite

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

var (
	backups  = flag.Int("backups", 6, "how many backups to take under load")
	checkCmd = flag.String("sqlserver", "", "a sqlserver binary whose check command each backup must pass too")
)

// Writers under every protocol move money, with long and short values, while the log is copied slowly.
func TestBackupUnderLoadIsExact(t *testing.T) {
	slowLog := errorfs.Wrap(vfs.Default, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileRead && strings.HasSuffix(op.Path, ".log") {
			time.Sleep(2 * time.Millisecond)
		}
		return nil
	}))
	cfg := onDisk(slowLog, t.TempDir())
	cfg.CacheSize = 16 << 20 // small logs are soon reused
	cfg.Variables = map[string]string{"tidb_gc_life_time": "20s", "tidb_gc_run_interval": "1s"}
	s := start(t, cfg)
	run(t, s.DB(), "CREATE TABLE account (id INT PRIMARY KEY, balance INT, pad BLOB, KEY (balance))",
		"INSERT INTO account (id, balance) VALUES (0, 0), (1, 0), (2, 0), (3, 0), (4, 0), (5, 0)")
	ctx, stop := context.WithCancel(t.Context())
	var writers sync.WaitGroup
	defer writers.Wait()
	defer stop()
	for i, protocols := range []string{
		"ON, tidb_enable_async_commit = ON", "OFF, tidb_enable_async_commit = ON", "OFF, tidb_enable_async_commit = OFF",
	} {
		conn := must(s.DB().Conn(t.Context()))
		run(t, conn, "SET tidb_enable_1pc = "+protocols)
		writers.Go(func() {
			for ctx.Err() == nil {
				run(t, conn, fmt.Sprint("UPDATE account SET balance = balance + IF(id < 3, -1, 1), ",
					"pad = REPEAT('x', IF(balance % 8, 500, 5000)) WHERE id IN (", i, ", ", i+3, ")"))
			}
		})
	}
	awaitRow(t, s.DB(), "SELECT 1 FROM account WHERE balance > 300")
	const balances = "SELECT GROUP_CONCAT(balance ORDER BY id) FROM account"
	for range *backups {
		dir := filepath.Join(t.TempDir(), "copy of it")
		var ts, want string
		must(0, s.DB().QueryRow("BACKUP DATABASE * TO 'local://"+dir+"'").Scan(new(any), new(any), &ts))
		must(0, s.DB().QueryRow(balances+" AS OF TIMESTAMP "+ts).Scan(&want))
		if *checkCmd != "" {
			if out, err := exec.CommandContext(ctx, *checkCmd, "check", "--datadir", dir).CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		}
		restored := start(t, Config{Dir: dir})
		run(t, restored.DB(), "ADMIN CHECK TABLE account")
		expect(t, restored.DB(), balances, want)
		must(0, errors.Join(restored.Close(), os.RemoveAll(dir)))
	}
}

func TestCopiesJustAfterARestartOpen(t *testing.T) {
	cfg, dir := Config{Dir: t.TempDir()}, t.TempDir()
	s := start(t, cfg)
	run(t, s.DB(), "CREATE TABLE t AS SELECT 7 AS n")
	must(0, s.Close())
	s = start(t, cfg)
	run(t, s.DB(), "BACKUP DATABASE * TO 'local://"+dir+"'")
	expect(t, start(t, Config{Dir: dir}).DB(), "SELECT n FROM t", "7")
	must(0, s.Close())
	expect(t, start(t, cfg).CloneTest(t).DB(), "SELECT n FROM t", "7")
}

func TestBackupOfMemoryStartsOnDisk(t *testing.T) {
	db, dir := start(t, Config{}).DB(), t.TempDir()
	run(t, db, "CREATE TABLE t AS SELECT 7 AS n", "BACKUP DATABASE * TO 'local://"+dir+"'")
	expectError(t, db, "BACKUP DATABASE * TO 'local://"+dir+"'", 8124, "already holds a data directory")
	expect(t, start(t, Config{Dir: dir}).DB(), "SELECT n FROM t", "7")
}

func TestBackupIsForAdministrators(t *testing.T) {
	s, dir := start(t, Config{}), filepath.Join(t.TempDir(), "backup")
	run(t, s.DB(), "CREATE USER u", "GRANT ALL ON test.* TO u")
	user := openAs(t, s, "u")
	expectError(t, user, "BACKUP DATABASE * TO 'local://"+dir+"'", 1227, "BACKUP_ADMIN")
	if _, err := os.Stat(dir); err == nil {
		t.Error("a refused backup made its directory")
	}
	expectError(t, user, "ADMIN CHECK TABLE other.t", 1142, "SELECT")
	run(t, s.DB(), "GRANT BACKUP_ADMIN ON *.* TO u")
	run(t, user, "BACKUP DATABASE * TO 'local://"+dir+"'")
}

func TestCheckTableNamesEachDifference(t *testing.T) {
	// Each case writes behind SQL's back, in a table whose one row is (1, 10).
	type entry func(id, v int64) (key, val []byte)
	for want, spoil := range map[string]func(txn.Txn, entry, entry) error{
		"index v has no entry for row (1)": func(t txn.Txn, _, index entry) error {
			key, _ := index(1, 10)
			return t.Delete(key)
		},
		"index v has an entry (20) for row (2), which does not exist": func(t txn.Txn, _, index entry) error {
			return t.Put(index(2, 20))
		},
		"index v has an entry (20) for row (1), which has other values": func(t txn.Txn, _, index entry) error {
			return t.Put(index(1, 20))
		},
		"index v has a wrong entry for row (2)": func(t txn.Txn, row, _ entry) error {
			return t.Put(row(2, 10))
		},
		"row (1) cannot be read": func(t txn.Txn, row, _ entry) error {
			key, _ := row(1, 10)
			return t.Put(key, []byte{0xFF})
		},
	} {
		s := start(t,
			Config{InitSQL: "USE test; CREATE TABLE t (id INT PRIMARY KEY, v INT UNIQUE); INSERT INTO t VALUES (1, 10)"})
		client := s.store.Connect(0)
		tx := must(client.Begin(t.Context(), txn.Options{}))
		def := must(catalog.Load(tx)).Table("test", "t")
		row := func(id, v int64) ([]byte, []byte) {
			values := []value.Value{value.Int(id), value.Int(v)}
			return table.AppendRowKey(nil, def, values), table.AppendRowValue(nil, def, values)
		}
		index := func(id, v int64) ([]byte, []byte) {
			values := []value.Value{value.Int(id), value.Int(v)}
			rowKey, _ := row(id, v)
			key, _ := table.AppendIndexKey(nil, def, def.Indexes[1], values, rowKey)
			return key, table.AppendIndexValue(nil, def, def.Indexes[1], values, rowKey)
		}
		must(0, spoil(tx, row, index))
		must(0, tx.Commit(t.Context(), txn.Protocols{}))
		client.Close()

		expectError(t, s.DB(), "ADMIN CHECK TABLE t", 8223, want)
		var kind string
		if must(0, s.DB().QueryRow("CHECK TABLE t").Scan(new(any), new(any), &kind, new(any))); kind != "Error" {
			t.Errorf("CHECK TABLE missed that %s", want)
		}
	}
}
