package query

import (
	"errors"

	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/txn"
)

// lock locks the rows that its input was made from, before it lets them pass.
type lock struct {
	Operator
	r    *Runtime
	node *plan.Lock
	key  []byte
}

func (l *lock) Next() (bool, error) {
	for {
		if ok, err := l.Operator.Next(); !ok || err != nil {
			return false, err
		}
		// Only a table that skips can fail this way, since the others are noted for the commit.
		if err := l.lockRows(); !errors.Is(err, txn.ErrLocked) {
			return err == nil, err
		}
	}
}

// lockRows locks the present row of each table.
func (l *lock) lockRows() error {
	for _, t := range l.node.Tables {
		key := l.r.Env.Slots[t.KeySlot]
		if key.IsNull() {
			continue
		}
		l.key = append(l.key[:0], key.Str()...)
		if err := l.r.Txn.Lock(l.key, t.Read); err != nil {
			return err
		}
	}
	return nil
}
