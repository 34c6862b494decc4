package query

import (
	"slices"

	"github.com/percolite/percolite/executor/colcache"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/txn"
)

func takesShortcuts(n *plan.Scan) bool { return n.TestsEntries || n.Leaps() || n.Rivals != nil }

// newShortcutScan gives a scan the conditions that it can test itself, since its shortcuts depend on which rows pass.
func (r *Runtime) newShortcutScan(n *plan.Scan, conditions []expr.Expr) Operator {
	own := slices.DeleteFunc(slices.Clone(conditions), func(e expr.Expr) bool { return !isQuietExpr(e) })
	rest := slices.DeleteFunc(slices.Clone(conditions), isQuietExpr)
	var rows Operator
	if n.Rivals != nil && (r.part == nil || r.part.scan != n) {
		racing := r.newRacingScan(n, own)
		if len(rest) == 0 {
			racing.top = n.Top
		}
		rows = racing
	} else {
		rows = r.newStagedScan(n, own)
	}
	if len(rest) == 0 {
		return rows
	}
	return &filter{Operator: rows, env: &r.Env, conditions: rest}
}

// A discarder can find rows without setting their slots.
type discarder struct {
	Operator
	scan *scan
}

// discarderOf returns one that finds the rows of an operator. Its scan is nil if there is none.
func discarderOf(rows Operator) discarder {
	switch rows := rows.(type) {
	case *scan:
		return discarder{rows, rows}
	case *racingScan:
		return discarder{rows, rows.scan}
	case *project:
		if below := discarderOf(rows.Operator); below.scan != nil && expr.All(rows.node.Exprs, isQuietExpr) {
			return below
		}
	}
	return discarder{Operator: rows}
}

// discard passes up to count rows, and returns how many there were.
func (d discarder) discard(count uint64) (passed uint64, err error) {
	if d.scan != nil {
		d.scan.discards = true
		defer func() { d.scan.discards = false }()
		if passed, err = d.scan.skipChunks(count); err != nil {
			return 0, err
		}
	}
	for ; passed < count; passed++ {
		if ok, err := d.Next(); !ok || err != nil {
			return passed, err
		}
	}
	return passed, nil
}

// skipChunks passes up to count entries by the sizes of cached chunks, if the scan has yet to begin and tests nothing.
func (s *scan) skipChunks(count uint64) (passed uint64, err error) {
	n := s.node
	if count < colcache.ChunkRows || s.iterator != nil || len(s.ranges) != 1 || s.stages != nil || s.entryStages != nil ||
		n.Reverse || n.Leaps() || n.Table.Temporary || n.Read != (txn.Read{}) || !s.r.Host.SharesSnapshot(s.r.Txn) {
		return 0, nil
	}
	keys := &s.ranges[0]
	request := colcache.Request{
		Table: n.Table.Whole(), Index: n.Index, Ranges: []colcache.Range{{Span: keys.Span, Table: n.Table}},
	}
	chunks, err := s.r.Host.Pipelines().Columns().Scan(s.r.Txn, request)
	if err != nil {
		return 0, err
	}
	keys.Start, passed, err = chunks.Skip(s.r.Env.Cancel, s.r.Txn, count)
	keys.Whole = false
	return passed, err
}
