package locktable

// LockName locks name until the matching UnlockName. Holds are counted by mode,
// and an owner never waits for itself.
func (o *Owner) LockName(name string, mode Mode, wait Wait) error {
	t := o.table
	t.mu.Lock()
	l := t.names[name]
	if l == nil {
		l = t.newLock()
		l.name = name
		t.names[name] = l
	}
	return t.acquire(o, l, mode, wait)
}

// UnlockName gives up one hold on name, if o has one in that mode.
func (o *Owner) UnlockName(name string, mode Mode) {
	t := o.table
	t.mu.Lock()
	defer t.mu.Unlock()
	l := t.names[name]
	if l == nil {
		return
	}
	holds := l.holders[o]
	if holds[mode] == 0 {
		return
	}
	holds[mode]--
	l.held[mode]--
	if holds == (modeCounts{}) {
		delete(l.holders, o)
	} else {
		l.holders[o] = holds
	}
	t.grantQueued(l)
}

// ReleaseNames gives up all of o's names.
func (o *Owner) ReleaseNames() {
	t := o.table
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, l := range t.names {
		if _, holding := l.holders[o]; holding {
			l.drop(o)
			t.grantQueued(l)
		}
	}
}

// NameHolder returns the id of an owner that holds name.
func (t *Table) NameHolder(name string) (id uint64, held bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if l := t.names[name]; l != nil {
		for holder := range l.holders {
			return holder.id, true
		}
	}
	return 0, false
}
