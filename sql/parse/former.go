package parse

import (
	"cmp"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/mysql"
	"github.com/pingcap/tidb/pkg/parser/types"

	"github.com/percolite/percolite/sql/sqlerr"
)

// This file turns the nodes of definitions.go into TiDB's, for the packages that do not read them yet.

// Values that extend TiDB's enumerations.
const (
	ColumnOptionVisible        ast.ColumnOptionType = -1
	ColumnOptionInvisible      ast.ColumnOptionType = -2
	AlterTableDropConstraint   ast.AlterTableType   = -1
	AlterTableColumnVisibility ast.AlterTableType   = -2
	CheckOptionNone            ast.ViewCheckOption  = -1
)

// AlterView is ALTER VIEW.
type AlterView struct {
	statement
	View *ast.CreateViewStmt
}

// ForeignKeyIndexName returns the name for the index that a foreign key may have to create, or "".
func ForeignKeyIndexName(key *ast.Constraint) string { return key.InColumnName }

// LockTypeOf returns how one of the tables after OF is locked.
func LockTypeOf(clause *ast.SelectLockInfo, table *ast.TableName) ast.SelectLockType {
	return cmp.Or(ast.SelectLockType(-table.OriginTextPosition()), clause.LockType)
}

func (r *reader) former(node ast.StmtNode) ast.StmtNode {
	for first, all := range r.locks {
		for _, clause := range all[1:] {
			if first.Tables == nil || clause.Tables == nil {
				r.refuse(sqlerr.LockedTwice.New(""))
			}
			for _, table := range clause.Tables {
				table.SetOriginTextPosition(-int(clause.LockType))
			}
			first.Tables = append(first.Tables, clause.Tables...)
		}
	}
	switch n := node.(type) {
	case *CreateTable:
		t := &ast.CreateTableStmt{
			Table: n.Table, IfNotExists: n.IfNotExists, ReferTable: n.Like, Options: n.Options, OnDuplicate: n.OnDuplicate,
		}
		t.Cols, t.Constraints = n.former()
		t.Select, _ = n.Select.(ast.ResultSetNode)
		if n.Temporary {
			t.TemporaryKeyword = ast.TemporaryLocal
		}
		return t
	case *AlterTable:
		t := &ast.AlterTableStmt{Table: n.Table}
		for _, a := range n.Alterations {
			t.Specs = append(t.Specs, formerSpec(a))
		}
		if n.Validate {
			t.Specs = append(t.Specs, &ast.AlterTableSpec{Tp: ast.AlterTableWithValidation})
		}
		t.Specs = append(t.Specs, &ast.AlterTableSpec{Tp: ast.AlterTableLock, LockType: n.Lock},
			&ast.AlterTableSpec{Tp: ast.AlterTableAlgorithm, Algorithm: n.Algorithm})
		return t
	case *CreateView:
		checks := map[string]ast.ViewCheckOption{
			"": CheckOptionNone, "LOCAL": ast.CheckOptionLocal, "CASCADED": ast.CheckOptionCascaded,
		}
		view := &ast.CreateViewStmt{
			OrReplace: n.OrReplace, ViewName: n.Name, Cols: n.Columns, Select: n.Select, Algorithm: n.Algorithm,
			Definer: n.Definer, Security: n.Security, CheckOption: checks[n.CheckOption],
		}
		if n.MustExist {
			return &AlterView{View: view}
		}
		return view
	}
	return node
}

func formerName(name string) *ast.ColumnName { return &ast.ColumnName{Name: ast.NewCIStr(name)} }

func (e *Elements) former() (columns []*ast.ColumnDef, constraints []*ast.Constraint) {
	for _, c := range e.Columns {
		columns = append(columns, c.former())
	}
	for _, c := range e.Constraints {
		c.InColumnName = c.IndexName
		constraints = append(constraints, &c.Constraint)
	}
	return columns, constraints
}

