package gc

import (
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/percolite/percolite/txn"
)

// These tests run on the clock of testing/synctest, where sleeping costs nothing.

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

type fixture struct {
	*testing.T
	disk  *vfs.MemFS
	store *txn.Embedded
}

func withStore(t *testing.T, test func(f fixture)) {
	synctest.Test(t, func(t *testing.T) { test(openFixture(t, vfs.NewCrashableMem())) })
}

func openFixture(t *testing.T, disk *vfs.MemFS) fixture {
	f := fixture{t, disk, must(txn.Open(txn.Config{Dir: "data", FS: disk}))}
	t.Cleanup(func() { must(0, f.store.Close()) })
	return f
}

func (f fixture) begin(id uint64) txn.Txn {
	c := f.store.Connect(id)
	f.Cleanup(c.Close)
	return must(c.Begin(f.Context(), txn.Options{}))
}

func (f fixture) commit(body func(t txn.Txn) error) {
	t := f.begin(1)
	must(0, body(t))
	must(0, t.Commit(f.Context(), txn.Protocols{OnePhase: true}))
}

func (f fixture) put(key, value string) {
	f.commit(func(t txn.Txn) error { return t.Put([]byte(key), []byte(value)) })
}

func (f fixture) get(key string) (value string) {
	f.commit(func(t txn.Txn) error {
		value = string(must(t.Get([]byte(key), txn.Read{})))
		return nil
	})
	return value
}

func (f fixture) reclaim(sp txn.Span) (ok bool) {
	f.commit(func(t txn.Txn) (err error) {
		ok, err = txn.ReclaimRange(t, sp)
		return err
	})
	return ok
}

func settings() Settings {
	return Settings{RunInterval: time.Second, LifeTime: time.Second, MaxWaitTime: time.Minute}
}

func (f fixture) run() Result {
	return must(Run(f.Context(), f.store, settings(), func() error { return nil }))
}

func TestLifeTimeIsKept(t *testing.T) {
	withStore(t, func(f fixture) {
		for i := range 5000 {
			f.put("key", fmt.Sprint(i))
		}
		if r := f.run(); r.Records != 0 {
			f.Errorf("%d recent records were removed", r.Records)
		}
		time.Sleep(2 * time.Second)
		if r := f.run(); r.Records != 4999 || f.get("key") != "4999" {
			f.Errorf("%d records were removed, leaving %q", r.Records, f.get("key"))
		}
	})
}

func TestTransactionHoldsTheSafePointUntilAborted(t *testing.T) {
	withStore(t, func(f fixture) {
		f.put("key", "old")
		reader := f.begin(7)
		reader.ReadTS(txn.Plain)
		must(0, reader.Put([]byte("locked"), []byte("v")))
		f.put("key", "new")

		c := Start(f.store, settings, nil)
		defer c.Stop()
		time.Sleep(30 * time.Second)
		if s := c.Status(); s.HolderClientID != 7 || s.HolderStartTS != reader.StartTS() || s.SafePoint != reader.StartTS() {
			f.Errorf("the status is %+v", s)
		}
		if got := must(reader.Get([]byte("key"), txn.Read{})); string(got) != "old" {
			f.Errorf("the reader got %q", got)
		}

		time.Sleep(time.Minute)
		f.put("locked", "by another")
		if _, err := reader.Get([]byte("key"), txn.Read{}); !errors.Is(err, txn.ErrSnapshotTooOld) {
			f.Errorf("the aborted reader got %v", err)
		}
		if err := reader.Commit(f.Context(), txn.Protocols{}); !errors.Is(err, txn.ErrSnapshotTooOld) {
			f.Errorf("its commit gave %v", err)
		}
	})
}

func TestWakeAppliesANewInterval(t *testing.T) {
	withStore(t, func(f fixture) {
		var interval atomic.Int64
		interval.Store(int64(time.Hour))
		c := Start(f.store, func() Settings { return Settings{RunInterval: time.Duration(interval.Load())} }, nil)
		defer c.Stop()
		time.Sleep(5 * time.Second)
		if !c.Status().LastRun.IsZero() {
			f.Error("it ran before its time")
		}
		interval.Store(int64(time.Second))
		c.Wake()
		synctest.Wait()
		if c.Status().LastRun.IsZero() {
			f.Error("it has not run")
		}
	})
}

func table() txn.Span { return txn.Span{Start: []byte("t1"), End: []byte("t2")} }

func (f fixture) dropTable() { f.commit(func(t txn.Txn) error { return txn.DropRange(t, table()) }) }

func TestRangeDroppedAgainGetsANewLifeTime(t *testing.T) {
	withStore(t, func(f fixture) {
		f.put("t1/row", "v")
		f.dropTable()
		time.Sleep(2 * time.Second)
		if !f.reclaim(table()) {
			f.Fatal("the range cannot be reclaimed")
		}
		f.dropTable()
		if r := f.run(); r.Ranges != 0 || f.get("t1/row") != "v" {
			f.Errorf("the range was removed early: %+v", r)
		}
	})
}

// Wherever power is lost in a run, a dropped range can be reclaimed only if it is
// whole, and otherwise the next run removes it.
func TestCrashAtEveryStep(t *testing.T) {
	withStore(t, func(f fixture) {
		f.put("t1/row", "v")
		f.put("t2/row", "old")
		f.put("t2/row", "new")
		f.dropTable()
		time.Sleep(2 * time.Second)
		var crashed []*vfs.MemFS
		crash := func() error {
			crashed = append(crashed, f.disk.CrashClone(vfs.CrashCloneCfg{}))
			return nil
		}
		must(Run(f.Context(), f.store, settings(), crash))
		must(0, crash())

		reclaimed := 0
		for step, disk := range crashed {
			after, want := openFixture(f.T, disk), ""
			if after.reclaim(table()) {
				want = "v"
				reclaimed++
			}
			time.Sleep(5 * time.Second)
			after.run()
			rows := must(after.store.KV().Inspect([]byte("t2/row")))
			if after.get("t1/row") != want || after.get("t2/row") != "new" || len(rows) != 2 {
				f.Errorf("step %d: the dropped row is %q, want %q; the other has %+v", step, after.get("t1/row"), want, rows)
			}
			if left := must(txn.DroppedRanges(after.begin(1))); len(left) > 0 {
				f.Errorf("step %d: the record of the range remains", step)
			}
		}
		if reclaimed == 0 || reclaimed == len(crashed) {
			f.Errorf("the range could be reclaimed after %d of %d crashes", reclaimed, len(crashed))
		}
	})
}

func TestIdleStoreIsNotSwept(t *testing.T) {
	withStore(t, func(f fixture) {
		for i := range 3000 {
			f.put(fmt.Sprint(i), "v")
		}
		var steps [3]int
		for i := range steps {
			time.Sleep(2 * time.Second)
			must(Run(f.Context(), f.store, settings(), func() error {
				steps[i]++
				return nil
			}))
		}
		const phases = 3
		if steps[0] <= phases || steps[1] != phases || steps[2] != phases {
			f.Errorf("the runs took %v steps", steps)
		}
	})
}
