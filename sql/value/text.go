package value

import (
	"math"
	"slices"
	"strconv"

	"github.com/percolite/percolite/sql/value/decimal"
)

// floatWidth and doubleWidth are the room that the types have when an expression makes a string of them.
const (
	floatWidth  = 12
	doubleWidth = 22
)

// String returns v as the text protocol sends it, or "NULL".
func (v Value) String() string {
	switch v.kind {
	case KindNull:
		return "NULL"
	case KindText, KindBytes, KindEnum, KindSet:
		return v.s
	}
	var scratch [32]byte
	return string(v.AppendText(scratch[:0]))
}

// AppendText appends a non-NULL v as the text protocol sends it, in UTF-8 if it is text.
func (v Value) AppendText(buf []byte) []byte {
	start := len(buf)
	switch v.kind {
	case KindInt:
		buf = strconv.AppendInt(buf, v.Int(), 10)
	case KindUint:
		buf = strconv.AppendUint(buf, v.n, 10)
	case KindDecimal:
		buf = v.Decimal().AppendText(buf)
	case KindFloat, KindDouble:
		buf = v.appendFloat(buf, math.MaxInt)
	case KindBit:
		return appendBigEndian(buf, v.n, (v.Scale()+7)/8)
	case KindDate, KindDateTime, KindTime:
		return v.appendTemporalText(buf)
	case KindJSON:
		return v.JSON().AppendText(buf)
	default:
		return append(buf, v.s...)
	}
	if missing := v.fillWidth() - (len(buf) - start); missing > 0 {
		buf = slices.Insert(buf, start, decimal.AppendZeros(nil, missing)...)
	}
	return buf
}

// displayed gives a number the scale and the leading zeros of a column of type t.
func (v Value) displayed(t *Type) Value {
	switch {
	case t.Code == TypeYear:
		v = v.filledTo(4)
	case t.Zerofill:
		v = v.filledTo(t.CharLength())
	}
	if v.kind == KindFloat || v.kind == KindDouble {
		return v.WithScale(t.Scale)
	}
	return v
}

// appendFloat appends a FLOAT or DOUBLE, within width characters if it has no fixed scale.
func (v Value) appendFloat(buf []byte, width int) []byte {
	switch {
	case v.Scale() < FreeScale:
		return decimal.AppendFloatFixed(buf, v.Double(), v.Scale())
	case v.kind == KindFloat:
		return decimal.AppendFloat(buf, v.Double(), decimal.FloatDigits, width)
	}
	return decimal.AppendFloat(buf, v.Double(), decimal.DoubleDigits, width)
}

// ToText returns the string that a non-NULL v is inside an expression. It differs
// from String in giving a FLOAT or DOUBLE less room.
func (v Value) ToText() string {
	switch {
	case v.kind == KindDouble && v.fillWidth() == 0:
		return v.floatWithin(doubleWidth)
	case v.kind == KindFloat && v.fillWidth() == 0:
		return v.floatWithin(floatWidth)
	}
	return v.String()
}

func (v Value) floatWithin(width int) string {
	var scratch [32]byte
	return string(v.appendFloat(scratch[:0], width))
}
