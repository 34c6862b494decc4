package value

import (
	"bytes"
	"math"
	"slices"
	"strconv"
)

const (
	// floatDigits and doubleDigits are the most significant digits that the types show.
	floatDigits  = 6
	doubleDigits = 17
	// plainMagnitude is the power of ten, up or down, from which a number is shown with an exponent.
	plainMagnitude = 15
	// floatWidth and doubleWidth are the room that the types have when an expression makes a string of them.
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
		buf = v.Decimal().appendText(buf)
	case KindFloat, KindDouble:
		buf = v.appendFloat(buf, math.MaxInt)
	case KindBit:
		return appendBigEndian(buf, v.n, (v.Scale()+7)/8)
	case KindDate, KindDateTime, KindTime:
		return v.appendTemporalText(buf)
	case KindJSON:
		return v.appendJSONText(buf)
	default:
		return append(buf, v.s...)
	}
	if missing := v.fillWidth() - (len(buf) - start); missing > 0 {
		buf = slices.Insert(buf, start, appendZeros(nil, missing)...)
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

// appendFloat appends a FLOAT or DOUBLE, giving up significant digits to stay
// within width characters. If no form is short enough, it gives the shortest.
func (v Value) appendFloat(buf []byte, width int) []byte {
	f := v.Double()
	if v.Scale() < FreeScale {
		return appendFloatFixed(buf, f, v.Scale())
	}
	if math.Signbit(f) {
		buf, f, width = append(buf, '-'), -f, width-1
	}
	limit := doubleDigits
	if v.kind == KindFloat {
		limit = floatDigits
	}
	var scratch [32]byte
	for ; ; limit-- {
		digits, point := significantDigits(scratch[:0], f, limit)
		plain := point > -plainMagnitude && (point <= plainMagnitude || point < len(digits))
		if text := appendFixed(buf, digits, point); plain && len(text)-len(buf) <= width {
			return text
		}
		text := appendScientific(buf, digits, point)
		switch {
		case len(text)-len(buf) <= width:
			return text
		case limit > 1:
		case point <= 0 && point > -3 && width > 0:
			return append(buf, '0')
		default:
			return text
		}
	}
}

// significantDigits returns the fewest digits that identify f, rounded to at
// most limit, and the position of the point among them.
func significantDigits(scratch []byte, f float64, limit int) (digits []byte, point int) {
	text := strconv.AppendFloat(scratch, f, 'e', -1, 64)
	if bytes.IndexByte(text, 'e') > limit+1 {
		text = strconv.AppendFloat(scratch, f, 'e', limit-1, 64)
	}
	digits, power, _ := bytes.Cut(text, []byte("e"))
	exponent, _ := strconv.Atoi(string(power))
	if len(digits) > 1 {
		digits = bytes.TrimRight(slices.Delete(digits, 1, 2), "0")
	}
	return digits, exponent + 1
}

func appendScientific(buf, digits []byte, point int) []byte {
	return strconv.AppendInt(append(appendFixed(buf, digits, 1), 'e'), int64(point-1), 10)
}

// appendFloatFixed shows scale digits after the point. Those past the ones that identify f are zeros.
func appendFloatFixed(buf []byte, f float64, scale int) []byte {
	var scratch [32]byte
	digits, point := significantDigits(scratch[:0], math.Abs(f), doubleDigits)
	if len(digits)-point > scale {
		return strconv.AppendFloat(buf, f, 'f', scale, 64)
	}
	if math.Signbit(f) {
		buf = append(buf, '-')
	}
	return appendFixed(buf, appendZeros(digits, point+scale-len(digits)), point)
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
