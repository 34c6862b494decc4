package expr

import "github.com/percolite/percolite/sql/value"

// opWith evaluates its first operand, and then its second, in which a subject stands for that value.
const opWith = "with"

// A subject reads the value that the nearest enclosing opWith computed.
type subject struct{ typ *value.Type }

// withSubject lets build use operand many times, and yet have it evaluated once.
// An operand that is cheap and repeatable is passed as it is, for the optimizer to see.
func withSubject(operand Expr, build func(subject Expr) (Expr, error)) (Expr, error) {
	switch operand.(type) {
	case *Column, *Const, *Param:
		return build(operand)
	}
	body, err := build(&subject{operand.Type()})
	if err != nil {
		return nil, err
	}
	return newCall(opWith, body.Type(), compileWith, operand, body), nil
}

func compileWith(c *Call) evaluator {
	return func(env *Env) (value.Value, error) {
		v, err := c.operands[0].Eval(env)
		if err != nil {
			return value.Null, err
		}
		outer := env.Scratch.subject
		env.Scratch.subject = v
		v, err = c.operands[1].Eval(env)
		env.Scratch.subject = outer
		return v, err
	}
}

func (s *subject) Type() *value.Type                  { return s.typ }
func (s *subject) Eval(env *Env) (value.Value, error) { return env.Scratch.subject, nil }
func (s *subject) Children() []Expr                   { return nil }
func (s *subject) WithChildren([]Expr) Expr           { return s }
func (s *subject) String() string                     { return "<value>" }
