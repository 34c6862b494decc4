package format

import (
	"fmt"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/value"
)

// IndexType is an index's INDEX_TYPE.
func IndexType(index *catalog.Index) string {
	switch index.Kind {
	case catalog.FullTextIndex:
		return "FULLTEXT"
	case catalog.SpatialIndex:
		return "SPATIAL"
	}
	return "BTREE"
}

// IndexExpression spells the expression that a hidden column holds for an index, given the text of its Generated.
func IndexExpression(c *catalog.Column, generated string) string {
	t := c.Element
	if t == nil {
		return generated
	}
	element := t.SQL()
	switch {
	case t.IsInteger() && t.Unsigned:
		element = "unsigned"
	case t.IsInteger():
		element = "signed"
	case t.Code == value.TypeDecimal:
		element = fmt.Sprintf("decimal(%d, %d)", t.Length, t.Scale)
	case t.Kind() == value.KindBytes:
		element = fmt.Sprintf("binary(%d)", t.Length)
	case t.IsString():
		element = fmt.Sprintf("char(%d)", t.Length)
	}
	return "cast(" + generated + " as " + element + " array)"
}
