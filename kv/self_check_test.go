package kv

import (
	"fmt"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/percolite/percolite/kv/span"
)

func TestSelfChecksFindAWriteThatTheCachesMissed(t *testing.T) {
	s := openStore(t, testOptions(vfs.NewMem(), "data"))
	for n := range 2 * minDeadRun {
		commit(s, Mutation{fmt.Appendf(nil, "a%02d", n), []byte("old")}, Mutation{Key: fmt.Appendf(nil, "b%02d", n)})
	}
	live, dead := []byte("a03"), []byte("b03")
	all := span.Span{Start: []byte("a"), End: []byte("c")}
	must(s.Get(live, Latest, nil))
	var scan Scanner
	must(0, scan.Open(s, all, false, s.Watermark()))
	for scan.Next() {
	}
	scan.Close()
	differences := func() []string {
		return []string{s.compareCachedVersion(live), s.compareCachedPage(all.Start), s.compareDeadSpans(all)}
	}
	for _, difference := range differences() {
		if difference != "" {
			t.Errorf("before the write: %s", difference)
		}
	}

	b := s.newBatch()
	defer b.close()
	for _, key := range [][]byte{live, dead} {
		b.putWrite(Mutation{Key: key}, writeRecord{opPutHere, must(s.Timestamp()), must(s.Timestamp()), []byte("new")})
	}
	b.versions = b.versions[:0]
	must(0, b.apply())
	for i, difference := range differences() {
		if difference == "" {
			t.Errorf("check %d missed the write", i)
		}
	}
}
