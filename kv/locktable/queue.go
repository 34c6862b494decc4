package locktable

// A lock is the holders of one key or name, and the queue behind them.
type lock struct {
	// If sole is set, this stands for any key that sole holds alone, in soleMode,
	// with nobody waiting, and the other fields are unused.
	sole     *Owner
	soleMode Mode

	key     []byte // nil for a name
	name    string
	holders map[*Owner]modeCounts
	held    modeCounts // the sum over holders

	// The queue is in order of arrival, except for those who go ahead.
	first, last *Owner
	queued      modeCounts
}

// maxSpareLocks bounds the idle locks that a shard keeps for reuse.
const maxSpareLocks = 8

func (s *shard) newLock() *lock {
	if n := len(s.spare); n > 0 {
		l := s.spare[n-1]
		s.spare = s.spare[:n-1]
		return l
	}
	return &lock{holders: map[*Owner]modeCounts{}}
}

func (s *shard) discardIfIdle(l *lock) {
	if len(l.holders) > 0 || l.first != nil {
		return
	}
	if l.key != nil {
		s.keys.remove(l.key)
	} else {
		delete(s.names, l.name)
	}
	if len(s.spare) < maxSpareLocks {
		l.key, l.name = nil, ""
		s.spare = append(s.spare, l)
	}
}

// acquire grants l at once, or queues for it. It releases the shard's mutex.
// Those in the queue may be waiting for o itself, and then o goes ahead of them.
func (o *Owner) acquire(s *shard, l *lock, mode Mode, ahead bool, wait Wait) error {
	o.request = request{lock: l, mode: mode, ahead: ahead}
	if (ahead || !l.queued.conflictWith(mode)) && s.canGrant(o, l) {
		l.grant(o, mode)
		s.mu.Unlock()
		return nil
	}
	if wait.Timeout == 0 {
		s.discardIfIdle(l)
		s.mu.Unlock()
		return ErrTimeout
	}
	l.enqueue(o)
	return o.await(s, wait)
}

// canGrant reports whether only l's queue could keep o from what it requests.
func (s *shard) canGrant(o *Owner, l *lock) bool {
	return !l.heldAgainst(o, o.request.mode) && (l.key == nil || !s.anyRangeBlocker(o, regionOfKey(l.key), always))
}

func always(*Owner) bool { return true }

// heldAgainst reports whether another owner's hold of l conflicts with mode.
func (l *lock) heldAgainst(o *Owner, mode Mode) bool {
	if l.sole != nil {
		return l.sole != o && l.soleMode.conflictsWith(mode)
	}
	others := l.held
	for m, n := range l.holders[o] {
		others[m] -= n
	}
	return others.conflictWith(mode)
}

// anyHolder calls found for the other owners whose holds of l conflict with mode, until it returns true.
func (l *lock) anyHolder(o *Owner, mode Mode, found func(*Owner) bool) bool {
	if !l.heldAgainst(o, mode) {
		return false
	}
	if l.sole != nil {
		return found(l.sole)
	}
	for holder, holds := range l.holders {
		if holder != o && holds.conflictWith(mode) && found(holder) {
			return true
		}
	}
	return false
}

func (l *lock) grant(o *Owner, mode Mode) {
	holds := l.holders[o]
	holds[mode]++
	l.holders[o] = holds
	l.held[mode]++
}

func (l *lock) drop(o *Owner) {
	for m, n := range l.holders[o] {
		l.held[m] -= n
	}
	delete(l.holders, o)
}

// grantQueued grants l to those in its queue who can now have it. It stops where
// nobody further back could, so a long queue costs no more than a short one.
func (s *shard) grantQueued(l *lock) {
	var passed modeCounts
	for o := l.first; o != nil && l.held[Exclusive] == 0; {
		r := &o.request
		if !r.ahead && passed[Exclusive] > 0 {
			break
		}
		next := r.next
		if (r.ahead || !passed.conflictWith(r.mode)) && s.canGrant(o, l) {
			l.dequeue(o)
			l.grant(o, r.mode)
			s.answer(o, nil)
		} else {
			passed[r.mode]++
		}
		o = next
	}
	s.discardIfIdle(l)
}

func (l *lock) enqueue(o *Owner) {
	r := &o.request
	r.prev = l.last
	if r.ahead {
		r.prev, r.next = nil, l.first
		for r.next != nil && r.next.request.ahead {
			r.prev, r.next = r.next, r.next.request.next
		}
	}
	l.link(r.prev, o)
	l.link(o, r.next)
	l.queued[r.mode]++
}

func (l *lock) dequeue(o *Owner) {
	l.link(o.request.prev, o.request.next)
	l.queued[o.request.mode]--
}

// link makes b follow a in the queue; nil stands for either end.
func (l *lock) link(a, b *Owner) {
	if a == nil {
		l.first = b
	} else {
		a.request.next = b
	}
	if b == nil {
		l.last = a
	} else {
		b.request.prev = a
	}
}
