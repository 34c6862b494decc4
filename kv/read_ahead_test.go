package kv

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/percolite/percolite/kv/span"
)

func TestAScanThatReadsAheadYieldsTheSame(t *testing.T) {
	s := openStore(t, testOptions(vfs.NewMem(), "data"))
	const count = 4 * readAheadAfter
	entry := func(i int) Mutation {
		size := 200
		if i%1000 == 999 {
			size = 3 * aheadPageSize
		}
		return Mutation{Key: fmt.Appendf(nil, "%05d", i), Value: bytes.Repeat([]byte{byte(i)}, size)}
	}
	var mutations []Mutation
	for i := range count {
		mutations = append(mutations, entry(i))
	}
	commitTS := commit(s, mutations...)
	for _, stopAt := range []int{readAheadAfter + 1, count / 2, count + 1} {
		var sc Scanner
		must(0, sc.OpenSearch(s, span.Span{Start: []byte("0"), End: []byte("9")}, false))
		i := 0
		for ; i < stopAt && sc.Next(); i++ {
			if want := entry(i); !bytes.Equal(sc.Key(), want.Key) || !bytes.Equal(sc.Value(), want.Value) {
				t.Fatalf("entry %d has the key %s and %d bytes", i, sc.Key(), len(sc.Value()))
			}
		}
		if i != min(stopAt, count) || sc.Err() != nil || sc.Newest() != commitTS {
			t.Errorf("%d entries up to %d, the newest at %d: %v", i, stopAt, sc.Newest(), sc.Err())
		}
		sc.Close()
	}
}

func TestLargeValuesComeBackWhetherOrNotTheyCompress(t *testing.T) {
	s := openStore(t, testOptions(vfs.NewMem(), "data"))
	noise := make([]byte, 2*leastCompressed)
	must(rand.NewChaCha8([32]byte{}).Read(noise))
	for _, value := range [][]byte{noise, bytes.Repeat([]byte("ab"), leastCompressed)} {
		commit(s, Mutation{Key: []byte("k"), Value: value})
		if got := must(s.Get([]byte("k"), Latest, nil)); !bytes.Equal(got.Value, value) {
			t.Errorf("got %d bytes that differ from the %d stored", len(got.Value), len(value))
		}
	}
}
