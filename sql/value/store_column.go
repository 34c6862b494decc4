package value

import (
	"math"
	"slices"

	"github.com/percolite/percolite/sql/value/decimal"
)

// MySQL has three sets of rules for putting a value in a column: for the result of an expression ([Context.Store]), for
// a column that a statement copies, and for a column whose type ALTER TABLE changes. The last two differ from the
// first in the form that the value takes on its way.

var (
	passingText   = StringType(math.MaxInt32, CollationDefault, CoercibilityColumn)
	passingBytes  = StringType(math.MaxInt32, CollationBinary, CoercibilityColumn)
	passingInt    = BigIntType(false)
	passingDouble = DoubleType()
)

// StoreColumn is Store for a value, not NULL, that comes straight from a column.
func (c *Context) StoreColumn(v Value, from, to *Type, column string, row int) (Value, error) {
	switch {
	case from.IsTemporal() && (to.Code == TypeBit || to.Code == TypeYear):
		v, from = Int(c.ToInt(v)), passingInt
	case !to.IsString():
	case to.IsLargeString() && v.kind == KindBit:
		v, from = Bytes(v.ToText()), passingBytes
	case to.IsLargeString():
	case v.kind == KindFloat || v.kind == KindDouble:
		v, from = Double(v.Double()), passingDouble
	case v.kind == KindInt || v.kind == KindUint:
		v = v.filledTo(0)
	}
	return c.Store(v, from, to, column, row)
}

// Migrate is Store for a value, not NULL, of a column whose type changes.
func (c *Context) Migrate(v Value, from, to *Type, column string, row int) (Value, error) {
	switch {
	case to.IsLargeString() && v.kind == KindBit:
		v, from = Bytes(v.ToText()), passingBytes
	case to.IsLargeString() || to.Code == TypeJSON:
		if from.IsNumber() || from.Code == TypeJSON && to.Code != TypeJSON {
			v, from = Text(v.ToText()), passingText
		}
	case to.Code == TypeBit && from.IsLargeString():
		n, _, _ := decimal.ParseIntegerPrefix(v.s)
		v, from = Int(n), passingInt
	case to.Code == TypeBit || from.Code == TypeBit:
		v, from = Int(c.ToInt(v)), passingInt
	case to.Code == TypeDecimal:
	case from.IsTemporal() && to.Code == TypeYear:
		v, from = Int(c.ToInt(v)), passingInt
	case from.Code == TypeJSON:
		v, from = Text(v.ToText()), passingText
	case !from.IsNumber() && from.Code != TypeYear:
		if from.Code == to.Code && from.Members != nil && slices.Equal(from.Members, to.Members) {
			return v, nil
		}
	case to.IsString() || to.IsTemporal() || to.Members != nil:
		v, from = Text(v.ToText()), passingText
	case to.Code == TypeYear:
		v, from = Int(c.ToInt(v)), passingInt
	}
	return c.Store(v, from, to, column, row)
}
