package parse

import (
	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/format"

	"github.com/percolite/percolite/sql/value"
)

// A Body is what a stored program runs. Its variables, labels, cursors and conditions are resolved.
type Body struct {
	// Text is as it was written, without the marks of /*! comments.
	Text string
	Root Step
	// Variables are indexed by their slots. The first are the Parameters.
	Variables, Parameters []*Variable
	// Parts are indexed by their numbers.
	Parts []*Part
	// Calls are its CALL statements.
	Calls []*Call
	// Cursors counts those that it declares, and Tokens is a measure of its size.
	Cursors, Tokens int
	// ReturnsRows is set if it may send a result set.
	ReturnsRows bool
	// HasEffects is set if it does more than read data and set its own variables.
	HasEffects bool
	// unfit, unless nil, says why it cannot be a part of another statement, apart from ReturnsRows.
	unfit error
}

// A Variable is a parameter, a local variable, or a column of a trigger's row.
type Variable struct {
	Name string
	Slot int
	// Mode is IN, OUT or INOUT for a parameter. Row is NEW or OLD for a column, which has no Declared.
	Mode, Row string
	Declared  DeclaredType
	// Read and Assigned say how the body uses a column.
	Read, Assigned bool
	// Type must be filled in before the body is bound. It stays nil for a column that the table lacks.
	Type *value.Type
}

// A Local is a [Variable] in an expression.
type Local struct {
	leaf
	Variable *Variable
}

// Accept implements [ast.Node].
func (n *Local) Accept(v ast.Visitor) (ast.Node, bool) { return visit(v, n) }

// Restore implements [ast.Node].
func (n *Local) Restore(ctx *format.RestoreCtx) error {
	ctx.WriteName(n.Variable.Name)
	return nil
}

// A Part is an expression, a query or a statement that is planned by itself. A statement's part is a [Step] too.
type Part struct {
	step
	Node ast.Node
	// Statement holds Node. It is nil outside a stored program, where Number means nothing.
	Statement *Statement
	Number    int
}

// A Target is a variable that is given a value: Local or, if that is nil, the user variable of a lower-case name.
type Target struct {
	Local *Variable
	User  string
}

// A Step is a statement of a stored program: a pointer to one of the types that embed step.
type Step interface{ isStep() }

type step struct{}

func (step) isStep() {}

// A Label marks a block or a loop, which has one even if it has no name.
type Label struct {
	name  string
	loops bool
}

// Block is BEGIN ... END.
type Block struct {
	step
	Label Label
	// Outer is the nearest block around it whose handlers apply, or nil.
	Outer        *Block
	Declarations []Declaration
	Cursors      []*Cursor
	Handlers     []*Handler
	Steps        []Step
}

// A Declaration is DECLARE of variables. Default may be nil.
type Declaration struct {
	Variables []*Variable
	Default   *Part
}

// A Cursor is a declared cursor.
type Cursor struct {
	Slot  int
	Query *Part
}

// A Condition is what a handler is for. One of its fields is set.
type Condition struct {
	Code  uint64
	State string
	// Class is SQLWARNING, NOT FOUND or SQLEXCEPTION.
	Class string
}

// A Handler is a declared handler.
type Handler struct {
	Exits      bool
	Conditions []Condition
	Step       Step
}

// Choice is IF or CASE. It runs the first of Branches whose condition holds.
type Choice struct {
	step
	Conditions []*Part
	// Selector stands in for Conditions in a CASE with an operand. It gives the position of the branch, or NULL.
	Selector *Part
	Branches [][]Step
	// Else is nil if there is none, which is an error in a CASE.
	Else   []Step
	IsCase bool
}

// Loop is LOOP, WHILE or REPEAT. Either condition may be nil.
type Loop struct {
	step
	Label        Label
	While, Until *Part
	Steps        []Step
}

// Jump is LEAVE or ITERATE.
type Jump struct {
	step
	Label    *Label
	Iterates bool
}

// Return is RETURN.
type Return struct {
	step
	Value *Part
}

// Assign is one item of a SET, unless it sets a system variable.
type Assign struct {
	step
	Target Target
	Value  *Part
}

// Into is SELECT ... INTO variables.
type Into struct {
	step
	Query   *Part
	Targets []Target
}

// CursorStep is OPEN, FETCH or CLOSE, as Verb says.
type CursorStep struct {
	step
	Verb    string
	Cursor  *Cursor
	Targets []Target
}
