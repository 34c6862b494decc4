package plan

import (
	"slices"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/value"
)

// A Plan is a bound statement.
type Plan struct {
	// Statement is a *Query, *Insert, *Update or *Delete.
	Statement Statement
	// Slots is the number of slots that an execution needs.
	Slots int
	// Uses lists the tables and views that were bound. The plan holds while their definitions do.
	Uses []Use
	// Functions lists the calls of stored functions.
	Functions []*Function
	// Variables lists the user variables that it reads, if binding was asked to.
	Variables []Variable
	// SingleUse is set if the plan rests on more than its text, settings,
	// parameter types and tables: the type of a user variable, say.
	SingleUse bool
	// Warnings were raised by binding, and belong to every execution.
	Warnings []error

	// IndexedExprs compiles, by column position, the expressions over a table's slots that its generated columns hold.
	IndexedExprs func(*TableRef) []expr.Expr
	// Indexes is set by the optimizer: the secondary indexes that are read.
	Indexes []*catalog.Index
	// The optimizer also sets Tailored, for a plan that is best made again for each
	// execution, and Assumptions, which must be checked before it runs with other values.
	Tailored    bool
	Assumptions []Assumption
}

// BaseColumn returns the column of a stored table that one of the result's columns shows, or nil.
func (p *Plan) BaseColumn(result value.ResultColumn) *catalog.Column {
	base := result.Origin.Base
	for _, use := range p.Uses {
		if t := use.Table; t.View == nil && !t.System && t.Database == base.Database && t.Name == base.Table {
			if position := t.FindColumn(base.Column); position >= 0 {
				return t.Columns[position]
			}
		}
	}
	return nil
}

// A Statement is the top of a plan.
type Statement interface {
	// Source returns the place that holds the statement's tree, which may hold nil.
	Source() *Node
}

// A Use is one table or view that a statement touches, and how.
type Use struct {
	Table   *catalog.Table
	Alias   string
	Actions Actions
	// Via is the innermost view with SQL SECURITY DEFINER through which it is reached, or nil.
	Via *catalog.Table
	// InView is set if a view names the table.
	InView bool
	// Columns has what is done to each of the table's columns, or is nil if that is nothing.
	Columns []Actions
	// AllColumns is what is done to columns that are not named, as by SELECT *.
	AllColumns Actions
}

// Actions is a set of things done to a table.
type Actions uint8

// The actions. Reads is set if any column is read, even by UPDATE or DELETE.
const (
	Reads Actions = 1 << iota
	Inserts
	Updates
	Deletes
	LocksForShare
	LocksForUpdate
)

// Writes reports whether the actions need the table to be writable.
func (a Actions) Writes() bool { return a&(Inserts|Updates|Deletes|LocksForUpdate) != 0 }

// A Query returns Outputs for each row of Root.
type Query struct {
	Root    Node
	Outputs []expr.Expr
	Columns []value.ResultColumn
	// Limited is set if the query has its own LIMIT, which overrides sql_select_limit.
	Limited bool
}

// A Target is a table that a statement writes. Its slots hold the whole row.
type Target struct {
	*TableRef
	Rules *Rules
	// View is the view that is written through, and ViewCheck, over the slots, its WITH CHECK OPTION. Either may be nil.
	ViewCheck expr.Expr
	View      *catalog.Table
}

// An Assignment sets the column at a position. A nil Value is DEFAULT.
type Assignment struct {
	Column int
	Value  expr.Expr
}

// Insert is INSERT or REPLACE. The new row is built in the target's slots, which later values of the row may read.
type Insert struct {
	Target
	// Columns are the positions that each of Rows gives values for. A nil value is DEFAULT.
	Columns []int
	Rows    [][]expr.Expr
	// Literals follow Rows.
	Literals LiteralRows
	// Select, unless nil, makes the only one of Rows be inserted once for each of its rows.
	Select          Node
	Replace, Ignore bool
	// ViewFilter, unless nil, tells whether the view shows the row in the target's slots, for a duplicate that was met.
	ViewFilter expr.Expr
	// HidesID is set for a view without the AUTO_INCREMENT column, which leaves LAST_INSERT_ID() as it is.
	HidesID bool
	// OnDuplicate is applied with the row that was met in the target's slots,
	// and the row that was to be inserted in those from ProposedBase.
	OnDuplicate  []Assignment
	ProposedBase int
}

// Update changes, for each row of Root, the row of each target. Root locks them.
type Update struct {
	Root    Node
	Targets []*UpdateTarget
	Ignore  bool
	// Joined is set for the multiple-table form, where Root may yield a row twice.
	Joined bool
}

// An UpdateTarget is a table with its assignments.
type UpdateTarget struct {
	Target
	Assignments []Assignment
	// Buffered is set if every assignment reads this table's old row. Otherwise each of its
	// own sees the earlier ones, and those of later targets see the new row.
	Buffered bool
}

// Delete removes, for each row of Root, the row of each target. Root locks them.
type Delete struct {
	Root    Node
	Targets []*Target
	Ignore  bool
	// Joined is set for the multiple-table form, where Root may yield a row twice.
	Joined bool
}

// Rules are a table's stored expressions, compiled with slot i for column i.
// Defaults and Generated are by column position, and nil where there is none.
type Rules struct {
	Defaults  []expr.Expr // constants and CURRENT_TIMESTAMP too
	Generated []expr.Expr
	Checks    []CheckRule // those enforced
	// OnRead are the VIRTUAL columns that must be computed again whenever a row is read.
	OnRead []Assignment
}

// A CheckRule is a compiled CHECK constraint.
type CheckRule struct {
	Name      string
	Condition expr.Expr
}

// Source implements Statement.
func (q *Query) Source() *Node { return &q.Root }

// Source implements Statement.
func (i *Insert) Source() *Node { return &i.Select }

// Source implements Statement.
func (u *Update) Source() *Node { return &u.Root }

// Source implements Statement.
func (d *Delete) Source() *Node { return &d.Root }

// Locking says what a transaction locks where no locking clause asks.
type Locking uint8

// Each pessimistic kind locks all that the one before does.
const (
	// LockAtCommit is optimistic mode, where a change reads the snapshot and notes the rows that it chooses.
	LockAtCommit Locking = iota
	// LockTargets locks the tables that an UPDATE or DELETE changes, as READ COMMITTED does.
	LockTargets
	// LockSources also locks, for share, the other tables of a statement that changes data.
	LockSources
	// LockReads is SERIALIZABLE, where the transaction locks plain reads too.
	LockReads
)

// IsBounded reports whether an optimized UPDATE or DELETE has a LIMIT, or finds its rows by key.
func (p *Plan) IsBounded() bool {
	root, targets := *p.Statement.Source(), TargetsOf(p.Statement)
	if gate, ok := root.(*Gate); ok {
		root = gate.Input
	}
	if _, limited := root.(*Limit); limited || len(targets) == 0 {
		return true
	}
	byKey := true
	EachNode(root, func(n Node) {
		if scan, ok := n.(*Scan); ok && scan.ReadsAll() && slices.Contains(targets, scan.TableRef) {
			byKey = false
		}
	})
	return byKey
}
