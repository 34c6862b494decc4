package txn

import (
	"bytes"
	"math"

	"github.com/percolite/percolite/kv/run"
	"github.com/percolite/percolite/kv/span"
)

// A read set goes to disk as the writes do. An intent is then an entry whose value is its
// end and whose tag is its mode. No rollback drops it, so the commit may check more than it need.

// intentOverhead is about what an intent costs beside its bytes.
const intentOverhead = 96

type spilledIntents struct {
	file *run.File
	runs []*run.Run
	// count is the number of the first intent in memory.
	count           int
	hasLockingReads bool
	// err fails the commit, which could not check all that it must.
	err error
}

// noteSize follows the adding of an intent of this size, or of a read.
func (t *transaction) noteSize(size int) {
	r := &t.readSet
	r.bytes += int64(size + intentOverhead)
	if r.bytes <= t.store.tuning.spillLocks && t.lockMemory.Covers(r.bytes) {
		return
	}
	r.spilled.hasLockingReads = r.hasLockingReads()
	if r.spilled.err == nil {
		r.spilled.err = t.spillIntents()
	}
	r.spilled.count = r.len()
	r.intents, r.reads, r.bytes = nil, span.Set{}, 0
	t.lockMemory.Shrink(0)
}

func (t *transaction) spillIntents() (err error) {
	spilled := &t.readSet.spilled
	if spilled.file == nil {
		if spilled.file, err = t.store.kv.NewSpillFile(); err != nil {
			return err
		}
	}
	intents := t.readSet.sorted()
	out := spilled.file.NewWriter(0) // nothing is looked up, so it needs no filter
	for _, in := range intents {
		if err := out.Add(in.key, in.end, uint64(in.mode)); err != nil {
			return err
		}
	}
	finished, err := out.Finish()
	spilled.runs = append(spilled.runs, finished)
	return err
}

// each visits the intents in key order, until visit fails. A repeated one is left out.
func (s *spilledIntents) each(visit func(intent) error) (err error) {
	if s.err != nil {
		return s.err
	}
	var m run.Merger
	for _, r := range s.runs {
		m.Add(r, allKeys, false, math.MaxUint64)
	}
	var last intent
	for c := m.Current(); c != nil; c = m.Current() {
		in := intent{key: c.Key(), mode: Intent(c.Tag())}
		if in.end, err = c.AppendValue(nil); err != nil {
			return err
		}
		if in.mode != last.mode || !bytes.Equal(in.key, last.key) || !bytes.Equal(in.end, last.end) {
			last = intent{key: append(last.key[:0], in.key...), end: nilIfEmpty(in.end), mode: in.mode}
			if err := visit(last); err != nil {
				return err
			}
		}
		m.Advance()
	}
	return m.Err()
}

func (r *readSet) reset() {
	if r.spilled.file != nil {
		r.spilled.file.Close()
	}
	*r = readSet{}
}

// rangeOverhead is about what a range lock costs.
const rangeOverhead = 400

// limitRanges follows the locking of a range. Too many for memory are joined, which locks the gaps between them too.
func (t *transaction) limitRanges() {
	t.newRanges++
	if t.newRanges < t.store.tuning.maxRanges {
		return
	}
	owner := t.client.owner
	if owner.Ranges() >= t.store.tuning.maxRanges {
		owner.CoalesceRanges()
	}
	t.newRanges = -owner.Ranges() // so that those that cannot be joined are seldom tried again
}
