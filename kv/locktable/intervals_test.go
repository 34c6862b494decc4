package locktable

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/percolite/percolite/kv/span"
)

func TestIntervalTreeAgreesWithAList(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	randomSpan := func() span.Span {
		start := rng.IntN(200)
		return span.Span{Start: []byte{byte(start)}, End: []byte{byte(start + 1 + rng.IntN(30))}}
	}
	var tree intervalTree
	var list []*interval
	for range 5000 {
		if i := rng.IntN(400); i < len(list) && list[i].End[0] < 240 {
			tree.extend(list[i], []byte{list[i].End[0] + byte(1+rng.IntN(10))})
		} else if i %= 100; i < len(list) {
			tree.remove(list[i])
			list = slices.Delete(list, i, i+1)
		} else {
			list = append(list, &interval{Span: randomSpan()})
			tree.insert(list[len(list)-1])
		}
		where := region{Span: randomSpan(), touchesStart: rng.IntN(2) == 0, touchesEnd: rng.IntN(2) == 0}
		found := tree.in(where)
		for _, n := range list {
			if slices.Contains(found, n) != where.overlaps(n.Span) {
				t.Fatalf("%v in %+v: the tree and the list disagree", n.Span, where)
			}
		}
	}
	drained := 0
	tree.drain(func(*interval) { drained++ })
	if drained != len(list) || tree.root != nil {
		t.Errorf("drained %d of %d intervals", drained, len(list))
	}
}
