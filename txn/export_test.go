package txn

import "time"

// StepPrewritten is the step after each batch of prewrites.
const StepPrewritten = string(stepPrewritten)

// OpenSimulated opens a store whose batches and short values are tiny, and whose
// goroutines call pause at every step.
func OpenSimulated(cfg Config, lockTTL time.Duration, pause func(step string, startTS uint64) bool) (*Embedded, error) {
	t := defaultTuning()
	t.batch.keys, t.maxShortValue, t.lockTTL = 2, 8, lockTTL
	t.pause = func(at step, startTS uint64) bool { return pause(string(at), startTS) }
	return open(cfg, t)
}
