// Package expr holds typed, compiled expressions.
//
// An expression is immutable and may be shared by connections; all that changes
// during evaluation lives in an [Env]. Every column that a statement touches has
// one numbered slot in the Env, so an expression means the same wherever the
// optimizer moves it, and a correlated reference is an ordinary [Column].
//
// [Settings.Call] types a call of a [Function] and compiles it to a closure. This package has
// the operators, conversions and variables. Package builtin adds the functions.
//
// The package is internal to Percolite and makes no promise to other programs.
package expr

import "github.com/percolite/percolite/sql/value"

// An Expr computes NULL or a value of the kind that its type names.
type Expr interface {
	Type() *value.Type
	Eval(env *Env) (value.Value, error)
	// Children returns the operands. The slice must not be modified.
	Children() []Expr
	// WithChildren returns a copy over other operands of the same types.
	WithChildren(children []Expr) Expr
	// String prints the expression for EXPLAIN and error messages.
	String() string
}

// A Column reads a slot.
type Column struct {
	Slot int
	Typ  *value.Type
	// Name is for display only.
	Name string
	// Computed is set if MySQL would see the expression that fills the slot, and not a table's column.
	Computed bool
}

// IsTableColumn reports whether e reads a column of a stored or a temporary table.
func IsTableColumn(e Expr) bool {
	c, ok := e.(*Column)
	return ok && !c.Computed
}

// A Const is a value known when the statement is bound.
type Const struct {
	Value value.Value
	Typ   *value.Type
}

// A Param is a value given at each execution. A plan serves parameters of one class only.
type Param struct {
	Index int
	Typ   *value.Type
	Class value.Class
	// Marker is set for a ? that a client wrote (markers.go), and Lifted for a literal (lifted.go).
	Marker, Lifted bool
	// Keep is set, during binding alone, for a lifted operand. It says that the plan needs the literal itself.
	Keep func()
	// Assigned is set for an operand that has no part in finding rows.
	Assigned bool

	// Binding fills in the rest. Place is the type that a marker's place expects, or nil.
	Place  *value.Type
	checks []Expr
}

// Type implements Expr.
func (c *Column) Type() *value.Type { return c.Typ }

// Eval implements Expr.
func (c *Column) Eval(env *Env) (value.Value, error) { return env.Slots[c.Slot], nil }

// Children implements Expr.
func (c *Column) Children() []Expr { return nil }

// WithChildren implements Expr.
func (c *Column) WithChildren([]Expr) Expr { return c }

func (c *Column) String() string { return c.Name }

// Type implements Expr.
func (c *Const) Type() *value.Type { return c.Typ }

// Eval implements Expr.
func (c *Const) Eval(*Env) (value.Value, error) { return c.Value, nil }

// Children implements Expr.
func (c *Const) Children() []Expr { return nil }

// WithChildren implements Expr.
func (c *Const) WithChildren([]Expr) Expr { return c }

func (c *Const) String() string {
	if c.Typ.IsString() || c.Typ.IsTemporal() {
		return "'" + c.Value.String() + "'"
	}
	return c.Value.String()
}

// Type implements Expr.
func (p *Param) Type() *value.Type { return p.Typ }

// Eval implements Expr.
func (p *Param) Eval(env *Env) (value.Value, error) { return env.Params[p.Index], nil }

// Children implements Expr.
func (p *Param) Children() []Expr { return nil }

// WithChildren implements Expr.
func (p *Param) WithChildren([]Expr) Expr { return p }

func (p *Param) String() string { return "?" }
