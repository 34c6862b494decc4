package txn

import (
	"bytes"
	"context"

	"github.com/percolite/percolite/kv/run"
	"github.com/percolite/percolite/kv/span"
)

// A transaction's writes and its key locks each go to disk when they pass a size, or
// sooner if the server's budget has no more for them. Nothing else changes for it.

// lockOverhead is about what the lock on a key costs beside its bytes.
const lockOverhead = 100

// makeRoomForWrite must precede a write of this size.
func (t *transaction) makeRoomForWrite(size int) error {
	recent := t.writes.recent
	held := recent.memory() + int64(size)
	if recent.len() == 0 || held <= t.store.tuning.spillWrites && t.writeMemory.Covers(held) {
		return nil
	}
	if err := t.store.kv.CheckSpace(recent.bytes); err != nil && !t.writes.freesSpace() {
		return err
	}
	if err := t.spillWrites(); err != nil {
		return err
	}
	t.writeMemory.Shrink(0)
	return t.mergeRuns()
}

func (t *transaction) spillWrites() error {
	w := &t.writes
	spilled := &spilledRun{from: w.base, to: w.len(), bytes: w.recent.bytes}
	err := t.writeRun(spilled, func(out *run.Writer) error {
		var index span.Span
		defer func() { w.inRuns.Add(index) }()
		return w.recent.eachWrite(func(key, value []byte, number int) error {
			if index.Start == nil || !bytes.HasPrefix(key, index.Start[:t.store.locks.Prefix(index.Start)]) {
				w.inRuns.Add(index)
				index.Start = key
			}
			index.End = append(append(index.End[:0], key...), 0)
			return out.Add(key, value, uint64(w.base+number))
		})
	})
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	// The old buffer is left to the collector, since cursors still point into it.
	w.runs, w.base, w.recent = append(w.runs, spilled), spilled.to, newBuffer()
	w.spills++
	return nil
}

func (t *transaction) writeRun(r *spilledRun, fill func(*run.Writer) error) (err error) {
	if r.file, err = t.store.kv.NewSpillFile(); err != nil {
		return err
	}
	out := r.file.NewWriter(r.to - r.from)
	if err = fill(out); err == nil {
		r.Run, err = out.Finish()
	}
	if err != nil {
		r.file.Close()
	}
	return err
}

const (
	// seekVisits is what a seek in a run costs, in looks at its filter.
	seekVisits = 32
	// unreadWidths is how many times wider a merge is if few reads would gain from it.
	unreadWidths = 4
)

// mergeable returns the last runs if enough of one generation have gathered.
// A merge costs about as much for each write as four looks at a run.
func (w *writeSet) mergeable(width int) []*spilledRun {
	last := w.runs[len(w.runs)-1]
	first := len(w.runs) - 1
	for first > 0 && w.runs[first-1].merges == last.merges {
		first--
	}
	if w.visits < 4*(last.to-w.runs[first].from) {
		width *= unreadWidths
	}
	if len(w.runs)-first < width {
		return nil
	}
	return w.runs[first:]
}

// mergeRuns keeps the number of runs logarithmic: those of one generation become one of the next.
func (t *transaction) mergeRuns() error {
	w, width := &t.writes, t.store.tuning.mergeWidth
	for parts := w.mergeable(width); parts != nil; parts = w.mergeable(width) {
		first := len(w.runs) - len(parts)
		merged := &spilledRun{from: parts[0].from, to: w.base, merges: parts[0].merges + 1}
		for _, part := range parts {
			merged.bytes += part.bytes
		}
		if hasRoom := t.store.kv.CheckSpace(merged.bytes) == nil; !hasRoom {
			break
		}
		if err := t.writeRun(merged, func(out *run.Writer) error { return merge(t.statement.ctx, out, parts) }); err != nil {
			return err
		}
		w.mu.Lock()
		for _, part := range parts {
			part.file.Close()
		}
		clear(parts)
		w.runs, w.visits = append(w.runs[:first], merged), 0
		w.spills++
		w.mu.Unlock()
	}
	return nil
}

func merge(ctx context.Context, out *run.Writer, parts []*spilledRun) (err error) {
	var m run.Merger
	for _, part := range parts {
		m.Add(part.Run, allKeys, false, uint64(part.to))
	}
	var value []byte
	for c := m.Current(); c != nil; c = m.Current() {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if value, err = c.AppendValue(value[:0]); err != nil {
			return err
		}
		if err := out.Add(c.Key(), value, c.Tag()); err != nil {
			return err
		}
		m.Advance()
	}
	return m.Err()
}

// makeRoomForLock must precede a key lock.
func (t *transaction) makeRoomForLock() (err error) {
	if t.lockBytes <= t.store.tuning.spillLocks && t.lockMemory.Covers(t.lockBytes) {
		return nil
	}
	if t.lockFile == nil {
		if t.lockFile, err = t.store.kv.NewSpillFile(); err != nil {
			return err
		}
	}
	if err := t.client.owner.Spill(t.lockFile); err != nil {
		return err
	}
	t.lockBytes, t.unused = 0, 0
	t.lockMemory.Shrink(0)
	return nil
}

// releaseMemory follows the release of the locks.
func (t *transaction) releaseMemory() {
	t.writes.reset()
	if t.lockFile != nil {
		t.lockFile.Close()
	}
	t.lockFile, t.lockBytes = nil, 0
	t.writeMemory.Shrink(0)
	t.lockMemory.Shrink(0)
}
