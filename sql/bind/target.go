package bind

import (
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
)

// writtenTables binds the tables of a statement that changes data.
func (b *binder) writtenTables(with *ast.WithClause, tables ast.ResultSetNode) *block {
	b.lockSources()
	b.declare(with, nil)
	b.nesting++
	if name := soleTable(tables); name != nil && b.ctes.find(name) == nil {
		must(b.env.Table(TableName{Database: b.databaseOr(name.Schema.O), Name: name.Name.O, Written: true}))
	}
	blk := &block{placement: placement{writes: true}}
	blk.from = b.tables(blk, tables, nil)
	return blk
}

// soleTable returns the name that is all of a list of tables, or nil.
func soleTable(tables ast.ResultSetNode) *ast.TableName {
	switch n := tables.(type) {
	case *ast.Join:
		if n.Right == nil {
			return soleTable(n.Left)
		}
	case *ast.TableSource:
		name, _ := n.Source.(*ast.TableName)
		return name
	}
	return nil
}

// updatable reports whether src is a table, or a view through which some table can be written.
func (src *source) updatable() bool {
	return src.scan != nil || src.table != nil && src.merged != nil && src.merged.updatable()
}

func (blk *block) updatable() bool {
	return blk.merges && !blk.correlatedItems && !blk.from.hasOuterJoin &&
		slices.ContainsFunc(blk.from.sources, (*source).updatable)
}

// isJoinView reports whether a table or an updatable view has more than one table beneath it.
func (src *source) isJoinView() bool {
	for ; src.scan == nil; src = src.merged.from.sources[0] {
		if len(src.merged.from.sources) > 1 {
			return true
		}
	}
	return false
}

// A writePath leads from a name in the statement, through any views, to the table that is written.
type writePath []*source

func (p writePath) table() *source { return p[len(p)-1] }

// pathToOnlyTable descends from a table, or an updatable view of one table.
func pathToOnlyTable(src *source) writePath {
	path := writePath{src}
	for src.scan == nil {
		src = src.merged.from.sources[0]
		path = append(path, src)
	}
	return path
}

// pathToColumn descends from a column that a statement assigns to, and returns its position in the table.
func pathToColumn(f *field, verb string) (writePath, int) {
	var path writePath
	for at := f; at != nil; at = at.shows {
		if !at.source.updatable() {
			throw(errTableNotUpdatable.New(at.source.alias, verb))
		}
		path = append(path, at.source)
		if at.source.scan != nil {
			return path, at.position()
		}
	}
	throw(errColumnNotUpdatable.New(f.name))
	return nil, 0
}

// assignedField resolves the name of a column that is given a value.
func assignedField(from *relation, name *ast.ColumnName) *field {
	f := from.findOne(name, inValues.String())
	if f == nil {
		throw(sqlerr.UnknownColumn.New(spelling(name), inValues))
	}
	return f
}

// assignedValue binds the value for a column of a target; DEFAULT is nil.
func (b *binder) assignedValue(s *scope, node ast.ExprNode, ref *plan.TableRef, column int) expr.Expr {
	if n, ok := node.(*ast.DefaultExpr); ok && n.Name == nil {
		return nil
	}
	rejectGenerated(ref, column)
	t := ref.Table.Columns[column].Type
	return expr.AsStored(must(expr.Assigned(b.expr(s, node), t)), t)
}

func rejectGenerated(ref *plan.TableRef, column int) {
	if c := ref.Table.Columns[column]; c.Generated != "" {
		throw(sqlerr.ValueForGenerated.New(c.Name, ref.Table.Name))
	}
}

// target records that the statement writes along a path.
func (b *binder) target(path writePath, actions plan.Actions) plan.Target {
	for _, src := range path {
		b.plan.Uses[src.use].Actions |= actions
	}
	table := path.table()
	b.setsVariables = b.setsVariables || len(table.table.Triggers) > 0
	t := plan.Target{TableRef: table.scan.TableRef}
	if actions == plan.Deletes {
		t.Rules = &plan.Rules{}
		return t
	}
	t.Rules = must(CompileRules(table.table, b.Settings.Settings))
	if len(path) > 1 {
		t.View = path[0].table
	}
	t.ViewCheck = b.viewCondition(path, false)
	return t
}

// viewCondition returns what WITH CHECK OPTION requires along a path or, if cascaded, what all its views do. It is nil
// if that is nothing. The conditions are bound afresh, since the optimizer rewrites those that choose the rows.
func (b *binder) viewCondition(path writePath, cascaded bool) expr.Expr {
	var checks []expr.Expr
	for _, src := range path[:len(path)-1] {
		option, blk := src.table.View.CheckOption, src.merged
		for i, check := range checks {
			checks[i] = src.withComputedColumns(check)
		}
		if option == "" && !cascaded {
			continue
		}
		cascaded = cascaded || option == "CASCADED"
		b.expand(blk.naming, func() { checks = append(checks, b.conditions(blk.scope(inWhere), blk.node.Where)...) })
		checks = appendJoinConditions(checks, blk.from.node)
	}
	if len(checks) == 0 {
		return nil
	}
	return b.call(expr.OpAnd, checks...)
}

func appendJoinConditions(conditions []expr.Expr, node plan.Node) []expr.Expr {
	join, ok := node.(*plan.Join)
	if !ok {
		return conditions
	}
	return appendJoinConditions(appendJoinConditions(append(conditions, join.On...), join.Left), join.Right)
}

// withComputedColumns makes e compute the columns of a merged view itself, and so see the row as it is written.
func (src *source) withComputedColumns(e expr.Expr) expr.Expr {
	return expr.Rewrite(e, func(e expr.Expr) expr.Expr {
		if column, ok := e.(*expr.Column); ok {
			if i := slices.IndexFunc(src.fields, func(f field) bool { return f.slot == column.Slot }); i >= 0 {
				return src.merged.items[i].value
			}
		}
		return nil
	})
}

// rejectReadsOfTarget throws an error for, as MySQL does, a subquery that reads the table
// at the end of path, unless a derived table or a view copies the rows first.
func (b *binder) rejectReadsOfTarget(blk *block, path writePath, verb string) {
	for _, src := range b.streamed {
		if src.table != path.table().table || slices.Contains(blk.from.scans, src.scan) {
			continue
		}
		switch named := path[0]; {
		case src.use > named.use && src.use < named.use+named.uses && verb == "INSERT":
			throw(errNotInsertable.New(named.alias))
		case src.use > named.use && src.use < named.use+named.uses:
			throw(errTableNotUpdatable.New(named.alias, verb))
		case verb == "INSERT" && src.alias != path.table().alias:
		case src.within != nil && src.within != named.table:
			throw(errViewReadsTarget.New(src.within.Name, verb, named.alias))
		case src.within == nil && named.scan == nil:
			throw(errViewReadsTarget.New(named.alias, verb, named.alias))
		default:
			throw(errTargetIsRead.New(named.alias))
		}
	}
}
