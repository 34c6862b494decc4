package ddl

import (
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
)

// A draft is a table's definition while a statement edits it. Its parts refer to
// columns by name and it has no hidden columns, so any of them can come, go or move.
type draft struct {
	// Table holds the name and options. Its lists are empty until build fills them.
	catalog.Table
	columns     []*column
	indexes     []*index
	foreignKeys []*foreignKey
	checks      []*check
	// autoIncrement is the AUTO_INCREMENT option, or 0.
	autoIncrement uint64
	// old is the table that is being altered, or nil.
	old *catalog.Table
	// droppedIndexes are those of old that the statement drops by name.
	droppedIndexes []*catalog.Index
}

type column struct {
	catalog.Column
	// old is the column of the altered table that this one continues, or nil.
	old *catalog.Column
	// saidNull is set if the definition says NULL, which a primary key cannot override.
	saidNull bool
	// generated and defaultValue are expressions as the statement has them, which build turns into text.
	generated, defaultValue ast.ExprNode
}

type index struct {
	catalog.Index
	parts []part
	// old is the index of the altered table that this one continues, or nil.
	old *catalog.Index
}

// A part of an index is either a column or an expression.
type part struct {
	column     string
	expression ast.ExprNode
	// hidden is the column that holds the expression, if the index has had one.
	hidden     *catalog.Column
	prefix     int
	descending bool
}

type foreignKey struct {
	catalog.ForeignKey
	columns []string
	isNew   bool
}

type check struct {
	catalog.Check
	// condition is set for a check that the statement defines, and column if it is part of a column's definition.
	condition ast.ExprNode
	column    string
	// unproven is set if existing rows may violate the check.
	unproven bool
}

// draftOf begins a draft of what t is now.
func draftOf(t *catalog.Table) *draft {
	d := &draft{Table: *t, old: t}
	d.Columns, d.Indexes, d.ForeignKeys, d.Checks, d.Options = nil, nil, nil, nil, slices.Clone(t.Options)
	for _, c := range t.Columns {
		if c.Role == catalog.RoleUser {
			d.columns = append(d.columns, &column{Column: *c, old: c})
		}
	}
	for _, old := range t.DeclaredIndexes() {
		i := &index{Index: *old, old: old}
		for _, p := range old.Parts {
			drafted := part{prefix: p.Prefix, descending: p.Descending}
			if c := t.Columns[p.Column]; c.Role == catalog.RoleIndexExpr {
				drafted.hidden = c
			} else {
				drafted.column = c.Name
			}
			i.parts = append(i.parts, drafted)
		}
		d.indexes = append(d.indexes, i)
	}
	for _, key := range t.ForeignKeys {
		drafted := &foreignKey{ForeignKey: *key}
		drafted.ParentColumns = slices.Clone(key.ParentColumns)
		for _, position := range key.Columns {
			drafted.columns = append(drafted.columns, t.Columns[position].Name)
		}
		d.foreignKeys = append(d.foreignKeys, drafted)
	}
	for _, c := range t.Checks {
		d.checks = append(d.checks, &check{Check: *c})
	}
	return d
}

// findColumn returns the position of a column, or -1.
func (d *draft) findColumn(name string) int {
	return slices.IndexFunc(d.columns, func(c *column) bool { return strings.EqualFold(c.Name, name) })
}

// addConstraint adds an index, a foreign key or a check.
func (r *Runner) addConstraint(d *draft, c *parse.Constraint) error {
	switch c.Tp {
	case ast.ConstraintPrimaryKey, ast.ConstraintIndex, ast.ConstraintUniq:
		return r.addIndex(d, c)
	case ast.ConstraintForeignKey:
		return r.addForeignKey(d, c)
	case ast.ConstraintCheck:
		d.addCheck(c.Name, c.Expr, c.Enforced, "")
		return nil
	}
	return sqlerr.Unsupported("this kind of index")
}

func (d *draft) addCheck(name string, condition ast.ExprNode, enforced bool, column string) {
	d.checks = append(d.checks, &check{
		Check: catalog.Check{Name: name, Enforced: enforced}, condition: condition, column: column, unproven: true,
	})
}
