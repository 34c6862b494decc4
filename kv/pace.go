package kv

import (
	"runtime"
	"time"
)

// Neither Go nor the system prefers a short statement to a long one. So a bulk change or a
// compaction rests now and then, for as long as the commits around it lack the cores that it takes.

const (
	// commitCost is about the processor time of a small transaction, with that of its client.
	commitCost = 300 * time.Microsecond
	// bulkCores is what one piece of long work keeps busy, with its helper.
	bulkCores = 2
	// A slice of work is followed by a rest of up to restsPerSlice times its length.
	shortestSlice, longestSlice = 2 * time.Millisecond, 10 * time.Millisecond
	restsPerSlice               = 2
	stepsPerLook                = 512
)

// A Pacer paces one goroutine's work. The zero Pacer has done none.
type Pacer struct {
	steps int
	// commits is what the store had counted at lookedAt. The rest that followed ended at resumedAt.
	commits             uint64
	lookedAt, resumedAt time.Time
}

// Step counts a key that has been written, and may rest.
func (p *Pacer) Step(s *Store) {
	p.steps++
	if p.steps%stepsPerLook == 0 {
		p.look(s)
	}
}

func (p *Pacer) look(s *Store) {
	now, commits := time.Now(), s.commits.Load()
	worked := now.Sub(p.resumedAt)
	if worked < shortestSlice {
		return
	}
	if !p.lookedAt.IsZero() {
		cores := min(runtime.NumCPU(), runtime.GOMAXPROCS(0))
		time.Sleep(restAfter(worked, now.Sub(p.lookedAt), commits-p.commits, cores))
	}
	p.commits, p.lookedAt, p.resumedAt = commits, now, time.Now()
}

// restAfter returns the rest that follows a slice of work, if there were so many commits in a period that ends with it.
func restAfter(worked, period time.Duration, commits uint64, cores int) time.Duration {
	lacking := time.Duration(commits)*commitCost - time.Duration(max(cores-bulkCores, 0))*period
	if lacking < period/8 {
		return 0
	}
	return min(lacking, restsPerSlice*min(worked, longestSlice))
}