func (c *ColumnDef) former() *ast.ColumnDef {
	t := types.NewFieldType(mysql.TypeVarchar)
	for theirs, ours := range typeCodes {
		if ours == c.Type.Code {
			t.SetType(theirs)
		}
	}
	t.SetFlen(c.Type.Length)
	t.SetDecimal(c.Type.Scale)
	t.SetElems(c.Type.Members)
	t.SetCharset(c.Type.Charset)
	t.SetCollate(c.Type.CollationName)
	for flag, set := range map[uint]bool{
		mysql.UnsignedFlag: c.Type.Unsigned, mysql.ZerofillFlag: c.Type.Zerofill, mysql.BinaryFlag: c.Type.BinaryCollation,
	} {
		if set {
			t.AddFlag(flag)
		}
	}
	if c.Invisible {
		c.add(ColumnOptionInvisible)
	}
	return &ast.ColumnDef{Name: formerName(c.Name), Tp: t, Options: c.Options}
}

func formerSpec(a Alteration) *ast.AlterTableSpec {
	visibility := map[bool]ast.IndexVisibility{false: ast.IndexVisibilityVisible, true: ast.IndexVisibilityInvisible}
	s := &ast.AlterTableSpec{}
	switch a := a.(type) {
	case *Add:
		s.Tp, s.Position = ast.AlterTableAddColumns, a.Position
		s.NewColumns, s.NewConstraints = a.former()
	case *ChangeColumn:
		s.Tp, s.OldColumnName, s.Position = ast.AlterTableChangeColumn, formerName(a.Name), cmp.Or(a.Position, &ast.ColumnPosition{})
		s.NewColumns = []*ast.ColumnDef{a.Column.former()}
	case *RenameColumn:
		s.Tp, s.OldColumnName, s.NewColumnName = ast.AlterTableRenameColumn, formerName(a.Name), formerName(a.NewName)
	case *SetColumnDefault:
		s.Tp, s.NewColumns = ast.AlterTableAlterColumn, []*ast.ColumnDef{{Name: formerName(a.Name)}}
		if a.Default != nil {
			s.NewColumns[0].Options = []*ast.ColumnOption{{Expr: a.Default}}
		}
	case *SetColumnVisibility:
		s.Tp, s.OldColumnName, s.Visibility = AlterTableColumnVisibility, formerName(a.Name), visibility[a.Invisible]
	case *DropColumn:
		s.Tp, s.OldColumnName = ast.AlterTableDropColumn, formerName(a.Name)
	case *DropIndex:
		s.Tp, s.Name = ast.AlterTableDropIndex, a.Name
	case *DropForeignKey:
		s.Tp, s.Name = ast.AlterTableDropForeignKey, a.Name
	case *DropCheck:
		s.Tp, s.Constraint = ast.AlterTableDropCheck, &ast.Constraint{Name: a.Name}
	case *DropConstraint:
		s.Tp, s.Constraint = AlterTableDropConstraint, &ast.Constraint{Name: a.Name}
	case *RenameIndex:
		s.Tp, s.FromKey, s.ToKey = ast.AlterTableRenameIndex, ast.NewCIStr(a.Name), ast.NewCIStr(a.NewName)
	case *SetIndexVisibility:
		s.Tp, s.IndexName, s.Visibility = ast.AlterTableIndexInvisible, ast.NewCIStr(a.Name), visibility[a.Invisible]
	case *EnforceCheck:
		s.Tp, s.Constraint = ast.AlterTableAlterCheck, &ast.Constraint{Name: a.Name, Enforced: a.Enforced}
	case *RenameTable:
		s.Tp, s.NewTable = ast.AlterTableRenameTable, a.NewName
	case *SetOptions:
		s.Tp, s.Options = ast.AlterTableOption, a.Options
		if a.Convert {
			s.Options[0].UintValue = ast.TableOptionCharsetWithConvertTo
		}
	case *Rebuild:
		s.Tp = ast.AlterTableForce
	case *SwitchKeys:
		s.Tp = ast.AlterTableEnableKeys
	case *OrderRows:
		s.Tp = ast.AlterTableOrderByColumns
	}
	return s
}
