package expr

import (
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// Statements that differ only in their literals share a plan, in which a
// parameter stands for each literal. That plan must be the one that the literals
// would give, and functions read the value and the length of a literal argument to type themselves.
//
// A whole value has the widest type of its class. It is admitted only where neither is
// read: in a comparison, sum or difference with something that is no literal.
//
// An operand, such as that of MD5(5), has its literal's very type. If its value is asked for, or
// may decide which index serves, it is kept: the statement gets another shape, with that literal in it.

// errNeedsLiteral makes the statement run as it was written.
var errNeedsLiteral = sqlerr.Unsupported("a plan that depends on a literal's value")

func isWholeValue(e Expr) bool {
	p, ok := e.(*Param)
	return ok && p.Lifted && p.Keep == nil
}

func hasOperand(e Expr) bool {
	switch e := e.(type) {
	case *Param:
		return e.Keep != nil
	case *Call:
		return e.hasOperand
	}
	return false
}

func keepOperands(e Expr, evenAssigned bool) {
	Walk(e, func(e Expr) bool {
		if p, ok := e.(*Param); ok && p.Keep != nil && (evenAssigned || !p.Assigned) {
			p.Keep()
		}
		return hasOperand(e)
	})
}

// isFromLiterals reports whether e is made of literals, lifted or not, and immutable calls.
func isFromLiterals(e Expr) bool {
	switch e := e.(type) {
	case *Const:
		return true
	case *Param:
		return e.Lifted
	case *Call:
		return e.invariant && e.volatility == Immutable && All(e.Args, isFromLiterals)
	}
	return false
}

func firstLifted(e Expr) (first *Param) {
	Walk(e, func(e Expr) bool {
		if p, ok := e.(*Param); ok && p.Lifted && first == nil {
			first = p
		}
		return first == nil
	})
	return first
}

// admitLifted refuses a call, or keeps its operands, if lifted values could affect its binding or its plan.
func admitLifted(name string, args []Expr) error {
	hasWhole := anyInRows(args, isWholeValue)
	if name == OpRow || !hasWhole && !slices.ContainsFunc(args, hasOperand) {
		return nil
	}
	if name == OpAgainst || hasWhole && slices.ContainsFunc(args, isSearch) {
		return errNeedsLiteral
	}
	if isProbe(name) && !All(args, IsInvariant) {
		return nil
	}
	_, compares := relations[name]
	compares = compares || name == OpIn || name == OpBetween
	varies := anyInRows(args, func(e Expr) bool { return !IsRow(e) && !isFromLiterals(e) })
	if hasWhole && (!varies || !compares && name != OpAdd && name != OpSub) {
		return errNeedsLiteral
	}
	// The optimizer folds a condition without columns, and matches a call with them to an index.
	isLogical := name == OpAnd || name == OpOr || name == OpNot
	invariant := All(args, IsInvariant)
	for _, arg := range args {
		if isLogical && IsInvariant(arg) || !isLogical && compares == invariant {
			keepOperands(arg, false)
		}
	}
	return nil
}

// isProbe reports whether a function tests a document or a geometry against a value. Like a comparison it has one
// type, and one plan, whatever that value is.
func isProbe(name string) bool {
	switch strings.TrimPrefix(strings.TrimPrefix(name, "st_"), "mbr") {
	case "json_memberof", "json_overlaps", "contains", "within", "intersects", "covers", "coveredby":
		return true
	}
	return false
}

// isSearch reports whether e is a relevance or a truth value, which an index may serve or not by what it is compared
// with, as in MATCH ... > 0.
func isSearch(e Expr) bool {
	c, ok := e.(*Call)
	return ok && (c.Name == OpMatch || c.Typ.Boolean)
}

// deferCheck leaves to [Param.Accepts] the check that binding makes of a literal, if that has been lifted.
func deferCheck(e Expr) (deferred bool) {
	p := firstLifted(e)
	if p == nil || !isFromLiterals(e) {
		return false
	}
	p.checks = append(p.checks, e)
	return true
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
