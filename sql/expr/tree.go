package expr

import (
	"slices"

	"github.com/percolite/percolite/sql/value"
)

// Volatility says how far an expression's value can be reused.
type Volatility uint8

// The levels, from the most reusable.
const (
	Immutable    Volatility = iota // depends on its slots and parameters alone
	PerStatement                   // NOW(), DATABASE(), @@x
	Volatile                       // RAND(), UUID(), SLEEP(), user variables
)

// VolatilityOf returns the highest volatility in e. A node defined elsewhere
// gives its own by a method Volatility() Volatility.
func VolatilityOf(e Expr) Volatility {
	highest := Immutable
	switch e := e.(type) {
	case *Call:
		highest = e.volatility
	case interface{ Volatility() Volatility }:
		highest = e.Volatility()
	}
	for _, child := range e.Children() {
		highest = max(highest, VolatilityOf(child))
	}
	return highest
}

// Equal reports whether two expressions are the same tree.
func Equal(a, b Expr) bool {
	if a == b {
		return true
	}
	switch a := a.(type) {
	case *Column:
		b, ok := b.(*Column)
		return ok && a.Slot == b.Slot
	case *Param:
		b, ok := b.(*Param)
		return ok && a.Index == b.Index
	case *subject:
		b, ok := b.(*subject)
		return ok && a.index == b.index
	case *Const:
		b, ok := b.(*Const)
		return ok && sameType(a.Typ, b.Typ) && a.Value.Kind() == b.Value.Kind() && value.Identical(a.Value, b.Value)
	case *Call:
		b, ok := b.(*Call)
		return ok && a.Name == b.Name && a.Detail == b.Detail && sameType(a.Typ, b.Typ) &&
			slices.EqualFunc(a.Args, b.Args, Equal)
	}
	return false
}

// sameType ignores nullability, which an outer join changes.
func sameType(a, b *value.Type) bool {
	return a.Code == b.Code && a.Unsigned == b.Unsigned && a.Length == b.Length && a.Scale == b.Scale &&
		a.Collation == b.Collation
}

// Walk visits e and, where visit returns true, its children.
func Walk(e Expr, visit func(Expr) bool) {
	if visit(e) {
		for _, child := range e.Children() {
			Walk(child, visit)
		}
	}
}

// Rewrite replaces, from the top down, each node for which replace returns non-nil.
func Rewrite(e Expr, replace func(Expr) Expr) Expr {
	if replacement := replace(e); replacement != nil {
		return replacement
	}
	var changed []Expr
	children := e.Children()
	for i, child := range children {
		if rewritten := Rewrite(child, replace); rewritten != child {
			if changed == nil {
				changed = slices.Clone(children)
			}
			changed[i] = rewritten
		}
	}
	if changed == nil {
		return e
	}
	return e.WithChildren(changed)
}

// Holds reports whether cond is true: neither NULL nor zero.
func Holds(cond Expr, env *Env) (bool, error) {
	v, err := cond.Eval(env)
	return err == nil && truthOf(env, v), err
}
