// Package draft turns the clauses of CREATE and ALTER TABLE into a checked definition.
//
// Both statements edit a [Draft], from which one function builds the definition. It reads
// the schema, and changes nothing.
//
// The package is internal to Percolite and makes no promise to other programs.
package draft

import (
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
)

// A Draft is a table's definition while a statement edits it. Its parts refer to
// columns by name and it has no hidden columns, so any of them can come, go or move.
type Draft struct {
	// Table holds the name and options. Its lists are empty until build fills them.
	catalog.Table
	ColumnDrafts     []*Column
	IndexDrafts      []*Index
	ForeignKeyDrafts []*ForeignKey
	CheckDrafts      []*Check
	// AutoIncrement is the AUTO_INCREMENT option, or 0.
	AutoIncrement uint64
	// Old is the table that is being altered, or nil.
	Old *catalog.Table
	// droppedIndexes are those of old that the statement drops by name.
	droppedIndexes []*catalog.Index
	// partitionFunctions has one for each scheme of a partitioning that the statement defines. Either may be nil.
	partitionFunctions []ast.ExprNode
}

// A Column is the draft of a column.
type Column struct {
	catalog.Column
	// Old is the column of the altered table that this one continues, or nil.
	Old *catalog.Column
	// saidNull is set if the definition says NULL, which a primary key cannot override.
	saidNull bool
	// generated and defaultValue are expressions as the statement has them, which build turns into text.
	generated, defaultValue ast.ExprNode
}

// An Index is the draft of an index.
type Index struct {
	catalog.Index
	parts []part
	// Old is the index of the altered table that this one continues, or nil.
	Old *catalog.Index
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

// A ForeignKey is the draft of a foreign key.
type ForeignKey struct {
	catalog.ForeignKey
	ColumnNames []string
	IsNew       bool
}

// A Check is the draft of a CHECK constraint.
type Check struct {
	catalog.Check
	// condition is set for a check that the statement defines, and column if it is part of a column's definition.
	condition ast.ExprNode
	column    string
	// Unchecked is set if existing rows may violate the check.
	Unchecked bool
}

// Of begins a draft of what t is now.
func Of(t *catalog.Table) *Draft {
	d := &Draft{Table: *t, Old: t}
	d.Partitioning = t.Partitioning.Clone()
	d.Columns, d.Indexes, d.ForeignKeys, d.Checks, d.Options = nil, nil, nil, nil, slices.Clone(t.Options)
	for _, c := range t.Columns {
		if c.Role == catalog.RoleUser {
			d.ColumnDrafts = append(d.ColumnDrafts, &Column{Column: *c, Old: c})
		}
	}
	for _, old := range t.DeclaredIndexes() {
		i := &Index{Index: *old, Old: old}
		for _, p := range old.Parts {
			drafted := part{prefix: p.Prefix, descending: p.Descending}
			if c := t.Columns[p.Column]; c.Role == catalog.RoleIndexExpr {
				drafted.hidden = c
			} else {
				drafted.column = c.Name
			}
			i.parts = append(i.parts, drafted)
		}
		d.IndexDrafts = append(d.IndexDrafts, i)
	}
	for _, key := range t.ForeignKeys {
		drafted := &ForeignKey{ForeignKey: *key}
		drafted.ParentColumns = slices.Clone(key.ParentColumns)
		for _, position := range key.Columns {
			drafted.ColumnNames = append(drafted.ColumnNames, t.Columns[position].Name)
		}
		d.ForeignKeyDrafts = append(d.ForeignKeyDrafts, drafted)
	}
	for _, c := range t.Checks {
		d.CheckDrafts = append(d.CheckDrafts, &Check{Check: *c})
	}
	return d
}

// findColumn returns the position of a column, or -1.
func (d *Draft) findColumn(name string) int {
	return slices.IndexFunc(d.ColumnDrafts, func(c *Column) bool { return strings.EqualFold(c.Name, name) })
}

// addConstraint adds an index, a foreign key or a check.
func (b *Builder) addConstraint(d *Draft, c *parse.Constraint) error {
	switch c.Tp {
	case ast.ConstraintPrimaryKey, ast.ConstraintIndex, ast.ConstraintUniq, ast.ConstraintFulltext:
		return b.addIndex(d, c)
	case ast.ConstraintForeignKey:
		return b.addForeignKey(d, c)
	case ast.ConstraintCheck:
		d.addCheck(c.Name, c.Expr, c.Enforced, "")
		return nil
	}
	return sqlerr.Unsupported("this kind of index")
}

func (d *Draft) addCheck(name string, condition ast.ExprNode, enforced bool, column string) {
	d.CheckDrafts = append(d.CheckDrafts, &Check{
		Check: catalog.Check{Name: name, Enforced: enforced}, condition: condition, column: column, Unchecked: true,
	})
}
