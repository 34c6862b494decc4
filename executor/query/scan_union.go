package query

import (
	"bytes"

	"github.com/percolite/percolite/sql/plan"
)

// unionScan collects the keys of rows from several indexes, and reads each row once, in key order.
type unionScan struct {
	rows    *scan
	sources []Operator
	keys    sorter
}

func (r *Runtime) newUnionScan(n *plan.Scan) Operator {
	u := &unionScan{rows: r.newStagedScan(n, nil), keys: sorter{runtime: r}}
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
			if found, err := u.rows.fetch(); found || err != nil {
				return err == nil, err
			}
		}
	}
}

func (u *unionScan) Close() {
	u.keys.reset()
	u.rows.rowKey = u.rows.rowKey[:0]
}
