package locktable

import (
	"bytes"
	"slices"
)

// A bulk change locks keys by the million, and most of the cost is in putting them in order, which
// serves only others. So an owner of many keys just lists its further ones, once it has found them free.
// Whoever next uses that shard's keys first puts them in order, and so can tell no difference.

// defaultDeferAfter is more keys than an ordinary transaction locks.
const defaultDeferAfter = 128

// deferredKeys are exclusive key locks of one owner in one shard, whose mutex guards them.
type deferredKeys struct {
	owner *Owner
	shard *shard
	// listed are not yet in the shard's tree. ordered have been put there.
	listed, ordered keyLog
}

// KeepKey is LockKey in Exclusive mode, for a key that o will not give up by UnlockLast.
// It may report a key that o already had as a first.
func (o *Owner) KeepKey(key []byte, wait Wait) (first bool, err error) {
	if done, first := o.deferKey(key); done {
		return first, nil
	}
	return o.LockKey(key, Exclusive, wait)
}

func (o *Owner) deferKey(key []byte) (done, first bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.deferred == nil && o.keys.count < o.table.DeferAfter {
		return false, false
	}
	if o.ranges.overlap(regionOfKey(key), Exclusive) {
		return true, false
	}
	s := o.table.shardOf(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	d := s.keys.deferred
	if d != nil && d.owner != o || s.keys.hasOrdered(key) || s.rangeInTheWay(o, key, Exclusive) {
		return false, false
	}
	if d == nil {
		d = o.deferredIn(s)
		s.keys.deferred = d
	} else if bytes.Equal(d.listed.last(), key) {
		return true, false
	}
	d.listed.add(key)
	o.deferredCount++
	o.keyShards.add(s)
	o.writing.add(s)
	return true, true
}

func (o *Owner) deferredIn(s *shard) *deferredKeys {
	d := o.deferred[s]
	if d == nil {
		if o.deferred == nil {
			o.deferred = map[*shard]*deferredKeys{}
		}
		d = &deferredKeys{owner: o, shard: s}
		o.deferred[s] = d
	}
	return d
}

// orderDeferred precedes every use of the tree that must see all keys.
func (m *keyMap) orderDeferred() {
	d := m.deferred
	if d == nil {
		return
	}
	m.deferred = nil
	for key := range d.listed.all() {
		if !m.hasOrdered(key) {
			m.set(d.ordered.add(key), &d.owner.soleExclusive)
		}
	}
	d.listed = keyLog{}
}

// adoptOrdered makes ordinary keys of those that are in the tree. It needs the owner's mutex too.
func (d *deferredKeys) adoptOrdered() {
	for key := range d.ordered.all() {
		d.owner.keys.add(key)
	}
	d.ordered = keyLog{}
}

// dropListed gives up the keys that nobody has looked at, and for which nobody can be waiting.
func (d *deferredKeys) dropListed() {
	if d.shard.keys.deferred == d {
		d.shard.keys.deferred = nil
	}
	d.listed = keyLog{}
}

// releaseDeferred precedes releaseKeys.
func (o *Owner) releaseDeferred() {
	for s, d := range o.deferred {
		s.mu.Lock()
		d.dropListed()
		d.adoptOrdered()
		s.mu.Unlock()
	}
	o.deferred, o.deferredCount = nil, 0
}

// spillDeferred writes the listed keys of one shard to disk. Any that are put in order meanwhile are held both ways.
func (o *Owner) spillDeferred(d *deferredKeys, write func(keys [][]byte) error) error {
	s := d.shard
	s.mu.Lock()
	keys := slices.AppendSeq(make([][]byte, 0, d.listed.count), d.listed.all())
	s.mu.Unlock()
	if len(keys) > 0 {
		slices.SortFunc(keys, bytes.Compare)
		if err := write(slices.CompactFunc(keys, bytes.Equal)); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	d.dropListed()
	d.adoptOrdered()
	return nil
}
