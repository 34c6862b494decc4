package expr

import (
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// Statements that differ only in their literals share a plan, in which a
// parameter stands for each literal. That plan must be the one that the literals
// would give. Functions read the value and the length of a literal argument to
// type themselves, so a lifted literal is admitted only where none does: in a
// comparison, sum or difference with something that is no literal.

// errNeedsLiteral makes the statement run as it was written.
var errNeedsLiteral = sqlerr.Unsupported("a plan that depends on a literal's value")

func isLifted(e Expr) bool {
	p, ok := e.(*Param)
	return ok && p.Lifted
}

// admitLifted refuses a call, some of whose arguments are lifted, unless their values cannot affect its binding.
func admitLifted(name string, args []Expr) error {
	_, compares := relations[name]
	varies := anyInRows(args, func(e Expr) bool { return !IsRow(e) && !isLifted(e) && !IsLiteral(e) })
	if name == OpRow || varies && (compares || name == OpIn || name == OpBetween || name == OpAdd || name == OpSub) {
		return nil
	}
	return errNeedsLiteral
}

// deferDateChecks leaves to [Param.Accepts] the check that binding makes of a literal that is compared as a date.
func deferDateChecks(e Expr) {
	Walk(e, func(e Expr) bool {
		if c, ok := e.(*Call); ok && c.Name == OpConvert && classOf(c.Typ) == classDate && isLifted(c.Args[0]) {
			p := c.Args[0].(*Param)
			p.checks = append(p.checks, c)
		}
		return true
	})
}

// withLiterals is e as it was written, for a message.
func withLiterals(e Expr, params []value.Value) Expr {
	return Rewrite(e, func(e Expr) Expr {
		if p, ok := e.(*Param); ok && p.Lifted {
			return &Const{Value: params[p.Index], Typ: p.Typ}
		}
		return nil
	})
}

// HasChecks reports whether [Param.Accepts] can be false.
func (p *Param) HasChecks() bool { return len(p.checks) > 0 }

// Accepts reports whether binding would have accepted the literal that p stands for among params.
func (p *Param) Accepts(params []value.Value, s Settings) bool {
	env := s.BindingEnv()
	env.Params = params
	for _, check := range p.checks {
		if _, err := check.Eval(env); err != nil {
			return false
		}
	}
	return true
}
