package txn

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
)

var forUpdate = Read{Intent: ForUpdate}

func searchOf(from, to string) Search {
	return Search{Span: Span{[]byte(from), []byte(to)}, Read: forUpdate}
}

// found runs a search to its end, or to a limit.
func found(tx Txn, q Search, limit int) (entries []string) {
	it := must(tx.Search(q))
	defer it.Close()
	for len(entries) < limit && it.Next() {
		entries = append(entries, fmt.Sprintf("%s=%s", it.Key(), it.Value()))
	}
	check(it.Err())
	return entries
}

func TestSearchLocksAsFarAsItReads(t *testing.T) {
	for reverse, want := range map[bool][]string{false: {"e", "f", "g"}, true: {"a", "b", "c"}} {
		e := storeWith(t, "b", "d", "f")
		q := searchOf("a", "z")
		q.Reverse = reverse
		found(begin(t, e, Options{}), q, 2)
		if got := lockable(t, e, ForShare, "a", "b", "c", "d", "e", "f", "g"); !slices.Equal(got, want) {
			t.Errorf("reverse %v: %v are free, want %v", reverse, got, want)
		}
	}
}

func TestScansHoldOneRange(t *testing.T) {
	e := openStore(t, Config{})
	tx := begin(t, e, Options{})
	for i := range 5000 {
		check(tx.Put(fmt.Appendf(nil, "k%04d", i), []byte("1")))
	}
	check(tx.Commit(t.Context(), Protocols{OnePhase: true}))

	tx = begin(t, e, Options{})
	for _, from := range []string{"k2", "k", "k4"} {
		for _, entry := range found(tx, searchOf(from, "l"), 5000) {
			check(tx.Put([]byte(entry[:5]), []byte("2")))
		}
	}
	if held := e.Report().Transactions[0].LocksHeld; held != 1 {
		t.Errorf("the transaction holds %d locks", held)
	}
}

func TestSearchKeepsNoMoreThanItYieldsAfterAWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := storeWith(t, "f")
		holder, waiter := begin(t, e, Options{}), begin(t, e, Options{})
		found(holder, searchOf("a", "z"), 9)
		var got []string
		go func() { got = found(waiter, searchOf("a", "z"), 1) }()
		synctest.Wait()
		check(holder.Put([]byte("c"), []byte("2")))
		check(holder.Commit(t.Context(), Protocols{OnePhase: true}))
		synctest.Wait()
		free := lockable(t, e, ForUpdate, "b", "c", "d", "f")
		if !slices.Equal(got, []string{"c=2"}) || !slices.Equal(free, []string{"d", "f"}) {
			t.Errorf("found %v, and left %v free", got, free)
		}
	})
}

func TestSearchWaitsForARowWithoutHoldingItsEntry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := storeWith(t, "row")
		check(commitPut(t, e, "index1", "row"))
		holder, waiter := begin(t, e, Options{}), begin(t, e, Options{})
		must(holder.GetLocked([]byte("row"), forUpdate))
		q := searchOf("index", "index9")
		q.LeadsTo = func(buf, _, value []byte) ([]byte, error) { return append(buf, value...), nil }
		var got []string
		go func() { got = found(waiter, q, 9) }()
		synctest.Wait()
		check(holder.Delete([]byte("index1")))
		check(holder.Put([]byte("index2"), []byte("row")))
		check(holder.Put([]byte("row"), []byte("2")))
		check(holder.Commit(t.Context(), Protocols{OnePhase: true}))
		synctest.Wait()
		if !slices.Equal(got, []string{"row=2"}) {
			t.Errorf("found %v", got)
		}
	})
}

func TestSkipLockedPassesARowThatChanged(t *testing.T) {
	e := storeWith(t, "row")
	tx, skip := begin(t, e, Options{}), Read{Intent: ForUpdate, Wait: SkipLocked}
	must(tx.Get([]byte("row"), skip))
	check(commitPut(t, e, "row", "2"))
	if err := tx.Lock([]byte("row"), skip); err == nil || len(lockable(t, e, ForUpdate, "row")) == 0 {
		t.Errorf("the row was taken or left locked: %v", err)
	}
	if tx.SnapshotTS() != 0 {
		t.Error("a locking statement took the snapshot")
	}
}

func TestAscendingInsertsMeetEveryDuplicate(t *testing.T) {
	e := storeWith(t, "k30")
	tx, insert := begin(t, e, Options{}), Read{Intent: ForUpdate, Constraint: true, ShareIfPresent: true}
	var duplicates []string
	for i := range 70 {
		if i == 50 {
			check(commitPut(t, e, "k55", "1"))
		}
		key := fmt.Appendf(nil, "k%02d", i)
		if must(tx.GetLocked(key, insert)) != nil {
			duplicates = append(duplicates, string(key))
		} else {
			check(tx.Put(key, []byte("2")))
		}
	}
	if shared := lockable(t, e, ForShare, "k30", "k54", "k55"); !slices.Equal(duplicates, shared) || len(shared) != 2 {
		t.Errorf("the duplicates were %v, and %v can be shared", duplicates, shared)
	}
}
