package expr

import (
	"math"

	"github.com/percolite/percolite/sql/value"
)

// JSONType is a nullable JSON.
func JSONType() *value.Type { return &value.Type{Code: value.TypeJSON, Length: math.MaxUint32} }

// A TypeRule gives a function's type once its arguments are converted. The type is nullable.
type TypeRule func(b *Binding) *value.Type

// LengthOfArg is the length of a result that is no longer than argument i.
func LengthOfArg(i int) func(*Binding) int {
	return func(b *Binding) int { return min(b.Args[i].Type().CharLength(), math.MaxUint32) }
}

// IntType is a nullable BIGINT of the given display width.
func IntType(width int, unsigned bool) *value.Type {
	return &value.Type{Code: value.TypeBigInt, Unsigned: unsigned, Length: width}
}

// DoubleType is that of a computed DOUBLE, which MySQL calls one wider than a column.
func DoubleType() *value.Type {
	return &value.Type{Code: value.TypeDouble, Length: 23, Scale: value.FreeScale}
}

// BooleanType is that of a predicate.
func BooleanType(notNull bool) *value.Type {
	return &value.Type{Code: value.TypeBigInt, Length: 1, NotNull: notNull, Boolean: true}
}

// LengthOf is the most characters that argument i may have.
func (b *Binding) LengthOf(i int) int { return LengthOfArg(i)(b) }
