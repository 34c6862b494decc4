package txn

import (
	"bytes"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/percolite/percolite/kv"
	"github.com/percolite/percolite/kv/span"
)

// commitBulk is one-phase commit for writes that do not fit one batch. They pass neither
// through the log nor through the memtable, and other commits wait only for the last step.
func (t *transaction) commitBulk() (commitTS uint64, err error) {
	bulk, err := t.store.kv.NewBulkCommit(t.startTS, t.conflictTS())
	if err != nil {
		return 0, err
	}
	defer bulk.Close()
	bulk.Journal = t.journal.entry
	err = t.stageAll(bulk)
	if err == nil {
		err = bulk.Finish()
	}
	if err == nil {
		err = t.store.reach(stepStaged, t.startTS)
	}
	if err != nil {
		return 0, err
	}
	return bulk.Commit()
}

// stageAll writes the tables, in parts that helpers share.
func (t *transaction) stageAll(bulk *kv.BulkCommit) error {
	ctx, fail := context.WithCancelCause(t.statement.ctx)
	defer fail(nil)
	spans := t.writes.split()
	var taken atomic.Int64
	var workers sync.WaitGroup
	work := func() {
		defer workers.Done()
		for i := int(taken.Add(1)); i <= len(spans); i = int(taken.Add(1)) {
			if err := t.stage(ctx, bulk.NewPart(), spans[i-1]); err != nil {
				fail(err)
			}
		}
	}
	workers.Add(1)
	for range len(spans) - 1 {
		workers.Add(1)
		if !t.store.kv.Help(work) {
			workers.Done()
		}
	}
	work()
	workers.Wait()
	return context.Cause(ctx)
}

func (t *transaction) stage(ctx context.Context, part *kv.BulkPart, sp span.Span) error {
	var index []byte
	c := t.writes.cursor(sp, false, t.writes.len())
	for c.next() {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if prefix := c.key[:t.store.locks.Prefix(c.key)]; !bytes.Equal(prefix, index) {
			index = append(index[:0], prefix...)
			if err := part.EndGroup(); err != nil {
				return err
			}
		}
		if err := part.Add(kv.Mutation{Key: c.key, Value: c.value}); err != nil {
			return err
		}
	}
	if c.err != nil {
		return c.err
	}
	return part.Finish()
}

const (
	// sampleWeight is about how much work lies between two samples of the keys.
	// A key weighs keyWeight more than its bytes.
	sampleWeight, keyWeight = 1 << 20, 256
	leastPartSamples        = 8
	maxParts                = 8
)

// split cuts the keys into spans that take about equally long to write.
func (w *writeSet) split() []span.Span {
	var samples [][]byte
	for _, r := range w.runs {
		samples = r.AppendSamples(samples, sampleWeight)
	}
	weight := 0
	for _, l := range w.recent.leaves {
		key, value := w.recent.entry(l.first.write)
		weight += len(l.slots) * (len(key) + len(value) + keyWeight)
		if weight >= sampleWeight {
			samples, weight = append(samples, key), 0
		}
	}
	slices.SortFunc(samples, bytes.Compare)
	spans, parts := []span.Span{allKeys}, min(len(samples)/leastPartSamples, maxParts)
	for i := 1; i < parts; i++ {
		cut := samples[i*len(samples)/parts]
		spans[i-1].End = cut
		spans = append(spans, span.Span{Start: cut, End: allKeys.End})
	}
	return spans
}
