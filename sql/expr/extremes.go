package expr

import (
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/temporal"
)

// extreme is GREATEST if sign is 1, and LEAST if it is -1.
func extreme(sign int) Function {
	return Custom(2, Unlimited, func(b *Binding) (Expr, error) {
		for i, arg := range b.Args {
			if arg.Type().Code == value.TypeJSON {
				b.Args[i] = warnedJSONText(arg, "comparison of JSON in the LEAST and GREATEST operators")
			}
		}
		if present := classesOf(b.Args...); present.has(classDate) && !present.within(classDate, classTime) {
			return bindExtremeDate(b, sign)
		}
		t, err := Unify(b.Name, b.Args)
		if err == nil && t.IsString() {
			_, err = value.ComparisonCollation(b.Name, t)
		}
		if err != nil {
			return nil, err
		}
		return b.Finish(t, compileExtreme(sign, t)), nil
	})
}

// bindExtremeDate compares dates with strings or numbers as dates, and gives a string.
func bindExtremeDate(b *Binding, sign int) (Expr, error) {
	var dates []*value.Type
	for _, t := range TypesOf(b.Args) {
		if t.IsTemporal() {
			dates = append(dates, t)
		}
	}
	t, err := value.CommonType(b.Name, dates...)
	if err != nil {
		return nil, err
	}
	collation := b.Collation
	for i, arg := range b.Args {
		scale := SecondDigits(arg.Type())
		if v, ok := b.Constant(i); ok && !v.IsNull() {
			scale = b.BindingEnv().ToDateTime(v).Scale()
		}
		if t.Code != value.TypeDate {
			t = value.TemporalType(value.TypeDateTime, max(t.Scale, scale))
		}
		if arg.Type().Kind() == value.KindBytes {
			collation = value.CollationBinary
		}
	}
	widest := value.TemporalType(value.TypeDateTime, temporal.MaxScale)
	length := t.CharLength()
	for i, arg := range b.Args {
		length = max(length, b.LengthOf(i))
		if arg.Type().Code == value.TypeTime {
			b.Args[i] = ToDateTime(arg)
		}
	}
	text := value.StringType(length, collation, value.CoercibilityNumeric)
	c := b.Finish(text, Strictly(func(x Invocation, args []value.Value) (value.Value, error) {
		dates := make([]value.Value, len(args))
		for i, v := range args {
			dates[i] = v
			if !x.Call.Args[i].Type().IsTemporal() {
				dates[i] = x.ToCalendarDate(v)
			}
			if dates[i].IsNull() {
				dates[i] = value.DateTime(temporal.DateTime{}, 0)
			}
		}
		if best := extremeOf(dates, sign, widest); best.DateTime() != (temporal.DateTime{}) {
			date, err := x.Convert(best, widest, t)
			if date.IsNull() {
				return date, err
			}
			return x.Text(date.String()), err
		}
		// The winner is no date, so the texts decide.
		for i, v := range args {
			args[i] = x.Text(v.String())
		}
		return extremeOf(args, sign, text), nil
	}))
	c.Detail = comparesDates
	return c, nil
}

// comparesDates is the detail of a LEAST or GREATEST that gives the text of a date.
const comparesDates = "dates"

func compileExtreme(sign int, t *value.Type) Compiler {
	return Strictly(func(_ Invocation, args []value.Value) (value.Value, error) {
		return extremeOf(args, sign, t), nil
	})
}

func extremeOf(values []value.Value, sign int, t *value.Type) value.Value {
	best := values[0]
	for _, v := range values[1:] {
		if order := value.Compare(v, best, t); order*sign > 0 || order == 0 && sign > 0 {
			best = v
		}
	}
	return best
}
