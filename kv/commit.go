package kv

// Commit is the second phase, and the one step that decides a two-phase commit: if
// the primary still has the transaction's lock, it swaps it for a write record at
// a fresh timestamp. If the lock is gone, someone rolled the transaction back, and
// Commit fails with ErrRolledBack.
//
// The record is durable once the watermark reaches the timestamp returned. Until
// CommitSecondaries gets to them, the other keys keep their locks, which lead readers here.
//
// A repeat finds the write record, and returns the same timestamp.
func (s *Store) Commit(primary []byte, startTS uint64) (commitTS uint64, err error) {
	return s.CommitWith(primary, startTS, JournalEntry{})
}

// CommitWith is Commit for a transaction with a journal, whose entry becomes part of that step.
func (s *Store) CommitWith(primary []byte, startTS uint64, journal JournalEntry) (commitTS uint64, err error) {
	a, err := s.beginAction(startTS)
	if err != nil {
		return 0, err
	}
	defer a.end()
	if !a.holds(primary) {
		if commitTS, err = a.cursor.commitOf(primary, startTS); err == nil && commitTS == 0 {
			err = ErrRolledBack
		}
		return commitTS, err
	}

	if commitTS, err = s.BeginCommit(); err != nil {
		return 0, err
	}
	defer s.FinishCommit(commitTS)
	if err := a.commitKey(primary, commitTS); err != nil {
		return 0, err
	}
	a.putJournal(journal, commitTS)
	return commitTS, a.decide()
}

// CommitSecondaries is Resolve for the coordinator of a committed transaction, which
// still has the values at hand and need not read them back from the locks.
//
// A repeat finds the locks gone, and does nothing.
func (s *Store) CommitSecondaries(mutations []Mutation, startTS, commitTS uint64) error {
	a, err := s.beginAction(startTS)
	if err != nil {
		return err
	}
	defer a.end()
	for _, m := range mutations {
		switch {
		case !a.holds(m.Key):
		case len(m.Value) >= leastCompressed: // only its lock says how it is stored
			if err := a.commitKey(m.Key, commitTS); err != nil {
				return err
			}
		default:
			op, value, _ := s.recordOf(m)
			a.putWrite(m, writeRecord{op, startTS, commitTS, value})
			a.deleteLock(m.Key)
		}
	}
	return a.apply()
}

// commitKey swaps the transaction's lock on key for a write record.
func (a *action) commitKey(key []byte, commitTS uint64) error {
	lock, err := a.cursor.lock(key)
	if err != nil {
		return err
	}
	a.putWrite(Mutation{Key: key}, writeRecord{lock.op, a.startTS, commitTS, lock.value})
	a.deleteLock(key)
	return nil
}
