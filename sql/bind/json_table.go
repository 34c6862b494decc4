package bind

import (
	"math"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/builtin"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/jsonb"
)

// jsonTable binds JSON_TABLE. lateral sees the tables to its left.
func (b *binder) jsonTable(n *parse.JSONTable, alias string, lateral *scope) *relation {
	s := scopeOver(&relation{}, inTableFunction)
	s.outer = lateral
	node := &plan.JSONTable{Alias: alias, Document: builtin.JSONTableDocument(b.expr(s, n.Document))}
	src := &source{alias: alias}
	plan.EachSubquery(node.Document, func(*plan.Subquery) { throw(sqlerr.WrongArguments.New("JSON_TABLE")) })
	node.Table = b.jsonColumns(src, n.Path, n.Columns)
	for _, f := range src.fields {
		node.Slots = append(node.Slots, f.slot)
	}
	return relationOf(node, src)
}

// jsonColumns binds one COLUMNS clause, and adds its columns to src.
func (b *binder) jsonColumns(src *source, path string, columns []parse.JSONColumn) *builtin.JSONTable {
	t := &builtin.JSONTable{Path: must(jsonb.ParsePath(path))}
	for _, c := range columns {
		switch c.Kind {
		case parse.JSONColumnNested:
			t.Nested = append(t.Nested, b.jsonColumns(src, c.Path, c.Nested))
		case parse.JSONColumnOrdinality:
			t.Columns = append(t.Columns, builtin.JSONOrdinalityColumn(b.addField(src, c.Name, value.BigIntType(false)).Slot))
		case parse.JSONColumnExists:
			t.Columns = append(t.Columns,
				builtin.JSONExistsColumn(b.addField(src, c.Name, b.jsonColumnType(c)), must(jsonb.ParsePath(c.Path))))
		default:
			column, path := b.addField(src, c.Name, b.jsonColumnType(c)), must(jsonb.ParsePath(c.Path))
			t.Columns = append(t.Columns, must(builtin.JSONPathColumn(b.Settings.Settings, column, path,
				b.jsonFallback(c.OnEmpty), b.jsonFallback(c.OnError))))
		}
	}
	return t
}

func (b *binder) addField(src *source, name string, t *value.Type) *expr.Column {
	wanted := &ast.ColumnName{Name: ast.CIStr{O: name}}
	for i := range src.fields {
		if src.fields[i].answersTo(wanted) {
			throw(sqlerr.DuplicateColumn.New(name))
		}
	}
	if !isColumnName(name) {
		throw(errWrongColumnName.New(name))
	}
	if len(src.fields) == maxTableColumns {
		throw(errTooManyColumns.New())
	}
	column := b.newColumn(t, name)
	src.fields = append(src.fields, field{name: name, slot: column.Slot, typ: t, source: src})
	return column
}

func (b *binder) jsonColumnType(c parse.JSONColumn) *value.Type {
	t := c.Type.Type
	if t.IsString() || t.Members != nil {
		t.Collation, t.Coercibility = must(catalog.ResolveCollation(c.Type.Charset, c.Type.CollationName,
			b.Collation)), value.CoercibilityColumn
		if c.Type.BinaryCollation && c.Type.CollationName == "" {
			t.Collation = t.Collation.Bin()
		}
	}
	if err := catalog.CompleteType(&t, c.Name); err != nil {
		throw(err)
	}
	if t.Code == value.TypeVarchar && t.MaxBytes() > math.MaxUint16 {
		throw(catalog.ErrColumnTooLong.New(c.Name, math.MaxUint16/t.Collation.MaxCharBytes()))
	}
	return &t
}

// jsonFallback binds an ON EMPTY or ON ERROR clause, whose default is a literal.
func (b *binder) jsonFallback(n parse.JSONFallback) builtin.JSONFallback {
	f := builtin.JSONFallback{Error: n.Fail}
	if n.Default != nil {
		f.Default = b.expr(scopeOver(&relation{}, inValues), n.Default)
	}
	return f
}
