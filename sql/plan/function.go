package plan

import (
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/value"
)

// A Function is one call of a stored function. The plan holds while its definition does.
type Function struct {
	Program *catalog.Program
	// Via is as in a [Use].
	Via      *catalog.Table
	ArgTypes []*value.Type
}

// A Caller is a connection that can run stored functions, on its own goroutine only.
type Caller interface {
	CallFunction(f *Function, args []value.Value) (value.Value, error)
}

// storedCall is the Detail of a stored function's call.
const storedCall = "stored function"

// Call returns the expression of the call. It is volatile unless the function is declared
// DETERMINISTIC and has no effects, so the optimizer keeps how often any other runs.
func (f *Function) Call(args []expr.Expr) expr.Expr {
	p := f.Program
	binding := expr.Binding{
		Name: parse.QuoteName(p.Database) + "." + parse.QuoteName(p.Name), Args: args, Volatility: expr.Volatile,
	}
	if p.Deterministic && !p.HasEffects {
		binding.Volatility = expr.PerStatement
	}
	f.ArgTypes = expr.TypesOf(args)
	returns := *p.Returns
	if returns.IsString() { // unlike a variable's, it yields to a column's collation
		returns.Coercibility = value.CoercibilityLiteral
	}
	call := binding.Finish(&returns, expr.Leniently(func(x expr.Invocation, args []value.Value) (value.Value, error) {
		return x.Connection.(Caller).CallFunction(f, args)
	}))
	call.Detail = storedCall
	return call
}

// IsStoredCall reports whether e is a call of a stored function.
func IsStoredCall(e expr.Expr) bool {
	call, ok := e.(*expr.Call)
	return ok && call.Detail == storedCall
}

// A Variable is a user variable that a plan reads, with the type that it had when that was bound.
type Variable struct {
	Name string
	Type *value.Type
}

// Suits reports whether the plan is right for a variable that has the type t now.
func (v Variable) Suits(t *value.Type) bool {
	was := v.Type
	return was.Code == t.Code && was.Unsigned == t.Unsigned && was.Length == t.Length && was.Scale == t.Scale &&
		was.Collation == t.Collation
}
