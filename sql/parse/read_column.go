package parse

import (
	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/value"
)

func (r *reader) columnDefinition() *ColumnDef {
	column := &ColumnDef{Name: r.name()}
	if r.accept("SERIAL") {
		column.Type.Type = value.Type{Code: value.TypeBigInt, Unsigned: true, Length: Unspecified, Scale: Unspecified}
		column.addSerial()
	} else {
		column.Type = r.dataType()
	}
	if r.accept("COLLATE") {
		column.add(ast.ColumnOptionCollate).StrValue = r.collationName()
	}
	if r.accept("GENERATED", "ALWAYS", "AS") || r.accept("AS") {
		option := column.add(ast.ColumnOptionGenerated)
		option.Expr = r.parenthesizedTree()
		option.Stored = !r.accept("VIRTUAL") && r.accept("STORED")
	}
	for r.acceptColumnConstraint(column) || r.acceptColumnAttribute(column) {
	}
	return column
}

func (c *ColumnDef) add(kind ast.ColumnOptionType) *ast.ColumnOption {
	option := &ast.ColumnOption{Tp: kind}
	c.Options = append(c.Options, option)
	return option
}

func (c *ColumnDef) addSerial() {
	c.add(ast.ColumnOptionNotNull)
	c.add(ast.ColumnOptionAutoIncrement)
	c.add(ast.ColumnOptionUniqKey)
}

// parenthesizedTree reads "(expression)". The tree's position tells it from those before and after it in the text.
func (r *reader) parenthesizedTree() ast.ExprNode {
	r.expect("(")
	position := int(r.tokens[r.at-1].end)
	tree := r.expressionTree(r.expression)
	tree.SetOriginTextPosition(position)
	r.expect(")")
	return tree
}

func (r *reader) acceptColumnConstraint(column *ColumnDef) bool {
	switch {
	case r.accept("NOT", "NULL"):
		column.add(ast.ColumnOptionNotNull)
	case r.accept("NULL"):
		column.add(ast.ColumnOptionNull)
	case r.accept("PRIMARY", "KEY"), r.accept("KEY"):
		column.add(ast.ColumnOptionPrimaryKey)
	case r.accept("UNIQUE", "KEY"), r.accept("UNIQUE"):
		column.add(ast.ColumnOptionUniqKey)
	case r.is("CONSTRAINT", "CHECK"):
		option := column.add(ast.ColumnOptionCheck)
		option.ConstraintName = r.constraintSymbol()
		option.Expr, option.Enforced = r.check()
	default:
		return false
	}
	return true
}

func (r *reader) acceptColumnAttribute(column *ColumnDef) bool {
	switch {
	case r.accept("DEFAULT"):
		if r.startsNow() {
			column.add(ast.ColumnOptionDefaultValue).Expr = r.now()
		} else {
			column.add(ast.ColumnOptionDefaultValue).Expr = r.defaultValue()
		}
	case r.accept("ON", "UPDATE"):
		column.add(ast.ColumnOptionOnUpdate).Expr = r.now()
	case r.accept("AUTO_INCREMENT"):
		column.add(ast.ColumnOptionAutoIncrement)
	case r.accept("SERIAL", "DEFAULT", "VALUE"):
		column.addSerial()
	case r.accept("COMMENT"):
		column.add(ast.ColumnOptionComment).Expr = NewLiteral(value.Text(r.string()))
	case r.accept("COLLATE"):
		column.add(ast.ColumnOptionCollate).StrValue = r.collationName()
	case r.is("VISIBLE", "INVISIBLE"):
		column.Invisible = r.invisible()
	case r.accept("COLUMN_FORMAT"):
		column.add(ast.ColumnOptionColumnFormat).StrValue = r.expectAny("DEFAULT", "FIXED", "DYNAMIC")
	case r.accept("STORAGE"):
		column.add(ast.ColumnOptionStorage).StrValue = r.expectAny("DEFAULT", "DISK", "MEMORY")
	case r.is("AUTO_RANDOM"):
		r.unsupported("AUTO_RANDOM")
	case r.accept("SRID"):
		r.srid(&column.Type)
	case r.accept("NOT", "SECONDARY"): // there is no secondary engine to keep it from
	default:
		return r.acceptEngineAttribute()
	}
	return true
}

// defaultValue reads a literal, or any expression in parentheses.
func (r *reader) defaultValue() ast.ExprNode {
	if r.is("(") {
		return &ast.ParenthesesExpr{Expr: r.parenthesizedTree()}
	}
	return r.expressionTree(r.signedLiteral)
}

func (r *reader) startsNow() bool {
	return r.is("CURRENT_TIMESTAMP", "LOCALTIME", "LOCALTIMESTAMP") || r.is("NOW") && r.word(r.at+1) == "("
}

func (r *reader) now() ast.ExprNode {
	r.require(r.startsNow())
	return r.expressionTree(func() { call((*reader).precision)(r) })
}

func (r *reader) invisible() bool { return r.expectAny("VISIBLE", "INVISIBLE") == "INVISIBLE" }

// acceptEngineAttribute reads what a table, a column or an index may say to its engine. InnoDB refuses to be told
// anything, and there is no secondary engine to tell.
func (r *reader) acceptEngineAttribute() bool {
	primary := r.is("ENGINE_ATTRIBUTE")
	if !r.acceptAny("ENGINE_ATTRIBUTE", "SECONDARY_ENGINE_ATTRIBUTE") {
		return false
	}
	r.attribute()
	if primary {
		r.failLater(errEngineAttribute.New())
	}
	return true
}
