package query

import (
	"github.com/percolite/percolite/sql/keyrange"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/txn"
)

// On a store where each read is a round trip, a scan says ahead of time which keys it will read.

// rangesAhead is how many ranges are fetched at once.
const rangesAhead = 256

// fetchesRows reports whether a scan must read the rows that its entries lead to.
func fetchesRows(n *plan.Scan) bool {
	// As in InnoDB, a shared lock on an index that covers the scan leaves the rows free.
	locksRows := n.Locks() && n.Read.Intent == txn.ForUpdate && !n.KeysOnly
	return n.Index != n.Table.Indexes[0] && (locksRows || !n.IsCovering())
}

// rowFinder returns nil for a scan that fetches no rows.
func rowFinder(n *plan.Scan) txn.LeadsTo {
	if !fetchesRows(n) {
		return nil
	}
	return rowOfEntry(n)
}

func rowOfEntry(n *plan.Scan) txn.LeadsTo {
	return func(buf, key, val []byte) ([]byte, error) { return table.AppendRowKeyOfEntry(buf, n.Table, key, val) }
}

// prefetch precedes each of several ranges, and now and then fetches the next few.
func (s *scan) prefetch() error {
	s.prefetched--
	if s.prefetched > 0 {
		return nil
	}
	s.prefetched = min(len(s.ranges), rangesAhead)
	if s.node.Reverse {
		return s.r.prefetch(s.node, s.ranges[len(s.ranges)-s.prefetched:])
	}
	return s.r.prefetch(s.node, s.ranges[:s.prefetched])
}

// prefetch fetches the beginnings of ranges, and the rows that they lead to.
func (r *Runtime) prefetch(n *plan.Scan, ranges []keyrange.Range) error {
	if !r.Txn.IsRemote() || len(ranges) < 2 {
		return nil
	}
	ahead := txn.Prefetch{Read: n.Read, Reverse: n.Reverse, LeadsTo: rowFinder(n)}
	for _, keys := range ranges {
		if keys.Whole {
			ahead.Keys = append(ahead.Keys, keys.Start)
		} else {
			ahead.Spans = append(ahead.Spans, keys.Span)
		}
	}
	return r.Txn.Prefetch(ahead)
}

// prefetchRows fetches rows by their keys.
func (r *Runtime) prefetchRows(n *plan.Scan, keys [][]byte) error {
	if !r.Txn.IsRemote() || len(keys) < 2 {
		return nil
	}
	return r.Txn.Prefetch(txn.Prefetch{Keys: keys, Read: n.Read})
}
