// Package plan defines the tree of nodes that a statement runs as, and the questions that can be asked of one.
//
// Package bind makes a plan and package optimize rewrites it. From then on it is immutable,
// shared by connections, and reusable with new parameters.
//
// Nodes pass no rows. Each column of each table reference, and each computed
// column, has its own slot in the statement (see package expr); a node yields a
// row by setting the slots that it and its inputs define.
//
// The package is internal to Percolite and makes no promise to other programs.
package plan

import (
	"github.com/percolite/percolite/sql/builtin"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/txn"
)

// A Node is one step of a query. The binder makes those in this file; the
// optimizer rearranges them, fills in their physical fields and adds its own.
type Node interface {
	// Inputs returns the places that hold the node's inputs.
	Inputs() []*Node
}

// A TableRef is one mention of a table. Its column i is in slot Base+i.
type TableRef struct {
	Table *catalog.Table
	Alias string
	Base  int
	// KeySlot holds the row's key as bytes if anything reads it, and NULL in a row that an outer join made up.
	KeySlot int
	// Fragments, unless nil, are the positions of those that a PARTITION clause keeps the statement to.
	Fragments []int
	// Unread is set by the optimizer for a table that is changed: the positions of the columns that
	// nothing needs to read where their values lie apart from the row.
	Unread []int
	// Lent is set with it: the columns that nothing keeps or looks at once the scan has gone on to the next row.
	Lent []int
	// Searches are the statement's full-text searches of the table.
	Searches []*TextSearch
}

// Scan reads a table, or a system table.
type Scan struct {
	*TableRef
	Hints []IndexHint
	// Read has an intent if the scan locks, or skips rows for a Lock above.
	Read txn.Read
	// SemiConsistent is set for the one table of an UPDATE. At READ COMMITTED, as in InnoDB, it
	// passes a locked row of the clustered index by what is committed, whatever is pending.
	SemiConsistent bool
	Access
}

// An IndexHint is a USE, FORCE or IGNORE INDEX clause.
type IndexHint struct {
	Force, Ignore bool
	Indexes       []*catalog.Index
}

// Values yields its rows into Slots. A SELECT without FROM reads one row of no columns.
type Values struct {
	Rows  [][]expr.Expr
	Slots []int
}

// JSONTable yields, into Slots, the rows that Table makes of Document.
type JSONTable struct {
	Alias    string
	Document expr.Expr
	Table    *builtin.JSONTable
	Slots    []int
}

// Filter keeps the rows for which all conditions are true.
type Filter struct {
	Input      Node
	Conditions []expr.Expr
	// Rows is the optimizer's estimate of the rows kept.
	Rows float64
}

// Project computes Exprs, in order, into Slots. The slots of its input stay readable.
type Project struct {
	Input Node
	Exprs []expr.Expr
	Slots []int
}

// A JoinKind says which rows a join yields.
type JoinKind uint8

// The kinds. A RIGHT JOIN is bound as a LeftJoin with its sides swapped.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	SemiJoin
	AntiJoin
)

// Join pairs the rows for which all of On are true.
type Join struct {
	Kind        JoinKind
	Left, Right Node
	On          []expr.Expr
	// Lateral says that Right reads slots of Left, and Straight that the user fixed their order.
	Lateral, Straight bool
	JoinMethod
}

// Aggregate yields a row per group or, without GroupBy, exactly one row.
type Aggregate struct {
	Input   Node
	GroupBy []expr.Expr
	// GroupSlots receive the values of GroupBy, and CallSlots the results of Calls.
	GroupSlots []int
	Calls      []*builtin.Aggregate
	CallSlots  []int
	// Carried are slots of Input that are read above: they keep their values
	// from the group's first row, or are NULL if there was no row.
	Carried []int
	// Rollup adds the super-aggregate rows, all in the order of GroupBy. In them the
	// last n GroupSlots are NULL, and LevelSlot holds n, for GROUPING().
	Rollup    bool
	LevelSlot int
	// Sorted is set by the optimizer if the rows of a group arrive together.
	Sorted bool
}

// Window orders its input by partition and Order, and computes functions over it.
type Window struct {
	Input     Node
	Partition []expr.Expr
	Order     []builtin.SortKey
	Frame     Frame
	Calls     []*builtin.WindowFunction
	CallSlots []int
	// Kept is set by the optimizer: the slots of Input that this node or any above it reads.
	Kept []int
}

// A Frame is the part of a partition that a function sees.
type Frame struct {
	Rows       bool // ROWS rather than RANGE
	Start, End FrameBound
}

