package txn

import (
	"bytes"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/percolite/percolite/tso"
)

func TestLimitsRefuseOneWrite(t *testing.T) {
	e := openStore(t, Config{TotalSizeLimit: 100, EntrySizeLimit: 50, EntryCountLimit: 2})
	tx := begin(t, e, Options{})
	put := func(key string, size int) error { return tx.Put([]byte(key), bytes.Repeat([]byte("v"), size)) }
	refused := func(err error, want LimitError) {
		t.Helper()
		if got, ok := errors.AsType[*LimitError](err); !ok || *got != want {
			t.Errorf("got %v, want %+v", err, want)
		}
	}
	refused(put("a", 50), LimitError{EntrySizeLimit, 51, 50})
	check(put("a", 39))
	check(put("b", 39))
	refused(put("c", 1), LimitError{EntryCountLimit, 3, 2})
	refused(put("b", 20), LimitError{TotalSizeLimit, 101, 100})

	// What is undone no longer counts.
	mark := tx.Mark()
	for range 1000 {
		check(put("b", 19))
		tx.RollbackTo(mark)
	}
	check(tx.Commit(t.Context(), Protocols{}))
	if got := scanned(begin(t, e, Options{}), "a", "z", false, Read{}); len(got) != 2 || len(got[1]) != len("b=")+39 {
		t.Errorf("committed %q", got)
	}
}

// commitPut commits one write, or if value is empty a deletion.
func commitPut(tb testing.TB, e *Embedded, key, value string) error {
	tx := begin(tb, e, Options{})
	if value == "" {
		check(tx.Delete([]byte(key)))
	} else {
		check(tx.Put([]byte(key), []byte(value)))
	}
	return tx.Commit(tb.Context(), Protocols{OnePhase: true})
}

func TestFullDiskRefusesOnlyWhatAddsData(t *testing.T) {
	disk := vfs.NewMem()
	disk.TestingSetDiskUsage(vfs.DiskUsage{TotalBytes: 100 << 30, AvailBytes: 100 << 20})
	e := openStore(t, Config{Dir: "data", FS: disk})
	if err := commitPut(t, e, "a", "1"); !errors.Is(err, ErrDiskFull) {
		t.Errorf("a write gave %v", err)
	}
	if err := must(e.NewLoader(Span{[]byte("a"), []byte("b")})).Add([]byte("a"), []byte("1")); !errors.Is(err,
		ErrDiskFull) {
		t.Errorf("a load gave %v", err)
	}
	check(commitPut(t, e, "a", ""))
	drop := begin(t, e, Options{})
	check(drop.Put([]byte("catalog"), []byte("without the table")))
	check(DropRange(drop, Span{[]byte("t"), []byte("u")}))
	check(drop.Commit(t.Context(), Protocols{}))

	disk.TestingSetDiskUsage(vfs.DiskUsage{TotalBytes: 100 << 30, AvailBytes: 1 << 30})
	check(commitPut(t, e, "a", "1"))
}

func TestAsOf(t *testing.T) {
	e := openStore(t, Config{})
	check(commitPut(t, e, "a", "old"))
	then := must(e.kv.Timestamp())
	check(commitPut(t, e, "a", "new"))

	past := begin(t, e, Options{AsOf: then})
	if got := must(past.Get([]byte("a"), Read{})); string(got) != "old" {
		t.Errorf("read %q", got)
	}
	if err := past.Delete([]byte("a")); !errors.Is(err, ErrReadOnly) {
		t.Errorf("a write gave %v", err)
	}
	if safePoint, _, err := e.AdvanceSafePoint(must(e.kv.Timestamp()), 0); safePoint != then || err != nil {
		t.Errorf("the safe point went to %d (%v), with a reader at %d", safePoint, err, then)
	}

	c := e.Connect(2)
	defer c.Close()
	for ts, want := range map[uint64]error{then - 1: ErrSnapshotTooOld,
		tso.FromTime(time.Now().Add(time.Hour)): ErrFutureRead} {
		if _, err := c.Begin(t.Context(), Options{AsOf: ts}); !errors.Is(err, want) {
			t.Errorf("AsOf %d gave %v, want %v", ts, err, want)
		}
	}
}

func TestLoadSurvivesPowerLoss(t *testing.T) {
	const count = 20_000 // enough to go past the log, into a table
	disk := vfs.NewCrashableMem()
	e := openStore(t, Config{Dir: "data", FS: disk})
	key := func(i int) []byte { return fmt.Appendf(nil, "k%06d", i) }
	if got := must(begin(t, e, Options{}).Get(key(count-1), Read{})); got != nil {
		t.Fatalf("read %q from an empty store", got)
	}
	loader := must(e.NewLoader(Span{[]byte("k"), []byte("l")}))
	for i := range count {
		check(loader.Add(key(i), []byte("a value of some length")))
	}
	if loader.Add(key(0), []byte("v")) == nil || loader.Add([]byte("m"), []byte("v")) == nil {
		t.Error("a key out of order or out of range was accepted")
	}
	check(loader.Finish())

	for _, store := range []*Embedded{e, openStore(t, Config{Dir: "data", FS: disk.CrashClone(vfs.CrashCloneCfg{})})} {
		tx := begin(t, store, Options{})
		if got := len(scanned(tx, "k", "l", false, Read{})); got != count || must(tx.Get(key(count-1), Read{})) == nil {
			t.Errorf("%d of %d entries are there", got, count)
		}
	}
}

func TestManySmallKeysMeetTheMemoryLimitWhereTheyCannotSpill(t *testing.T) {
	b := NewWriteBuffer(&Config{EntrySizeLimit: DefaultEntrySizeLimit, memoryLimit: 10 * keyOverhead})
	var err error
	for i := 0; i < 10 && err == nil; i++ {
		err = b.Write([]byte{'a' + byte(i)}, []byte("1"))
	}
	if limit, ok := errors.AsType[*LimitError](err); !ok || limit.Limit != MemoryLimit || b.Len() != 9 {
		t.Errorf("after %d writes: %v", b.Len(), err)
	}
}
