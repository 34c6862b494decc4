package plan

import "github.com/percolite/percolite/sql/catalog"

// Signatures that are settled but not yet implemented. Each moves to its own file with its body.

// Access is the optimizer's choice of how a Scan reads.
type Access struct{}

// JoinMethod is the optimizer's choice of how a Join runs.
type JoinMethod struct{}

// SubqueryMethod is the optimizer's choice of how a Subquery runs.
type SubqueryMethod struct{}

// TableStatistics describe a table's contents.
type TableStatistics struct{ Rows float64 }

// Conditions are what the optimizer may ask of the moment.
type Conditions interface {
	// Statistics never returns nil.
	Statistics(t *catalog.Table) *TableStatistics
	// CanRead is false for an index that is newer than the snapshot.
	CanRead(index *catalog.Index) bool
}

// Optimize rewrites a bound plan, in place, into the one that runs.
func Optimize(p *Plan, c Conditions) error { panic("declared") }

// Indexes lists the secondary indexes that an optimized plan reads.
func (p *Plan) Indexes() []*catalog.Index { panic("declared") }
