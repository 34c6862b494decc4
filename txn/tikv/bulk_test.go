package tikv_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/percolite/percolite/txn"
)

// The parts of the contract that need more data than a script can hold.

func freshSpan() txn.Span {
	prefix := fmt.Sprintf("contract/%d/%d", time.Now().UnixNano(), lastActor.Add(1))
	return txn.Span{Start: []byte(prefix + "/"), End: []byte(prefix + "0")}
}

func keysIn(t testing.TB, tx txn.Txn, span txn.Span, reverse bool) (keys []string) {
	it, err := tx.Scan(span, reverse, txn.Read{})
	must(t, err)
	defer it.Close()
	for it.Next() {
		keys = append(keys, string(it.Key()))
	}
	must(t, it.Err())
	return keys
}

func TestContractLoadedKeysMergeWithOwnWrites(t *testing.T) {
	eachStore(t, func(t *testing.T, servers []txn.Store) {
		span := freshSpan()
		key := func(i int) []byte { return fmt.Appendf(nil, "%s%05d", span.Start, i) }
		loader, err := servers[0].NewLoader(span)
		must(t, err)
		for i := 0; i < 3000; i += 2 {
			must(t, loader.Add(key(i), make([]byte, 1000)))
		}
		must(t, loader.Finish())

		tx := begin(t, servers[1], txn.Options{})
		var want []string
		for i := range 3000 {
			switch {
			case i%3 == 0:
				must(t, tx.Delete(key(i)))
				continue
			case i%5 == 0:
				must(t, tx.Put(key(i), []byte("own")))
			case i%2 == 1:
				continue
			}
			want = append(want, string(key(i)))
		}
		check := func(tx txn.Txn) {
			t.Helper()
			forward, backward := keysIn(t, tx, span, false), keysIn(t, tx, span, true)
			if slices.Reverse(backward); !slices.Equal(forward, want) || !slices.Equal(backward, want) {
				t.Fatalf("got %d keys forward and %d backward, want %d", len(forward), len(backward), len(want))
			}
		}
		tx.BeginStatement(t.Context(), patience)
		check(tx)
		must(t, tx.Commit(t.Context(), txn.Protocols{OnePhase: true, Async: true}))
		check(begin(t, servers[0], txn.Options{}))
	})
}

func TestContractAnEntryOverTheLimitFailsAlone(t *testing.T) {
	eachStore(t, func(t *testing.T, servers []txn.Store) {
		key := string(freshSpan().Start)
		tx := write(t, servers[0], "small", key)
		err := tx.Put([]byte(key), make([]byte, txn.DefaultEntrySizeLimit))
		if limit, is := errors.AsType[*txn.LimitError](err); !is || limit.Limit != txn.EntrySizeLimit {
			t.Fatalf("got %v, want the entry size limit", err)
		}
		must(t, tx.Commit(t.Context(), txn.Protocols{}))
		if got := get(t, servers[1], key); got != "small" {
			t.Errorf("got %q", got)
		}
	})
}
