package txn

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/percolite/percolite/txn/budget"
)

func spillingStore(t *testing.T, disk vfs.FS) *Embedded {
	e := openStore(t, Config{Dir: "data", FS: disk})
	e.tuning.spillWrites, e.tuning.spillLocks, e.tuning.mergeWidth = 2000, 10*lockOverhead, 3
	return e
}

func listed(state map[string]string, from, to string, reverse bool) (entries []string) {
	for _, key := range slices.Sorted(maps.Keys(state)) {
		if from <= key && key < to {
			entries = append(entries, key+"="+state[key])
		}
	}
	if reverse {
		slices.Reverse(entries)
	}
	return entries
}

// A transaction that spills all the time must read, undo and commit as a map does.
func TestSpilledWritesAgreeWithAMap(t *testing.T) {
	for seed := range uint64(6) {
		rng, disk := rand.New(rand.NewPCG(seed, 0)), vfs.NewCrashableMem()
		e := spillingStore(t, disk)
		tx, state := begin(t, e, Options{Optimistic: seed%2 == 0}), map[string]string{}
		randomKey := func() string { return fmt.Sprintf("k%03d", rng.IntN(200)) }
		savepoint, saved := tx.Mark(), maps.Clone(state)
		for range 60 {
			tx.BeginStatement(t.Context(), 0)
			from, to, reverse := randomKey(), randomKey(), rng.IntN(2) == 0
			want, it := listed(state, from, to, reverse), must(tx.Scan(Span{[]byte(from), []byte(to)}, reverse, Read{}))
			var got []string
			for writes := rng.IntN(40); writes > 0 || len(got) <= len(want); writes-- {
				if it.Next() {
					got = append(got, fmt.Sprintf("%s=%s", it.Key(), it.Value()))
				} else if writes <= 0 {
					break
				}
				key := randomKey()
				if read := must(tx.Get([]byte(key), Read{Constraint: true})); string(read) != state[key] {
					t.Fatalf("seed %d: %s reads %q, want %q", seed, key, read, state[key])
				}
				if rng.IntN(4) == 0 {
					delete(state, key)
					check(tx.Delete([]byte(key)))
					continue
				}
				state[key] = fmt.Sprint(rng.Uint32(), strings.Repeat("+", 5000*(rng.IntN(40)/39)))
				check(tx.Put([]byte(key), []byte(state[key])))
			}
			it.Close()
			if !slices.Equal(got, want) || it.Err() != nil {
				t.Fatalf("seed %d: a scan beside its statement's writes gave %d entries, want %d: %v", seed, len(got), len(want),
					it.Err())
			}
			switch rng.IntN(6) {
			case 0:
				savepoint, saved = tx.Mark(), maps.Clone(state)
			case 1:
				tx.RollbackTo(savepoint)
				state = maps.Clone(saved)
			}
		}
		check(tx.Commit(t.Context(), Protocols{}))
		for _, store := range []*Embedded{e, openStore(t, Config{Dir: "data", FS: disk.CrashClone(vfs.CrashCloneCfg{})})} {
			if got := scanned(begin(t, store, Options{}), "a", "z", false, Read{}); !slices.Equal(got,
				listed(state, "a", "z", false)) {
				t.Errorf("seed %d: the commit left %d keys, want %d", seed, len(got), len(state))
			}
		}
		if left := must(disk.List("data/staging")); len(left) > 0 {
			t.Errorf("seed %d: %v are left", seed, left)
		}
	}
}

func TestSpilledLocksHoldExactlyTheirKeys(t *testing.T) {
	e := spillingStore(t, vfs.NewMem())
	tx := begin(t, e, Options{})
	for i := range 50 {
		check(tx.Lock(fmt.Appendf(nil, "k%02d-x", i), Read{Intent: ForUpdate}))
		check(tx.Lock(fmt.Appendf(nil, "k%02d-s", i), Read{Intent: ForShare}))
	}
	keys := []string{"k07-s", "k07-t", "k07-x"}
	if got := lockable(t, e, ForShare, slices.Clone(keys)...); !slices.Equal(got, keys[:2]) {
		t.Errorf("%v can be shared", got)
	}
	if got := lockable(t, e, ForUpdate, slices.Clone(keys)...); !slices.Equal(got, keys[1:2]) {
		t.Errorf("%v can be written", got)
	}
	found(begin(t, e, Options{}),
		Search{Span: Span{[]byte("k07-t"), []byte("k07-x")}, Read: Read{Intent: ForUpdate, Wait: NoWait}}, 1)
	tx.Rollback()
	if got := lockable(t, e, ForUpdate, "k07-s", "k07-x"); len(got) != 2 {
		t.Errorf("after the rollback only %v are free", got)
	}
}

