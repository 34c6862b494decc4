package kv

import (
	"testing"
	"time"
)

func TestLongWorkRestsOnlyForCommitsThatLackCores(t *testing.T) {
	const ms = time.Millisecond
	for _, c := range []struct {
		name           string
		worked, period time.Duration
		commits        uint64
		cores          int
		want           time.Duration
	}{
		{"alone", 4 * ms, 4 * ms, 0, 2, 0},
		{"beside a trickle", 4 * ms, 4 * ms, 1, 2, 0},
		{"beside some", 4 * ms, 6 * ms, 10, 2, 3 * ms},
		{"beside many", 4 * ms, 12 * ms, 100, 2, 8 * ms},
		{"with cores for all", 4 * ms, 12 * ms, 100, 16, 0},
		{"after a wait", time.Minute, time.Minute, 1_000_000, 2, 20 * ms},
	} {
		if got := restAfter(c.worked, c.period, c.commits, c.cores); got != c.want {
			t.Errorf("%s: rests for %v, want %v", c.name, got, c.want)
		}
	}
}
