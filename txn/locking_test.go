package txn

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"testing"
)

func storeWith(t *testing.T, keys ...string) *Embedded {
	e := openStore(t, Config{})
	for _, key := range keys {
		check(commitPut(t, e, key, "1"))
	}
	return e
}

// lockable returns those of keys that another transaction could lock at once.
func lockable(t *testing.T, e *Embedded, intent Intent, keys ...string) []string {
	tx := begin(t, e, Options{})
	defer tx.Rollback()
	return slices.DeleteFunc(keys, func(key string) bool {
		return errors.Is(tx.Lock([]byte(key), Read{Intent: intent, Wait: NoWait}), ErrLocked)
	})
}

func TestSerializableScanLocksAsFarAsItReads(t *testing.T) {
	for reverse, want := range map[bool][]string{false: {"e", "f", "g"}, true: {"a", "b", "c"}} {
		e := storeWith(t, "b", "d", "f")
		it := must(begin(t, e, Options{Isolation: Serializable}).Scan(Span{[]byte("a"), []byte("z")}, reverse, Read{}))
		it.Next()
		it.Next()
		if got := lockable(t, e, ForUpdate, "a", "b", "c", "d", "e", "f", "g"); !slices.Equal(got, want) {
			t.Errorf("reverse %v: %v are free, want %v", reverse, got, want)
		}
	}
}

func TestInsertCheckSharesOnlyAKeyThatExists(t *testing.T) {
	e := storeWith(t, "present")
	tx := begin(t, e, Options{})
	for _, key := range []string{"absent", "present"} {
		must(tx.GetLocked([]byte(key), Read{Intent: ForUpdate, Constraint: true, ShareIfPresent: true}))
	}
	if got := lockable(t, e, ForShare, "absent", "present"); !slices.Equal(got, []string{"present"}) {
		t.Errorf("%v can be shared", got)
	}
	if got := lockable(t, e, ForUpdate, "absent", "present"); len(got) > 0 {
		t.Errorf("%v can be written", got)
	}
}

func TestOptimisticSavepointKeepsLockingReads(t *testing.T) {
	for changed, wantConflict := range map[string]bool{"read": true, "written": false} {
		e := storeWith(t, "read", "written")
		tx := begin(t, e, Options{Optimistic: true})
		savepoint := tx.Mark()
		must(tx.GetLocked([]byte("read"), forUpdate))
		tx.BeginStatement(t.Context(), 0)
		must(tx.GetLocked([]byte("written"), forUpdate))
		check(tx.Put([]byte("written"), []byte("2")))
		tx.BeginStatement(t.Context(), 0)
		tx.RollbackTo(savepoint)

		check(commitPut(t, e, changed, "3"))
		if err := tx.Commit(t.Context(), Protocols{}); errors.As(err, new(*ConflictError)) != wantConflict {
			t.Errorf("after a change to the key it had %s, the commit gave %v", changed, err)
		}
	}
}

// increment adds one to each key, and fails only with a conflict.
func increment(tb testing.TB, c Client, opts Options, protocols Protocols, keys ...string) error {
	tx := must(c.Begin(tb.Context(), opts))
	for _, key := range keys {
		n, _ := strconv.Atoi(string(must(tx.GetLocked([]byte(key), Read{Intent: ForUpdate}))))
		check(tx.Put([]byte(key), strconv.AppendInt(nil, int64(n+1), 10)))
	}
	err := tx.Commit(tb.Context(), protocols)
	if !errors.As(err, new(*ConflictError)) {
		check(err)
	}
	return err
}

// The simulation runs one goroutine at a time. This runs them together, for the race detector.
func TestConcurrentIncrements(t *testing.T) {
	const writers, rounds = 6, 60
	for name, protocols := range allProtocols() {
		t.Run(name, func(t *testing.T) {
			e := openStore(t, Config{})
			var wg sync.WaitGroup
			for i := range writers {
				wg.Go(func() {
					c := e.Connect(uint64(i))
					defer c.Close()
					for done := 0; done < rounds; {
						if increment(t, c, Options{Optimistic: i%2 == 0}, protocols, "a", "b") == nil {
							done++
						}
						checkCountersAgree(t, e, c)
					}
				})
			}
			wg.Wait()
			want := []string{fmt.Sprint("a=", writers*rounds), fmt.Sprint("b=", writers*rounds)}
			if got := scanned(begin(t, e, Options{}), "a", "z", false, Read{}); !slices.Equal(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
}

func checkCountersAgree(t *testing.T, e *Embedded, c Client) {
	tx := must(c.Begin(t.Context(), Options{}))
	defer tx.Rollback()
	if got := scanned(tx, "a", "z", false, Read{}); len(got) > 0 && (len(got) != 2 || got[0][1:] != got[1][1:]) {
		t.Errorf("a snapshot has %v", got)
	}
	if !slices.ContainsFunc(e.Report().Transactions, func(r TxnReport) bool { return r.StartTS == tx.StartTS() }) {
		t.Error("an open transaction is not in the report")
	}
}
