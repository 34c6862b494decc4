package bind

import (
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/builtin"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
)

func (b *binder) update(n *ast.UpdateStmt) *plan.Update {
	blk := b.writtenTables(n.With, n.TableRefs.TableRefs)
	u := &plan.Update{Ignore: n.IgnoreErr, Joined: len(blk.from.sources) > 1}
	var paths []writePath
	s := blk.scope(inValues)
	for _, assignment := range n.List {
		path, column := pathToColumn(b.noteWrite(assignedField(blk.from, assignment.Column), plan.Updates), "UPDATE")
		i := slices.IndexFunc(paths, func(p writePath) bool { return p[0] == path[0] })
		if i < 0 {
			i, paths = len(paths), append(paths, path)
			u.Targets = append(u.Targets, &plan.UpdateTarget{Target: b.target(path, plan.Updates)})
			u.Joined = u.Joined || path[0].isJoinView()
		} else if paths[i].table() != path.table() {
			throw(errJoinViewTables.New(path[0].database, path[0].table.Name))
		}
		t := u.Targets[i]
		t.Assignments = append(t.Assignments,
			plan.Assignment{Column: column, Value: b.assignedValue(s, assignment.Expr, t.TableRef, column)})
	}
	switch {
	case u.Joined && n.Order != nil:
		throw(sqlerr.WrongUsage.New("UPDATE", "ORDER BY"))
	case u.Joined && n.Limit != nil:
		throw(sqlerr.WrongUsage.New("UPDATE", "LIMIT"))
	}
	rejectMovingSharedRows(u.Targets)
	u.Root = b.chosenRows(blk, paths, "UPDATE", n.Where, n.Order, n.Limit)
	if u.Joined {
		bufferTargets(u)
	}
	return u
}

// rejectMovingSharedRows throws an error for a change of the clustered key of a table that is updated under two names.
func rejectMovingSharedRows(targets []*plan.UpdateTarget) {
	for i, t := range targets {
		for _, other := range targets[i+1:] {
			if t.Table == other.Table && (changesPlace(t) || changesPlace(other)) {
				throw(errKeyUpdatedTwice.New(t.Alias, other.Alias))
			}
		}
	}
}

// changesPlace reports whether a column is assigned that decides a row's key or its partition.
func changesPlace(t *plan.UpdateTarget) bool {
	p := t.Table.Partitioning
	return movesRows(t) || p != nil && slices.ContainsFunc(t.Assignments, func(a plan.Assignment) bool {
		return p.Reads(t.Table.Columns[a.Column].Name)
	})
}

func (b *binder) delete(n *ast.DeleteStmt) *plan.Delete {
	blk := b.writtenTables(n.With, n.TableRefs.TableRefs)
	d := &plan.Delete{Ignore: n.IgnoreErr, Joined: n.IsMultiTable}
	named := blk.from.sources
	if n.IsMultiTable {
		named = blk.from.deletedSources(n.Tables.Tables)
	}
	var paths []writePath
	for _, src := range named {
		if !src.updatable() {
			throw(errTableNotUpdatable.New(src.alias, "DELETE"))
		}
		if src.isJoinView() {
			throw(errJoinViewDelete.New(src.database, src.table.Name))
		}
		path := pathToOnlyTable(src)
		target := b.target(path, plan.Deletes)
		paths, d.Targets = append(paths, path), append(d.Targets, &target)
	}
	d.Root = b.chosenRows(blk, paths, "DELETE", n.Where, n.Order, n.Limit)
	return d
}

// deletedSources resolves the list of a multiple-table DELETE, in the order of the FROM clause.
func (r *relation) deletedSources(names []*ast.TableName) []*source {
	listed := map[*source]bool{}
	for _, name := range names {
		i := slices.IndexFunc(r.sources, func(src *source) bool { return src.isNamedBy(name) })
		if i < 0 {
			throw(errUnknownTableIn.New(name.Name.O, "MULTI DELETE"))
		}
		if listed[r.sources[i]] {
			throw(sqlerr.NotUniqueTable.New(name.Name.O))
		}
		listed[r.sources[i]] = true
	}
	return slices.DeleteFunc(slices.Clone(r.sources), func(src *source) bool { return !listed[src] })
}

// chosenRows finds, orders and locks the rows that an UPDATE or DELETE changes.
func (b *binder) chosenRows(
	blk *block, paths []writePath, verb string, where ast.ExprNode, order *ast.OrderByClause, limit *ast.Limit,
) plan.Node {
	root := withFilter(blk.from.node, b.conditions(blk.scope(inWhere), where))
	if order != nil {
		keys := make([]builtin.SortKey, len(order.Items))
		for i, by := range order.Items {
			if position, ok := by.Expr.(*ast.PositionExpr); ok {
				positionIn(position, 0, inWriteOrder)
			}
			keys[i] = builtin.SortKey{Expr: b.expr(blk.scope(inWriteOrder), by.Expr), Descending: by.Desc}
		}
		root = withSort(root, keys)
	}
	targets := make([]*plan.Scan, len(paths))
	for i, path := range paths {
		b.rejectReadsOfTarget(blk, path, verb)
		targets[i] = path.table().scan
		targets[i].SemiConsistent = verb == "UPDATE" && len(blk.from.scans) == 1
	}
	root = b.lockTargets(root, targets)
	for i := range b.plan.Uses {
		// A table that is only joined is read, whether or not a column of it is.
		if use := &b.plan.Uses[i]; use.Actions == 0 {
			use.Actions = plan.Reads
		}
	}
	return b.withLimit(withLock(root, blk.from.scans), limit, false)
}
