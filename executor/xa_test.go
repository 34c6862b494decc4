package executor

import (
	"log/slog"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/percolite/percolite/gc"
	"github.com/percolite/percolite/txn"
	"github.com/percolite/percolite/txn/tikv/mock"
)

// A restarter opens a store again and again, on what the last one left.
type restarter func(testing.TB, txn.Config) (txn.Store, error)

// afterPowerCuts keeps only what was synced when cut was last called.
func afterPowerCuts() (open restarter, cut func()) {
	disk := vfs.NewCrashableMem()
	open = func(_ testing.TB, cfg txn.Config) (txn.Store, error) {
		cfg.Dir, cfg.FS, cfg.Logger = "data", disk, slog.New(slog.DiscardHandler)
		return txn.Open(cfg)
	}
	return open, func() { disk = disk.CrashClone(vfs.CrashCloneCfg{}) }
}

func TestPreparedBranchesOutliveTheirServer(t *testing.T) {
	t.Run("embedded", func(t *testing.T) {
		open, cut := afterPowerCuts()
		testBranchesSurvive(t, open, cut, "error 1205")
	})
	t.Run("cluster", func(t *testing.T) {
		cluster, err := mock.New()
		must(t, err)
		t.Cleanup(func() { must(t, cluster.Close()) })
		open := func(t testing.TB, cfg txn.Config) (txn.Store, error) {
			cluster.Advance(48 * time.Hour) // any ordinary lock has expired
			return txn.OpenCluster(t.Context(), cluster.NewLink().URL(), cfg)
		}
		testBranchesSurvive(t, open, func() {}, "")
	})
}

// insertInRange is the answer to an insert into a range that a prepared transaction has read.
func testBranchesSurvive(t *testing.T, open restarter, crash func(), insertInRange string) {
	life := func(name string, live func(c tester)) {
		t.Run(name, func(t *testing.T) {
			var store txn.Store
			c := connect(t, startEngine(t, func(t testing.TB, cfg txn.Config) (_ txn.Store, err error) {
				store, err = open(t, cfg)
				return store, err
			}), 1)
			c.do("SET lock_wait_timeout = 1, innodb_lock_wait_timeout = 1")
			live(c)
			_, err := gc.Run(t.Context(), store, gc.Settings{}, func() error { return nil })
			must(t, err)
			crash()
		})
	}
	life("prepare", func(c tester) {
		c.do("CREATE TABLE t (id INT PRIMARY KEY, v INT, body LONGBLOB, KEY (v))",
			"INSERT INTO t (id, v) VALUES (1, 10), (2, 20), (3, 30), (4, 40)",
			"XA START 'kept'", "UPDATE t SET v = 11, body = REPEAT('x', 700000) WHERE id = 1", "DELETE FROM t WHERE id = 2")
		c.expect("SELECT id FROM t WHERE id >= 4 FOR UPDATE", "4")
		c.do("XA END 'kept'", "XA PREPARE 'kept'",
			"XA START 'undone'", "UPDATE t SET v = 31 WHERE id = 3", "XA END 'undone'", "XA PREPARE 'undone'",
			"XA START 'lost'", "INSERT INTO t (id) VALUES (0)", "XA END 'lost'")
	})
	life("wait", func(c tester) {
		c.expect("XA RECOVER", "1,4,0,kept;1,6,0,undone")
		c.expect("SELECT id, v FROM t ORDER BY id", "1,10;2,20;3,30;4,40")
		for _, id := range []string{"1", "2", "3", "4"} {
			c.expect("SELECT v FROM t WHERE id = "+id+" FOR UPDATE NOWAIT", "error 3572")
		}
		c.do("BEGIN")
		c.expect("INSERT INTO t (id) VALUES (5)", insertInRange)
		c.do("ROLLBACK")
		c.expect("TRUNCATE t", "error 1205")
		c.expect("XA START 'kept'", "error 1440")
	})
	life("decide", func(c tester) { c.do("XA COMMIT 'kept'", "XA ROLLBACK 'undone'") })
	life("after", func(c tester) {
		c.expect("XA RECOVER", "")
		c.expect("SELECT id, v, LENGTH(body) FROM t ORDER BY id FOR UPDATE NOWAIT", "1,11,700000;3,30,NULL;4,40,NULL")
		c.do("ADMIN CHECK TABLE t", "TRUNCATE t")
	})
}
