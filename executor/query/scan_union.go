package query

import (
	"bytes"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
)

// unionScan collects the keys of rows from several indexes, and reads each row once, in key order.
type unionScan struct {
	rows *scan
	// fetch sets the slots from the row at rows.rowKey.
	fetch   func() (found bool, err error)
	sources []Operator
	keys    sorter
}

// newUnionScan takes conditions only for a scan that locks.
func (r *Runtime) newUnionScan(n *plan.Scan, conditions []expr.Expr) Operator {
	u := &unionScan{keys: sorter{runtime: r}}
	if n.Locks() {
		locking := r.newLockingScan(n, conditions)
		u.rows, u.fetch = locking.scan, func() (bool, error) { return locking.lockKey(locking.rowKey) }
	} else {
		u.rows = r.newStagedScan(n, nil)
		u.fetch = u.rows.fetch
	}
	for _, source := range n.Union {
		u.sources = append(u.sources, r.Build(source))
	}
	return u
}

func (u *unionScan) Open() error {
	u.Close()
	for _, source := range u.sources {
		if err := eachRow(source, u.addKey); err != nil {
			return err
		}
	}
	return u.keys.finish()
}

func (u *unionScan) addKey() error {
	return u.keys.add([]byte(u.rows.r.Env.Slots[u.rows.node.KeySlot].Str()), nil)
}

func (u *unionScan) Next() (bool, error) {
	for {
		if ok, err := u.keys.next(); !ok {
			return false, err
		}
		if !bytes.Equal(u.keys.key, u.rows.rowKey) {
			u.rows.rowKey = append(u.rows.rowKey[:0], u.keys.key...)
			if found, err := u.fetch(); found || err != nil {
				return err == nil, err
			}
		}
	}
}

func (u *unionScan) Close() {
	u.keys.reset()
	u.rows.rowKey = u.rows.rowKey[:0]
}
