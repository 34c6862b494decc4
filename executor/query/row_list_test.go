package query

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

func TestRowListGivesRowsBackFromMemoryAndDisk(t *testing.T) {
	rows := randomRows(3000, 200)
	list := rowList{runtime: runtimeWithQuota(t, 8*rowPageSize), width: 3, places: 2}
	defer list.reset()
	random := rand.New(rand.NewPCG(1, 2))
	for i, r := range rows {
		if err := list.add(r.row); err != nil {
			t.Fatal(err)
		}
		list.dropBefore(i / 4)
		at := i - random.IntN(i-i/4+1)
		if got := list.row(at); !slices.Equal(got, rows[at].row) {
			t.Fatalf("row %d of %d is %v: %v", at, i, got, list.err)
		}
	}
	if list.file == nil {
		t.Fatal("nothing spilled")
	}
	list.file.close()
	list.loaded = nil
	stored := list.pages[slices.IndexFunc(list.pages, func(p rowPage) bool { return p.values == nil })]
	if got := list.row(stored.first); list.err == nil || !got[0].IsNull() {
		t.Errorf("read %v from a closed file", got)
	}
}

func TestKeySetAgreesWithAMap(t *testing.T) {
	set, seen := runtimeWithQuota(t, 1).NewKeySet(), map[int]bool{}
	defer set.Reset()
	random := rand.New(rand.NewPCG(1, 2))
	for range 40_000 {
		n := random.IntN(30_000)
		if isNew, err := set.Add([]byte(strconv.Itoa(n))); isNew == seen[n] || err != nil {
			t.Fatalf("adding %d: %v, %v", n, isNew, err)
		}
		seen[n] = true
	}
	if set.rest == nil || len(set.rest.pages) < 50 {
		t.Error("too little spilled")
	}
}
