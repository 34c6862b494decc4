package bind

import (
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

// A LoadField says where one field of each line of LOAD DATA goes.
type LoadField struct {
	// Column is a position in the table, or -1 for Variable, the lower-case name of a user variable.
	Column   int
	Variable string
	// Spelled is that name as it was written.
	Spelled string
}

// BindLoad binds the [ast.LoadDataStmt] in req.Node, whose fields have the type text,
// as an Insert whose one row is the SET clause. The caller stores the fields first.
func BindLoad(env Environment, req Request, text *value.Type) (p *plan.Plan, fields []LoadField, err error) {
	n := req.Node.(*ast.LoadDataStmt)
	p, err = newBinder(env, req).run(func(b *binder) plan.Statement {
		in := b.insertInto(&ast.TableSource{Source: n.Table}, n.Columns, n.OnDuplicate == ast.OnDuplicateKeyHandlingReplace)
		in.Ignore = n.OnDuplicate == ast.OnDuplicateKeyHandlingIgnore
		in.Target = b.insertTarget(in, plan.Inserts)
		fields = b.loadFields(in.Columns, n.ColumnsAndUserVars, text)
		in.Columns, in.Rows = nil, make([][]expr.Expr, 1)
		for _, assignment := range n.ColumnAssignments {
			column := in.columnOf(b.noteWrite(assignedField(in.block.from, assignment.Column), plan.Inserts))
			in.Columns = append(in.Columns, column)
			in.Rows[0] = append(in.Rows[0], b.assignedValue(in.block.scope(inValues), assignment.Expr, in.TableRef, column))
		}
		b.rejectReadsOfTarget(in.block, in.path, "LOAD")
		return in.Insert
	})
	return p, fields, err
}

// loadFields pairs the listed fields with their columns. Without a list there is a field for each column.
func (b *binder) loadFields(columns []int, listed []*ast.ColumnNameOrUserVar, text *value.Type) (fields []LoadField) {
	for _, item := range listed {
		if item.UserVar == nil {
			fields, columns = append(fields, LoadField{Column: columns[0]}), columns[1:]
			continue
		}
		name := strings.ToLower(item.UserVar.Name)
		b.noteAssigned(name, text)
		fields = append(fields, LoadField{Column: -1, Variable: name, Spelled: item.UserVar.Name})
	}
	if len(listed) == 0 {
		for _, column := range columns {
			fields = append(fields, LoadField{Column: column})
		}
	}
	return fields
}
