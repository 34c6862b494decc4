package plan

import "github.com/percolite/percolite/sql/expr"

// IsImmutable reports whether e depends on its slots and parameters alone.
func IsImmutable(e expr.Expr) bool { return expr.VolatilityOf(e) == expr.Immutable }

// ReplaceStatementValues replaces the parts of an optimized expression that have one value throughout an
// execution, and that only the connection can compute: NOW() - INTERVAL 1 DAY, or an uncorrelated subquery.
func ReplaceStatementValues(e expr.Expr, replace func(part expr.Expr) expr.Expr) expr.Expr {
	if IsImmutable(e) {
		return e
	}
	return expr.Rewrite(e, func(part expr.Expr) expr.Expr {
		if s, ok := part.(*Subquery); ok && len(s.Outer) == 0 && s.Memoize {
			return replace(part)
		}
		if expr.IsInvariant(part) && !IsImmutable(part) {
			return replace(part)
		}
		return nil
	})
}

// RunsInWorkers reports whether any goroutine can evaluate e, once the connection has computed those parts.
func RunsInWorkers(e expr.Expr) bool {
	return IsImmutable(ReplaceStatementValues(e, func(part expr.Expr) expr.Expr { return &expr.Param{Typ: part.Type()} }))
}

// A ColumnLookup is an index join that can be answered by searching the decoded columns of the whole index.
type ColumnLookup struct {
	Join *Join
	Scan *Scan
	// Probes are integers or dates, which the leading parts of the index must equal. Conditions are the join's others.
	Probes, Conditions []expr.Expr
	// Bounds are as in a Gather, and Entries estimates those of the index.
	Bounds  [][]byte
	Entries float64
}
