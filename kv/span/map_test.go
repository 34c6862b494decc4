package span

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"testing"
)

func keysOf(entries iter.Seq2[[]byte, string]) (keys []string) {
	for _, value := range entries {
		keys = append(keys, value)
	}
	return keys
}

func TestMapAgreesWithASortedList(t *testing.T) {
	for seed, prefix := range []string{"", "longer than any head ", "a head's end: "} {
		rng := rand.New(rand.NewPCG(uint64(seed), 1))
		var m Map[string]
		var want []string
		for step := range 12000 {
			key := fmt.Sprintf("%s%03d", prefix, rng.IntN(1000))
			at, present := slices.BinarySearch(want, key)
			checkLookups(t, &m, want, key)
			if growing := step/3000%2 == 0; growing && rng.IntN(5) > 0 {
				m.Set([]byte(key), key)
				if !present {
					want = slices.Insert(want, at, key)
				}
			} else if at < len(want) {
				if _, value, _ := m.Delete([]byte(want[at])); value != want[at] {
					t.Fatalf("deleting %q gave %q", want[at], value)
				}
				want = slices.Delete(want, at, at+1)
			}
			if step%50 == 0 {
				checkWalks(t, &m, want, key, fmt.Sprintf("%s%03d", prefix, rng.IntN(1000)))
			}
		}
	}
}

func checkLookups(t *testing.T, m *Map[string], want []string, key string) {
	t.Helper()
	at, present := slices.BinarySearch(want, key)
	padded := slices.Concat([]string{""}, want, []string{""})
	floor, ceiling := padded[at], padded[at+1]
	if present {
		floor = key
	}
	_, _, found := m.Get([]byte(key))
	_, gotFloor, _ := m.Floor([]byte(key))
	_, gotCeiling, _ := m.Ceiling([]byte(key))
	if found != present || gotFloor != floor || gotCeiling != ceiling || m.Len() != len(want) {
		t.Fatalf("%q: found %v between %q and %q, want %v between %q and %q",
			key, found, gotFloor, gotCeiling, present, floor, ceiling)
	}
}

func checkWalks(t *testing.T, m *Map[string], want []string, start, end string) {
	t.Helper()
	within := slices.DeleteFunc(slices.Clone(want), func(key string) bool { return key < start || key >= end })
	sp := Span{[]byte(start), []byte(end)}
	backward := keysOf(m.In(sp, true))
	slices.Reverse(backward)
	if !slices.Equal(keysOf(m.All()), want) || !slices.Equal(keysOf(m.In(sp, false)), within) ||
		!slices.Equal(backward, within) {
		t.Fatalf("a walk of all keys, or of those from %q to %q, is wrong", start, end)
	}
}

func TestMapFillsItsLeavesInOrder(t *testing.T) {
	var m Map[string]
	for i := range 10 * leafSize {
		m.Set(fmt.Appendf(nil, "%04d", i), "")
	}
	if len(m.leaves) != 10 {
		t.Errorf("%d leaves hold ten leaves of keys", len(m.leaves))
	}
}
