package parse

import (
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/sqlerr"
)

func (r *reader) alterTable() ast.StmtNode {
	node := &AlterTable{Table: r.tableName()}
	for more := !r.atEnd() && !r.is("PARTITION") && !r.follows("REMOVE", "PARTITIONING"); more; more = r.accept(",") {
		if command := r.partitionCommand(node); command != nil {
			return command
		}
		r.refuseFileClause()
		switch {
		case r.accept("ALGORITHM"):
			node.Algorithm = alterChoice(r, alterAlgorithms, errAlterAlgorithm)
		case r.accept("LOCK"):
			node.Lock = alterChoice(r, alterLocks, errAlterLock)
		case r.accept("WITH", "VALIDATION"):
			node.Validate = true
		case r.accept("WITHOUT", "VALIDATION"):
			node.Validate = false
		default:
			node.Alterations = append(node.Alterations, r.alteration())
		}
	}
	r.repartition(node)
	return node
}

// refuseFileClause refuses a clause of ALTER TABLE that is about the table's files.
func (r *reader) refuseFileClause() {
	switch {
	case r.is("SECONDARY_LOAD", "SECONDARY_UNLOAD"):
		r.unsupported("secondary engines")
	case r.follows("DISCARD", "TABLESPACE"), r.follows("IMPORT", "TABLESPACE"):
		r.unsupported("tablespaces")
	}
}

var (
	alterAlgorithms = map[string]ast.AlgorithmType{
		"DEFAULT": ast.AlgorithmTypeDefault, "COPY": ast.AlgorithmTypeCopy, "INPLACE": ast.AlgorithmTypeInplace,
		"INSTANT": ast.AlgorithmTypeInstant,
	}
	alterLocks = map[string]ast.LockType{
		"DEFAULT": ast.LockTypeDefault, "NONE": ast.LockTypeNone, "SHARED": ast.LockTypeShared,
		"EXCLUSIVE": ast.LockTypeExclusive,
	}
)

// alterChoice reads the value of ALGORITHM or LOCK, which is a name rather than a keyword.
func alterChoice[T any](r *reader, choices map[string]T, unknown sqlerr.Kind) T {
	r.optionalEquals()
	name := "DEFAULT"
	if !r.accept(name) {
		name = r.name()
	}
	choice, known := choices[strings.ToUpper(name)]
	if !known {
		r.fail(unknown.New(name))
	}
	return choice
}

// lockAndAlgorithm reads the end of CREATE INDEX and DROP INDEX.
func (r *reader) lockAndAlgorithm() *ast.IndexLockAndAlgorithm {
	how := &ast.IndexLockAndAlgorithm{}
	lockFirst := r.accept("LOCK")
	if lockFirst {
		how.LockTp = alterChoice(r, alterLocks, errAlterLock)
	}
	if r.accept("ALGORITHM") {
		how.AlgorithmTp = alterChoice(r, alterAlgorithms, errAlterAlgorithm)
	}
	if !lockFirst && r.accept("LOCK") {
		how.LockTp = alterChoice(r, alterLocks, errAlterLock)
	}
	return how
}

func (r *reader) alteration() Alteration {
	switch {
	case r.accept("ADD"):
		return r.addition()
	case r.accept("CHANGE"):
		r.accept("COLUMN")
		return &ChangeColumn{ofColumn(r.name()), r.columnDefinition(), r.columnPosition()}
	case r.accept("MODIFY"):
		r.accept("COLUMN")
		column := r.columnDefinition()
		return &ChangeColumn{ofColumn(column.Name), column, r.columnPosition()}
	case r.accept("DROP"):
		return r.removal()
	case r.accept("ALTER"):
		return r.adjustment()
	case r.accept("RENAME"):
		return r.renaming()
	case r.accept("CONVERT", "TO"):
		return r.conversion()
	case r.accept("FORCE"):
		return &Rebuild{}
	case r.accept("ENABLE", "KEYS"), r.accept("DISABLE", "KEYS"):
		return &SwitchKeys{}
	case r.accept("ORDER", "BY"):
		return &OrderRows{By: listOf(r, func() OrderColumn {
			item := OrderColumn{Column: r.columnName(), Descending: r.is("DESC")}
			r.acceptAny("ASC", "DESC")
			return item
		})}
	}
	node := &SetOptions{Options: r.tableOption(nil)}
	for r.startsTableOption() {
		node.Options = r.tableOption(node.Options)
	}
	return node
}

