package expr

import "github.com/percolite/percolite/sql/value"

// Signatures that are settled but not yet implemented. Each moves to its own file with its body.

// A Call applies an operator or a built-in function. Args include the
// conversions that it needs, so the two sides of a comparison have one kind and
// collation, and a side that needed none is left bare for the optimizer to see.
type Call struct {
	Expr
	Name string
	Args []Expr
}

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

// Call types an operator or a function over args, or says why it cannot.
func (s Settings) Call(name string, args ...Expr) (Expr, error) { panic("declared") }

// Cast is CAST(e AS to). A Length of -1 in to was not specified.
func (s Settings) Cast(e Expr, to *value.Type) (Expr, error) { panic("declared") }

// Convert returns e, wrapped in an OpConvert if its values are not those of type to.
func Convert(e Expr, to *value.Type) Expr { panic("declared") }

// Collate is e COLLATE name.
func Collate(e Expr, name string) (Expr, error) { panic("declared") }

// IsFunction reports whether name is a built-in.
func IsFunction(name string) bool { panic("declared") }

// UserVariable reads @name, converted to the type t that it had when bound.
func UserVariable(name string, t *value.Type) Expr { panic("declared") }

// AssignUserVariable is @name := e.
func AssignUserVariable(name string, e Expr) Expr { panic("declared") }

// SystemVariable reads @@name.
func SystemVariable(name string, global bool, t *value.Type) Expr { panic("declared") }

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
func VolatilityOf(e Expr) Volatility { panic("declared") }

// Equal reports whether two expressions are the same tree.
func Equal(a, b Expr) bool { panic("declared") }

// Walk visits e and, where visit returns true, its children.
func Walk(e Expr, visit func(Expr) bool) { panic("declared") }

// Rewrite replaces, from the top down, each node for which replace returns non-nil.
func Rewrite(e Expr, replace func(Expr) Expr) Expr { panic("declared") }

// Holds reports whether cond is true: neither NULL nor zero.
func Holds(cond Expr, env *Env) (bool, error) { panic("declared") }

// A SortKey is one item of an ORDER BY.
type SortKey struct {
	Expr       Expr
	Descending bool
}

// An Aggregate is a call of an aggregate function. COUNT(*) has no Args.
type Aggregate struct {
	Name     string
	Args     []Expr
	Distinct bool
	// Order and Separator are for GROUP_CONCAT.
	Order     []SortKey
	Separator string
	Typ       *value.Type
}

// Aggregate checks a, converts its arguments and sets its type.
func (s Settings) Aggregate(a Aggregate) (*Aggregate, error) { panic("declared") }

// A WindowFunction is a function with an OVER clause.
type WindowFunction struct {
	Name string
	Args []Expr
	// Aggregate is set if the function is one.
	Aggregate *Aggregate
	Typ       *value.Type
}

// WindowFunction types a ranking, value or aggregate function for use over a window.
func (s Settings) WindowFunction(name string, args ...Expr) (*WindowFunction, error) {
	panic("declared")
}
