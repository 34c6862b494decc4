package status

import (
	"math"
	"testing"
	"time"
)

func TestMeasuresCoverOneInterval(t *testing.T) {
	at := func(second int64, count float64, buckets ...bucket) sample {
		return sample{time.Unix(second, 0), map[string]float64{"h": count}, map[string][]bucket{"h": buckets}}
	}
	before, after := at(0, 50, bucket{1, 50}, bucket{2, 50}), at(2, 150, bucket{1, 70}, bucket{2, 140})
	for want, m := range map[float64]measure{50: rateOf("h"), 0.5: quantileOf("h", 0.1), 1.5: quantileOf("h", 0.55),
		2: quantileOf("h", 0.99)} {
		if got, known := m(before, after); !known || math.Abs(got-want) > 1e-9 {
			t.Errorf("got %v, %v; want %v", got, known, want)
		}
	}
	if _, known := quantileOf("h", 0.5)(after, after); known {
		t.Error("an interval with no events has a median")
	}
}

func TestGraphKeepsNodesApartAndArrowsPointingLeft(t *testing.T) {
	waits := []wait{{"c", "b", "k"}, {"b", "a", "k"}, {"d", "a", "k"}, {"e", "c", "k"}, {"e", "x", "k"}, {"f", "x", "k"},
		{"y", "z", "k"}}
	for _, cycle := range [][]wait{nil, {{"p", "q", "k"}, {"q", "p", "k"}}} {
		g, taken := newGraph(append(waits, cycle...), nil), map[[2]int]string{}
		for _, n := range g.Nodes {
			if other, clash := taken[[2]int{n.X, n.Y}]; clash || n.X+nodeWidth > g.Width || n.Y+nodeHeight > g.Height {
				t.Errorf("%s is at %d, %d in %d by %d, and so is %q", n.ID, n.X, n.Y, g.Width, g.Height, other)
			}
			taken[[2]int{n.X, n.Y}] = n.ID
			for _, holder := range n.holders {
				if cycle == nil && holder.X >= n.X {
					t.Errorf("%s is not right of %s", n.ID, holder.ID)
				}
			}
		}
		if len(g.Arrows) != len(waits)+len(cycle) {
			t.Errorf("%d arrows", len(g.Arrows))
		}
	}
}
