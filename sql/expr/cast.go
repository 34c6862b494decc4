package expr

import (
	"math"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/collate"
	"github.com/percolite/percolite/sql/value/decimal"
	"github.com/percolite/percolite/sql/value/temporal"
)

const opCast, opCollate = "cast", "collate"

// Cast is CAST(e AS to). A Length of -1 in to was not specified, and a string
// type without a collation takes the connection's.
func (s Settings) Cast(e Expr, to *value.Type) (Expr, error) {
	if IsRow(e) {
		return nil, sqlerr.OperandColumns.New(1)
	}
	if to.IsString() {
		e = AsWritten(e)
	} else if t := e.Type(); to.Code == value.TypeJSON && (t.Boolean || t.Members != nil || t.Code == value.TypeYear) {
		e = ToJSONValue(e)
	} else if to.IsNumber() {
		e = castSource(e, to)
	}
	from := e.Type()
	target, err := s.CastTarget(e, *to)
	if err != nil {
		return nil, err
	}
	t := target
	if target.IsString() {
		t = value.StringType(target.Length, target.Collation, value.CoercibilityColumn)
	} else if from.NotNull && target.IsNumber() {
		t = target.WithNotNull(true)
	}
	pads := target.Code == value.TypeChar && target.Collation == value.CollationBinary
	c := NewCall(opCast, t, Singly(func(x Invocation, v value.Value) (value.Value, error) {
		if pads && x.TooLarge(int64(target.Length)) {
			return value.Null, nil
		}
		return x.Cast(v, from, target, x.Call.Detail)
	}), e)
	c.Detail = CastTargetName(target)
	return c, nil
}

// castSource returns what a CAST of e to a type of number reads. One to an integer takes a string by its text.
func castSource(e Expr, to *value.Type) Expr {
	convert := ToDecimal
	switch c, isCall := e.(*Call); {
	case to.IsInteger() && (!isCall || c.Typ.IsString() && c.Detail != comparesDates):
		return withinBigInt(e)
	case to.IsInteger():
		convert = ToSigned
	case to.Code != value.TypeDecimal:
		convert = ToDouble
	}
	if number := numberBehind(e, convert); number != nil {
		return number
	}
	if to.IsInteger() {
		return withinBigInt(e)
	}
	return e
}

var castFunctions = map[string]Function{"convert": Custom(2, 2, bindConvertUsing)}

// bindConvertUsing is CONVERT(e USING charset), whose second argument is the name.
func bindConvertUsing(b *Binding) (Expr, error) {
	name, _ := b.Constant(1)
	collation, ok := collate.LookupCharset(name.Str())
	if !ok {
		return nil, sqlerr.UnknownCharset.New(name.Str())
	}
	return b.Cast(b.Args[0], &value.Type{Code: value.TypeVarchar, Length: -1, Collation: collation})
}

// CastTarget checks the type that a CAST names, and fills in what it leaves out.
func (s Settings) CastTarget(e Expr, to value.Type) (*value.Type, error) {
	scale := max(to.Scale, 0)
	switch {
	case to.IsInteger():
		return IntType(21, to.Unsigned), nil
	case to.Code == value.TypeDecimal:
		return decimalTarget(e, to.Length, scale)
	case to.Code == value.TypeDouble:
		return DoubleType(), nil
	case to.Code == value.TypeFloat:
		return &value.Type{Code: value.TypeFloat, Length: DoubleType().Length, Scale: value.FreeScale}, nil
	case to.Code == value.TypeYear:
		return &value.Type{Code: value.TypeYear, Length: 4}, nil
	case to.IsTemporal() && scale > temporal.MaxScale:
		return nil, sqlerr.TooBigPrecision.New(scale, "CAST", temporal.MaxScale)
	case to.IsTemporal():
		return value.TemporalType(to.Code, scale), nil
	case to.IsString():
		return s.stringTarget(e, to)
	}
	to.Length, to.NotNull = max(to.Length, 0), false
	return &to, nil
}

func decimalTarget(e Expr, precision, scale int) (*value.Type, error) {
	const defaultPrecision = 10
	if precision <= 0 && scale == 0 {
		precision = defaultPrecision
	}
	switch {
	case precision < scale:
		return nil, sqlerr.ScaleOverPrecision.New("")
	case precision > decimal.MaxPrecision:
		return nil, sqlerr.TooBigPrecision.New(precision, e.String(), decimal.MaxPrecision)
	case scale > decimal.MaxScale:
		return nil, sqlerr.TooBigScale.New(scale, e.String(), decimal.MaxScale)
	}
	return value.DecimalType(precision, scale), nil
}

// stringTarget is a CHAR if the cast cuts or pads to a length, and otherwise a VARCHAR.
func (s Settings) stringTarget(e Expr, to value.Type) (*value.Type, error) {
	if to.Collation == 0 {
		to.Collation = s.Collation
	}
	if to.Length > math.MaxUint32 {
		return nil, sqlerr.DisplayWidth.New("cast as char", math.MaxUint32)
	}
	if to.Length < 0 {
		return value.VarcharType(ToString(e, to.Collation).Type().CharLength(), to.Collation), nil
	}
	return &value.Type{Code: value.TypeChar, Length: to.Length, Collation: to.Collation}, nil
}

// CastTargetName spells a type as CAST does.
func CastTargetName(t *value.Type) string {
	switch {
	case t.IsInteger() && t.Unsigned:
		return "unsigned"
	case t.IsInteger():
		return "signed"
	case t.Code == value.TypeVarchar:
		return "char charset " + t.Collation.Charset()
	}
	return t.SQL()
}

// Collate is e COLLATE name.
func Collate(e Expr, name string) (Expr, error) {
	collation, ok := collate.Lookup(name)
	if !ok {
		return nil, sqlerr.UnknownCollation.New(name)
	}
	if IsRow(e) {
		return nil, sqlerr.OperandColumns.New(1)
	}
	from := e.Type()
	if charset := from.TextCollation().Charset(); from.TextCoercibility() != value.CoercibilityNumeric &&
		charset != collation.Charset() {
		return nil, sqlerr.CollationMismatch.New(collation.Name(), charset)
	}
	t := value.StringType(from.CharLength(), collation, value.CoercibilityExplicit)
	c := NewCall(opCollate, t, func(c *Call) Evaluator { return c.Operands[0].Eval }, ToString(e, collation))
	c.Detail = collation.Name()
	return c, nil
}
