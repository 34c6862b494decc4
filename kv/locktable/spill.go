package locktable

import (
	"math"
	"slices"

	"github.com/percolite/percolite/kv/run"
	"github.com/percolite/percolite/kv/span"
)

// spilledKeys are the key locks of one owner, shard and mode that have gone to disk.
// They lie among the shard's ranges, under the span from the first to the last, but
// conflict only where they have a key. So a spill changes nothing that others can tell.
//
// The shard's mutex guards them, and is held while they are read. Filters spare nearly all those reads.
type spilledKeys struct {
	interval
	runs   []*run.Run
	cursor run.Cursor
}

type spillSlot struct {
	shard *shard
	mode  Mode
}

// has reports whether one of the keys is in where. A key that cannot be read counts as one.
func (k *spilledKeys) has(where region) bool {
	sp, hash := where.Span, run.HashOf(where.Start)
	if where.touchesEnd {
		sp.End = span.After(sp.End)
	}
	return slices.ContainsFunc(k.runs, func(r *run.Run) bool {
		if where.Empty() && !r.MayHave(hash) {
			return false
		}
		k.cursor.Seek(r, sp, false, math.MaxUint64)
		return k.cursor.Next() || k.cursor.Err() != nil
	})
}

// holdsAmongRanges reports whether o has a range, or a spilled key, of at least this mode in where.
func (s *shard) holdsAmongRanges(o *Owner, where region, mode Mode) bool {
	for slot, keys := range o.spilled {
		if slot.shard == s && slot.mode >= mode && keys.has(where) {
			return true
		}
	}
	return o.ranges.overlap(where, mode)
}

// Spill moves to file the locks on those keys that nobody else holds or wants. The file must last until Release.
func (o *Owner) Spill(file *run.File) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	for s, d := range o.deferred {
		err := o.spillDeferred(d, func(keys [][]byte) error { return o.writeRun(spillSlot{s, Exclusive}, file, keys) })
		if err != nil {
			return err
		}
	}
	o.deferredCount = 0
	var kept keyLog
	for i := range o.keyShards.all() {
		if err := o.spillShard(&o.table.shards[i], file, &kept); err != nil {
			return err
		}
	}
	o.keys = kept
	return nil
}

func (o *Owner) spillShard(s *shard, file *run.File, kept *keyLog) error {
	var sole [modeCount][][]byte
	s.mu.Lock()
	for key, l := range s.keys.ordered.All() {
		if l.sole == o {
			sole[l.soleMode] = append(sole[l.soleMode], key)
		} else if l.heldBy(o, Shared) {
			kept.add(key)
		}
	}
	s.mu.Unlock()
	for mode, keys := range sole {
		if len(keys) == 0 {
			continue
		}
		if err := o.writeRun(spillSlot{s, Mode(mode)}, file, keys); err != nil {
			return err
		}
		for burst := range slices.Chunk(keys, releaseBurst) {
			s.forgetSole(o, burst, kept)
		}
	}
	return nil
}

func (o *Owner) writeRun(slot spillSlot, file *run.File, keys [][]byte) error {
	w := file.NewWriter(len(keys))
	for _, key := range keys {
		if err := w.Add(key, nil, 0); err != nil {
			return err
		}
	}
	r, err := w.Finish()
	if err != nil {
		return err
	}
	slot.shard.mu.Lock()
	defer slot.shard.mu.Unlock()
	tree, spilled := slot.shard.rangesOf(slot.mode), o.spilled[slot]
	if spilled == nil {
		spilled = &spilledKeys{}
		spilled.interval = interval{Span: r.Bounds(), owner: o, spilled: spilled}
		if o.spilled == nil {
			o.spilled = map[spillSlot]*spilledKeys{}
		}
		o.spilled[slot] = spilled
	} else {
		tree.remove(&spilled.interval)
	}
	spilled.Span, spilled.runs = spilled.Union(r.Bounds()), append(spilled.runs, r)
	tree.insert(&spilled.interval)
	o.spilledCount += len(keys)
	return nil
}

// forgetSole takes keys that are on disk out of memory, but for any that has been contended meanwhile.
func (s *shard) forgetSole(o *Owner, keys [][]byte, kept *keyLog) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, key := range keys {
		if stored, l, _ := s.keys.remove(key); l.sole != o {
			s.keys.set(stored, l)
			kept.add(key)
		}
	}
}

func (o *Owner) releaseSpilled() {
	for slot, keys := range o.spilled {
		s := slot.shard
		s.mu.Lock()
		s.rangesOf(slot.mode).remove(&keys.interval)
		s.grantIn(keys.Span)
		s.mu.Unlock()
	}
	o.spilled, o.spilledCount = nil, 0
}
