package txn

import (
	"bytes"

	"github.com/percolite/percolite/kv"
	"github.com/percolite/percolite/kv/locktable"
	"github.com/percolite/percolite/kv/span"
)

// lockForInsert ends with key locked for share if it has a value, and else for update.
func (t *transaction) lockForInsert(key []byte, wait Wait) ([]byte, error) {
	g := t.gapOf(key)
	if g.has(key) {
		if err := t.keepKey(key, ForUpdate, wait); err != nil {
			return nil, err
		}
		if g.has(key) {
			return nil, nil
		}
	} else if value, err := t.shareIfPresent(key, wait); value != nil || err != nil {
		return value, err
	}
	if err := t.keepKey(key, ForUpdate, wait); err != nil {
		return nil, err
	}
	v, err := t.getCommitted(key, kv.Latest)
	switch {
	case err != nil:
		return nil, err
	case v.Value != nil:
		t.lastLocked = t.lastLocked[:0]
		t.client.owner.Downgrade(key)
		return v.Value, nil
	}
	return nil, t.lookAhead(g, key)
}

// isInGap reports whether key was inserted without a look, which would have left it in the cache.
func (t *transaction) isInGap(key []byte) bool {
	for i := range t.gaps {
		if t.gaps[i].Contains(key) {
			return true
		}
	}
	return false
}

// shareIfPresent looks before it locks, which leaves the key in the cache for the next look.
func (t *transaction) shareIfPresent(key []byte, wait Wait) ([]byte, error) {
	if guess, err := t.getCommitted(key, kv.Latest); guess.Value == nil || err != nil {
		return nil, err
	}
	return t.lockAndGet(key, ForShare, wait)
}

// A gap is keys of one index that have no version at all, for as long as its watch is unchanged.
// Inserts that ascend through one, as those of a load do, need not look for each key.
type gap struct {
	span.Span
	watch locktable.Watch

	prefix, last []byte
	ascents      int // counts the inserts in ascending order since the last look ahead
}

func (g *gap) has(key []byte) bool { return g.Contains(key) && !g.watch.Changed() }

// gapOf returns the gap of key's index. A transaction keeps one for each of the last few.
func (t *transaction) gapOf(key []byte) *gap {
	prefix := key[:t.store.locks.Prefix(key)]
	for i := range t.gaps {
		if bytes.Equal(t.gaps[i].prefix, prefix) {
			return &t.gaps[i]
		}
	}
	t.lastGap = (t.lastGap + 1) % len(t.gaps)
	g := &t.gaps[t.lastGap]
	*g = gap{prefix: append(g.prefix[:0], prefix...), last: g.last[:0]}
	return g
}

// lookAhead follows the insert of key, and now and then finds how far the gap after it reaches.
func (t *transaction) lookAhead(g *gap, key []byte) error {
	g.ascents++
	if bytes.Compare(key, g.last) < 0 || t.writes.len() == 0 {
		g.ascents = 0
	}
	g.last = append(g.last[:0], key...)
	if g.ascents < t.store.tuning.ascentsPerLook {
		return nil
	}
	g.Span, g.watch, g.ascents = span.Span{}, t.store.locks.Watch(key), 0
	ahead := span.Span{Start: span.After(key), End: span.PrefixEnd(g.prefix)}
	if ahead.End == nil {
		ahead.End = allKeys.End
	}
	// A commit that has given up its place in the lock table may still have secondaries to write.
	if len(t.store.kv.LocksIn(ahead, false, 1)) > 0 {
		return nil
	}
	var err error
	g.Span, err = t.store.kv.UnusedFrom(ahead)
	return err
}
