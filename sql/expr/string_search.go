package expr

import (
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/value"
)

// The functions that look for one string in others, under a collation.

func locate(x invocation, args []value.Value) (value.Value, error) {
	from := 1
	if len(args) > 2 {
		from = countOf(args[2])
	}
	return x.positionOf(x.collationOf(1), args[0].Str(), args[1].Str(), from)
}

func instr(x invocation, args []value.Value) (value.Value, error) {
	return x.positionOf(x.collationOf(0), args[1].Str(), args[0].Str(), 1)
}

// positionOf counts characters from 1, and gives 0 if sought is not there.
func (x invocation) positionOf(c value.Collation, sought, s string, from int) (value.Value, error) {
	if from < 1 || from > 1 && from-1 > c.Length(s) {
		return value.Int(0), nil
	}
	s = s[c.Offset(s, from-1):]
	pace := x.pace()
	at := c.Index(&pace, s, sought)
	if at < 0 {
		return value.Int(0), pace.Err
	}
	return value.Int(int64(from + c.Length(s[:at]))), nil
}

// comparingStrings is a function of two strings that needs a collation to compare them by.
func comparingStrings(r result[int64], f func(x invocation, a, b value.Value) (value.Value, error)) builtin {
	compare := infallible(takes(asString, asString), r.typeOf, pairwise(f))
	return custom(2, 2, func(b *binding) (Expr, error) {
		if _, err := value.ComparisonCollation(b.name, typesOf(b.args)...); err != nil {
			return nil, err
		}
		return compare.bind(b)
	})
}

func strcmp(x invocation, a, b value.Value) (value.Value, error) {
	return value.Int(int64(x.collationOf(0).Compare(a.Str(), b.Str()))), nil
}

// bindFindInSet gives, for a SET column, the member's place in the column's definition.
func bindFindInSet(b *binding) (Expr, error) {
	sought, set := b.args[0], b.args[1].Type()
	if _, isColumn := b.args[1].(*Column); !isColumn || set.Code != value.TypeSet {
		return comparingStrings(givesInt(3), findInSet).bind(b)
	}
	b.args[0] = toString(sought, set.Collation)
	return b.call(intType(3, false).WithNotNull(all(b.args, isNotNull)), pairwise(func(_ invocation, name, members value.Value) (value.Value, error) {
		at := slices.IndexFunc(set.Members, func(member string) bool { return set.Collation.Compare(member, name.Str()) == 0 })
		if at < 0 || members.Uint()>>at&1 == 0 {
			return value.Int(0), nil
		}
		return value.Int(int64(at + 1)), nil
	})), nil
}

func findInSet(x invocation, sought, list value.Value) (value.Value, error) {
	// Trailing spaces count here, whatever the collation, so both sides end in a comma.
	wanted, position, pace := sought.Str()+",", int64(0), x.pace()
	for member := range strings.SplitSeq(list.Str(), ",") {
		if position++; list.Str() == "" || !pace.Step(len(wanted)) {
			break
		}
		if x.collationOf(0).Compare(member+",", wanted) == 0 {
			return value.Int(position), nil
		}
	}
	return value.Int(0), pace.Err
}

// bindField compares all as strings if they all are, as exact numbers if they all are, and otherwise as DOUBLE.
func bindField(b *binding) (Expr, error) {
	sig, exact := takes(asDouble.repeated()), func(e Expr) bool {
		return e.Type().Code == value.TypeNull || !hasCollation(e.Type()) && numericType(e.Type()).Code != value.TypeDouble
	}
	if all(b.args, func(e Expr) bool { return !e.Type().IsNumber() && e.Type().Code != value.TypeBit }) {
		sig = takes(asString, asLikeFirst.repeated())
	} else if all(b.args, exact) {
		sig = takes(asNumber.repeated())
	}
	if err := b.convertArguments(sig); err != nil {
		return nil, err
	}
	return b.call(intType(3, false).WithNotNull(true), leniently(field)), nil
}

func field(x invocation, args []value.Value) (value.Value, error) {
	t := x.call.Args[0].Type()
	at := slices.IndexFunc(args[1:], func(v value.Value) bool { return !v.IsNull() && value.Compare(args[0], v, t) == 0 })
	return value.Int(int64(at + 1)), nil
}
