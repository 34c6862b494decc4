package value

import (
	"math"
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value/decimal"
)

var (
	errIncorrectForColumn = sqlerr.Define(1366, "HY000", "Incorrect %s value: '%.128s' for column '%s' at row %d")
	errTooLongForColumn   = sqlerr.Define(1406, "22001", "Data too long for column '%s' at row %d")
)

// An assignment is one value on its way into a column.
type assignment struct {
	*Context
	to     *Type
	column string
	row    int
	// junk is set when a number was followed by something else. That is reported
	// last, and only if the number was in range.
	junk bool
}

// Store fits v to a column's type, reporting what is lost through BadData. NULL stays NULL.
// column and row, counted from 1, go into the messages.
func (c *Context) Store(v Value, from, to *Type, column string, row int) (Value, error) {
	s := assignment{Context: c, to: to, column: column, row: row}
	switch {
	case v.IsNull():
		return v, nil
	case to.IsInteger():
		return s.integer(v).displayed(to), nil
	case to.IsGeometry():
		return storeGeometry(v, from, to, column)
	case to.IsString():
		return s.string(v, from), nil
	case to.IsTemporal():
		return c.storeTemporal(v, to, column, row), nil
	}
	switch to.Code {
	case TypeDecimal:
		return Decimal(s.decimal(v)).displayed(to), nil
	case TypeFloat, TypeDouble:
		return s.float(v).displayed(to), nil
	case TypeYear:
		return s.year(v).displayed(to), nil
	case TypeBit:
		return s.bit(v, from), nil
	case TypeEnum:
		return s.enum(v, from), nil
	case TypeSet:
		return s.set(v, from), nil
	case TypeJSON:
		return c.storeJSON(v, from, column)
	}
	return v, nil
}

func (s *assignment) outOfRange() {
	s.junk = false
	s.BadData(sqlerr.ColumnOutOfRange.New(s.column, s.row))
}

func (s *assignment) truncated() *sqlerr.Error { return sqlerr.DataTruncated.New(s.column, s.row) }

func (s *assignment) incorrect(what, text string) {
	s.BadData(errIncorrectForColumn.New(what, text, s.column, s.row))
}

func (s *assignment) reportJunk() {
	if s.junk {
		s.BadData(s.truncated())
	}
}

// number is Context.numeric, except that a hex literal too long for an integer is the largest one.
func (s *assignment) number(v Value) Value {
	if v.IsHexLiteral() && len(v.s) > 8 {
		s.outOfRange()
		return Uint(math.MaxUint64)
	}
	return s.numeric(v)
}

// IntegerRange returns the limits of an integer type.
func (t *Type) IntegerRange() (low int64, high uint64) {
	size := [...]int{TypeTinyInt: 8, TypeSmallInt: 16, TypeMediumInt: 24, TypeInt: 32, TypeBigInt: 64}[t.Code]
	if t.Unsigned {
		return 0, math.MaxUint64 >> (64 - size)
	}
	return -1 << (size - 1), 1<<(size-1) - 1
}

func (s *assignment) integer(v Value) Value {
	n, negative, ok := v.n, v.kind == KindInt && v.Int() < 0, true
	if v.kind != KindInt && v.kind != KindUint {
		n, negative, ok = s.roundToInteger(s.number(s.wholeSeconds(v)))
	}
	switch low, high := s.to.IntegerRange(); {
	case negative && (!ok || s.to.Unsigned || int64(n) < low):
		s.outOfRange()
		n = uint64(low)
	case !negative && (!ok || n > high):
		s.outOfRange()
		n = high
	}
	s.reportJunk()
	if s.to.Unsigned {
		return Uint(n)
	}
	return Int(int64(n))
}

// roundToInteger returns the bits of a signed integer if negative, and else of an unsigned one.
func (s *assignment) roundToInteger(v Value) (n uint64, negative, ok bool) {
	var d decimal.Decimal
	switch v.kind {
	case KindFloat, KindDouble:
		if f := math.RoundToEven(v.Double()); f >= 0 {
			return uint64(f), false, f < 1<<64
		}
		signed, ok := roundToInt(v.Double())
		return uint64(signed), true, ok
	case KindText, KindBytes:
		d, _ = s.integerFromString(v)
	default:
		d = v.Decimal()
	}
	if d.Sign() < 0 {
		signed, ok := d.Int64()
		return uint64(signed), true, ok
	}
	n, ok = d.Uint64()
	return n, false, ok
}

