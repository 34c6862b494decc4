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

	Typ *value.Type
	// Detail tells apart calls that have the same name, arguments and type.
	Detail string
	// volatility is that of the function itself, whatever its arguments.
	volatility Volatility
	// invariant says that the whole call has one value throughout an execution.
	invariant bool
	// hasOperand says that the tree has a lifted operand; see lifted.go.
	hasOperand bool
	// size counts the nodes of the tree.
	size int
	// Operands are Args as the evaluator reads them: an invariant one is computed once.
	Operands []Expr
	compile  Compiler
	eval     Evaluator
	// retype is set if the call's type depends on markers alone. It binds the call again for a place.
	retype func(place *value.Type) (Expr, error)
}

// An Evaluator computes a call for the current row.
type Evaluator func(env *Env) (value.Value, error)

// A Compiler chooses the evaluator of a typed call. It runs again whenever the
// optimizer replaces the arguments, so it takes them from c.operands alone.
type Compiler func(c *Call) Evaluator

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

// OpMatch reads the relevance of a row to a full-text search, and OpAgainst converts the text of one.
const OpMatch, OpAgainst = "match", "against"

// NewCall makes an immutable call whose arguments need no more conversion.
func NewCall(name string, t *value.Type, compile Compiler, args ...Expr) *Call {
	return (&Call{Name: name, Args: args, Typ: t, compile: compile}).link()
}

// link derives from Args all that evaluation needs.
func (c *Call) link() *Call {
	c.invariant = c.volatility != Volatile && All(c.Args, IsInvariant)
	c.hasOperand = slices.ContainsFunc(c.Args, hasOperand)
	c.size = 1 + len(c.Args)
	for _, arg := range c.Args {
		if call, ok := arg.(*Call); ok {
			c.size += call.size - 1
		}
	}
	c.Operands = c.Args
	if !c.invariant && slices.ContainsFunc(c.Args, isInvariantCall) {
		c.Operands = make([]Expr, len(c.Args))
		for i, arg := range c.Args {
			c.Operands[i] = Once(arg)
		}
	}
	c.eval = c.compile(c)
	if mayBeLarge(c.Typ) {
		c.eval = metered(c, c.eval)
	}
	return c
}

// Type implements Expr.
func (c *Call) Type() *value.Type { return c.Typ }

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

// NewLiteral makes a constant of v's own type.
func NewLiteral(v value.Value) *Const {
	return &Const{Value: v, Typ: value.TypeOf(v, value.CollationDefault)}
}

// IsInvariant reports whether e has the same value for every row.
func IsInvariant(e Expr) bool {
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

// All reports whether a test holds for every item.
func All[T any](items []T, holds func(T) bool) bool {
	for _, item := range items {
		if !holds(item) {
			return false
		}
	}
	return true
}

// IsNotNull reports whether e's type rules out NULL.
func IsNotNull(e Expr) bool { return e.Type().NotNull }

// TypesOf lists the types of exprs.
func TypesOf(exprs []Expr) []*value.Type {
	types := make([]*value.Type, len(exprs))
	for i, e := range exprs {
		types[i] = e.Type()
	}
	return types
}
