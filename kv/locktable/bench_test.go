package locktable

import (
	"encoding/binary"
	"fmt"
	"testing"
	"time"

	"github.com/percolite/percolite/kv/span"
)

func numbered(n int) []byte { return binary.BigEndian.AppendUint32([]byte{'t'}, uint32(n)) }

// BenchmarkBesideRanges locks and releases a key, and a range, between the ranges of others in the same shard.
func BenchmarkBesideRanges(b *testing.B) {
	for _, holders := range []int{1, 100, 10_000} {
		table := New(time.Now)
		for i := range holders {
			held := span.Span{Start: numbered(10 * i), End: numbered(10*i + 5)}
			if err := table.NewOwner(uint64(i)).LockRange(held, Exclusive, Wait{}); err != nil {
				b.Fatal(err)
			}
		}
		o, free := table.NewOwner(0), span.Span{Start: numbered(10*(holders/2) + 6), End: numbered(10*(holders/2) + 9)}
		for _, kind := range []string{"key", "range"} {
			b.Run(fmt.Sprintf("%s/holders=%d", kind, holders), func(b *testing.B) {
				for b.Loop() {
					var err error
					if kind == "key" {
						_, err = o.LockKey(free.Start, Exclusive, Wait{})
					} else {
						err = o.LockRange(free, Exclusive, Wait{})
					}
					if err != nil {
						b.Fatal(err)
					}
					o.Release()
				}
			})
		}
	}
}
