package txn

import (
	"bytes"
	"context"

	"github.com/percolite/percolite/kv"
)

// commitBulk is one-phase commit for writes that do not fit one batch. They pass neither
// through the log nor through the memtable, and other commits wait only for the last step.
func (t *transaction) commitBulk() (commitTS uint64, err error) {
	bulk, err := t.store.kv.NewBulkCommit(t.startTS, t.conflictTS())
	if err != nil {
		return 0, err
	}
	defer bulk.Close()
	var index []byte
	err = t.writes.each(func(m kv.Mutation) error {
		if t.statement.ctx.Err() != nil {
			return context.Cause(t.statement.ctx)
		}
		if prefix := m.Key[:t.store.locks.Prefix(m.Key)]; !bytes.Equal(prefix, index) {
			index = append(index[:0], prefix...)
			if err := bulk.EndGroup(); err != nil {
				return err
			}
		}
		return bulk.Add(m)
	})
	if err == nil {
		err = bulk.Finish()
	}
	if err == nil {
		err = t.store.reach(stepStaged, t.startTS)
	}
	if err != nil {
		return 0, err
	}
	return bulk.Commit()
}
