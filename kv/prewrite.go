package kv

import "bytes"

// A PrewriteRequest is one batch of a transaction's writes. The primary must be in
// the first batch.
type PrewriteRequest struct {
	LockInfo
	Mutations []Mutation
	// ReadTS is the snapshot of an optimistic transaction. It is zero for a
	// pessimistic one, whose locks have already kept other writers away.
	ReadTS uint64
	// Secondaries lists all the other keys of an async commit.
	Secondaries [][]byte
}

// Prewrite is the first phase of a commit: for each key it stores the data and a
// lock that names the primary. It writes every key or none, and fails with
//
//   - ErrRolledBack, if the transaction was rolled back before this request came;
//   - a *LockedError, if another transaction has prewritten one of the keys;
//   - a *ConflictError, if another has committed one of them after ReadTS.
//
// An async commit is decided by its prewrites, so they are durable on return.
//
// A repeat leaves the locks as they are and succeeds, even after the commit.
func (s *Store) Prewrite(req PrewriteRequest) error {
	a, err := s.beginAction(req.StartTS)
	if err != nil {
		return err
	}
	defer a.end()
	if req.StartTS < s.safePoint.Load() {
		return ErrSnapshotTooOld // its write or rollback records may be gone
	}
	if !a.holds(req.Primary) {
		if commitTS, err := a.cursor.commitOf(req.Primary, req.StartTS); err != nil || commitTS != 0 {
			return err
		}
	}

	info, keys := req.clone(), cloneKeys(req.Mutations)
	for i, m := range req.Mutations {
		if a.holds(m.Key) {
			continue
		}
		if err := a.checkPrewrite(m.Key, req.ReadTS); err != nil {
			return err
		}
		var record lockRecord
		record.op, record.value = a.putData(m, req.StartTS)
		if bytes.Equal(m.Key, req.Primary) {
			record.secondaries = req.Secondaries
		}
		a.putLock(Lock{keys[i], info}, record)
	}

	if req.CommitTS == 0 {
		return a.apply()
	}
	if len(a.locked) > 0 && !s.isPending(req.CommitTS) {
		return ErrRolledBack // readers have passed CommitTS and found these keys unlocked
	}
	return a.decide()
}

func (a *action) checkPrewrite(key []byte, readTS uint64) error {
	rolledBack, err := a.cursor.hasRollback(key, a.startTS)
	if err != nil {
		return err
	}
	if rolledBack {
		return ErrRolledBack
	}
	return a.store.checkWritable(key, readTS)
}

// checkWritable checks that no other transaction has prewritten key nor, unless
// readTS is zero, committed it after readTS.
func (s *Store) checkWritable(key []byte, readTS uint64) error {
	if lock, ok := s.LockOn(key); ok {
		return &LockedError{lock}
	}
	if readTS == 0 {
		return nil
	}
	return s.CheckUnchanged(key, readTS)
}

// cloneKeys copies the keys of mutations into one allocation.
func cloneKeys(mutations []Mutation) [][]byte {
	size := 0
	for _, m := range mutations {
		size += len(m.Key)
	}
	all, keys := make([]byte, 0, size), make([][]byte, len(mutations))
	for i, m := range mutations {
		all = append(all, m.Key...)
		keys[i] = all[len(all)-len(m.Key):]
	}
	return keys
}
