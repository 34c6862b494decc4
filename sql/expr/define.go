package expr

import "github.com/percolite/percolite/sql/value"

// strict1 is a function of one argument that cannot fail or warn, and gives NULL for NULL.
//
//	"length": strict1(asBytes, givesInt(10), func(s string) int64 { return int64(len(s)) }),
func strict1[A, R any](pa param[A], r result[R], f func(A) R) builtin {
	return infallible(takes(pa), r.typeOf, func(c *Call) evaluator {
		arg := c.operands[0]
		return func(env *Env) (value.Value, error) {
			a, err := arg.Eval(env)
			if err != nil || a.IsNull() {
				return value.Null, err
			}
			return r.wrap(c.typ, f(pa.read(a))), nil
		}
	})
}

// strict2 is as [strict1], for two arguments.
func strict2[A, B, R any](pa param[A], pb param[B], r result[R], f func(A, B) R) builtin {
	return infallible(takes(pa, pb), r.typeOf, pairwise(func(x invocation, a, b value.Value) (value.Value, error) {
		return r.wrap(x.call.typ, f(pa.read(a), pb.read(b))), nil
	}))
}

// strict3 is as [strict1], for three arguments.
func strict3[A, B, C, R any](pa param[A], pb param[B], pc param[C], r result[R], f func(A, B, C) R) builtin {
	return infallible(takes(pa, pb, pc), r.typeOf, strictly(func(x invocation, args []value.Value) (value.Value, error) {
		return r.wrap(x.call.typ, f(pa.read(args[0]), pb.read(args[1]), pc.read(args[2]))), nil
	}))
}

func infallible(sig signature, typeOf typeRule, compile compiler) builtin {
	return sig.define(func(b *binding) (Expr, error) {
		t := typeOf(b)
		// MySQL calls the results of string functions nullable.
		return b.call(t.WithNotNull(all(b.args, isNotNull) && !t.IsString()), compile), nil
	})
}

// A body computes a function from its converted arguments. It must not keep args.
type body func(x invocation, args []value.Value) (value.Value, error)

// strict is a function that gives NULL if any argument is NULL, and may itself fail, warn or give NULL.
//
//	"concat": strict(takes(asString.repeated()), givesString(totalLength), concat),
func strict[R any](sig signature, r result[R], f body) builtin {
	return sig.define(func(b *binding) (Expr, error) { return b.call(r.typeOf(b), strictly(f)), nil })
}

// lenient is as [strict], but its body sees NULL arguments too.
func lenient[R any](sig signature, r result[R], f body) builtin {
	return sig.define(func(b *binding) (Expr, error) { return b.call(r.typeOf(b), leniently(f)), nil })
}

// strictly compiles f so that the first NULL argument is the result.
func strictly(f body) compiler { return eagerly(f, true) }

// leniently compiles f so that it sees every argument.
func leniently(f body) compiler { return eagerly(f, false) }

func eagerly(f body, nullStops bool) compiler {
	return func(c *Call) evaluator {
		return func(env *Env) (value.Value, error) {
			s := &env.Scratch
			base := len(s.stack)
			defer s.pop(base)
			for _, operand := range c.operands {
				v, err := operand.Eval(env)
				if err != nil || nullStops && v.IsNull() {
					return value.Null, err
				}
				s.stack = append(s.stack, v)
			}
			return f(invocation{env, c}, s.stack[base:])
		}
	}
}

// singly compiles a function of one argument that is not NULL.
func singly(f func(x invocation, v value.Value) (value.Value, error)) compiler {
	return func(c *Call) evaluator {
		arg := c.operands[0]
		return func(env *Env) (value.Value, error) {
			v, err := arg.Eval(env)
			if err != nil || v.IsNull() {
				return value.Null, err
			}
			return f(invocation{env, c}, v)
		}
	}
}

// pairwise compiles a function of two arguments that are not NULL. It evaluates both in any case.
func pairwise(f func(x invocation, a, b value.Value) (value.Value, error)) compiler {
	return func(c *Call) evaluator {
		left, right := c.operands[0], c.operands[1]
		return func(env *Env) (value.Value, error) {
			a, err := left.Eval(env)
			if err != nil {
				return value.Null, err
			}
			b, err := right.Eval(env)
			if err != nil || a.IsNull() || b.IsNull() {
				return value.Null, err
			}
			return f(invocation{env, c}, a, b)
		}
	}
}
