package query

import (
	"errors"
	"math"

	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/txn"
)

// lock locks the rows that its input was made from, before it lets them pass.
type lock struct {
	Operator
	r    *Runtime
	node *plan.Lock
	// remaining is how many more rows the statement can use.
	remaining uint64
	key       []byte
}

func (l *lock) Open() (err error) {
	l.remaining = math.MaxUint64
	if l.node.Top != nil {
		if _, l.remaining, err = l.r.limitBounds(l.node.Top); err != nil {
			return err
		}
	}
	return l.Operator.Open()
}

// Next returns txn.ErrStale if a row changed before it was locked. It first locks the
// rest, so that the statement's next run finds them unchanged and does not start over for each.
func (l *lock) Next() (bool, error) {
	anyStale := false
	for l.remaining > 0 {
		ok, err := l.Operator.Next()
		if err != nil && !errors.Is(err, txn.ErrStale) {
			return false, err
		}
		if !ok {
			anyStale = anyStale || err != nil
			break
		}
		locked, stale, err := l.lockRows()
		if err != nil {
			return false, err
		}
		if !locked {
			continue
		}
		l.remaining--
		if anyStale = anyStale || stale; !anyStale {
			return true, nil
		}
	}
	if anyStale {
		return false, txn.ErrStale
	}
	return false, nil
}

// lockRows locks the present row of each table. locked is false if one was skipped.
func (l *lock) lockRows() (locked, stale bool, err error) {
	for _, t := range l.node.Tables {
		key := l.r.Env.Slots[t.KeySlot]
		if key.IsNull() {
			continue
		}
		l.key = append(l.key[:0], key.Str()...)
		switch err := l.r.Txn.Lock(l.key, t.Read); {
		case errors.Is(err, txn.ErrStale):
			stale = true
		case isSkipped(err, t.Read):
			return false, false, nil
		case err != nil:
			return false, false, err
		}
	}
	return true, stale, nil
}

// isSkipped reports whether err says that SKIP LOCKED must pass over a row.
func isSkipped(err error, read txn.Read) bool {
	return read.Wait == txn.SkipLocked && errors.Is(err, txn.ErrLocked)
}
