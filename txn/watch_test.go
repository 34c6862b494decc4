package txn

import (
	"testing"

	"github.com/percolite/percolite/kv"
)

// watchOf scans the keys from b up to y, or only the first few, and keeps them.
func watchOf(tx Txn, limit int) *Watch {
	it := must(tx.(Watcher).ScanWatched(Span{[]byte("b"), []byte("y")}))
	for i := 0; i < limit && it.Next(); i++ {
	}
	return it.Keep()
}

func TestWatchesServeOnlySnapshotsThatWouldReadTheSame(t *testing.T) {
	e := storeWith(t, "a", "c", "m", "x")
	snapshot := func() Txn {
		tx := begin(t, e, Options{})
		tx.ReadTS(Plain)
		return tx
	}
	expect := func(what string, tx Txn, w *Watch, want bool) {
		t.Helper()
		if got := w != nil && must(tx.(Watcher).Sees(w)); got != want {
			t.Fatalf("%s: the watch serves: %v", what, got)
		}
	}
	old := snapshot()
	check(commitPut(t, e, "d", "1"))
	expect("a scan that passed over a newer commit", old, watchOf(old, 10), false)

	w := watchOf(snapshot(), 2)
	expect("an older snapshot", old, w, false)
	expect("a second watch on the same keys", snapshot(), watchOf(snapshot(), 10), false)
	check(commitPut(t, e, "a", "2"))
	check(commitPut(t, e, "e", "2"))
	expect("writes beside what was scanned", snapshot(), w, true)
	check(commitPut(t, e, "cc", "2"))
	expect("a new key", snapshot(), w, false)

	// A transaction commits by its primary, and leaves its lock in the span.
	w = watchOf(snapshot(), 10)
	startTS := must(e.kv.Timestamp())
	check(e.kv.Prewrite(kv.PrewriteRequest{
		LockInfo:  kv.LockInfo{StartTS: startTS, Primary: []byte("a"), TTL: 60_000},
		ReadTS:    startTS,
		Mutations: []kv.Mutation{{Key: []byte("a"), Value: []byte("3")}, {Key: []byte("m"), Value: []byte("3")}},
	}))
	expect("a running transaction", snapshot(), w, true)
	check(e.kv.AwaitWatermark(must(e.kv.Commit([]byte("a"), startTS))))
	expect("a commit that still lies in a lock", snapshot(), w, false)
}
