package plan

import (
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/table"
)

// Access is the optimizer's choice of how a Scan reads. It may yield more rows
// than its conditions allow, never fewer: a Filter above checks them all.
type Access struct {
	// Index is nil for a system table.
	Index *catalog.Index
	// Keys restricts the entries that are read. Nil means all.
	Keys *KeyFilter
	// Union, unless nil, finds the keys of the rows to read, through several indexes. Index is then the clustered one.
	Union []*Scan
	// Intersects is set if the rows are those that all of Union list, each for one value of its index.
	Intersects bool
	// Search, in a member of a Union, finds its keys in place of Keys. If it is the only member, the rows come from the
	// most relevant down.
	Search *TextSearch
	// Relevances are the table's searches whose slots anything reads.
	Relevances []*TextSearch
	// Ordered is set if the order of the index is relied on, and Reverse if it is read backwards.
	Ordered, Reverse bool
	// KeysOnly is set for a member of a Union, which leaves it to that to lock the rows.
	KeysOnly bool
	// Columns are the positions that anything reads, and NeedsKey says the same of KeySlot.
	Columns  []int
	NeedsKey bool
	// Equal holds, for a system table, the columns whose values are fixed.
	Equal []Assignment
	// Candidates are the indexes that the conditions could have used.
	Candidates []*catalog.Index
	// Rows estimates the rows read each time that the scan is opened.
	Rows float64
	Shortcuts
}

// JoinMethod is what the optimizer adds to a Join. Every join opens Right once for each
// row of Left. It is an index join if Right scans by Left's values, and a hash join if
// Right is a Materialize with keys.
type JoinMethod struct {
	// Padded are the slots of Right that a LeftJoin sets to NULL when nothing matches.
	Padded []int
	// Rows estimates the rows yielded.
	Rows float64
}

// SubqueryMethod is what the optimizer adds to a Subquery.
type SubqueryMethod struct {
	// Outer are the slots of enclosing queries that it reads.
	Outer []int
	// Memoize is set if its results are worth keeping by the values of Outer.
	Memoize bool

	KnownVolatility   expr.Volatility
	analyzed, Planned bool
}

// Materialize runs its input once and keeps the rows. Each time it is opened it
// yields those whose Keys equal the present values of Probes, in their order.
type Materialize struct {
	Input        Node
	Keys, Probes []expr.Expr
	// NullAware also yields enough rows for which the equalities are unknown that IN can tell NULL from false.
	NullAware bool
	// Kept are the slots of Input that are read above.
	Kept []int
	// Outer are the slots that Input reads and does not set. It runs again when they change.
	Outer []int
	// Rows estimates the rows yielded each time.
	Rows float64
}

// Extremes yields three rows of its input at most: one with the least value of Key, one with
// the greatest, and one with NULL. They answer a comparison with ANY as all the rows would.
type Extremes struct {
	Input Node
	Key   expr.Expr
	// Kept are the slots of Input that are read above.
	Kept []int
}

// Gate opens its input only if its conditions, which read none of the input's slots, hold.
type Gate struct {
	Input      Node
	Conditions []expr.Expr
}

// Gather yields the rows of its input, in their order. It may have several goroutines compute them
// in batches, each for a part of one scan. Input only filters, projects and joins that scan's rows.
type Gather struct {
	Input Node
	Scan  *Scan
	// Partitioned is the node of Input that stands over Scan, if any.
	Partitioned *Partitioned
	// Bounds are the keys at which the parts begin, and then the end of the last.
	Bounds [][]byte
	// Tentative leaves it to each run whether the scan is long enough, by the Bounds within its ranges.
	Tentative bool
	// Widens is set if the scan may read beyond its ranges: its filter rejects those rows without a warning.
	Widens bool
	// Held are the tables that Input probes, which are built once for all parts.
	Held []*Materialize
	// Lookups are the index joins of Input that have another way to run.
	Lookups []*ColumnLookup
	// Kept are the slots of Input that are read above.
	Kept []int
}

// Inputs implements Node.
func (n *Gather) Inputs() []*Node { return []*Node{&n.Input} }

// Inputs implements Node.
func (n *Materialize) Inputs() []*Node { return []*Node{&n.Input} }

// Inputs implements Node.
func (n *Extremes) Inputs() []*Node { return []*Node{&n.Input} }

// Inputs implements Node.
func (n *Gate) Inputs() []*Node { return []*Node{&n.Input} }

// Locks reports whether the scan locks as it reads.
func (n *Scan) Locks() bool { return n.Read.LocksRanges() }

// IsCovering reports whether the entries of the index give all the columns that are read.
func (n *Scan) IsCovering() bool { return Covers(n, n.Index) }

// ReadsAll reports whether nothing restricts the entries that are read.
func (n *Scan) ReadsAll() bool { return n.Keys == nil && n.Union == nil && !n.Leaps() }

// Covers reports whether the entries of an index give all the columns that a scan reads.
func Covers(n *Scan, index *catalog.Index) bool {
	return expr.All(n.Columns, func(column int) bool { return table.Covers(n.Table, index, column) })
}
