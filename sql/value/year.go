package value

import (
	"math"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value/decimal"
	"github.com/percolite/percolite/sql/value/temporal"
)

// The range of YEAR, besides 0000.
const firstYear, lastYear = 1901, 2155

// yearFromNumber expands a year of two digits, and reports whether it is in range.
// Zero is the year 0000 as a number or as four digits, and otherwise 2000.
func yearFromNumber(n int64, zeroIs2000 bool) (int64, bool) {
	switch {
	case n == 0 && !zeroIs2000:
		return 0, true
	case n >= 0 && n < 100:
		return int64(temporal.FullYear(int(n))), true
	case n >= firstYear && n <= lastYear:
		return n, true
	}
	return 0, false
}

// calendarYear is the year of a date, or for a TIME the current one.
func (c *Context) calendarYear(v Value) (year int64, temporal bool) {
	switch v.kind {
	case KindDate, KindDateTime:
		return int64(v.DateTime().Year), true
	case KindTime:
		return int64(c.Now.In(c.Zone).Year()), true
	}
	return 0, false
}

func (c *Context) castYear(v Value) Value {
	n, temporal := c.calendarYear(v)
	written := v.isString() && !v.IsHexLiteral()
	if written {
		if digits, _ := decimal.CutDigitRun(decimal.SkipSpace(v.s)); digits == "" {
			c.Warn(sqlerr.IncorrectConstant.New("YEAR", v.Printable()))
			return Null
		}
	}
	if !temporal {
		n = c.ToInt(v)
	}
	year, ok := yearFromNumber(n, written)
	if !ok {
		c.BadData(sqlerr.TruncatedValue.New("YEAR", Int(n)))
		return Null
	}
	return Int(year)
}

func (s *assignment) year(v Value) Value {
	n, temporal := s.calendarYear(v)
	zeroIs2000 := false
	switch {
	case temporal:
	case v.isString() && !v.IsHexLiteral():
		d, ok := s.integerFromString(v)
		n, _ = d.Int64()
		zeroIs2000 = ok && len(v.s) != len("0000")
	case v.kind == KindDouble || v.kind == KindFloat:
		n, _ = roundToInt(math.Trunc(v.Double()))
	default:
		n, _ = s.ToDecimal(v).Int64()
	}
	year, ok := yearFromNumber(n, zeroIs2000)
	if !ok {
		s.outOfRange()
	}
	s.reportJunk()
	return Int(year)
}
