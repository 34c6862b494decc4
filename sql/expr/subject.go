package expr

import "github.com/percolite/percolite/sql/value"

// opWith evaluates its leading operands, and then its last, in which subjects stand for those values.
const opWith = "with"

// A subject reads one of the values that the nearest enclosing opWith computed.
type subject struct {
	typ   *value.Type
	index int
}

// withSubject lets build use operand many times, and yet have it evaluated once.
// An operand that is cheap and repeatable is passed as it is, for the optimizer to see.
func withSubject(operand Expr, build func(subject Expr) (Expr, error)) (Expr, error) {
	switch operand.(type) {
	case *Column, *Const, *Param:
		return build(operand)
	}
	body, err := build(&subject{typ: operand.Type()})
	if err != nil {
		return nil, err
	}
	return NewCall(opWith, body.Type(), compileWith, operand, body), nil
}

// withSteadyRows lets build use the columns of rows many times. It has each volatile one evaluated once.
func withSteadyRows(rows []Expr, build func(rows []Expr) (Expr, error)) (Expr, error) {
	var held []Expr
	var steady func(e Expr) Expr
	steady = func(e Expr) Expr {
		switch {
		case IsRow(e):
			columns := make([]Expr, len(e.Children()))
			for i, column := range e.Children() {
				columns[i] = steady(column)
			}
			return e.WithChildren(columns)
		case VolatilityOf(e) == Volatile:
			held = append(held, e)
			return &subject{typ: e.Type(), index: len(held) - 1}
		}
		return e
	}
	for i, row := range rows {
		rows[i] = steady(row)
	}
	body, err := build(rows)
	if err != nil || held == nil {
		return body, err
	}
	return NewCall(opWith, body.Type(), compileWith, append(held, body)...), nil
}

func compileWith(c *Call) Evaluator {
	last := len(c.Operands) - 1
	return func(env *Env) (value.Value, error) {
		s := &env.Scratch
		base, outer := len(s.stack), s.subjects
		defer s.pop(base)
		for _, operand := range c.Operands[:last] {
			v, err := operand.Eval(env)
			if err != nil {
				return value.Null, err
			}
			s.stack = append(s.stack, v)
		}
		s.subjects = base
		v, err := c.Operands[last].Eval(env)
		s.subjects = outer
		return v, err
	}
}

func (s *subject) Eval(env *Env) (value.Value, error) {
	return env.Scratch.stack[env.Scratch.subjects+s.index], nil
}

func (s *subject) Type() *value.Type        { return s.typ }
func (s *subject) Children() []Expr         { return nil }
func (s *subject) WithChildren([]Expr) Expr { return s }
func (s *subject) String() string           { return "<value>" }
