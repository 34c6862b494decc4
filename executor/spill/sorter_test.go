package spill

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

type pair struct{ key, value string }

func byKey(a, b pair) int { return strings.Compare(a.key, b.key) }

// fill adds random runs, some of them empty, and returns their records in order.
func fill(t *testing.T, s *Sorter, runs int) (all []pair) {
	rng, dir := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	for range runs {
		var batch []pair
		for i := range rng.IntN(20) {
			batch = append(batch, pair{strings.Repeat("k", rng.IntN(9)), strconv.Itoa(len(all) + i)})
		}
		slices.SortStableFunc(batch, byKey)
		at := func(i int) (key, value []byte) { return []byte(batch[i].key), []byte(batch[i].value) }
		if err := s.AddRun(dir, len(batch), at); err != nil {
			t.Fatal(err)
		}
		all = append(all, batch...)
	}
	slices.SortStableFunc(all, byKey)
	return all
}

func TestMergeIsStable(t *testing.T) {
	for _, runs := range []int{0, 1, mergeWidth, 3*mergeWidth + 1} {
		var s Sorter
		want := fill(t, &s, runs)
		var got []pair
		m, err := s.Merge(func() error { return nil })
		for more := true; more && err == nil; {
			if more, err = m.Next(); more && err == nil {
				key, value := m.Record()
				got = append(got, pair{string(key), string(value)})
			}
		}
		s.Close()
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%d runs gave %d of %d records, or in the wrong order: %v", runs, len(got), len(want), err)
		}
	}
}

func TestMergeCanBeInterrupted(t *testing.T) {
	var s Sorter
	defer s.Close()
	fill(t, &s, 2*mergeWidth)
	if _, err := s.Merge(func() error { return context.Canceled }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
