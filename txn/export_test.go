package txn

import "time"

// The steps after each batch of prewrites, and before a bulk commit is ingested.
const (
	StepPrewritten = string(stepPrewritten)
	StepStaged     = string(stepStaged)
)

// OpenSimulated opens a store whose batches and short values are tiny, and whose
// goroutines call pause at every step. With spills, a few writes or locks are enough to go to disk.
func OpenSimulated(
	cfg Config, lockTTL time.Duration, spills bool, pause func(step string, startTS uint64) bool,
) (*Embedded, error) {
	t := defaultTuning()
	t.batch.keys, t.maxShortValue, t.lockTTL = 2, 8, lockTTL
	t.ascentsPerLook, t.journalChunk, t.maxRanges = 1, 16, 1000
	if spills {
		t.spillWrites, t.spillLocks, t.mergeWidth, t.onePhase.keys = 160, lockOverhead, 2, 2
	}
	t.pause = func(at step, startTS uint64) bool { return pause(string(at), startTS) }
	e, err := open(cfg, t)
	if err == nil && spills {
		e.locks.DeferAfter = 0
	}
	return e, err
}
