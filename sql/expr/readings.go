package expr

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/decimal"
	"github.com/percolite/percolite/sql/value/temporal"
)

// MySQL asks an expression for a number or a time, where we convert its value.
// The two differ for the few expressions that know more than their value tells.

// numberBehind returns what convert makes of the number that such an expression stands for, or nil.
func numberBehind(e Expr, convert func(Expr) Expr) Expr {
	c, ok := e.(*Call)
	if ok && c.Typ.Code == value.TypeJSON && (c.Name == "coalesce" || c.Name == "ifnull") {
		return convert(leadingNumeral(e))
	}
	if !ok || !isTextOfTime(e) {
		return chosenAs(e, convert)
	}
	anyMoment := value.TemporalType(value.TypeDateTime, temporal.MaxScale)
	switch c.Name {
	case "dayname":
		return convert(ConvertBy(c.Args[0], IntType(1, false), func(_ *value.Context, v value.Value) value.Value {
			return value.Int(int64(temporal.DaysSince(time.Monday, v.DateTime().DayNumber())))
		}))
	case "addtime", "subtime":
		return convert(ConvertBy(e, anyMoment, (*value.Context).ToTimeOrDateTime))
	case "least", "greatest":
		return convert(toDateOrZero(e))
	}
	return convert(ConvertBy(e, anyMoment, (*value.Context).ToDateTime))
}

// isTextOfTime reports whether e computes a date, a time or a weekday, and gives it as a string.
func isTextOfTime(e Expr) bool {
	c, ok := e.(*Call)
	if !ok || !c.Typ.IsString() {
		return false
	}
	switch c.Name {
	case "dayname", "date_add", "date_sub", "adddate", "subdate", "addtime", "subtime":
		return true
	}
	return c.Detail == comparesDates
}

// chosenAs returns an IF or CASE of strings or times with each branch converted from its own type.
// It returns nil for anything else, and if that would make no difference.
func chosenAs(e Expr, convert func(Expr) Expr) Expr {
	if !hidesBranchTypes(e) {
		return nil
	}
	c := e.(*Call)
	args := slices.Clone(c.Args)
	for result := range resultPlaces(args) {
		*result = convert(ownBranch(*result))
	}
	chosen, _ := choice(c.Name, args) // only strings can fail to agree
	return chosen
}

func hidesBranchTypes(e Expr) bool {
	c, ok := e.(*Call)
	if !ok || c.Name != "if" && c.Name != OpCase || !c.Typ.IsString() && !c.Typ.IsTemporal() {
		return false
	}
	return slices.ContainsFunc(resultsOf(c.Args), func(branch Expr) bool {
		return ownBranch(branch) != branch || isTextOfTime(branch) || hidesBranchTypes(branch)
	})
}

// ownBranch undoes the conversion of a branch to the type of its IF or CASE, unless the branch is plain text.
func ownBranch(branch Expr) Expr {
	if c, ok := branch.(*Call); ok && c.Name == OpConvert {
		if t := c.Args[0].Type(); !t.IsString() || t.HexLiteral || isTextOfTime(c.Args[0]) {
			return c.Args[0]
		}
	}
	return branch
}

// doubleOf converts e to a DOUBLE of type t.
func doubleOf(e Expr, t *value.Type) Expr {
	if number := numberBehind(e, ToDouble); number != nil {
		return number
	}
	if reread := rereadAs(e, t); reread != nil {
		return reread
	}
	return convertNumber(e, t, func(ctx *value.Context, v value.Value) value.Value {
		return value.Double(ctx.ToDouble(v)).WithScale(t.Scale)
	})
}

// withinBigInt returns e for reading as an integer. A DOUBLE beyond that range is an error if it was computed.
// Otherwise it saturates, with a warning if it was stored.
func withinBigInt(e Expr) Expr {
	c, isCall := e.(*Call)
	_, isColumn := e.(*Column)
	computes := isCall && !slices.Contains([]string{"if", OpCase, opWith, opVariable, OpConvert}, c.Name)
	if !computes && !isColumn || e.Type().Code != value.TypeDouble {
		return e
	}
	stored := IsTableColumn(e)
	return NewCall(OpConvert, e.Type(), Singly(func(x Invocation, v value.Value) (value.Value, error) {
		switch {
		case math.Abs(v.Double()) <= math.MaxInt64:
		case stored:
			x.BadData(sqlerr.TruncatedValue.New("INTEGER", v.String()))
		default:
			return value.Null, sqlerr.ValueOutOfRange.New("BIGINT", x.Call.Args[0].String())
		}
		return v, nil
	}), e)
}

// convertNumber is convertBy for reading a number, which some strings give as best they can, without complaint.
func convertNumber(e Expr, t *value.Type, f func(ctx *value.Context, v value.Value) value.Value) Expr {
	if !readsQuietly(e) {
		return ConvertBy(e, t, f)
	}
	return ConvertBy(e, t, func(_ *value.Context, v value.Value) value.Value { return f(&value.Context{}, v) })
}

func readsQuietly(e Expr) bool {
	switch e := e.(type) {
	case *Column:
		return e.Typ.IsLargeString()
	case *Call:
		return e.Typ.IsString() && (e.Name == "coalesce" || e.Name == "ifnull")
	}
	return false
}

// leadingNumeral is the number that the text of a JSON value begins with, or 0. MySQL reads
// the result of COALESCE so, and finds no number in the string "3" or in true.
func leadingNumeral(e Expr) Expr {
	return ConvertBy(e, value.VarcharType(math.MaxUint8, value.CollationSystem),
		func(_ *value.Context, v value.Value) value.Value {
			return value.Text(cmp.Or(decimal.ScanNumeral(v.String()).Text, "0"))
		})
}
