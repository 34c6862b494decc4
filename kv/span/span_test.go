package span

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestSetIsTheUnionOfItsSpans(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var set Set
		var want [64]bool
		for range rng.IntN(12) {
			start := byte(rng.IntN(56))
			end := start + byte(rng.IntN(8))
			set.Add(Span{[]byte{start}, []byte{end}})
			for key := start; key < end; key++ {
				want[key] = true
			}
		}
		for key, in := range want {
			if set.Contains([]byte{byte(key)}) != in {
				t.Fatalf("Contains(%d) = %v", key, !in)
			}
		}
		var previous Span
		for s := range set.All() {
			if s.Empty() || bytes.Compare(previous.End, s.Start) >= 0 {
				t.Fatalf("%v follows %v", s, previous)
			}
			previous = s
		}
	}
}
