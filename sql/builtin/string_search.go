package builtin

import (
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/value"
)

// The functions that look for one string in others, under a collation.

func locate(x expr.Invocation, args []value.Value) (value.Value, error) {
	from := 1
	if len(args) > 2 {
		from = countOf(args[2])
	}
	return positionOf(x, collationOf(x, 1), args[0].Str(), args[1].Str(), from)
}

func instr(x expr.Invocation, args []value.Value) (value.Value, error) {
	return positionOf(x, collationOf(x, 0), args[1].Str(), args[0].Str(), 1)
}

// positionOf counts characters from 1, and gives 0 if sought is not there.
func positionOf(x expr.Invocation, c value.Collation, sought, s string, from int) (value.Value, error) {
	if from < 1 || from > 1 && from-1 > c.Length(s) {
		return value.Int(0), nil
	}
	s = s[c.Offset(s, from-1):]
	pace := x.Pace()
	at := c.Index(&pace, s, sought)
	if at < 0 {
		return value.Int(0), pace.Err
	}
	return value.Int(int64(from + c.Length(s[:at]))), nil
}

// comparingStrings is a function of two strings that needs a collation to compare them by.
func comparingStrings(r result[int64], f func(x expr.Invocation, a, b value.Value) (value.Value, error)) expr.Function {
	compare := infallible(takes(asString, asString), r.typeOf, expr.Pairwise(f))
	return expr.Custom(2, 2, func(b *expr.Binding) (expr.Expr, error) {
		if _, err := value.ComparisonCollation(b.Name, expr.TypesOf(b.Args)...); err != nil {
			return nil, err
		}
		return compare.Bind(b)
	})
}

func strcmp(x expr.Invocation, a, b value.Value) (value.Value, error) {
	return value.Int(int64(collationOf(x, 0).Compare(a.Str(), b.Str()))), nil
}

// bindFindInSet gives, for a SET column, the member's place in the column's definition.
func bindFindInSet(b *expr.Binding) (expr.Expr, error) {
	sought, set := b.Args[0], b.Args[1].Type()
	if _, isColumn := b.Args[1].(*expr.Column); !isColumn || set.Code != value.TypeSet {
		return comparingStrings(givesInt(3), findInSet).Bind(b)
	}
	b.Args[0] = expr.ToString(sought, set.Collation)
	return b.Finish(expr.IntType(3, false).WithNotNull(expr.All(b.Args, expr.IsNotNull)),
		expr.Pairwise(func(_ expr.Invocation, name, members value.Value) (value.Value, error) {
			at := slices.IndexFunc(set.Members, func(member string) bool {
				return set.Collation.Compare(member, name.Str()) == 0
			})
			if at < 0 || members.Uint()>>at&1 == 0 {
				return value.Int(0), nil
			}
			return value.Int(int64(at + 1)), nil
		})), nil
}

func findInSet(x expr.Invocation, sought, list value.Value) (value.Value, error) {
	// Trailing spaces count here, whatever the collation, so both sides end in a comma.
	wanted, position, pace := sought.Str()+",", int64(0), x.Pace()
	for member := range strings.SplitSeq(list.Str(), ",") {
		position++
		if list.Str() == "" || !pace.Step(len(wanted)) {
			break
		}
		if collationOf(x, 0).Compare(member+",", wanted) == 0 {
			return value.Int(position), nil
		}
	}
	return value.Int(0), pace.Err
}

// bindField compares all as strings if they all are, as exact numbers if they all are, and otherwise as DOUBLE.
func bindField(b *expr.Binding) (expr.Expr, error) {
	sig, exact := takes(asDouble.repeated()), func(e expr.Expr) bool {
		return e.Type().Code == value.TypeNull ||
			!expr.HasCollation(e.Type()) && expr.NumericType(e.Type()).Code != value.TypeDouble
	}
	if expr.All(b.Args, func(e expr.Expr) bool { return !e.Type().IsNumber() && e.Type().Code != value.TypeBit }) {
		sig = takes(asString, asLikeFirst.repeated())
	} else if expr.All(b.Args, exact) {
		sig = takes(asNumber.repeated())
	}
	if err := convertArguments(b, sig); err != nil {
		return nil, err
	}
	return b.Finish(expr.IntType(3, false).WithNotNull(true), expr.Leniently(field)), nil
}

func field(x expr.Invocation, args []value.Value) (value.Value, error) {
	t := x.Call.Args[0].Type()
	at := slices.IndexFunc(args[1:], func(v value.Value) bool { return !v.IsNull() && value.Compare(args[0], v, t) == 0 })
	return value.Int(int64(at + 1)), nil
}