func TestSpilledReadsAreCheckedExactly(t *testing.T) {
	for _, isolation := range []Isolation{RepeatableRead, Serializable} {
		for changed, conflicts := range map[string]bool{"k07": true, "k07x": false, "s07-1": true} {
			e := spillingStore(t, vfs.NewMem())
			tx := begin(t, e, Options{Optimistic: true, Isolation: isolation})
			for i := range 50 {
				must(tx.GetLocked(fmt.Appendf(nil, "k%02d", i), Read{Intent: ForUpdate}))
				scanned(tx, fmt.Sprintf("s%02d-", i), fmt.Sprintf("s%02d.", i), false, Read{Intent: ForShare})
			}
			other := begin(t, e, Options{})
			check(other.Put([]byte(changed), []byte("v")))
			check(other.Commit(t.Context(), Protocols{}))
			if held := len(tx.(*transaction).readSet.intents); held > 10 {
				t.Errorf("%d intents are in memory", held)
			}
			if err := tx.Commit(t.Context(), Protocols{}); (err != nil) != conflicts {
				t.Errorf("after a change of %s the commit gave %v", changed, err)
			}
		}
	}
}

func TestManyRangesAreJoined(t *testing.T) {
	e := spillingStore(t, vfs.NewMem())
	e.tuning.maxRanges = 8
	tx := begin(t, e, Options{})
	for i := range 100 {
		sp := Span{fmt.Appendf(nil, "k%02d-", i), fmt.Appendf(nil, "k%02d.", i)}
		found(tx, Search{Span: sp, Read: Read{Intent: ForUpdate}}, 1)
	}
	free := lockable(t, e, ForShare, "j", "k00-1", "k50-1", "k99-1", "l")
	if held := e.Report().Transactions[0].LocksHeld; held > 20 || !slices.Equal(free, []string{"j", "l"}) {
		t.Errorf("%d locks are held, and %v are free", held, free)
	}
}

func TestWritesSpillWhenTheBudgetIsSpent(t *testing.T) {
	shared := budget.New(4 << 20)
	e := openStore(t, Config{Budget: shared})
	tx, value := begin(t, e, Options{}), make([]byte, 100<<10)
	for i := range 100 {
		check(tx.Put(fmt.Append(nil, "k", i), value))
		if held := shared.Reserved(budget.Writes); held > shared.Limit()/2 {
			t.Fatalf("the transaction holds %d bytes", held)
		}
	}
	check(tx.Commit(t.Context(), Protocols{}))
	if got := scanned(begin(t, e, Options{}), "a", "z", false, Read{}); len(got) != 100 ||
		shared.Reserved(budget.Writes) != 0 {
		t.Errorf("%d keys were committed, and %d bytes are still reserved", len(got), shared.Reserved(budget.Writes))
	}
}

// A snapshot that is taken while the tables are written lies above their stamp, and must not see them.
func TestSnapshotWithinABulkCommit(t *testing.T) {
	disk := vfs.NewCrashableMem()
	e := spillingStore(t, disk)
	for version := range 10 {
		check(commitPut(t, e, "k00", fmt.Sprint("old", version)))
	}
	var within uint64
	e.tuning.pause = func(at step, _ uint64) bool {
		if at == stepStaged {
			within = must(e.kv.Timestamp())
		}
		return false
	}
	tx := begin(t, e, Options{})
	for i := range 100 {
		check(tx.Put(fmt.Appendf(nil, "k%02d", i), []byte("new")))
	}
	check(tx.Commit(t.Context(), Protocols{}))
	for _, store := range []*Embedded{e, openStore(t, Config{Dir: "data", FS: disk.CrashClone(vfs.CrashCloneCfg{})})} {
		must(store.kv.Sweep(within, func() error { return nil }))
		past := begin(t, store, Options{AsOf: within})
		for _, reverse := range []bool{false, true} {
			if got := scanned(past, "a", "z", reverse, Read{}); !slices.Equal(got, []string{"k00=old9"}) {
				t.Errorf("a scan within the commit has %v", got)
			}
		}
		then, now := string(must(past.Get([]byte("k00"), Read{}))), string(must(begin(t, store, Options{}).Get([]byte("k00"),
			Read{})))
		if then != "old9" || now != "new" {
			t.Errorf("the key was %q, and is %q", then, now)
		}
	}
}

func TestRunsAreMergedSoonerIfTheyAreRead(t *testing.T) {
	const width = 3
	mostRuns := func(key func(i int) string) (most int) {
		tx := begin(t, spillingStore(t, vfs.NewMem()), Options{})
		defer tx.Rollback()
		for i := range 200 {
			for range 8 {
				must(tx.Get([]byte(key(i)), Read{Constraint: true}))
			}
			check(tx.Put([]byte(key(i)), []byte("value")))
			most = max(most, len(tx.(*transaction).writes.runs))
		}
		return most
	}
	ascending := mostRuns(func(i int) string { return fmt.Sprintf("k%03d", i) })
	scattered := mostRuns(func(i int) string { return fmt.Sprintf("k%03d", i*37%200) })
	if ascending < 2*width || scattered >= 2*width {
		t.Errorf("ascending writes left %d runs, and scattered ones %d", ascending, scattered)
	}
}
