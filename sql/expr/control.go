package expr

import (
	"iter"
	"slices"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var errReservedSyntax = sqlerr.Define(1382, "HY000",
	"The '%s' syntax is reserved for purposes internal to the MySQL server")

var controlFunctions = map[string]Function{
	OpCase:       Custom(1, Unlimited, func(b *Binding) (Expr, error) { return choice(OpCase, b.Args) }),
	OpSimpleCase: Custom(2, Unlimited, bindSimpleCase),
	"if":         Custom(3, 3, func(b *Binding) (Expr, error) { return choice(b.Name, b.Args) }),
	"ifnull":     Custom(2, 2, bindCoalesce),
	"coalesce":   Custom(1, Unlimited, bindCoalesce),
	"nullif":     Custom(2, 2, bindNullIf),
	"any_value":  Custom(1, 1, bindCoalesce),
	"name_const": Custom(2, 2, bindNameConst),
	"greatest":   extreme(1),
	"least":      extreme(-1),
	"interval":   Custom(2, Unlimited, bindInterval),
}

// Unify converts results to their common type, which it returns.
func Unify(op string, results []Expr) (*value.Type, error) {
	t, err := value.CommonType(op, TypesOf(results)...)
	if err != nil {
		return nil, err
	}
	t = PlainType(t)
	for i, e := range results {
		if t.Code == value.TypeDecimal && !sameValues(e.Type(), t) {
			results[i] = NewConversion(e, t) // not folded, so that AsStored can undo it
		} else {
			results[i] = Convert(e, t)
		}
	}
	return t.WithNotNull(All(results, IsNotNull)), nil
}

// PlainType is the type that t's values have once a function has passed them on: ENUM and SET become strings.
func PlainType(t *value.Type) *value.Type {
	if t.Code == value.TypeEnum || t.Code == value.TypeSet {
		return value.StringType(t.CharLength(), t.Collation, t.Coercibility).WithNotNull(t.NotNull)
	}
	return t
}

// choice takes pairs of a condition and a result, and then the result for when no condition holds.
func choice(name string, args []Expr) (Expr, error) {
	for i := 0; i < len(args)-1; i += 2 {
		if number := numberBehind(args[i], ToDouble); number != nil {
			args[i] = number
		}
	}
	results := resultsOf(args)
	t, err := Unify(name, results)
	if err != nil {
		return nil, err
	}
	for result := range resultPlaces(args) {
		own := (*result).Type()
		if t.Code == value.TypeDecimal || t.IsString() && (own.HexLiteral || own.IsTemporal()) {
			// Not folded, so that AsWritten and chosenAs can undo it.
			results[0] = NewConversion(*result, t)
		}
		*result, results = results[0], results[1:]
	}
	return NewCall(name, t, compileChoice, args...), nil
}

func resultsOf(args []Expr) (results []Expr) {
	for result := range resultPlaces(args) {
		results = append(results, *result)
	}
	return results
}

// resultPlaces yields the places of the results among the arguments of a choice.
func resultPlaces(args []Expr) iter.Seq[*Expr] {
	return func(yield func(*Expr) bool) {
		for i := 1; i <= len(args); i += 2 {
			if !yield(&args[min(i, len(args)-1)]) {
				return
			}
		}
	}
}

// AsWritten returns e for use as text or as a column sent to the client. There,
// and nowhere else, a DECIMAL from IF or CASE has the scale of the branch that
// gave it, so that IF(1, 0, 2.50) shows as 0, and one from a variable its own.
func AsWritten(e Expr) Expr {
	c, ok := e.(*Call)
	if !ok || c.Typ.Code != value.TypeDecimal {
		return e
	}
	args := slices.Clone(c.Args)
	switch c.Name {
	case OpConvert:
		if read, ok := args[0].(*Call); ok && read.Name == opVariable {
			return read
		}
		return e
	case opWith:
		args[len(args)-1] = AsWritten(args[len(args)-1])
	case OpCase, "if":
		for result := range resultPlaces(args) {
			if conversion, ok := (*result).(*Call); ok && conversion.Name == OpConvert {
				*result = ToDecimal(AsWritten(conversion.Args[0]))
			}
		}
	default:
		return e
	}
	return c.WithChildren(args)
}

// AsStored returns e for assignment to a column of type to. A string column gets
// a DECIMAL with the digits that it was computed with, not padded to the scale of its type.
func AsStored(e Expr, to *value.Type) Expr {
	if !to.IsString() {
		return AsWritten(e)
	}
	return unpadded(e)
}

func unpadded(e Expr) Expr {
	c, ok := e.(*Call)
	if !ok || c.Typ.Code != value.TypeDecimal {
		return e
	}
	if c.Name == OpConvert && classOf(c.Args[0].Type()) == classExact {
		return ToDecimal(unpadded(c.Args[0]))
	}
	args := make([]Expr, len(c.Args))
	for i, arg := range c.Args {
		args[i] = unpadded(arg)
	}
	return c.WithChildren(args)
}

func compileChoice(c *Call) Evaluator {
	return func(env *Env) (value.Value, error) {
		rest := c.Operands
		for ; len(rest) > 1; rest = rest[2:] {
			holds, err := Holds(rest[0], env)
			if err != nil {
				return value.Null, err
			}
			if holds {
				return rest[1].Eval(env)
			}
		}
		return rest[0].Eval(env)
	}
}

func bindSimpleCase(b *Binding) (Expr, error) {
	return withSubject(b.Args[0], func(subject Expr) (Expr, error) {
		args, compared := b.Args[1:], []Expr{subject}
		for i := 0; i < len(args)-1; i += 2 {
			compared = append(compared, args[i])
		}
		// Strings all meet in one collation.
		if classesOf(compared...).within(classString) {
			if _, err := b.coerce(OpCase, compared...); err != nil {
				return nil, err
			}
		}
		for i, candidate := range compared[1:] {
			operands, err := b.coerce(OpCase, compared[0], candidate)
			if err != nil {
				return nil, err
			}
			args[2*i] = newComparison(OpEQ, operands...)
		}
		return choice(OpCase, args)
	})
}

func bindCoalesce(b *Binding) (Expr, error) {
	t, err := Unify(b.Name, b.Args)
	if err != nil {
		return nil, err
	}
	return b.Finish(t.WithNotNull(slices.ContainsFunc(b.Args, IsNotNull)), func(c *Call) Evaluator {
		return func(env *Env) (v value.Value, err error) {
			for _, operand := range c.Operands {
				v, err = operand.Eval(env)
				if err != nil || !v.IsNull() {
					break
				}
			}
			return v, err
		}
	}), nil
}

func bindNullIf(b *Binding) (Expr, error) {
	return withSubject(b.Args[0], func(subject Expr) (Expr, error) {
		equal, err := b.compare(OpEQ, subject, b.Args[1])
		if err != nil {
			return nil, err
		}
		t := subject.Type()
		if t.IsTemporal() || t.Code == value.TypeYear {
			subject = ToString(subject, b.Collation)
		}
		result, err := choice("if", []Expr{equal, NewLiteral(value.Null), subject})
		if err != nil || !t.IsTemporal() {
			return result, err
		}
		return ToString(result, t.TextCollation()), nil
	})
}

func bindNameConst(b *Binding) (Expr, error) {
	name, isConst := b.Args[0].(*Const)
	operand := b.Args[1]
	if c, ok := operand.(*Call); ok && c.Name == opCollate {
		operand = c.Args[0]
	}
	if _, ok := operand.(*Const); !ok || !isConst {
		return nil, sqlerr.WrongArguments.New("NAME_CONST")
	}
	if name.Value.IsNull() {
		return nil, errReservedSyntax.New("NAME_CONST")
	}
	return b.Args[1], nil
}

func bindInterval(b *Binding) (Expr, error) {
	if !classesOf(b.Args...).within(classExact) {
		for i, arg := range b.Args {
			b.Args[i] = ToDouble(arg)
		}
	}
	order := orderingOf(b.Args...)
	return b.Finish(IntType(2, false).WithNotNull(true),
		Leniently(func(_ Invocation, args []value.Value) (value.Value, error) {
			if args[0].IsNull() {
				return value.Int(-1), nil
			}
			for i, bound := range args[1:] {
				if !bound.IsNull() && order(args[0], bound) < 0 {
					return value.Int(int64(i)), nil
				}
			}
			return value.Int(int64(len(args) - 1)), nil
		})), nil
}
