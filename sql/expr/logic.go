package expr

import (
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var logicalOperators = map[string]Function{
	OpAnd: Custom(1, Unlimited, func(b *Binding) (Expr, error) { return conjunction(conditions(b.Args)...), nil }),
	OpOr:  Custom(1, Unlimited, func(b *Binding) (Expr, error) { return disjunction(conditions(b.Args)...), nil }),
	OpNot: predicate(1, Singly(func(x Invocation, v value.Value) (value.Value, error) {
		return value.Bool(!x.IsTrue(v)), nil
	})),
	OpXor:     predicate(2, Pairwise(exclusiveOr)),
	OpIsNull:  test(func(_ *Env, v value.Value) bool { return v.IsNull() }),
	OpIsTrue:  test(func(env *Env, v value.Value) bool { return env.IsTrue(v) }),
	OpIsFalse: test(func(env *Env, v value.Value) bool { return !v.IsNull() && !env.IsTrue(v) }),
}

var warnJSONCondition = sqlerr.Define(3986, "HY000", "Evaluating a JSON value in SQL boolean context does an implicit "+
	"comparison against JSON integer 0; if this is not what you want, consider converting JSON to a SQL numeric type "+
	"with JSON_VALUE RETURNING")

// AsCondition returns e for use as a truth value. JSON is true unless it is the number 0, even if it is JSON's false.
func AsCondition(e Expr) Expr {
	if number := numberBehind(e, ToDouble); number != nil {
		return number
	}
	if e.Type().Code != value.TypeJSON {
		return e
	}
	zero := value.JSONOf(value.Int(0), nil)
	return newPredicate("json condition", Singly(func(x Invocation, v value.Value) (value.Value, error) {
		x.WarnOnce(warnJSONCondition)
		return value.Bool(v.JSON().Compare(zero) != 0), nil
	}), e)
}

func conditions(args []Expr) []Expr {
	for i, arg := range args {
		args[i] = AsCondition(arg)
	}
	return args
}

// predicate is a truth value that is NULL only if an operand is.
func predicate(operands int, compile Compiler) Function {
	return Custom(operands, operands, func(b *Binding) (Expr, error) {
		return newPredicate(b.Name, compile, conditions(b.Args)...), nil
	})
}

func newPredicate(name string, compile Compiler, args ...Expr) *Call {
	return NewCall(name, BooleanType(All(args, IsNotNull)), compile, args...)
}

func exclusiveOr(x Invocation, a, b value.Value) (value.Value, error) {
	return value.Bool(x.IsTrue(a) != x.IsTrue(b)), nil
}

// test is a truth value that is never NULL.
func test(holds func(env *Env, v value.Value) bool) Function {
	return Custom(1, 1, func(b *Binding) (Expr, error) {
		if b.Name != OpIsNull {
			b.Args[0] = AsCondition(b.Args[0])
		}
		return b.Finish(BooleanType(true), func(c *Call) Evaluator {
			operand := c.Operands[0]
			return func(env *Env) (value.Value, error) {
				v, err := operand.Eval(env)
				return value.Bool(holds(env, v)), err
			}
		}), nil
	})
}

func conjunction(terms ...Expr) Expr { return connect(OpAnd, false, terms) }

func disjunction(terms ...Expr) Expr { return connect(OpOr, true, terms) }

// connect joins terms, of which the first whose truth is decisive gives the result.
func connect(name string, decisive bool, terms []Expr) Expr {
	if len(terms) == 1 && terms[0].Type().Boolean {
		return terms[0]
	}
	return newPredicate(name, func(c *Call) Evaluator {
		return func(env *Env) (value.Value, error) {
			result := value.Bool(!decisive)
			for _, term := range c.Operands {
				v, err := term.Eval(env)
				switch {
				case err != nil:
					return value.Null, err
				case v.IsNull():
					result = value.Null
				case truthOf(env, v) == decisive:
					return value.Bool(decisive), nil
				}
			}
			return result, nil
		}
	}, terms...)
}

// truthOf spares the result of a predicate the general conversion.
func truthOf(env *Env, v value.Value) bool {
	if v.Kind() == value.KindInt {
		return v.Int() != 0
	}
	return env.IsTrue(v)
}
