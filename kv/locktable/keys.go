package locktable

import "bytes"

// LockKey locks key, Shared or Exclusive, until Release. It reports whether o had no
// lock on key before. A key in one of o's ranges needs no lock of its own.
func (o *Owner) LockKey(key []byte, mode Mode, wait Wait) (first bool, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.ranges.overlap(regionOfKey(key), mode) {
		return false, nil
	}
	s := o.table.shardOf(key)
	o.keyShards.add(s)
	s.mu.Lock()
	stored, l, found := s.keys.get(key)
	switch {
	case found && l.heldBy(o, mode):
	case found && l.sole != o, s.rangeInTheWay(o, key, mode):
		return o.contendFor(s, s.contend(key, l), mode, wait)
	case found:
		s.keys.set(stored, &o.soleExclusive)
	case mode == Exclusive:
		s.keys.set(o.keys.add(key), &o.soleExclusive)
	default:
		s.keys.set(o.keys.add(key), &o.soleShared)
	}
	s.mu.Unlock()
	o.noteMode(s, mode)
	return !found, nil
}

func (o *Owner) noteMode(s *shard, mode Mode) {
	if mode == Exclusive {
		o.writing.add(s)
	}
}

// contendFor is LockKey for a key that others hold or want. It releases the shard's mutex.
func (o *Owner) contendFor(s *shard, l *lock, mode Mode, wait Wait) (first bool, err error) {
	key, releases := l.key, o.releases
	_, holding := l.holders[o]
	ahead := holding || s.holdsAmongRanges(o, regionOfKey(key), Shared) || s.blocksRangeWaiter(o, regionOfKey(key))
	if err := o.acquire(s, l, mode, ahead, wait); err != nil {
		return false, err
	}
	if !holding || o.releases != releases {
		o.keyShards.add(s)
		o.keys.add(key)
	}
	o.noteMode(s, mode)
	return !holding, nil
}

// heldBy reports whether o holds the key at least as strongly as mode.
func (l *lock) heldBy(o *Owner, mode Mode) bool {
	if l.sole != nil {
		return l.sole == o && l.soleMode >= mode
	}
	holds := l.holders[o]
	return holds[mode] > 0 || holds[Exclusive] > 0
}

// contend gives key a lock of its own, which can have many holders and a queue.
func (s *shard) contend(key []byte, old *lock) *lock {
	if old != nil && old.sole == nil {
		return old
	}
	l := s.newLock()
	l.key = bytes.Clone(key)
	if old != nil {
		l.held[old.soleMode] = 1
		l.holders[old.sole] = l.held
	}
	s.keys.set(l.key, l)
	return l
}

// Downgrade turns o's Exclusive lock on key, if it has one, into a Shared lock.
func (o *Owner) Downgrade(key []byte) {
	s := o.table.shardOf(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, l, found := s.keys.get(key); found && l.heldBy(o, Exclusive) {
		l = s.contend(key, l)
		l.held = modeCounts{Shared: 1}
		l.holders[o] = l.held
		s.grantRanges(regionOfKey(key))
		s.grantQueued(l)
	}
}

// UnlockLast gives up key, which o has not written, if it is the last that o locked. It reports whether it was.
func (o *Owner) UnlockLast(key []byte) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.keys.count == 0 || !bytes.Equal(o.keys.last(), key) {
		return false
	}
	s := o.table.shardOf(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.releaseKey(o, key)
	o.keys.removeLast()
	return true
}

// releaseBurst is how many keys are released before others get a turn at their shard.
const releaseBurst = 1024

func (o *Owner) releaseKeys() {
	for o.keys.count > 0 {
		s := o.table.shardOf(o.keys.last())
		s.mu.Lock()
		for range releaseBurst {
			s.releaseKey(o, o.keys.last())
			o.keys.removeLast()
			if o.keys.count == 0 || o.table.shardOf(o.keys.last()) != s {
				break
			}
		}
		s.mu.Unlock()
	}
	o.keys.shrink()
	o.keyShards = shardSet{}
}

func (s *shard) releaseKey(o *Owner, key []byte) {
	stored, l, found := s.keys.remove(key)
	if found && l.sole != o {
		s.keys.set(stored, l)
	}
	contended := found && l.sole == nil
	if contended {
		l.drop(o)
	}
	s.grantRanges(regionOfKey(key))
	if contended {
		s.grantQueued(l)
	}
}
