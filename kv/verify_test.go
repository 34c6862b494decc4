package kv

import (
	"bytes"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/percolite/percolite/kv/span"
)

func TestVerifyFindsEachBrokenPromise(t *testing.T) {
	key, long := []byte("k"), bytes.Repeat([]byte("v"), defaultMaxShortValue+1)
	// Each case spoils a store in which w is the newer of key's two commits.
	cases := map[string]func(b *batch, w writeRecord){
		"":                         func(*batch, writeRecord) {},
		"is missing":               func(b *batch, w writeRecord) { b.delete(dataColumn, key, w.startTS) },
		"has no lock or write":     func(b *batch, w writeRecord) { b.delete(writeColumn, key, w.commitTS) },
		"was rolled back, but has": func(b *batch, w writeRecord) { b.putRollback(key, w.startTS) },
		"corrupt record":           func(b *batch, _ writeRecord) { b.set(writeColumn, []byte("j"), 5, []byte("P")) },
		"unknown operation": func(b *batch, _ writeRecord) {
			b.putWrite(Mutation{Key: key}, writeRecord{'?', 4, 5, nil})
		},
		"is not after its start": func(b *batch, _ writeRecord) {
			b.set(writeColumn, key, 5, writeRecord{opDelete, 5, 5, nil}.append(nil))
		},
		"above the oracle's": func(b *batch, _ writeRecord) {
			b.putWrite(Mutation{Key: key}, writeRecord{opDelete, 5, Latest - 1, nil})
		},
		"more than one lock or write": func(b *batch, w writeRecord) {
			b.putLock(Lock{key, &LockInfo{StartTS: w.startTS, Primary: key}}, lockRecord{op: opDelete})
		},
	}
	for want, spoil := range cases {
		s := openStore(t, testOptions(vfs.NewMem(), "data"))
		commit(s, Mutation{key, long})
		commitTS := commit(s, Mutation{key, long})
		pending := LockInfo{StartTS: must(s.Timestamp()), Primary: []byte("l")}
		must(0, s.Prewrite(PrewriteRequest{LockInfo: pending, Mutations: []Mutation{{pending.Primary, long}}}))
		c, b := must(s.pointCursor()), s.newBatch()
		spoil(b, must(c.writeAt(key, commitTS)))
		c.close()
		must(0, b.apply())
		b.close()
		must(0, s.db.Flush())

		var faults string
		must(0, s.Verify(t.Context(), span.Span{Start: []byte("a"), End: []byte("z")}, func(_ []byte, fault string) error {
			faults += fault + "\n"
			return nil
		}))
		if !strings.Contains(faults, want) || want == "" && faults != "" {
			t.Errorf("got %q, want %q", faults, want)
		}
	}
}
