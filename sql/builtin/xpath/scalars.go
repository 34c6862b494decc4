package xpath

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/decimal"
)

func constant(v value.Value) operand {
	return operand{scalar: func(*Evaluation, focus) value.Value { return v }}
}

// double gives NULL for what is no finite number.
func double(f float64, scale int) value.Value {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return value.Null
	}
	return value.Double(f).WithScale(scale)
}

// asDouble reads the number that text begins with, or 0, and does not warn.
func (e *Evaluation) asDouble(v value.Value) float64 {
	if v.Kind() != value.KindText {
		return e.Context.ToDouble(v)
	}
	f, _ := decimal.ScanNumeral(v.Str()).Double()
	return f
}

func scaleOf(v value.Value) int {
	switch v.Kind() {
	case value.KindInt:
		return 0
	case value.KindDouble:
		return v.Scale()
	}
	return value.FreeScale
}

func logical(isOr bool, a, b operand) operand {
	return operand{isTruth: true, scalar: func(e *Evaluation, at focus) value.Value {
		if a.holdsAt(e, at) == isOr {
			return value.Bool(isOr)
		}
		return value.Bool(b.holdsAt(e, at))
	}}
}

func arithmetic(operator string, a, b operand) operand {
	return operand{scalar: func(e *Evaluation, at focus) value.Value {
		left, right := a.valueAt(e, at), b.valueAt(e, at)
		if left.IsNull() || right.IsNull() {
			return value.Null
		}
		x, y, scale := e.asDouble(left), e.asDouble(right), max(scaleOf(left), scaleOf(right))
		switch {
		case operator == "+":
			return double(x+y, scale)
		case operator == "-":
			return double(x-y, scale)
		case operator == "*":
			return double(x*y, scale)
		case y == 0:
			e.Context.Warn(sqlerr.DivisionByZero.New())
			return value.Null
		case operator == "div":
			return double(math.Trunc(x/y), 0)
		}
		return double(math.Mod(x, y), scale)
	}}
}

// comparison holds for nodes if it does for any text directly within them.
func comparison(operator string, a, b operand) operand {
	holdsIf := [...]bool{
		strings.ContainsAny(operator, "<!"), operator != "!=" && strings.Contains(operator, "="),
		strings.ContainsAny(operator, ">!"),
	}
	return operand{isTruth: true, scalar: func(e *Evaluation, at focus) value.Value {
		rights := b.comparands(e, at)
		return value.Bool(slices.ContainsFunc(a.comparands(e, at), func(left value.Value) bool {
			return slices.ContainsFunc(rights, func(right value.Value) bool {
				return !left.IsNull() && !right.IsNull() && holdsIf[1+e.compare(left, right)]
			})
		}))
	}}
}

func (o operand) comparands(e *Evaluation, at focus) (all []value.Value) {
	if o.nodes == nil {
		return append(all, o.scalar(e, at))
	}
	for _, text := range e.textsOf(o.nodes(e, at)) {
		all = append(all, value.Text(text))
	}
	return all
}

func (e *Evaluation) compare(a, b value.Value) int {
	if a.Kind() == value.KindText && b.Kind() == value.KindText {
		return e.Collation.Compare(a.Str(), b.Str())
	}
	return cmp.Compare(e.asDouble(a), e.asDouble(b))
}

type function struct {
	least, most int
	// takesNodes is about the first argument. A function that needsFocus may stand only in a predicate.
	takesNodes, needsFocus, isTruth bool
	call                            func(invocation) value.Value
}

type invocation struct {
	*Evaluation
	at   focus
	args []operand
}

func (x invocation) holds() bool    { return x.args[0].holdsAt(x.Evaluation, x.at) }
func (x invocation) found() []focus { return x.args[0].nodes(x.Evaluation, x.at) }

// strict makes a function of the values of its arguments, which gives NULL for NULL.
func strict(call func(x invocation, args []value.Value) value.Value) func(invocation) value.Value {
	return func(x invocation) value.Value {
		args := make([]value.Value, len(x.args))
		for i, arg := range x.args {
			args[i] = arg.valueAt(x.Evaluation, x.at)
		}
		if slices.ContainsFunc(args, value.Value.IsNull) {
			return value.Null
		}
		return call(x, args)
	}
}

func numeric(f func(float64) float64) function {
	return function{least: 1, most: 1, call: strict(func(x invocation, args []value.Value) value.Value {
		return double(f(x.asDouble(args[0])), value.FreeScale)
	})}
}

var functions = map[string]function{
	"true":     {isTruth: true, call: func(invocation) value.Value { return value.Bool(true) }},
	"false":    {isTruth: true, call: func(invocation) value.Value { return value.Bool(false) }},
	"boolean":  {least: 1, most: 1, isTruth: true, call: func(x invocation) value.Value { return value.Bool(x.holds()) }},
	"not":      {least: 1, most: 1, isTruth: true, call: func(x invocation) value.Value { return value.Bool(!x.holds()) }},
	"position": {needsFocus: true, call: func(x invocation) value.Value { return value.Int(int64(x.at.position) + 1) }},
	"last":     {needsFocus: true, call: func(x invocation) value.Value { return value.Int(int64(x.at.size)) }},

	"count": {least: 1, most: 1, takesNodes: true, call: func(x invocation) value.Value {
		return value.Int(int64(len(x.found())))
	}},
	"sum": {least: 1, most: 1, takesNodes: true, call: func(x invocation) value.Value {
		sum := 0.0
		for _, text := range x.textsOf(x.found()) {
			sum += x.asDouble(value.Text(text))
		}
		return double(sum, value.FreeScale)
	}},
	"number": numeric(func(f float64) float64 { return f }),
	"floor":  numeric(math.Floor), "ceiling": numeric(math.Ceil), "round": numeric(math.RoundToEven),

	// MySQL joins two strings, and passes over any more.
	"concat": {least: 2, most: math.MaxUint8, call: strict(func(_ invocation, args []value.Value) value.Value {
		return value.Text(args[0].ToText() + args[1].ToText())
	})},
	"contains": {least: 2, most: 2, isTruth: true, call: strict(func(x invocation, args []value.Value) value.Value {
		return value.Bool(x.Collation.Index(x.Pace, args[0].ToText(), args[1].ToText()) >= 0)
	})},
	"string-length": {least: 1, most: 1, call: strict(func(x invocation, args []value.Value) value.Value {
		return value.Int(int64(x.Collation.Length(args[0].ToText())))
	})},
	"substring": {least: 2, most: 3, call: strict(substring)},
}

// substring is SQL's: a negative start counts from the end.
func substring(x invocation, args []value.Value) value.Value {
	count := func(v value.Value) int { return int(max(min(math.Round(x.asDouble(v)), math.MaxInt32), math.MinInt32)) }
	c, s, skipped := x.Collation, args[0].ToText(), count(args[1])-1
	if skipped < -1 {
		skipped += c.Length(s) + 1
	}
	if skipped < 0 {
		return value.Text("")
	}
	s = s[c.Offset(s, skipped):]
	if len(args) > 2 {
		s = s[:c.Offset(s, max(count(args[2]), 0))]
	}
	return value.Text(s)
}
