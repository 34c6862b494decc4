package plan

import (
	"slices"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/fulltext"
)

// A TextSearch is one MATCH ... AGAINST. It runs once in an execution, and the scan of its table then sets Slot to
// the relevance of each row, as if that were a column.
type TextSearch struct {
	Index *catalog.Index
	Mode  fulltext.Mode
	// Text reads no slot.
	Text expr.Expr
	Slot int
}

// OpCastArray names the call that computes what a multi-valued index holds of its operand.
const OpCastArray = "cast as array"

// The Ops of a [KeyTest] on the array of a multi-valued index. Each has one value, which is JSON.
const (
	OpHasAny = "has any of"
	OpHasAll = "has all of"
	OpWithin = "has nothing but"
)

// OpNear is the Op of a [KeyTest] on the column of a spatial index. Its value is a geometry whose box must be met.
const OpNear = "is near"

// OnlySource returns the scan that finds the rows, if it is that of a single index which only leads to them.
func (n *Scan) OnlySource() *Scan {
	if len(n.Union) != 1 {
		return nil
	}
	return n.Union[0]
}

// Permits reports whether an index is visible, and the scan's hints let it be used.
func (n *Scan) Permits(index *catalog.Index) bool {
	restricted, listed := false, false
	for _, hint := range n.Hints {
		named := slices.Contains(hint.Indexes, index)
		if hint.Ignore && named {
			return false
		}
		restricted, listed = restricted || !hint.Ignore, listed || named
	}
	return !index.Invisible && (!restricted || listed)
}
