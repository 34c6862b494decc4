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

	// The queue is in order of arrival, except that upgrades come first.
	first, last *Owner
	queued      modeCounts
}

// maxSpareLocks bounds the idle locks that a table keeps for reuse.
const maxSpareLocks = 64

func (t *Table) newLock() *lock {
	if n := len(t.spare); n > 0 {
		l := t.spare[n-1]
		t.spare = t.spare[:n-1]
		return l
	}
	return &lock{holders: map[*Owner]modeCounts{}}
}

func (t *Table) discardIfIdle(l *lock) {
	if len(l.holders) > 0 || l.first != nil {
		return
	}
	if l.key != nil {
		t.keys.Delete(l.key)
	} else {
		delete(t.names, l.name)
	}
	if len(t.spare) < maxSpareLocks {
		l.key, l.name = nil, ""
		t.spare = append(t.spare, l)
	}
}

// acquire grants l at once, or queues for it. It releases the table's mutex.
func (t *Table) acquire(o *Owner, l *lock, mode Mode, wait Wait) error {
	// Those in the queue may be waiting for o itself, so a holder goes before them.
	_, upgrade := l.holders[o]
	upgrade = upgrade || (l.key != nil && o.ranges.Contains(l.key))
	if (upgrade || !l.queued.conflictWith(mode)) && !t.heldAgainst(o, l, mode) {
		l.grant(o, mode)
		t.mu.Unlock()
		return nil
	}
	if wait.Timeout == 0 {
		t.discardIfIdle(l)
		t.mu.Unlock()
		return ErrTimeout
	}
	o.request = request{lock: l, mode: mode, upgrade: upgrade}
	l.enqueue(o)
	return t.await(o, wait)
}

// heldAgainst reports whether another owner's hold keeps o from taking l.
func (t *Table) heldAgainst(o *Owner, l *lock, mode Mode) bool {
	others := l.held
	for m, n := range l.holders[o] {
		others[m] -= n
	}
	return others.conflictWith(mode) || (l.key != nil && t.rangeHeldAgainst(o, l.key, mode))
}

func (l *lock) grant(o *Owner, mode Mode) {
	holds, holding := l.holders[o]
	if !holding && l.key != nil {
		o.keys.add(l.key)
	}
	holds[mode]++
	l.holders[o] = holds
	l.held[mode]++
}

// grantQueued grants l to those in its queue who can now have it. It stops where
// nobody further back could, so a long queue costs no more than a short one.
func (t *Table) grantQueued(l *lock) {
	var passed modeCounts
	for o := l.first; o != nil && l.held[Exclusive] == 0; {
		r := &o.request
		if !r.upgrade && passed[Exclusive] > 0 {
			break
		}
		next := r.next
		if (r.upgrade || !passed.conflictWith(r.mode)) && !t.heldAgainst(o, l, r.mode) {
			l.dequeue(o)
			l.grant(o, r.mode)
			t.answer(o, nil)
		} else {
			passed[r.mode]++
		}
		o = next
	}
	t.discardIfIdle(l)
}

func (l *lock) enqueue(o *Owner) {
	r := &o.request
	r.prev = l.last
	if r.upgrade {
		r.prev, r.next = nil, l.first
		for r.next != nil && r.next.request.upgrade {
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