// A FrameBound is one end of a frame.
type FrameBound struct {
	Kind BoundKind
	// Offset, for Preceding and Following, is a count of ROWS. For RANGE it
	// computes the bounding value of the order key from the current row, and Key
	// is the order key converted to the same type.
	Offset, Key expr.Expr
}

// A BoundKind is the form of a FrameBound.
type BoundKind uint8

// The forms, in order of position.
const (
	UnboundedPreceding BoundKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// Sort orders its input, keeping ties in their order.
type Sort struct {
	Input Node
	Keys  []builtin.SortKey
	// Kept is set by the optimizer: the slots of Input that are read above.
	Kept []int
	// Top is set by the optimizer if only the rows up to the end of this Limit are read.
	Top *Limit
}

// Distinct keeps the first row for each value of Keys, in the order of its input.
type Distinct struct {
	Input Node
	Keys  []expr.Expr
	// Kept is set by the optimizer: the slots of Input that are read above.
	Kept []int
}

// Limit skips Offset rows, if that is not nil, and yields at most Count. Both read no slots.
type Limit struct {
	Input         Node
	Offset, Count expr.Expr
	// CountsAll is SQL_CALC_FOUND_ROWS: the input is read to its end, and counted.
	CountsAll bool
	// Outermost marks the statement's own LIMIT, whose skipped rows count for FOUND_ROWS().
	Outermost bool
}

// A Branch is a query whose Outputs have the types of the slots that it feeds.
type Branch struct {
	Root    Node
	Outputs []expr.Expr
}

// A SetKind is UNION, INTERSECT or EXCEPT.
type SetKind uint8

// The kinds.
const (
	Union SetKind = iota
	Intersect
	Except
)

// SetOperation combines two or more branches, from the left, into Slots.
type SetOperation struct {
	Kind     SetKind
	All      bool
	Branches []*Branch
	Slots    []int
	// Shared, unless zero, is the same for each mention of a common table expression that
	// must be computed once, such as one of RAND(). It is the only branch, and takes no condition.
	Shared int
	// Initializes marks a shared table such as (SELECT @n := 0), which is computed before all else.
	Initializes bool
}

// Recursion is a recursive common table expression. It yields the rows of Seed
// into Slots, then those of Steps over the previous round, until a round is empty.
type Recursion struct {
	Seed     *Branch
	Steps    []*Branch
	Distinct bool
	Slots    []int
}

// PreviousRound reads, within a step, the rows that the Recursion whose first slot is Of yielded in its last round.
type PreviousRound struct {
	Of    int
	Slots []int
}

// Lock locks, for each row of its input, the rows of Tables that it was made
// from. It serves where only the rows that come this far may be locked: with
// SkipLocked, which drops a row that it cannot lock, and for optimistic changes.
type Lock struct {
	Input  Node
	Tables []LockedTable
}

// A LockedTable is one table of a Lock.
type LockedTable struct {
	*TableRef
	Read txn.Read
}

// Inputs implements Node.
func (n *Scan) Inputs() []*Node { return nil }

// Inputs implements Node.
func (n *Values) Inputs() []*Node { return nil }

// Inputs implements Node.
func (n *JSONTable) Inputs() []*Node { return nil }

// Inputs implements Node.
func (n *Filter) Inputs() []*Node { return []*Node{&n.Input} }

// Inputs implements Node.
func (n *Project) Inputs() []*Node { return []*Node{&n.Input} }

// Inputs implements Node.
func (n *Join) Inputs() []*Node { return []*Node{&n.Left, &n.Right} }

// Inputs implements Node.
func (n *Aggregate) Inputs() []*Node { return []*Node{&n.Input} }

// Inputs implements Node.
func (n *Window) Inputs() []*Node { return []*Node{&n.Input} }

// Inputs implements Node.
func (n *Sort) Inputs() []*Node { return []*Node{&n.Input} }

// Inputs implements Node.
func (n *Distinct) Inputs() []*Node { return []*Node{&n.Input} }

// Inputs implements Node.
func (n *Limit) Inputs() []*Node { return []*Node{&n.Input} }

// Inputs implements Node.
func (n *SetOperation) Inputs() []*Node { return rootsOf(n.Branches) }

// Inputs implements Node.
func (n *Recursion) Inputs() []*Node { return append([]*Node{&n.Seed.Root}, rootsOf(n.Steps)...) }

// Inputs implements Node.
func (n *PreviousRound) Inputs() []*Node { return nil }

// Inputs implements Node.
func (n *Lock) Inputs() []*Node { return []*Node{&n.Input} }

func rootsOf(branches []*Branch) []*Node {
	roots := make([]*Node, len(branches))
	for i, branch := range branches {
		roots[i] = &branch.Root
	}
	return roots
}
