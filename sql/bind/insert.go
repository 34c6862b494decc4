package bind

import (
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// An insertion is an Insert that is being bound.
type insertion struct {
	*plan.Insert
	// block has the table or view that the statement names.
	block *block
	path  writePath
}

func (b *binder) insert(n *ast.InsertStmt) *plan.Insert {
	rows, source := rowsOf(n)
	in := b.insertInto(n.Table.TableRefs, n.Columns, n.IsReplace)
	in.Ignore = n.IgnoreErr
	if source == nil && len(n.Columns) == 0 && len(rows[0]) == 0 {
		in.Columns = nil
	}
	actions := plan.Inserts
	if len(n.OnDuplicate) > 0 {
		actions |= plan.Updates
	}
	in.Target = b.insertTarget(in, actions)
	if len(n.PartitionNames) > 0 {
		in.Fragments = selectedFragments(in.path[0].table, n.PartitionNames)
	}

	visible := in.block.from
	if source != nil {
		visible = b.insertSelect(in, source)
	} else {
		b.insertRows(in, rows)
	}
	b.onDuplicate(in, n.OnDuplicate, visible)
	b.rejectReadsOfTarget(in.block, in.path, "INSERT")
	return in.Insert
}

// rowsOf returns an INSERT's rows, also from VALUES ROW(...), or else its query.
func rowsOf(n *ast.InsertStmt) ([][]ast.ExprNode, ast.Node) {
	if n.Select == nil {
		return n.Lists, nil
	}
	values, ok := n.Select.(*ast.SelectStmt)
	if !ok || values.Kind != ast.SelectStmtKindValues || values.OrderBy != nil ||
		values.Limit != nil || values.With != nil {
		return nil, n.Select
	}
	rows := make([][]ast.ExprNode, len(values.Lists))
	for i, row := range values.Lists {
		rows[i] = row.Values
	}
	return rows, nil
}

// insertInto resolves the table and the columns: those listed, or else all that are visible.
func (b *binder) insertInto(table ast.ResultSetNode, listed []*ast.ColumnName, replace bool) *insertion {
	in := &insertion{Insert: &plan.Insert{Replace: replace}, block: b.writtenTables(nil, table)}
	b.nesting--
	named := in.block.from.sources[0]
	switch {
	case !named.updatable():
		throw(errNotInsertable.New(named.alias))
	case named.isJoinView() && replace:
		throw(errJoinViewDelete.New(named.database, named.table.Name))
	case named.isJoinView() && len(listed) == 0:
		throw(errJoinViewColumns.New(named.database, named.table.Name))
	}
	for _, name := range listed {
		f := b.noteWrite(assignedField(in.block.from, name), plan.Inserts)
		column := in.columnOf(f)
		if slices.Contains(in.Columns, column) && named.scan != nil {
			throw(errColumnTwice.New(f.name))
		}
		in.Columns = append(in.Columns, column)
	}
	if named.scan == nil {
		rejectUninsertableView(named)
	}
	if len(listed) == 0 {
		for _, f := range in.block.from.fields {
			if !f.invisible {
				b.noteAllColumns(f, plan.Inserts)
				in.Columns = append(in.Columns, in.columnOf(b.noteWrite(f, plan.Inserts)))
			}
		}
	}
	return in
}

// rejectUninsertableView throws an error for a view that computes a column, or shows one twice.
func rejectUninsertableView(view *source) {
	shown := map[*field]bool{}
	for i := range view.fields {
		f := view.fields[i].stored()
		if f == nil || shown[f] {
			throw(errNotInsertable.New(view.alias))
		}
		shown[f] = true
	}
}

// columnOf returns the position of f in the one table that is written.
func (in *insertion) columnOf(f *field) int {
	if f.source.scan != nil && in.path != nil {
		return f.position()
	}
	path, column := pathToColumn(f, "INSERT")
	if in.path == nil {
		in.path = path
	} else if path.table() != in.path.table() {
		throw(errJoinViewTables.New(path[0].database, path[0].table.Name))
	}
	return column
}

func (b *binder) insertTarget(in *insertion, actions plan.Actions) plan.Target {
	in.HidesID = len(in.path) > 1 && !slices.ContainsFunc(in.block.from.fields, func(f *field) bool {
		stored := f.stored()
		return stored != nil && stored.definition().AutoIncrement
	})
	if in.Replace {
		actions |= plan.Deletes
	}
	if actions != plan.Inserts {
		in.ViewFilter = b.viewCondition(in.path, true)
	}
	return b.target(in.path, actions)
}

func (b *binder) insertRows(in *insertion, rows [][]ast.ExprNode) {
	s, width := in.block.scope(inValues), len(in.Columns)
	in.Rows = make([][]expr.Expr, len(rows))
	for i, row := range rows {
		if len(row) != width {
			throw(errValueCount.New(i + 1))
		}
		in.Rows[i] = make([]expr.Expr, width)
		for j, node := range row {
			in.Rows[i][j] = b.assignedValue(s, node, in.TableRef, in.Columns[j])
		}
	}
}

// insertSelect binds the query of INSERT ... SELECT, and returns the tables that ON DUPLICATE KEY UPDATE sees.
func (b *binder) insertSelect(in *insertion, node ast.Node) *relation {
	streamed := len(b.streamed)
	q := b.query(node, placement{first: true})
	b.streamed = b.streamed[:streamed]
	if len(q.items) != len(in.Columns) {
		throw(errValueCount.New(1))
	}
	for _, column := range in.Columns {
		rejectGenerated(in.TableRef, column)
	}
	row := q.outputs()
	for i, column := range in.Columns {
		row[i] = expr.AsStored(row[i], in.Table.Columns[column].Type)
	}
	in.Select, in.Rows = q.root, [][]expr.Expr{row}
	target := in.block.from
	if q.block == nil || q.block.aggregated() {
		return target
	}
	return &relation{
		sources: slices.Concat(target.sources, q.block.from.sources),
		fields:  slices.Concat(target.fields, q.block.from.fields),
	}
}

func (b *binder) onDuplicate(in *insertion, assignments []*ast.Assignment, visible *relation) {
	if len(assignments) == 0 {
		return
	}
	in.ProposedBase = b.newSlots(len(in.Table.Columns))
	b.upsert = in
	s := &scope{block: in.block, from: visible, clause: inValues}
	for _, assignment := range assignments {
		column := in.columnOf(b.noteWrite(assignedField(in.block.from, assignment.Column), plan.Updates))
		in.OnDuplicate = append(in.OnDuplicate,
			plan.Assignment{Column: column, Value: b.assignedValue(s, assignment.Expr, in.TableRef, column)})
	}
}

// proposed reads a column of the row that was to be inserted.
func (in *insertion) proposed(column int) expr.Expr {
	c := in.Table.Columns[column]
	return &expr.Column{Slot: in.ProposedBase + column, Typ: c.Type, Name: "values(`" + c.Name + "`)"}
}

// proposedValue binds VALUES(column), which is NULL for all but the target's columns in ON DUPLICATE KEY UPDATE.
func (b *binder) proposedValue(s *scope, name *ast.ColumnName) expr.Expr {
	in := b.upsert
	if in == nil || in.isShadowed(s, name) {
		b.column(s, name)
		return b.constant(value.Null)
	}
	b.warn(errValuesDeprecated.New())
	return in.proposed(in.columnOf(assignedField(in.block.from, name)))
}

// isShadowed reports whether s is in a subquery of the statement that has a column of this name.
func (in *insertion) isShadowed(s *scope, name *ast.ColumnName) bool {
	for ; s != nil && s.block != in.block; s = s.outer {
		if f, _ := s.from.find(name); f != nil {
			return true
		}
	}
	return false
}

func (b *binder) insertedValue(s *scope, n *parse.InsertedValue) expr.Expr {
	in := b.upsert
	if in.isShadowed(s, n.Written) {
		return b.column(s, n.Written)
	}
	if f, _ := in.block.from.find(n.Written); f != nil {
		throw(errAmbiguous.New(spelling(n.Written), inValues))
	}
	if n.Column.O == "" {
		return in.proposed(in.Columns[n.Position])
	}
	f := in.block.from.findOne(&ast.ColumnName{Name: n.Column}, inValues.String())
	if f == nil {
		throw(sqlerr.UnknownColumn.New(spelling(n.Written), inValues))
	}
	return in.proposed(in.columnOf(f))
}
