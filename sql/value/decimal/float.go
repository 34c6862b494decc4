package decimal

import (
	"bytes"
	"math"
	"slices"
	"strconv"
)

const (
	// FloatDigits and doubleDigits are the most significant digits that the types show.
	FloatDigits  = 6
	DoubleDigits = 17
	// plainMagnitude is the power of ten, up or down, from which a number is shown with an exponent.
	plainMagnitude = 15
)

// SignificantDigits returns the fewest digits that identify f, rounded to at
// most limit, and the position of the point among them.
func SignificantDigits(scratch []byte, f float64, limit int) (digits []byte, point int) {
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
	return strconv.AppendInt(append(AppendFixed(buf, digits, 1), 'e'), int64(point-1), 10)
}

// AppendFloatFixed shows scale digits after the point. Those past the ones that identify f are zeros.
func AppendFloatFixed(buf []byte, f float64, scale int) []byte {
	var scratch [32]byte
	digits, point := SignificantDigits(scratch[:0], math.Abs(f), DoubleDigits)
	if len(digits)-point > scale {
		return strconv.AppendFloat(buf, f, 'f', scale, 64)
	}
	if math.Signbit(f) {
		buf = append(buf, '-')
	}
	return AppendFixed(buf, AppendZeros(digits, point+scale-len(digits)), point)
}

// AppendFloat appends f with at most limit significant digits, giving up more of them to stay
// within width characters. If no form is short enough, it gives the shortest.
func AppendFloat(buf []byte, f float64, limit, width int) []byte {
	if math.Signbit(f) {
		buf, f, width = append(buf, '-'), -f, width-1
	}
	var scratch [32]byte
	for ; ; limit-- {
		digits, point := SignificantDigits(scratch[:0], f, limit)
		plain := point > -plainMagnitude && (point <= plainMagnitude || point < len(digits))
		if text := AppendFixed(buf, digits, point); plain && len(text)-len(buf) <= width {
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
