package plan

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/table"
)

// Shortcuts are ways in which a Scan may save work. Its Filter gives the same answer without them.
// A scan that locks ranges has none.
type Shortcuts struct {
	// TestsEntries has the conditions that the index covers tested before each row is fetched.
	TestsEntries bool
	Skip         *SkipScan
	Loose        *LooseScan
	// Rivals are other ways to find the rows. Once the scan has spent as much as one of them
	// would cost in all, that one finds the rest. So a wrong estimate about doubles the cost.
	Rivals []*Scan
	// Outrun, unless nil, is set by the first run in which a rival wins. It alone changes in a finished plan.
	Outrun *atomic.Bool
	// Top, unless nil, is a Limit past whose end none of the rows that meet the conditions is read.
	Top *Limit
	// EntryCost is the cost of one entry and its row, in the optimizer's units.
	EntryCost float64
}

// A SkipScan reads, for each value of an index's leading Parts, only the entries that Keys allows of the later ones.
type SkipScan struct {
	Parts []catalog.IndexPart
	Keys  *KeyFilter
}

// A LooseScan needs only one matching row for each value of an index's leading Parts.
type LooseScan struct {
	Parts []catalog.IndexPart
	// Extreme, unless nil, is the next part. The row must then be the first in which that is not NULL.
	Extreme *catalog.IndexPart
	// Last asks for the last such row too.
	Last bool
}

// IndexNames names what a rival reads: one index, or those of a union.
func (n *Scan) IndexNames() string {
	if n.Union == nil {
		return n.Index.Name
	}
	names := make([]string, len(n.Union))
	for i, source := range n.Union {
		names[i] = source.Index.Name
	}
	return "union(" + strings.Join(names, ",") + ")"
}

// Leaps reports whether the scan passes over entries within its ranges.
func (n *Scan) Leaps() bool { return n.Skip != nil || n.Loose != nil }

// TestsEntry reports whether a condition can be tested on the entries of an index alone.
func TestsEntry(n *Scan, index *catalog.Index, condition expr.Expr) bool {
	covered := !HasSubquery(condition) && !IsVolatile(condition)
	EachRead(condition, func(slot int) {
		column := slot - n.Base
		isOwn := column >= 0 && column < len(n.Table.Columns)
		covered = covered && slot != n.KeySlot && (!isOwn || table.Covers(n.Table, index, column))
	})
	return covered
}

// An Assumption is that the ranges of a scan hold between Least and Most entries.
// If they do not, another plan may be much better. A Most of zero is no bound.
type Assumption struct {
	Scan        *Scan
	Least, Most int
	// Outrun, unless nil, is that of a scan with rivals. Until it is set, the assumption is not worth checking.
	// If there is no Scan, nothing can be counted, and the assumption is only that it stays unset.
	Outrun *atomic.Bool
}

// IsDue reports whether the assumption must be checked before a run.
func (a Assumption) IsDue() bool { return a.Outrun == nil || a.Outrun.Load() }

// Ops of a [KeyTest] that no operator has.
const (
	OpNotIn, OpNotBetween = "not in", "not between"
	// OpConstant is an arm of an OR that reads no column, as in ? IS NULL OR a = ?. Its one value is that arm.
	OpConstant = "constant"
)

// SameTest reports whether two tests come from the same conditions.
func SameTest(a, b *KeyTest) bool {
	if a.IsLeaf() || b.IsLeaf() {
		return a.Op == b.Op && a.Column == b.Column && expr.Equal(a.Source, b.Source)
	}
	return a.Op == b.Op && slices.EqualFunc(a.Children, b.Children, SameTest)
}
