package expr

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/decimal"
	"github.com/percolite/percolite/sql/value/temporal"
)

// A class is a set of types whose values compare with one another as they are.
type class uint8

const (
	classNull  class = iota
	classExact       // integers, DECIMAL, YEAR and BIT
	classDouble
	classString
	classDate
	classTime
	classJSON
)

func classOf(t *value.Type) class {
	switch t.Kind() {
	case value.KindInt, value.KindUint, value.KindDecimal, value.KindBit:
		return classExact
	case value.KindFloat, value.KindDouble:
		return classDouble
	case value.KindText, value.KindBytes, value.KindEnum, value.KindSet:
		return classString
	case value.KindDate, value.KindDateTime:
		return classDate
	case value.KindTime:
		return classTime
	case value.KindJSON:
		return classJSON
	}
	return classNull
}

// A classes is a set of classes. NULL, which compares with anything, is in none.
type classes uint8

func classesOf(operands ...Expr) (set classes) {
	for _, e := range operands {
		set |= 1 << classOf(e.Type())
	}
	return set &^ (1 << classNull)
}

func (set classes) has(c class) bool { return set&(1<<c) != 0 }

func (set classes) within(allowed ...class) bool {
	for _, c := range allowed {
		set &^= 1 << c
	}
	return set == 0
}

// A coercion brings the operands of one comparison to one class, by MySQL's
// rules. Where a column meets constants it converts the constants, if that gives
// the same answer, so that an index can serve.
type coercion struct {
	Settings
	op       string
	operands []Expr
}

// coerce returns the operands of op, converted. The first is compared with each of the others.
func (s Settings) coerce(op string, operands ...Expr) ([]Expr, error) {
	c := coercion{s, op, operands}
	present := classesOf(operands...)
	column := c.column()
	switch {
	case present.has(classJSON) && op == OpCase && present.within(classJSON, classString):
		return operands, c.asStrings()
	case present.has(classJSON) && op != OpCase:
		c.convert(ToJSONValue)
	case present.within(classString):
		return operands, c.asStrings()
	case column == classTime && relations[op] != relation{} && IsTableColumn(c.loneColumn()):
		c.convert(c.toComparedTime)
	case present.has(classDate) && (present.within(classDate, classTime, classString) || column == classDate):
		return operands, c.asDates()
	case present.within(classTime) || column == classTime:
		c.convert(c.toComparedTime)
	case present.within(classTime, classString):
		return operands, c.asStrings()
	default:
		c.asNumbers()
	}
	return operands, nil
}

// convert applies f to the operands, but for a literal NULL.
func (c coercion) convert(f func(Expr) Expr) {
	for i, e := range c.operands {
		if e.Type().Code != value.TypeNull {
			c.operands[i] = f(e)
		}
	}
}

// loneColumn returns the operand that is a column, if all the others are invariant. CASE makes no such distinction.
func (c coercion) loneColumn() *Column {
	if c.op == OpCase {
		return nil
	}
	var found *Column
	for _, e := range c.operands {
		if column, ok := e.(*Column); ok && found == nil {
			found = column
		} else if !IsInvariant(e) {
			return nil
		}
	}
	return found
}

func (c coercion) column() class {
	if column := c.loneColumn(); column != nil {
		return classOf(column.Typ)
	}
	return classNull
}

func (c coercion) asStrings() error {
	collation, err := value.ComparisonCollation(c.op, TypesOf(c.operands)...)
	if err != nil {
		return err
	}
	// An ENUM's index is in the order of its numbers, which serves equality alone.
	equality := c.op == OpEQ || c.op == OpNullSafeEQ || c.op == OpIn
	c.convert(func(e Expr) Expr {
		if t := e.Type(); equality && t.Code == value.TypeEnum && t.Collation == collation {
			return e
		}
		return ToString(e, collation)
	})
	return nil
}

