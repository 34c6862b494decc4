package parse

import (
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/sqlerr"
)

// maxNestedPaths is how deep MySQL lets the COLUMNS of JSON_TABLE nest.
const maxNestedPaths = 16

func (r *reader) jsonValue() {
	node := &JSONValue{}
	node.Document, node.clauses = r.jsonCall(func() {
		node.Path = r.path()
		if r.accept("RETURNING") {
			from := r.mark()
			r.write("CAST(NULL AS")
			binary := r.castType()
			r.write(")")
			node.Returning = r.takeCast(from, binary)
		}
		r.jsonFallbacks(&node.OnEmpty, &node.OnError)
	})
	r.place(node)
}

func (r *reader) jsonTable() {
	from, node := r.mark(), &JSONTable{}
	node.Document, node.clauses = r.jsonCall(func() {
		node.Path = r.path()
		node.Columns = r.jsonColumns(1)
	})
	alias, aliased := r.tableAlias()
	if !aliased {
		r.failLater(errTableFunction.New())
	}
	r.discard(from)
	r.placeTable(&ast.TableSource{Source: node, AsName: ast.NewCIStr(alias)})
}

// jsonCall reads "FUNCTION(document, clauses)". It returns the clauses' text as the default sql_mode reads it.
func (r *reader) jsonCall(clauses func()) (document ast.ExprNode, text string) {
	from := r.mark()
	r.advance()
	r.expect("(")
	document = r.expressionTree(r.expression)
	r.expect(",")
	first := r.at
	clauses()
	words := make([]string, 0, r.at-first)
	for i := first; i < r.at; i++ {
		switch {
		case r.kind(i) == tokenString:
			words = append(words, QuoteString(r.unquoted(i)))
		case r.kind(i) == tokenQuoted:
			words = append(words, QuoteName(r.unquoted(i)))
		case r.isIntroducer(i) && r.text(i)[0] != '_':
			words = append(words, "_utf8mb3")
		default:
			words = append(words, r.text(i))
		}
	}
	r.expect(")")
	r.discard(from)
	return document, strings.Join(words, " ")
}

// path reads a JSON path. An introducer, as MySQL prints one in a dump, changes nothing.
func (r *reader) path() string { return r.expressionTree(r.textLiteral).(*Literal).Value.Str() }

// jsonFallbacks reads ON EMPTY and ON ERROR, each at most once.
func (r *reader) jsonFallbacks(onEmpty, onError *JSONFallback) {
	for r.is("NULL", "ERROR", "DEFAULT") {
		fallback := JSONFallback{Fail: r.is("ERROR")}
		if r.expectAny("NULL", "ERROR", "DEFAULT") == "DEFAULT" {
			r.require(!r.is("NULL"))
			fallback.Default = r.expressionTree(r.signedLiteral)
		}
		r.expect("ON")
		if onEmpty != nil && r.accept("EMPTY") {
			*onEmpty, onEmpty = fallback, nil
			continue
		}
		if onError != nil && r.accept("ERROR") {
			*onError, onError = fallback, nil
			continue
		}
		r.reject()
	}
}

func (r *reader) jsonColumns(depth int) (columns []JSONColumn) {
	if depth > maxNestedPaths {
		r.fail(sqlerr.NestedTooDeep.New(maxNestedPaths))
	}
	r.expect("COLUMNS")
	r.parenthesizedList(func() { columns = append(columns, r.jsonColumn(depth)) }, false)
	return columns
}

func (r *reader) jsonColumn(depth int) (column JSONColumn) {
	if r.accept("NESTED", "PATH") || r.kind(r.at+1) == tokenString && r.accept("NESTED") {
		column.Kind, column.Path = JSONColumnNested, r.path()
		column.Nested = r.jsonColumns(depth + 1)
		return column
	}
	column.Name = r.name()
	if r.accept("FOR", "ORDINALITY") {
		column.Kind = JSONColumnOrdinality
		return column
	}
	column.Type = r.dataType()
	if r.accept("COLLATE") {
		column.Type.CollationName = r.collationName()
	}
	if r.accept("EXISTS") {
		column.Kind = JSONColumnExists
	}
	r.expect("PATH")
	column.Path = r.path()
	r.jsonFallbacks(&column.OnEmpty, &column.OnError)
	return column
}
