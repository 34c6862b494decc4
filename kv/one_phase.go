package kv

// A OnePhaseRequest is all of a transaction's writes.
type OnePhaseRequest struct {
	StartTS   uint64
	Mutations []Mutation
	// ReadTS is as in a PrewriteRequest.
	ReadTS uint64
	// Ordered is called when the commit has its place in the log, before the sync
	// ends. The caller may then hand its keys to others: whatever they commit comes
	// later in the log, and cannot survive a crash without this.
	Ordered func()
	// Transient says that a crash may lose the commit, which is then not synced.
	Transient bool
	// Inserted, unless nil, names new keys that nobody has looked for. They go into the cache while it has room.
	Inserted func(key []byte) bool
	// Journal may be empty.
	Journal JournalEntry
}

// CommitOnePhase commits a transaction in one atomic batch. There is no moment at
// which only some keys are written, so it needs no locks and no primary. It makes
// the checks of Prewrite, and returns as Commit does.
//
// A repeat finds its own write records if it is optimistic, and fails with a
// *ConflictError. A pessimistic one checks nothing, and must not be repeated;
// it has no need to be, since it leaves nothing half done.
func (s *Store) CommitOnePhase(req OnePhaseRequest) (commitTS uint64, err error) {
	for _, m := range req.Mutations {
		if err := s.checkWritable(m.Key, req.ReadTS); err != nil {
			return 0, err
		}
	}
	if commitTS, err = s.BeginCommit(); err != nil {
		return 0, err
	}
	defer s.FinishCommit(commitTS)

	b := s.newBatch()
	defer b.close()
	for _, m := range req.Mutations {
		op, value := b.putData(m, req.StartTS)
		b.putWrite(m, writeRecord{op, req.StartTS, commitTS, value})
		b.versions[len(b.versions)-1].wanted = req.Inserted != nil && req.Inserted(m.Key)
	}
	b.putJournal(req.Journal, commitTS)
	if req.Transient && req.Journal.IsEmpty() {
		return commitTS, b.apply()
	}
	if err := b.startSync(); err != nil {
		return 0, err
	}
	req.Ordered()
	return commitTS, b.awaitSync()
}
