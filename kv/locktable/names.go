package locktable

// LockName locks name until the matching UnlockName. Holds are counted by mode,
// and an owner never waits for itself.
func (o *Owner) LockName(name string, mode Mode, wait Wait) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	s := &o.table.shards[shardIndex(name)]
	o.naming.add(s)
	s.mu.Lock()
	l := s.names[name]
	if l == nil {
		l = s.newLock()
		l.name = name
		s.names[name] = l
	}
	_, holding := l.holders[o]
	return o.acquire(s, l, mode, holding, wait)
}

// UnlockName gives up one hold on name, if o has one in that mode.
func (o *Owner) UnlockName(name string, mode Mode) {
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
	o.mu.Lock()
	defer o.mu.Unlock()
	for i := range o.naming.all() {
		o.table.shards[i].releaseNames(o)
	}
}

func (s *shard) releaseNames(o *Owner) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range s.names {
		if _, holding := l.holders[o]; holding {
			l.drop(o)
			s.grantQueued(l)
		}
	}
}

// NameHolder returns the id of an owner that holds name.
func (t *Table) NameHolder(name string) (id uint64, held bool) {
	s := &t.shards[shardIndex(name)]
	s.mu.Lock()
	defer s.mu.Unlock()
	if l := s.names[name]; l != nil {
		for holder := range l.holders {
			return holder.id, true
		}
	}
	return 0, false
}
