package txn

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/percolite/percolite/kv/span"
)

// The buffer must agree with a plain log of its writes, while its leaves split and empty under an open cursor.
func TestBufferAgreesWithItsLog(t *testing.T) {
	for seed := range uint64(12) {
		random, b := rand.New(rand.NewPCG(seed, 0)), newBuffer()
		var log [][2]string
		write := func() {
			n := [...]int{random.IntN(2000), len(log), 9999 - len(log)}[seed%3]
			// Some keys differ only past their heads.
			key, value := fmt.Sprintf("%d%0*d", n%2, 4+n%2*20, n), fmt.Sprint(len(log))
			b.put([]byte(key), []byte(value))
			log = append(log, [2]string{key, value})
		}
		for round := range 6 {
			for range 700 {
				write()
			}
			state := map[string]string{}
			for _, w := range log {
				state[w[0]] = w[1]
			}
			want, reverse := slices.Sorted(maps.Keys(state)), round%2 == 1
			if reverse {
				slices.Reverse(want)
			}
			var got []string
			length := b.len()
			for c := b.cursor(span.Span{End: []byte("2")}, reverse, length); c.next(); {
				if value, _ := b.get(c.key, length); string(value) != state[string(c.key)] || !slices.Equal(value, c.value) {
					t.Fatalf("seed %d: %s has %s and %s", seed, c.key, value, c.value)
				}
				got = append(got, string(c.key))
				write()
			}
			if !slices.Equal(got, want) {
				t.Fatalf("seed %d, round %d: %d keys, want %d", seed, round, len(got), len(want))
			}
			log = log[:random.IntN(length)]
			b.truncate(len(log))
		}
	}
}
