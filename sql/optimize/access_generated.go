package optimize

import (
	"slices"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
)

// indexedExprs returns, by column position, the expressions over a scan's slots whose values
// an index holds in a generated column. It returns nil if there are none.
func (o *optimizer) indexedExprs(n *plan.Scan) []expr.Expr {
	isGenerated := func(part catalog.IndexPart) bool { return n.Table.Columns[part.Column].Generated != "" }
	if !slices.ContainsFunc(n.Table.Indexes, func(index *catalog.Index) bool {
		return slices.ContainsFunc(index.Parts, isGenerated)
	}) {
		return nil
	}
	if known, ok := o.generated[n.TableRef]; ok {
		return known
	}
	exprs := o.compileIndexed(n.TableRef)
	if o.generated == nil {
		o.generated = map[*plan.TableRef][]expr.Expr{}
	}
	o.generated[n.TableRef] = exprs
	return exprs
}
