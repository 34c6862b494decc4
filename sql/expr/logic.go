package expr

import "github.com/percolite/percolite/sql/value"

var logicalOperators = map[string]builtin{
	OpAnd:     custom(1, unlimited, func(b *binding) (Expr, error) { return conjunction(b.args...), nil }),
	OpOr:      custom(1, unlimited, func(b *binding) (Expr, error) { return disjunction(b.args...), nil }),
	OpNot:     predicate(1, singly(func(x invocation, v value.Value) (value.Value, error) { return value.Bool(!x.IsTrue(v)), nil })),
	OpXor:     predicate(2, pairwise(exclusiveOr)),
	OpIsNull:  test(func(_ *Env, v value.Value) bool { return v.IsNull() }),
	OpIsTrue:  test(func(env *Env, v value.Value) bool { return env.IsTrue(v) }),
	OpIsFalse: test(func(env *Env, v value.Value) bool { return !v.IsNull() && !env.IsTrue(v) }),
}

// predicate is a truth value that is NULL only if an operand is.
func predicate(operands int, compile compiler) builtin {
	return custom(operands, operands, func(b *binding) (Expr, error) {
		return newPredicate(b.name, compile, b.args...), nil
	})
}

func newPredicate(name string, compile compiler, args ...Expr) *Call {
	return newCall(name, booleanType(all(args, isNotNull)), compile, args...)
}

func exclusiveOr(x invocation, a, b value.Value) (value.Value, error) {
	return value.Bool(x.IsTrue(a) != x.IsTrue(b)), nil
}

// test is a truth value that is never NULL.
func test(holds func(env *Env, v value.Value) bool) builtin {
	return custom(1, 1, func(b *binding) (Expr, error) {
		return b.call(booleanType(true), func(c *Call) evaluator {
			operand := c.operands[0]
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
	return newPredicate(name, func(c *Call) evaluator {
		return func(env *Env) (value.Value, error) {
			result := value.Bool(!decisive)
			for _, term := range c.operands {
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
