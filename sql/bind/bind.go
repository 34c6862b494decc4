// Package bind turns a syntax tree into a plan: it resolves each name to a slot and gives each expression a type.
//
// It raises the errors that MySQL raises before a statement runs, and lists the tables that
// the statement uses. A plan rests only on the text, the parameters' types, those tables
// and the [Settings], unless it is marked SingleUse. No rows or statistics are read.
//
// The package is internal to Percolite and makes no promise to other programs.
package bind

import (
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

// The limits of binding.
const (
	// maxSelectNesting is MySQL's limit on queries within queries.
	maxSelectNesting = 63
	// maxExpansionDepth bounds views and common table expressions within each other.
	maxExpansionDepth = 256
	// maxRebound bounds the expressions and tables that are bound more than once
	// or from outside the statement's text, since each mention of a view or a
	// common table expression expands it anew.
	maxRebound = 500_000
)

// A Request is a statement to bind. Node is Statement.Node, or a query within it.
type Request struct {
	Statement *parse.Statement
	Node      ast.Node
	// Params serve one binding, which fills in what it learns of them.
	Params   []*expr.Param
	Settings Settings
	// ListsVariables makes a plan that reads user variables list them, where it would otherwise be SingleUse.
	ListsVariables bool
}

// Statement resolves the names and types of a query, INSERT, REPLACE, UPDATE or DELETE.
// Its INTO clause is left to the caller. The plan must be optimized before it runs.
func Statement(env Environment, req Request) (*plan.Plan, error) {
	return newBinder(env, req).run(func(b *binder) plan.Statement {
		strict := b.Mode.Has(value.ModeStrict)
		switch node := req.Node.(type) {
		case *ast.InsertStmt:
			b.Strict = strict && !node.IgnoreErr
			in := b.insert(node)
			in.Literals = plan.LiteralRows{Source: req.Statement.LiteralRows, Settings: b.Settings.Settings}
			return in
		case *ast.UpdateStmt:
			b.Strict = strict && !node.IgnoreErr
			return b.update(node)
		case *ast.DeleteStmt:
			b.Strict = strict && !node.IgnoreErr
			return b.delete(node)
		}
		if _, copies := req.Statement.Node.(*parse.CreateTable); copies {
			b.lockSources()
		}
		return b.query(req.Node, placement{top: true, first: true}).result()
	})
}

// Values binds expressions outside any query, as in SET and DO, as a Query of one row.
func Values(env Environment, req Request, exprs []ast.ExprNode) (*plan.Plan, error) {
	return newBinder(env, req).run(func(b *binder) plan.Statement {
		s := scopeOver(&relation{}, inValues)
		q := &query{root: oneEmptyRow(), items: make([]item, len(exprs))}
		for i, node := range exprs {
			q.items[i].expr = b.expr(s, node)
		}
		return q.result()
	})
}

// A binder binds one statement. Its methods descend the syntax tree, and leave
// it at the first error through [throw].
type binder struct {
	naming
	env    Environment
	params []*expr.Param
	plan   *plan.Plan

	// references logs each column and aggregate as it is bound. The part of the log
	// that an expression added says what it reads, even from within subqueries.
	references []reference
	// streamed lists the tables that MySQL would read while it writes a statement's target.
	streamed []*source
	// sourceRead is how tables are read where no locking clause applies.
	sourceRead txn.Read
	// setsVariables is false if no user variable can change while the statement runs.
	setsVariables bool
	// listsVariables is that of the request.
	listsVariables bool
	// variableUses counts the mentions of variables that have been bound.
	variableUses int
	// countsAll is set by SQL_CALC_FOUND_ROWS.
	countsAll bool

	// expansionDepth and rebound count towards maxExpansionDepth and maxRebound.
	expansionDepth, rebound int
	// parser reads views, and is made for the first.
	parser *parse.Parser

	// upsert is set within ON DUPLICATE KEY UPDATE.
	upsert *insertion
	// assignedTypes are the types of the user variables that LOAD DATA sets, and of
	// those that the statement creates with :=, which MySQL then reads as text.
	assignedTypes map[string]*value.Type
	// storedClause is set while binding an expression that a table's definition keeps.
	storedClause string
}

// A naming is what gives a piece of text its meaning. A view has its own.
type naming struct {
	Settings
	// statement is nil within a view.
	statement *parse.Statement
	// ctes is the innermost common table expression in sight.
	ctes *cte
	// nesting is the number of enclosing query blocks.
	nesting int
	// views are those being expanded, outermost first, and via is the innermost with its definer's rights.
	views []*catalog.Table
	via   *catalog.Table
	// asOf is the AS OF TIMESTAMP of the view being expanded.
	asOf expr.Expr
	// resolved is set within the query of CREATE VIEW.
	resolved *resolutions
}

func newBinder(env Environment, req Request) *binder {
	return &binder{
		naming: naming{Settings: req.Settings, statement: req.Statement},
		env:    env, params: req.Params, plan: &plan.Plan{IndexedExprs: indexedExprs(req.Settings.Settings)},
		setsVariables:  req.Statement != nil && strings.Contains(req.Statement.Text, ":="),
		listsVariables: req.ListsVariables,
	}
}

func (b *binder) run(bind func(*binder) plan.Statement) (*plan.Plan, error) {
	if err := catch(func() { b.plan.Statement = bind(b) }); err != nil {
		return nil, err
	}
	return b.plan, nil
}

// thrown is the panic that carries an error up from [throw] to [catch]. It never leaves the package.
type thrown struct{ err error }

// throw abandons binding by a panic, which the entry points turn back into err.
func throw(err error) { panic(thrown{err}) }

// must returns v, or throws err.
func must[T any](v T, err error) T {
	if err != nil {
		throw(err)
	}
	return v
}

// catch runs bind, and returns the error that it throws.
func catch(bind func()) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case thrown:
			err = r.err
		default:
			panic(r)
		}
	}()
	bind()
	return nil
}

// expand runs bind under another naming, on text that may be bound many times.
func (b *binder) expand(n naming, bind func()) {
	b.expansionDepth++
	if b.expansionDepth > maxExpansionDepth {
		throw(sqlerr.NestedTooDeep.New(maxExpansionDepth))
	}
	saved := b.naming
	b.naming = n
	bind()
	b.naming = saved
	b.expansionDepth--
}

// spend counts pieces of work that the length of the statement does not bound.
func (b *binder) spend(n int) {
	if b.expansionDepth == 0 {
		return
	}
	b.rebound += n
	if b.rebound > maxRebound {
		throw(errExpandsTooFar.New(maxRebound))
	}
}

// newSlots reserves n slots and returns the first.
func (b *binder) newSlots(n int) int {
	b.spend(n)
	b.plan.Slots += n
	return b.plan.Slots - n
}

// newSlotList reserves n slots and lists them.
func (b *binder) newSlotList(n int) []int {
	slots, first := make([]int, n), b.newSlots(n)
	for i := range slots {
		slots[i] = first + i
	}
	return slots
}

// newColumn reserves a slot for a computed value.
func (b *binder) newColumn(t *value.Type, name string) *expr.Column {
	return &expr.Column{Slot: b.newSlots(1), Typ: t, Name: name, Computed: true}
}

func (b *binder) warn(err error) { b.plan.Warnings = append(b.plan.Warnings, err) }

// databaseOr returns the database that a name means.
func (b *binder) databaseOr(qualifier string) string {
	if qualifier != "" {
		return qualifier
	}
	if b.Database == "" {
		throw(sqlerr.NoDatabaseSelected.New())
	}
	return b.Database
}
