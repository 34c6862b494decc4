package infoschema

import (
	"math"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/format"
	"github.com/percolite/percolite/sql/value"
)

func addStatistics(l *Lister, t *catalog.Table) error {
	l.EachIndexPart(t, func(index *catalog.Index, cells []any) {
		l.Add(append([]any{theCatalog, t.Database, t.Name, NonUnique(index), t.Database}, cells...)...)
	})
	return nil
}

// NonUnique is the NON_UNIQUE of an index.
func NonUnique(index *catalog.Index) value.Value { return value.Bool(!index.Unique) }

// EachIndexPart yields the cells from INDEX_NAME to EXPRESSION.
func (l *Lister) EachIndexPart(t *catalog.Table, yield func(*catalog.Index, []any)) {
	for _, index := range t.DeclaredIndexes() {
		for i, part := range index.Parts {
			c := t.Columns[part.Column]
			if index.Kind == catalog.SpatialIndex {
				part.Prefix = 32 // the bytes of a box, which MySQL shows
			}
			isExpression := c.Role == catalog.RoleIndexExpr
			yield(index, []any{
				index.Name, i + 1, when(!isExpression, c.Name),
				when(index.Kind != catalog.FullTextIndex, Choose(part.Descending, "D", "A")),
				l.cardinality(t, index, i+1),
				when(part.Prefix != 0, part.Prefix), nil, Choose(c.Type.NotNull, "", "YES"),
				format.IndexType(index), "", index.Comment,
				YesNo(!index.Invisible),
				when(isExpression, format.EscapeExpression(format.IndexExpression(c, c.Generated))),
			})
		}
	}
}

// cardinality estimates the distinct values of an index's first parts.
func (l *Lister) cardinality(t *catalog.Table, index *catalog.Index, parts int) uint64 {
	if !l.reads("CARDINALITY") {
		return 0
	}
	keeper := l.System.Sources.Stats
	rows, columns := float64(keeper.RowCount(t)), keeper.Of(t).Columns
	if index.Unique && parts == len(index.Parts) {
		return uint64(rows)
	}
	combinations := 1.0
	for _, part := range index.Parts[:parts] {
		switch sampled := columns[t.Columns[part.Column].ID]; {
		case sampled == nil:
			combinations *= rows
		case sampled.DistinctShare != 0:
			combinations *= sampled.DistinctShare * rows
		default:
			combinations *= sampled.Distinct
		}
	}
	return uint64(math.Round(min(combinations, rows)))
}
