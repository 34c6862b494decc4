package parse

import (
	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/auth"
)

// CreateTable is CREATE TABLE.
type CreateTable struct {
	statement
	Table                  *ast.TableName
	Temporary, IfNotExists bool
	// Like, unless nil, is the table to copy, and the fields after it are empty.
	Like *ast.TableName
	Elements
	Options []*ast.TableOption
	// PartitionBy is nil for a table without partitions.
	PartitionBy *PartitionBy
	// Unfinished is set by START TRANSACTION, after which the events of a binary log fill the table.
	Unfinished bool
	// Select is the query that fills the table, or nil.
	Select      ast.StmtNode
	OnDuplicate ast.OnDuplicateKeyHandlingType
}

// Elements are the columns and constraints that a statement defines.
type Elements struct {
	Columns     []*ColumnDef
	Constraints []*Constraint
}

// A ColumnDef is the definition of a column.
type ColumnDef struct {
	Name string
	Type DeclaredType
	// Options are in the order of the text. The Expr of DEFAULT (expression) is an [ast.ParenthesesExpr].
	Options   []*ast.ColumnOption
	Invisible bool
}

// A Constraint is an index, a foreign key or a check. The Name of an index is its own or else its CONSTRAINT symbol.
type Constraint struct {
	ast.Constraint
	// IndexName is the name for the index that a foreign key may have to create, or "".
	IndexName string
}

// CreateView is CREATE VIEW, or ALTER VIEW, which replaces a view that must exist.
type CreateView struct {
	statement
	Name                 *ast.TableName
	OrReplace, MustExist bool
	Algorithm            ast.ViewAlgorithm
	Definer              *auth.UserIdentity
	Security             ast.ViewSecurity
	Columns              []ast.CIStr
	Select               ast.StmtNode
	// CheckOption is "", "LOCAL" or "CASCADED".
	CheckOption string
}

// AlterTable is ALTER TABLE.
type AlterTable struct {
	statement
	Table       *ast.TableName
	Alterations []Alteration
	Algorithm   ast.AlgorithmType
	Lock        ast.LockType
	// Validate is set by WITH VALIDATION.
	Validate bool
}

// An Alteration is one clause of ALTER TABLE: a pointer to one of the types below.
type Alteration interface{ isAlteration() }

type alteration struct{}

func (alteration) isAlteration() {}

// A ColumnAlteration changes a column that the table has and keeps.
type ColumnAlteration interface {
	Alteration
	// Target returns the name that the column had before the statement.
	Target() string
}

type columnAlteration struct {
	alteration
	Name string
}

func (a columnAlteration) Target() string { return a.Name }

// Add is ADD of columns, indexes or constraints.
type Add struct {
	alteration
	Elements
	// Position is FIRST or AFTER, or nil.
	Position *ast.ColumnPosition
}

// ChangeColumn is CHANGE or MODIFY.
type ChangeColumn struct {
	columnAlteration
	Column *ColumnDef
	// Position is FIRST or AFTER, or nil.
	Position *ast.ColumnPosition
}

// RenameColumn is RENAME COLUMN.
type RenameColumn struct {
	columnAlteration
	NewName string
}

// SetColumnDefault is ALTER COLUMN with SET DEFAULT or, if Default is nil, with DROP DEFAULT.
type SetColumnDefault struct {
	columnAlteration
	Default ast.ExprNode
}

// SetColumnVisibility is ALTER COLUMN with SET VISIBLE or SET INVISIBLE.
type SetColumnVisibility struct {
	columnAlteration
	Invisible bool
}

// DropColumn is DROP COLUMN.
type DropColumn struct {
	alteration
	Name string
}

// DropIndex is DROP INDEX, or DROP PRIMARY KEY with the name PRIMARY.
type DropIndex struct {
	alteration
	Name string
}

// DropForeignKey is DROP FOREIGN KEY.
type DropForeignKey struct {
	alteration
	Name string
}

// DropCheck is DROP CHECK.
type DropCheck struct {
	alteration
	Name string
}

// DropConstraint is DROP CONSTRAINT, of any kind.
type DropConstraint struct {
	alteration
	Name string
}

// RenameIndex is RENAME INDEX.
type RenameIndex struct {
	alteration
	Name, NewName string
}

// SetIndexVisibility is ALTER INDEX.
type SetIndexVisibility struct {
	alteration
	Name      string
	Invisible bool
}

// EnforceCheck is ALTER CHECK or ALTER CONSTRAINT.
type EnforceCheck struct {
	alteration
	Name     string
	Enforced bool
}

// RenameTable is RENAME TO.
type RenameTable struct {
	alteration
	NewName *ast.TableName
}

// SetOptions is a run of table options, or CONVERT TO with those for a character set and a collation.
type SetOptions struct {
	alteration
	Options []*ast.TableOption
	Convert bool
}

// Rebuild is FORCE.
type Rebuild struct{ alteration }

// SwitchKeys is ENABLE KEYS or DISABLE KEYS.
type SwitchKeys struct{ alteration }

// OrderRows is ORDER BY.
type OrderRows struct {
	alteration
	By []OrderColumn
}

// An OrderColumn is one item of [OrderRows].
type OrderColumn struct {
	Column     *ast.ColumnName
	Descending bool
}
