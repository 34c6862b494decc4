package txn

import (
	"slices"

	"github.com/percolite/percolite/kv"
)

// commitAsync answers as soon as every prewrite is durable. The locks carry the commit
// timestamp and the primary lists the other keys, so anyone who finds them all in
// place can tell that the transaction committed, and when.
func (t *transaction) commitAsync() (commitTS uint64, err error) {
	store := t.store.kv
	keys := keysOf(slices.Collect(t.writes.recent.mutations()))
	if commitTS, err = store.BeginCommit(); err != nil {
		return 0, err
	}
	defer store.FinishCommit(commitTS)

	err = t.prewrite(kv.PrewriteRequest{
		LockInfo:    kv.LockInfo{StartTS: t.startTS, Primary: keys[0], CommitTS: commitTS},
		Secondaries: keys[1:],
	})
	if err != nil {
		return 0, err
	}
	t.resolveInBackground(commitTS)
	return commitTS, nil
}
