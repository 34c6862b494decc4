package migrate

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSorterIsStableWhetherOrNotItSpills(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	records := make([]record, 3000)
	for i := range records {
		key := append(make([]byte, 3+rng.IntN(30)), byte(rng.IntN(3)), byte(rng.IntN(2)*255))
		records[i] = record{key, bytes.Repeat([]byte{'v'}, rng.IntN(300)), fmt.Append(nil, i)}
	}
	want := slices.Clone(records)
	slices.SortStableFunc(want, func(a, b record) int { return bytes.Compare(a.key, b.key) })

	for _, limit := range []int{1, 10_000, maxSortBytes} {
		s := &sorter{limit: limit, directory: t.TempDir()}
		for _, r := range records {
			if err := s.add(r); err != nil {
				t.Fatal(err)
			}
		}
		seen := 0
		err := s.each(func(r record) error {
			if !bytes.Equal(appendRecord(nil, r), appendRecord(nil, want[seen])) {
				return fmt.Errorf("record %s is at %d, in place of %s", r.note, seen, want[seen].note)
			}
			seen++
			return nil
		})
		s.close()
		if err != nil || seen != len(want) {
			t.Errorf("limit %d: %d records, %v", limit, seen, err)
		}
	}
}
