package kv

import (
	"bytes"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/cockroachkvs"

	"github.com/percolite/percolite/kv/span"
)

// SafePoint returns the timestamp below which reads are refused.
func (s *Store) SafePoint() uint64 { return s.safePoint.Load() }

// RaiseSafePoint refuses reads below ts from now on. It never lowers the safe point.
func (s *Store) RaiseSafePoint(ts uint64) { raise(&s.safePoint, ts) }

// SaveSafePoint makes the safe point durable, as it must be before anything is removed.
func (s *Store) SaveSafePoint() error {
	s.unversioned.RLock()
	defer s.unversioned.RUnlock()
	return s.saveMeta(metaSafePoint, s.SafePoint())
}

// sweepStep is how many keys or records a sweep handles between pauses.
const sweepStep = 512

// Sweep removes what no reader at or above safePoint can see, and returns how many
// records that was. For each key it keeps the versions above safePoint and the
// newest at or below it, unless that one is a deletion.
//
// The safe point must be durable, and all locks older than it resolved: a secondary
// still locked needs the primary's write record, which Sweep may remove.
//
// Sweep calls pause between short steps, and stops if that fails. It may be stopped
// anywhere; the next sweep does the rest. Only one may run at a time.
func (s *Store) Sweep(safePoint uint64, pause func() error) (removed int, err error) {
	if safePoint, err = s.forgetStamps(safePoint); err != nil {
		return 0, err
	}
	s.dead.age()
	swept, err := s.loadMeta(metaSwept)
	if err != nil || safePoint <= swept || max(s.newestCommit.Load(), s.newestRollback.Load()) < swept {
		return 0, err
	}
	sw := sweeper{store: s, swept: swept, safePoint: safePoint, pause: pause}
	if err := sw.visitChanged(writeColumn, sw.sweepVersions); err != nil {
		return sw.removed, err
	}
	if err := sw.visitChanged(rollbackColumn, sw.sweepRollbacks); err != nil {
		return sw.removed, err
	}
	return sw.removed, s.saveMeta(metaSwept, safePoint)
}

type sweeper struct {
	store            *Store
	swept, safePoint uint64
	pause            func() error

	// Each step has its own batch and cursor, so that a slow sweep pins no old files.
	batch   *batch
	cursor  *cursor
	removed int
}

// visitChanged calls visit on each key of col that has a record from the last
// sweep's safe point up to this one's. No other key can have new garbage.
func (sw *sweeper) visitChanged(col column, visit func(key []byte) error) error {
	for from, _ := col.bounds(); from != nil; {
		var keys [][]byte
		var err error
		if keys, from, err = sw.changedKeys(col, from); err != nil {
			return err
		}
		if err := sw.step(keys, visit); err != nil {
			return err
		}
		if err := sw.pause(); err != nil {
			return err
		}
	}
	return nil
}

// changedKeys returns some changed keys, and the Pebble key to go on from, or nil.
// Pebble skips the tables and blocks that have no timestamp in the interval.
func (sw *sweeper) changedKeys(col column, from []byte) (keys [][]byte, next []byte, err error) {
	_, upper := col.bounds()
	filters := make([]pebble.BlockPropertyFilter, 1, 2) // Pebble asks for one spare slot
	filters[0] = cockroachkvs.NewMVCCTimeIntervalFilter(sw.swept, sw.safePoint)
	iter, err := sw.store.db.NewIter(&pebble.IterOptions{LowerBound: from, UpperBound: upper, PointKeyFilters: filters})
	if err != nil {
		return nil, nil, err
	}
	for ok, steps := iter.First(), 0; ok; steps++ {
		if len(keys) == sweepStep || steps == 16*sweepStep {
			next = bytes.Clone(iter.Key())
			break
		}
		key, ts := splitKey(iter.Key())
		if ts > sw.safePoint {
			ok = iter.Next()
			continue
		}
		if ts >= sw.swept && ts != loadedTS {
			keys = append(keys, bytes.Clone(key))
		}
		ok = iter.NextPrefix()
	}
	return keys, next, iter.Close()
}

func (sw *sweeper) step(keys [][]byte, visit func(key []byte) error) (err error) {
	if sw.cursor, err = sw.store.pointCursor(); err != nil {
		return err
	}
	defer sw.cursor.close()
	sw.batch = sw.store.newBatch()
	defer func() { sw.batch.close() }()
	for _, key := range keys {
		if err := visit(key); err != nil {
			return err
		}
	}
	return sw.batch.apply()
}

func (sw *sweeper) sweepVersions(key []byte) error {
	c := sw.cursor
	newest, err := c.writeAt(key, sw.safePoint)
	if err != nil || newest.commitTS == 0 {
		return err
	}
	for c.iter.Next() {
		_, commitTS := splitKey(c.iter.Key())
		w, err := c.write()
		if err != nil {
			return err
		}
		if w.op.hasData() {
			sw.batch.delete(dataColumn, key, w.startTS)
		}
		if err := sw.remove(writeColumn, key, commitTS); err != nil {
			return err
		}
	}
	// A deletion goes last. Without it, an older version that remained would come back.
	if err := c.iter.Error(); err != nil || newest.op != opDelete {
		return err
	}
	return sw.remove(writeColumn, key, newest.commitTS)
}

// sweepRollbacks removes the records of transactions that Prewrite now refuses for their age.
func (sw *sweeper) sweepRollbacks(key []byte) error {
	c := sw.cursor
	for ok := c.iter.SeekPrefixGE(c.encode(rollbackColumn, key, sw.safePoint-1)); ok; ok = c.iter.Next() {
		_, startTS := splitKey(c.iter.Key())
		if err := sw.remove(rollbackColumn, key, startTS); err != nil {
			return err
		}
	}
	return c.iter.Error()
}

// remove deletes a record, and ends the step early if one key has very many.
func (sw *sweeper) remove(col column, key []byte, ts uint64) error {
	sw.batch.delete(col, key, ts)
	sw.removed++
	if sw.batch.pebble.Count() < 4*sweepStep {
		return nil
	}
	err := sw.batch.apply()
	sw.batch.close()
	sw.batch = sw.store.newBatch()
	if err != nil {
		return err
	}
	return sw.pause()
}

// RemoveSpans removes every version in spans at once, whatever its timestamp. No
// transaction may read or write them any more. A repeat finds nothing to remove.
func (s *Store) RemoveSpans(spans *span.Set) error {
	s.unversioned.RLock()
	defer s.unversioned.RUnlock()
	b := s.newBatch()
	defer b.close()
	for sp := range spans.All() {
		for _, c := range []column{dataColumn, writeColumn} {
			b.note(b.pebble.DeleteRange(c.appendKey(nil, sp.Start, 0), c.appendKey(nil, sp.End, 0), nil))
		}
	}
	err := b.apply()
	s.cache.forget(spans.Contains)
	for sp := range spans.All() {
		s.forgetSpan(sp)
	}
	if err == nil && s.background.flushFault() == nil {
		// Pebble frees the files under a range deletion only once that is flushed.
		_, err = s.db.AsyncFlush()
	}
	return err
}
