package expr

import (
	"slices"

	"github.com/percolite/percolite/sql/value"
)

// A Call applies an operator or a built-in function. Args include the
// conversions that it needs, so the two sides of a comparison are of one class
// and collation, and a side that needed none is left bare for the optimizer to see.
type Call struct {
	Name string
	Args []Expr

	typ *value.Type
	// detail tells apart calls that have the same name, arguments and type.
	detail string
	// volatility is that of the function itself, whatever its arguments.
	volatility Volatility
	// invariant says that the whole call has one value throughout an execution.
	invariant bool
	// size counts the nodes of the tree.
	size int
	// operands are Args as the evaluator reads them: an invariant one is computed once.
	operands []Expr
	compile  compiler
	eval     evaluator
	// retype is set if the call's type depends on markers alone. It binds the call again for a place.
	retype func(place *value.Type) (Expr, error)
}

// An evaluator computes a call for the current row.
type evaluator func(env *Env) (value.Value, error)

// A compiler chooses the evaluator of a typed call. It runs again whenever the
// optimizer replaces the arguments, so it takes them from c.operands alone.
type compiler func(c *Call) evaluator

// The names of the operators. A function goes by the lower-case name that the parser gives it.
const (
	OpAnd, OpOr, OpXor, OpNot             = "and", "or", "xor", "not" // OpAnd and OpOr take any number
	OpEQ, OpNE, OpLT, OpLE, OpGT, OpGE    = "=", "<>", "<", "<=", ">", ">="
	OpNullSafeEQ                          = "<=>"
	OpIsNull, OpIsTrue, OpIsFalse         = "isnull", "is true", "is false"
	OpIn                                  = "in"      // operand, then the list
	OpBetween                             = "between" // operand, low, high
	OpLike                                = "like"    // operand, pattern, escape character
	OpCase                                = "case"    // condition and result pairs, then the ELSE
	OpSimpleCase                          = "case of" // operand, value and result pairs, then the ELSE
	OpAdd, OpSub, OpMul, OpDiv, OpIntDiv  = "+", "-", "*", "/", "div"
	OpMod, OpNeg                          = "%", "unary -"
	OpBitAnd, OpBitOr, OpBitXor, OpBitNot = "&", "|", "^", "~"
	OpShiftLeft, OpShiftRight             = "<<", ">>"
	OpRow                                 = "row" // only as an operand of a comparison or OpIn, which expand it
	OpConvert                             = "convert implicitly"
)

// newCall makes an immutable call whose arguments need no more conversion.
func newCall(name string, t *value.Type, compile compiler, args ...Expr) *Call {
	return (&Call{Name: name, Args: args, typ: t, compile: compile}).link()
}

// link derives from Args all that evaluation needs.
func (c *Call) link() *Call {
	c.invariant = c.volatility != Volatile && all(c.Args, isInvariant)
	c.size = 1 + len(c.Args)
	for _, arg := range c.Args {
		if call, ok := arg.(*Call); ok {
			c.size += call.size - 1
		}
	}
	c.operands = c.Args
	if !c.invariant && slices.ContainsFunc(c.Args, isInvariantCall) {
		c.operands = make([]Expr, len(c.Args))
		for i, arg := range c.Args {
			c.operands[i] = Once(arg)
		}
	}
	if c.eval = c.compile(c); mayBeLarge(c.typ) {
		c.eval = metered(c, c.eval)
	}
	return c
}

// Type implements Expr.
func (c *Call) Type() *value.Type { return c.typ }

// Eval implements Expr.
func (c *Call) Eval(env *Env) (value.Value, error) { return c.eval(env) }

// Children implements Expr.
func (c *Call) Children() []Expr { return c.Args }

// WithChildren implements Expr.
func (c *Call) WithChildren(children []Expr) Expr {
	changed := *c
	changed.Args = children
	return changed.link()
}

func literal(v value.Value) *Const {
	return &Const{Value: v, Typ: value.TypeOf(v, value.CollationDefault)}
}

func isInvariant(e Expr) bool {
	switch e.(type) {
	case *Const, *Param:
		return true
	}
	return isInvariantCall(e)
}

func isInvariantCall(e Expr) bool {
	c, ok := e.(*Call)
	return ok && c.invariant
}

func all(exprs []Expr, test func(Expr) bool) bool {
	for _, e := range exprs {
		if !test(e) {
			return false
		}
	}
	return true
}

func isNotNull(e Expr) bool { return e.Type().NotNull }

func typesOf(exprs []Expr) []*value.Type {
	types := make([]*value.Type, len(exprs))
	for i, e := range exprs {
		types[i] = e.Type()
	}
	return types
}
