package percolite

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

func TestBackupUnderLoadIsConsistent(t *testing.T) {
	s := start(t, Config{Dir: t.TempDir()})
	run(t, s.DB(), "CREATE TABLE account (id INT PRIMARY KEY, balance INT, KEY (balance))", "INSERT INTO account VALUES (0, 0), (1, 0), (2, 0), (3, 0)")
	ctx, stop := context.WithCancel(t.Context())
	var writers sync.WaitGroup
	defer writers.Wait()
	defer stop()
	for i, protocols := range []string{"ON, tidb_enable_async_commit = ON", "OFF, tidb_enable_async_commit = ON", "OFF, tidb_enable_async_commit = OFF"} {
		conn := must(s.DB().Conn(t.Context()))
		run(t, conn, "SET tidb_enable_1pc = "+protocols)
		writers.Go(func() {
			for ctx.Err() == nil {
				run(t, conn, fmt.Sprintf("UPDATE account SET balance = balance + IF(id = %d, -1, 1) WHERE id IN (%[1]d, 3)", i))
			}
		})
	}
	for i := range 5 {
		awaitRow(t, s.DB(), fmt.Sprint("SELECT 1 FROM account WHERE balance > ", 20*i))
		dir := filepath.Join(t.TempDir(), "copy of it")
		run(t, s.DB(), "BACKUP DATABASE * TO 'local://"+dir+"'")
		restored := start(t, Config{Dir: dir}).DB()
		run(t, restored, "ADMIN CHECK TABLE account")
		expect(t, restored, fmt.Sprint("SELECT SUM(balance) = 0 AND MAX(balance) > ", 20*i, " FROM account"), "1")
	}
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
		"index v has an entry (20) for row (2), which does not exist":   func(t txn.Txn, _, index entry) error { return t.Put(index(2, 20)) },
		"index v has an entry (20) for row (1), which has other values": func(t txn.Txn, _, index entry) error { return t.Put(index(1, 20)) },
		"index v has a wrong entry for row (2)":                         func(t txn.Txn, row, _ entry) error { return t.Put(row(2, 10)) },
		"row (1) cannot be read": func(t txn.Txn, row, _ entry) error {
			key, _ := row(1, 10)
			return t.Put(key, []byte{0xFF})
		},
	} {
		s := start(t, Config{InitSQL: "USE test; CREATE TABLE t (id INT PRIMARY KEY, v INT UNIQUE); INSERT INTO t VALUES (1, 10)"})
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
