package plan

import (
	"slices"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/value"
)

// indexedExprs returns, by column position, the expressions over a scan's slots whose values
// an index holds in a generated column. It returns nil if there are none.
func (o *optimizer) indexedExprs(n *Scan) []expr.Expr {
	isGenerated := func(part catalog.IndexPart) bool { return n.Table.Columns[part.Column].Generated != "" }
	if !slices.ContainsFunc(n.Table.Indexes, func(index *catalog.Index) bool { return slices.ContainsFunc(index.Parts, isGenerated) }) {
		return nil
	}
	if known, ok := o.generated[n.TableRef]; ok {
		return known
	}
	exprs := make([]expr.Expr, len(n.Table.Columns))
	// An expression that does not compile under these settings matches nothing in the query.
	if rules, err := CompileRules(n.Table, o.settings); err == nil {
		for i, e := range rules.Generated {
			if e != nil && storesUnchanged(n.Table.Columns[i].Type, e.Type()) {
				exprs[i] = shifted(e, n.Base)
			}
		}
	}
	if o.generated == nil {
		o.generated = map[*TableRef][]expr.Expr{}
	}
	o.generated[n.TableRef] = exprs
	return exprs
}

// storesUnchanged reports whether a column holds an expression's values without rounding them or changing how they compare.
func storesUnchanged(column, computed *value.Type) bool {
	switch {
	case column.IsInteger():
		return computed.IsInteger()
	case column.IsString():
		return computed.IsString() && column.Collation == computed.Collation && column.Code != value.TypeChar
	}
	return column.Code == computed.Code && column.Scale >= computed.Scale && column.Members == nil
}

// shifted moves an expression from slots 0 and up to slots base and up.
func shifted(e expr.Expr, base int) expr.Expr {
	return expr.Rewrite(e, func(e expr.Expr) expr.Expr {
		if column, ok := e.(*expr.Column); ok {
			return &expr.Column{Slot: base + column.Slot, Typ: column.Typ, Name: column.Name}
		}
		return nil
	})
}