func (c coercion) asDates() (err error) {
	typeName := "DATETIME"
	for _, e := range c.operands {
		if t := e.Type(); t.Code == value.TypeDate || t.Code == value.TypeTimestamp {
			typeName = strings.ToUpper(t.Name())
		}
	}
	_, refusesBadDates := relations[c.op]
	c.convert(func(e Expr) Expr {
		if IsMarker(e) {
			return ToDateTime(e)
		}
		if c.column() == classDate && e.Type().IsNumber() {
			return numberAsDate(e, c.loneColumn().Typ)
		}
		if !refusesBadDates || !HasCollation(e.Type()) || !IsInvariant(e) {
			return toDateOrZero(e)
		}
		date := toValidDate(e, typeName, c.loneColumn())
		if !deferCheck(date) && IsLiteral(date) {
			if _, failure := date.Eval(c.BindingEnv()); !errors.Is(failure, impatient.Err()) {
				err = failure
			}
		}
		return date
	})
	return err
}

// toValidDate reads a string as a date, or fails. A strict statement fails as if storing it in the column, if any.
func toValidDate(e Expr, typeName string, column *Column) Expr {
	t := value.TemporalType(value.TypeDateTime, temporal.MaxScale).WithNotNull(e.Type().NotNull)
	return NewCall(OpConvert, t, Singly(func(x Invocation, v value.Value) (value.Value, error) {
		date := x.ToDateTime(v)
		switch {
		case !date.IsNull() && value.DateAllowedBy(date.DateTime(), x.Mode):
			return date, nil
		case x.Strict && column != nil:
			name := strings.Trim(column.Name[strings.LastIndexByte(column.Name, '.')+1:], "`")
			return date, value.BadTimeInColumn.New(strings.ToLower(typeName), v.String(), name, 1)
		}
		return date, sqlerr.IncorrectConstant.New(typeName, v.String())
	}), e)
}

// toDateOrZero is toDateTime, except that bad data gives the zero date.
func toDateOrZero(e Expr) Expr {
	converted := ToDateTime(e)
	if converted == e {
		return e
	}
	return ConvertBy(e, converted.Type(), func(ctx *value.Context, v value.Value) value.Value {
		if date := ctx.ToDateTime(v); !date.IsNull() {
			return date
		}
		return value.DateTime(temporal.DateTime{}, 0)
	})
}

// exactDoubleDigits is how many digits any DOUBLE keeps.
const exactDoubleDigits = 15

func (c coercion) asNumbers() {
	c.convert(func(e Expr) Expr {
		if t := e.Type(); t.HexLiteral || t.IsTemporal() {
			return ToNumber(e)
		}
		return e
	})
	column := c.loneColumn()
	if c.expandsYears() {
		c.convertInvariants(toYear)
	}
	switch {
	case classesOf(c.operands...).within(classExact):
	case c.meetsDecimalWithStrings():
		c.convertInvariants(ToDecimal)
	case c.column() == classExact && (column.Typ.Scale == 0 && column.Typ.Code != value.TypeDecimal ||
		column.Typ.Precision() <= exactDoubleDigits):
		c.convertInvariants(toExact)
	default:
		c.asDoubles()
	}
}

// expandsYears reports whether the constants meet a YEAR column in a way that makes years of them.
func (c coercion) expandsYears() bool {
	isYear := func(e Expr) bool { return IsTableColumn(e) && e.Type().Code == value.TypeYear }
	if c.op == OpBetween {
		return isYear(c.operands[0])
	}
	_, compares := relations[c.op]
	return compares && !c.literalYears && slices.ContainsFunc(c.operands, isYear)
}

func (c coercion) convertInvariants(f func(Expr) Expr) {
	c.convert(func(e Expr) Expr {
		if IsInvariant(e) {
			return f(e)
		}
		return e
	})
}

