package expr

import "github.com/percolite/percolite/sql/value"

// A Body computes a function from its converted arguments. It must not keep args.
type Body func(x Invocation, args []value.Value) (value.Value, error)

// Strictly compiles f so that the first NULL argument is the result.
func Strictly(f Body) Compiler { return eagerly(f, true) }

// Leniently compiles f so that it sees every argument.
func Leniently(f Body) Compiler { return eagerly(f, false) }

func eagerly(f Body, nullStops bool) Compiler {
	return func(c *Call) Evaluator {
		return func(env *Env) (value.Value, error) {
			s := &env.Scratch
			base := len(s.stack)
			defer s.pop(base)
			for _, operand := range c.Operands {
				v, err := operand.Eval(env)
				if err != nil || nullStops && v.IsNull() {
					return value.Null, err
				}
				s.stack = append(s.stack, v)
			}
			return f(Invocation{env, c}, s.stack[base:])
		}
	}
}

// Singly compiles a function of one argument that is not NULL.
func Singly(f func(x Invocation, v value.Value) (value.Value, error)) Compiler {
	return func(c *Call) Evaluator {
		arg := c.Operands[0]
		return func(env *Env) (value.Value, error) {
			v, err := arg.Eval(env)
			if err != nil || v.IsNull() {
				return value.Null, err
			}
			return f(Invocation{env, c}, v)
		}
	}
}

// Pairwise compiles a function of two arguments that are not NULL. It evaluates both in any case.
func Pairwise(f func(x Invocation, a, b value.Value) (value.Value, error)) Compiler {
	return func(c *Call) Evaluator {
		left, right := c.Operands[0], c.Operands[1]
		return func(env *Env) (value.Value, error) {
			a, err := left.Eval(env)
			if err != nil {
				return value.Null, err
			}
			b, err := right.Eval(env)
			if err != nil || a.IsNull() || b.IsNull() {
				return value.Null, err
			}
			return f(Invocation{env, c}, a, b)
		}
	}
}
