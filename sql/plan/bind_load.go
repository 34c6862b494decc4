package plan

import (
	"math"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/value"
)

// A LoadField says where one field of each line of LOAD DATA goes.
type LoadField struct {
	// Variable is the lower-case name of a user variable, if Column is -1.
	Variable string
	// Column is a position in the table. The field's value, of Type, goes into Slot.
	Column, Slot int
	Type         *value.Type
}

// BindLoad binds the [ast.LoadDataStmt] in req.Node as an Insert of one row.
// For each line, the caller puts the fields, as strings in the given collation
// or NULL, into their slots and user variables, and then inserts that row.
//
// The row's first values read the fields that go into columns, in order, and the
// rest are those of the SET clause. So a column can be in Insert.Columns twice.
func BindLoad(env Environment, req Request, collation value.Collation) (p *Plan, fields []LoadField, err error) {
	n := req.Node.(*ast.LoadDataStmt)
	p, err = newBinder(env, req).run(func(b *binder) Statement {
		in := b.insertInto(&ast.TableSource{Source: n.Table}, loadedColumns(n), n.OnDuplicate == ast.OnDuplicateKeyHandlingReplace)
		in.Ignore = n.OnDuplicate == ast.OnDuplicateKeyHandlingIgnore
		in.Target = b.insertTarget(in, Inserts)
		fields = b.loadFields(in, n.ColumnsAndUserVars, value.StringType(math.MaxInt32, collation, value.CoercibilityColumn))
		for _, assignment := range n.ColumnAssignments {
			column := in.columnOf(assignedField(in.block.from, assignment.Column))
			in.Columns = append(in.Columns, column)
			in.Rows[0] = append(in.Rows[0], b.assignedValue(in.block.scope(inValues), assignment.Expr, in.TableRef, column))
		}
		b.refuseReadsOfTarget(in.block, in.path, "LOAD")
		return in.Insert
	})
	return p, fields, err
}

func loadedColumns(n *ast.LoadDataStmt) []*ast.ColumnName {
	var columns []*ast.ColumnName
	for _, listed := range n.ColumnsAndUserVars {
		if listed.ColumnName != nil {
			columns = append(columns, listed.ColumnName)
		}
	}
	return columns
}

// loadFields makes the row that reads the listed fields or, without a list, a field for each of in.Columns.
func (b *binder) loadFields(in *insertion, listed []*ast.ColumnNameOrUserVar, t *value.Type) []LoadField {
	fields := make([]LoadField, len(listed))
	if len(listed) == 0 {
		fields = make([]LoadField, len(in.Columns))
	}
	var row []expr.Expr
	b.loadedTypes = map[string]*value.Type{}
	for i := range fields {
		if len(listed) > 0 && listed[i].UserVar != nil {
			name := strings.ToLower(listed[i].UserVar.Name)
			fields[i], b.loadedTypes[name] = LoadField{Variable: name, Column: -1, Type: t}, t
			continue
		}
		column := in.Columns[len(row)]
		refuseGenerated(in.TableRef, column)
		read := b.newColumn(t, in.Table.Columns[column].Name)
		fields[i], row = LoadField{Column: column, Slot: read.Slot, Type: t}, append(row, read)
	}
	in.Columns, in.Rows = in.Columns[:len(row)], [][]expr.Expr{row}
	return fields
}
