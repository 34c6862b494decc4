package kv

// Rollback undoes a transaction's prewrite of keys, and leaves a rollback record
// on each, locked or not, so that a prewrite still on its way is refused. The
// primary must be rolled back first. If a key has committed, Rollback changes
// nothing and fails with ErrCommitted.
//
// A repeat finds the rollback records, and succeeds.
func (s *Store) Rollback(keys [][]byte, startTS uint64) error {
	a, err := s.beginAction(startTS)
	if err != nil {
		return err
	}
	defer a.end()
	for _, key := range keys {
		commitTS, err := a.rollBackUnlessCommitted(key)
		if err != nil {
			return err
		}
		if commitTS != 0 {
			return ErrCommitted
		}
	}
	return a.apply()
}

// rollBackUnlessCommitted returns the timestamp at which the transaction committed
// key. If it did not, it makes sure that it never will, and returns zero.
func (a *action) rollBackUnlessCommitted(key []byte) (commitTS uint64, err error) {
	if a.holds(key) {
		return 0, a.rollBackKey(key)
	}
	if rolledBack, err := a.cursor.hasRollback(key, a.startTS); err != nil || rolledBack {
		return 0, err
	}
	// A missing lock proves nothing. Only a write record means committed.
	if commitTS, err = a.cursor.commitOf(key, a.startTS); err == nil && commitTS == 0 {
		a.putRollback(key, a.startTS)
	}
	return commitTS, err
}

// rollBackKey swaps the transaction's lock on key, and its data, for a rollback record.
func (a *action) rollBackKey(key []byte) error {
	lock, err := a.cursor.lock(key)
	if err != nil {
		return err
	}
	if lock.op.hasData() {
		a.delete(dataColumn, key, a.startTS)
	}
	a.deleteLock(key)
	a.putRollback(key, a.startTS)
	return nil
}
