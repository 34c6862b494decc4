package locktable

// LockName locks name until the matching UnlockName. Holds are counted by mode,
// and an owner never waits for itself.
func (o *Owner) LockName(name string, mode Mode, wait Wait) error {
	t := o.table
	s := &t.shards[shardIndex(name)]
	if o.lockLocally(s, name, mode) {
		return nil
	}
	if mode.isStrong() {
		t.beginStrong(s, name)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	s.mu.Lock()
	l := s.lockOfName(name)
	_, holding := l.holders[o]
	err := o.acquire(s, l, mode, holding, wait)
	if err != nil && mode.isStrong() {
		t.endStrong(s, 1)
	}
	return err
}

func (s *shard) lockOfName(name string) *lock {
	l := s.names[name]
	if l == nil {
		l = s.newLock()
		l.name = name
		s.names[name] = l
	}
	return l
}

// UnlockName gives up one hold on name, if o has one in that mode.
func (o *Owner) UnlockName(name string, mode Mode) {
	if o.unlockLocally(name, mode) {
		return
	}
	s := &o.table.shards[shardIndex(name)]
	s.mu.Lock()
	defer s.mu.Unlock()
	l := s.names[name]
	if l == nil {
		return
	}
	holds := l.holders[o]
	if holds[mode] == 0 {
		return
	}
	if mode.isStrong() {
		o.table.endStrong(s, 1)
	}
	holds[mode]--
	l.held[mode]--
	if holds == (modeCounts{}) {
		delete(l.holders, o)
	} else {
		l.holders[o] = holds
	}
	s.grantQueued(l)
}

// ReleaseNames gives up all of o's names.
func (o *Owner) ReleaseNames() {
	shards := o.releaseLocally()
	for i := range shards.all() {
		o.table.shards[i].releaseNames(o)
	}
}

func (s *shard) releaseNames(o *Owner) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range s.names {
		if holds, holding := l.holders[o]; holding {
			o.table.endStrong(s, holds[Freeze]+holds[Exclusive])
			l.drop(o)
			s.grantQueued(l)
		}
	}
}

// NameHolder returns the id of an owner that holds name, which is only ever locked in a strong mode.
func (t *Table) NameHolder(name string) (id uint64, held bool) {
	s := &t.shards[shardIndex(name)]
	s.mu.Lock()
	defer s.mu.Unlock()
	if l := s.names[name]; l != nil {
		for holder := range l.holders {
			return holder.id.Load(), true
		}
	}
	return 0, false
}