// meetsDecimalWithStrings reports whether a DECIMAL that varies is compared with constant strings.
func (c coercion) meetsDecimalWithStrings() bool {
	return classesOf(c.operands...).within(classExact, classString) &&
		All(c.operands, func(e Expr) bool { return IsInvariant(e) || e.Type().Code == value.TypeDecimal }) &&
		!All(c.operands, IsInvariant)
}

// asDoubles rounds numbers that all have a fixed scale to the greatest, so that a FLOAT(5,2) can equal 1.1.
func (c coercion) asDoubles() {
	scale := 0
	for _, e := range c.operands {
		scale = max(scale, NumericType(e.Type()).Scale)
	}
	_, rounds := relations[c.op]
	unit := math.Pow10(scale)
	c.convert(func(e Expr) Expr {
		switch {
		case rounds && scale < value.FreeScale:
			return ConvertBy(e, DoubleType(), func(ctx *value.Context, v value.Value) value.Value {
				f := ctx.ToDouble(v)
				if math.Abs(f*unit) < 1<<53 {
					f = math.Round(f*unit) / unit
				}
				return value.Double(f)
			})
		case classOf(e.Type()) == classDouble:
			return e
		}
		return ToDouble(e)
	})
}

// toExact turns a string or a DOUBLE into a DECIMAL that orders against short
// decimals as the DOUBLE does, and against a BIGINT with all its digits.
func toExact(e Expr) Expr {
	if classOf(e.Type()) == classExact {
		return e
	}
	return ConvertBy(e, widestDecimal(), func(ctx *value.Context, v value.Value) value.Value {
		return value.Decimal(exactOf(ctx, v))
	})
}

func exactOf(ctx *value.Context, v value.Value) decimal.Decimal {
	// Past these magnitudes, no such column tells two numbers apart.
	const tiny, huge = 1e-16, 1e20
	f := ctx.ToDouble(v)
	if size := math.Abs(f); size > huge || size < tiny && size != 0 {
		v = value.Double(math.Copysign(min(max(size, tiny), huge), f))
	} else if size < 1<<53 {
		v = value.Double(f)
	}
	var quiet value.Context
	return quiet.ToDecimal(v)
}

// toYear reads a constant of two digits as a YEAR column would store it.
func toYear(e Expr) Expr {
	quoted := HasCollation(e.Type())
	return ConvertBy(e, widestDecimal(), func(ctx *value.Context, v value.Value) value.Value {
		d := exactOf(ctx, v)
		n, ok := d.Int64()
		zeroIs2000 := quoted && strings.Contains(v.Str(), "0") && v.Str() != "0000"
		if !ok || n < 0 || n > 99 || n == 0 && !zeroIs2000 {
			return value.Decimal(d)
		}
		return value.Decimal(decimal.FromInt(int64(temporal.FullYear(int(n)))))
	})
}

// An ordering compares two values, neither of them NULL.
type ordering func(a, b value.Value) int

// orderingOf returns the ordering of operands that have been coerced.
func orderingOf(operands ...Expr) ordering {
	if ordersAsInt(operands...) {
		return func(a, b value.Value) int { return cmp.Compare(a.Int(), b.Int()) }
	}
	t := operands[slices.IndexFunc(operands, func(e Expr) bool { return e.Type().Code != value.TypeNull })].Type()
	if HasCollation(t) {
		return func(a, b value.Value) int { return t.Collation.Compare(a.Str(), b.Str()) }
	}
	return func(a, b value.Value) int { return value.Compare(a, b, t) }
}

// ordersAsInt reports whether coerced operands order as their values' Int does.
// Two TIMESTAMPs do not, in the hour that a zone repeats.
func ordersAsInt(operands ...Expr) bool {
	return !All(operands, func(e Expr) bool { return e.Type().Code == value.TypeTimestamp }) &&
		All(operands, func(e Expr) bool {
			c := classOf(e.Type())
			return e.Type().Kind() == value.KindInt || c == classDate || c == classTime || c == classNull
		})
}
