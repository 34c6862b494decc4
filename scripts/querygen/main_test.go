package main

import (
	"testing"

	"github.com/percolite/percolite/scripts/testserver"
)

func TestOneAnswerHoweverAsked(t *testing.T) {
	const seeds, queries = 8, 200
	port := testserver.Start(t, nil)
	total := tally{excused: map[string]int{}}
	for seed := range uint64(seeds) {
		if err := runRound(t.Context(), seed+1, queries, &total, func(r *round) error {
			return r.againstItself(port)
		}); err != nil {
			t.Fatal(err)
		}
	}
	for _, d := range total.differences {
		t.Error(d)
	}
	if withRows := total.agreed - total.refused - total.empty; withRows < seeds*queries/2 {
		t.Errorf("too few queries returned rows: %v", &total)
	}
}

// The tables are large enough for probes and for the shortcuts of scans, which those of the other test are not.
func TestOneAnswerByAnyIndex(t *testing.T) {
	const rows, queries = 3000, 300
	port := testserver.Start(t, nil)
	total := tally{excused: map[string]int{}}
	err := runRound(t.Context(), 1, queries, &total, func(r *round) error {
		return r.againstTheClock(port, "", rows, false)
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, d := range total.differences {
		t.Error(d)
	}
	if total.refused > 0 || total.agreed-total.empty < queries {
		t.Errorf("too few queries returned rows: %v", &total)
	}
}

func TestSeedRepeats(t *testing.T) {
	first, second := newGenerator(7), newGenerator(7)
	for range 100 {
		if a, b := first.next(), second.next(); a != b {
			t.Fatalf("one seed gave two queries:\n%s\n%s", a.text(), b.text())
		}
	}
}