func ofColumn(name string) columnAlteration { return columnAlteration{Name: name} }

func (r *reader) addition() Alteration {
	node := &Add{}
	if r.accept("COLUMN") {
		r.require(r.isName() || r.is("("))
	}
	if r.is("(") {
		node.Elements = r.elements()
		return node
	}
	r.element(&node.Elements)
	if node.Columns != nil {
		node.Position = r.columnPosition()
	}
	return node
}

func (r *reader) columnPosition() *ast.ColumnPosition {
	switch {
	case r.accept("FIRST"):
		return &ast.ColumnPosition{Tp: ast.ColumnPositionFirst}
	case r.accept("AFTER"):
		return &ast.ColumnPosition{Tp: ast.ColumnPositionAfter, RelativeColumn: &ast.ColumnName{Name: r.identifier()}}
	}
	return nil
}

func (r *reader) removal() Alteration {
	switch {
	case r.accept("PRIMARY", "KEY"):
		return &DropIndex{Name: "PRIMARY"}
	case r.acceptAny("INDEX", "KEY"):
		return &DropIndex{Name: r.name()}
	case r.accept("FOREIGN", "KEY"):
		return &DropForeignKey{Name: r.name()}
	case r.accept("CHECK"):
		return &DropCheck{Name: r.name()}
	case r.accept("CONSTRAINT"):
		return &DropConstraint{Name: r.name()}
	}
	r.accept("COLUMN")
	node := &DropColumn{Name: r.name()}
	r.acceptAny("RESTRICT", "CASCADE") // they have no effect in MySQL either
	return node
}

// adjustment reads what follows the ALTER of an index, a check or a column.
func (r *reader) adjustment() Alteration {
	switch {
	case r.accept("INDEX"):
		return &SetIndexVisibility{Name: r.name(), Invisible: r.invisible()}
	case r.acceptAny("CHECK", "CONSTRAINT"):
		node := &EnforceCheck{Name: r.name(), Enforced: !r.accept("NOT")}
		r.expect("ENFORCED")
		return node
	}
	r.accept("COLUMN")
	name := r.name()
	switch {
	case r.accept("DROP", "DEFAULT"):
		return &SetColumnDefault{ofColumn(name), nil}
	case r.accept("SET", "DEFAULT"):
		return &SetColumnDefault{ofColumn(name), r.defaultValue()}
	}
	r.expect("SET")
	return &SetColumnVisibility{ofColumn(name), r.invisible()}
}

func (r *reader) renaming() Alteration {
	column := r.is("COLUMN")
	if !r.acceptAny("COLUMN", "INDEX", "KEY") {
		r.acceptAny("TO", "AS", "=")
		return &RenameTable{NewName: r.tableName()}
	}
	name := r.name()
	r.expect("TO")
	if column {
		return &RenameColumn{ofColumn(name), r.name()}
	}
	return &RenameIndex{Name: name, NewName: r.name()}
}

func (r *reader) conversion() Alteration {
	r.require(r.acceptCharsetKeyword())
	charset := &ast.TableOption{Tp: ast.TableOptionCharset, Default: r.accept("DEFAULT")}
	if !charset.Default {
		charset.StrValue = r.charsetName()
	}
	node := &SetOptions{Options: []*ast.TableOption{charset}, Convert: true}
	if r.accept("COLLATE") {
		node.Options = append(node.Options, &ast.TableOption{Tp: ast.TableOptionCollate, StrValue: r.collationName()})
	}
	return node
}