// integerFromString rounds the number in a string, and reports whether there was one.
func (s *assignment) integerFromString(v Value) (decimal.Decimal, bool) {
	n := decimal.ScanNumeral(v.s)
	// Of white space, only blanks and tabs may lead an integer.
	if n.Text == "" || decimal.IsSpace(strings.TrimLeft(v.s, " \t")[0]) {
		s.incorrect("integer", v.Printable())
		return decimal.Decimal{}, false
	}
	s.junk = !n.Clean() && !slices.Contains([]string{"e", "e+", "e-"}, strings.ToLower(n.Rest))
	d, _ := n.Decimal()
	return d.Round(0), true
}

func (s *assignment) decimal(v Value) decimal.Decimal {
	var d decimal.Decimal
	v = s.number(v)
	switch v.kind {
	case KindText, KindBytes:
		d = s.decimalFromString(v)
	case KindFloat, KindDouble:
		d, _ = decimal.FromDouble(v.Double())
	default:
		d = v.Decimal()
	}
	if s.to.Unsigned && d.Sign() < 0 {
		s.outOfRange()
		return decimal.New(0, s.to.Scale)
	}
	fitted, ok := d.Fit(s.to.Length, s.to.Scale)
	if !ok {
		s.outOfRange()
	} else if d.ExactScale() > s.to.Scale && fitted.Cmp(d) != 0 {
		s.Note(s.truncated())
	}
	return fitted
}

func (s *assignment) decimalFromString(v Value) decimal.Decimal {
	n := decimal.ScanNumeral(v.s)
	switch {
	case n.Text == "", s.Strict && !n.Clean():
		s.incorrect("decimal", v.Printable())
	case !n.Clean():
		s.Note(s.truncated())
	}
	d, _ := n.Decimal()
	return d
}

func (s *assignment) float(v Value) Value {
	f, limit := s.double(s.number(v)), math.MaxFloat64
	if s.to.Code == TypeFloat {
		limit = math.MaxFloat32
	}
	if s.to.Scale < FreeScale {
		unit := math.Pow10(s.to.Scale)
		limit = min(limit, math.Pow10(s.to.Length-s.to.Scale)-1/unit)
		whole := math.Floor(f)
		f = whole + math.RoundToEven((f-whole)*unit)/unit
	}
	switch {
	case s.to.Unsigned && f < 0:
		s.outOfRange()
		f = 0
	case math.Abs(f) > limit:
		s.outOfRange()
		f = math.Copysign(limit, f)
	}
	if s.to.Code == TypeFloat {
		return Float(float32(f))
	}
	return Double(f)
}

func (s *assignment) double(v Value) float64 {
	if !v.isString() {
		return v.numberAsDouble()
	}
	n := decimal.ScanNumeral(v.s)
	f, ok := n.Double()
	if !ok {
		s.outOfRange()
	} else if n.Text == "" || !n.Clean() {
		s.BadData(s.truncated())
	}
	return f
}

func (s *assignment) bit(v Value, from *Type) Value {
	var n uint64
	ok := true
	switch v.kind {
	case KindInt, KindUint, KindBit, KindEnum, KindSet:
		n = v.n
	case KindFloat, KindDouble:
		signed, _ := roundToInt(math.Trunc(v.Double()))
		n = uint64(signed)
	case KindDecimal:
		if n, ok = v.Decimal().Uint64(); !ok {
			s.outOfRange()
			ok = true
		}
	default:
		n, ok = bigEndian(v.ToBytes(from))
	}
	if largest := uint64(math.MaxUint64) >> (64 - s.to.Length); !ok || n > largest {
		n = largest
		if s.Mode.Has(ModeStrict) {
			s.BadData(errTooLongForColumn.New(s.column, s.row))
		} else {
			s.outOfRange()
		}
	}
	return Bit(n, s.to.Length)
}
