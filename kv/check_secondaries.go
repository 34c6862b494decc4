package kv

// CheckSecondaries decides an async commit for which CheckStatus returned
// AskSecondaries. It is Committed if every key is locked, or any has committed.
// Otherwise a prewrite is missing: that key gets a rollback record, and the
// transaction is RolledBack.
//
// A repeat returns the same, however many of the locks were resolved in between.
func (s *Store) CheckSecondaries(primary []byte, startTS uint64, asked Status) (Status, error) {
	a, err := s.beginAction(startTS)
	if err != nil {
		return Status{}, err
	}
	defer a.end()
	for _, key := range append([][]byte{primary}, asked.Secondaries...) {
		if !a.holds(key) {
			return a.decideBy(key)
		}
	}
	return Status{State: Committed, CommitTS: asked.CommitTS}, nil
}
