package query

import (
	"bytes"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/txn"
)

// unionScan collects the keys of rows from several indexes, and reads each row once, in key order.
// If its only source is a full-text search, it keeps the order of that.
type unionScan struct {
	rows *scan
	// fetch sets the slots from the row at rows.rowKey.
	fetch   func() (found bool, err error)
	sources []Operator
	keys    sorter
	// common, unless nil, stands in for the sources of an intersection.
	common *commonKeys
	// ranked is that search, or nil.
	ranked Operator
	// ahead are the next keys, whose rows have been prefetched, and batch is how many were wanted.
	ahead [][]byte
	batch int
	// keysSuffice is set if the rows need not be read, since their keys give all that is wanted.
	keysSuffice bool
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
	if n.Intersects {
		u.common = &commonKeys{r: r, node: n, members: make([]commonMember, len(n.Union))}
		return u
	}
	for _, source := range n.Union {
		u.sources = append(u.sources, r.Build(source))
	}
	if source := n.OnlySource(); source != nil && source.Search != nil {
		u.ranked = u.sources[0]
	}
	return u
}

func (u *unionScan) Open() error {
	u.Close()
	s := u.rows
	u.keysSuffice = s.node.Read == txn.Read{} && !s.decoder.ReadsValue() && s.r.Host.SharesSnapshot(s.r.Txn)
	if err := s.openSearches(); err != nil {
		return err
	}
	if u.common != nil {
		return u.common.open()
	}
	if u.ranked != nil {
		return u.ranked.Open()
	}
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

func (u *unionScan) Next() (found bool, err error) {
	s := u.rows
	for !found && err == nil {
		var key []byte
		if key, err = u.nextKey(); key == nil || err != nil {
			return false, err
		}
		if bytes.Equal(key, s.rowKey) {
			continue
		}
		s.rowKey = append(s.rowKey[:0], key...)
		if u.keysSuffice {
			found, err = s.decode(s.rowKey, nil, s.rowKey)
		} else {
			found, err = u.fetch()
		}
	}
	return err == nil, err
}

// nextKey returns nil after the last key. On a remote store it takes them in growing batches.
func (u *unionScan) nextKey() (key []byte, err error) {
	r := u.rows.r
	if u.keysSuffice || !r.Txn.IsRemote() {
		return u.takeKey()
	}
	if len(u.ahead) == 0 {
		u.batch = min(max(2*u.batch, firstLookahead), rangesAhead)
		for len(u.ahead) < u.batch {
			if key, err = u.takeKey(); key == nil {
				break
			}
			u.ahead = append(u.ahead, bytes.Clone(key))
		}
		if err != nil || len(u.ahead) == 0 {
			return nil, err
		}
		err = r.prefetchRows(u.rows.node, u.ahead)
	}
	key, u.ahead = u.ahead[0], u.ahead[1:]
	return key, err
}

func (u *unionScan) takeKey() ([]byte, error) {
	if u.common != nil {
		return u.common.next()
	}
	if u.ranked == nil {
		if ok, err := u.keys.next(); !ok || err != nil {
			return nil, err
		}
		return u.keys.key, nil
	}
	if ok, err := u.ranked.Next(); !ok || err != nil {
		return nil, err
	}
	return []byte(u.rows.r.Env.Slots[u.rows.node.KeySlot].Str()), nil
}

func (u *unionScan) Close() {
	u.keys.reset()
	if u.common != nil {
		u.common.close()
	}
	if u.ranked != nil {
		u.ranked.Close()
	}
	u.ahead, u.batch = nil, 0
	u.rows.rowKey = u.rows.rowKey[:0]
}
