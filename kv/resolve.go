package kv

// Resolve carries a decided transaction's fate to keys: it swaps each of its locks
// for a write record at commitTS or, if that is zero, for a rollback record.
//
// Anyone who meets such a lock before its coordinator has dealt with it calls this.
// Nothing is synced, since the fate can be learned again.
//
// A repeat finds the locks gone, and does nothing.
func (s *Store) Resolve(keys [][]byte, startTS, commitTS uint64) error {
	a, err := s.beginAction(startTS)
	if err != nil {
		return err
	}
	defer a.end()
	for _, key := range keys {
		switch {
		case !a.holds(key):
		case commitTS == 0:
			err = a.rollBackKey(key)
		default:
			err = a.commitKey(key, commitTS)
		}
		if err != nil {
			return err
		}
	}
	return a.apply()
}
