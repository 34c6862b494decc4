package query

import (
	"slices"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/keyrange"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

// firstLookahead is small, so that a LIMIT wastes little.
const firstLookahead = 16

// A lookahead reads the left rows of an index join early, and prefetches what the right side
// will look up for them. On a remote store that makes a round trip serve many rows.
type lookahead struct {
	Operator
	r      *Runtime
	lookup *plan.Scan
	// slots are those that a left row sets, and rows their values in the rows not yet yielded.
	slots []int
	rows  [][]value.Value
	size  int
	// ended is set after the last left row, or the failure err.
	ended   bool
	err     error
	builder keyrange.Builder
}

// withLookahead returns left as it is, unless the join is one that gains and whose left side can run early unnoticed.
func (r *Runtime) withLookahead(n *plan.Join, left Operator) Operator {
	right := n.Right
	if filter, ok := right.(*plan.Filter); ok {
		right = filter.Input
	}
	lookup, ok := right.(*plan.Scan)
	if !ok || lookup.Table.System || lookup.Union != nil || lookup.Keys == nil || !isQuiet(n.Right) {
		return left
	}
	slots, ok := slotsOfScans(n.Left)
	if !ok {
		return left
	}
	return &lookahead{Operator: left, r: r, lookup: lookup, slots: slots}
}

// isQuiet reports whether a node's own expressions can be evaluated early. A scan's are those of the Filter above it.
func isQuiet(n plan.Node) bool {
	quiet := true
	plan.EachExpr(n, func(e expr.Expr) { quiet = quiet && isQuietExpr(e) })
	return quiet
}

func isQuietExpr(e expr.Expr) bool {
	return expr.VolatilityOf(e) != expr.Volatile && !plan.HasSubquery(e)
}

// slotsOfScans returns the slots that n sets, if it only filters and joins tables, without locks or side effects.
func slotsOfScans(n plan.Node) (slots []int, ok bool) {
	switch n := n.(type) {
	case *plan.Scan:
		for _, column := range n.Columns {
			slots = append(slots, n.Base+column)
		}
		if n.NeedsKey {
			slots = append(slots, n.KeySlot)
		}
		for _, search := range n.Relevances {
			slots = append(slots, search.Slot)
		}
		return slots, !n.Locks()
	case *plan.Join:
		slots = slices.Clone(n.Padded)
	case *plan.Filter, *plan.Materialize:
	default:
		return nil, false
	}
	for _, input := range n.Inputs() {
		more, ok := slotsOfScans(*input)
		if !ok {
			return nil, false
		}
		slots = append(slots, more...)
	}
	return slots, isQuiet(n)
}

func (l *lookahead) Open() error {
	l.rows, l.size, l.ended, l.err = nil, firstLookahead, false, nil
	return l.Operator.Open()
}

// Next leaves the slots as the left side last set them whenever it has run out of rows.
func (l *lookahead) Next() (bool, error) {
	if len(l.rows) == 0 && !l.ended {
		if err := l.readAhead(); err != nil {
			return false, err
		}
	}
	if len(l.rows) == 0 {
		return false, l.err
	}
	for i, slot := range l.slots {
		l.r.Env.Slots[slot] = l.rows[0][i]
	}
	l.rows = l.rows[1:]
	return true, nil
}

func (l *lookahead) readAhead() error {
	env := &l.r.Env
	var ranges []keyrange.Range
	for len(l.rows) < l.size && len(ranges) < rangesAhead {
		var more bool
		more, l.err = l.Operator.Next()
		if !more || l.err != nil {
			l.ended = true
			break
		}
		row := make([]value.Value, len(l.slots))
		for i, slot := range l.slots {
			row[i] = env.Slots[slot]
		}
		l.rows = append(l.rows, row)

		// The lookup itself raises any warning or error again.
		diagnostics := env.Diagnostics
		wanted, _ := l.builder.Ranges(l.lookup, env)
		env.Diagnostics = diagnostics
		for _, r := range wanted[:min(len(wanted), rangesAhead)] {
			r.Span = txn.Span{Start: slices.Clone(r.Start), End: slices.Clone(r.End)}
			ranges = append(ranges, r)
		}
	}
	l.size = rangesAhead
	return l.r.prefetch(l.lookup, ranges)
}

func (l *lookahead) Close() {
	l.rows = nil
	l.Operator.Close()
}
