package parse

import (
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/sqlerr"
)

// maxNestedPaths is how deep MySQL lets the COLUMNS of JSON_TABLE nest.
const maxNestedPaths = 16

// mendJSONValue reads the clauses of JSON_VALUE, and leaves its document to the grammar.
func (m *mender) mendJSONValue(i int) {
	if !m.is(i+1, "(") || m.isAny(i-1, "TABLE", "INTO", "EXISTS", "REFERENCES", "KEY", "INDEX") {
		return
	}
	c, node := m.afterDocument(i), &JSONValue{}
	clauses := c.at
	node.Path = c.path()
	if c.accept("RETURNING") {
		from := c.at
		c.at = m.find(from, "NULL", "ERROR", "DEFAULT")
		m.mendCastType(from, c.at)
		if cast, ok := m.parseExpression("CAST(NULL AS ", from, c.at, ")").(*ast.FuncCastExpr); ok {
			repairCast(cast)
			node.Returning = cast
		}
	}
	c.jsonFallbacks(&node.OnEmpty, &node.OnError)
	node.clauses = m.liftClauses(clauses, c)
	m.replace(i, mark(m, func(disguise *ast.FuncCallExpr) ast.Node {
		node.Document = disguise.Args[0]
		return node
	}))
}

// mendJSONTable reads the clauses of JSON_TABLE, and disguises it as "(SELECT document) AS marker".
func (m *mender) mendJSONTable(i int) {
	m.cursor(i + 1).expect("(")
	c, node := m.afterDocument(i), &JSONTable{}
	clauses := c.at
	node.Path = c.path()
	node.Columns = c.jsonColumns(1)
	node.clauses = m.liftClauses(clauses, c)
	if !c.accept("AS") && !m.isName(c.at) {
		m.fail(errTableFunction.New())
	}
	alias := c.name()
	m.drop(i, i+1)
	m.insertAfter(i+1, "SELECT 1 WHERE")
	m.replace(c.at-1, mark(m, func(table *ast.TableSource) ast.Node {
		disguise, ok := table.Source.(*ast.SelectStmt)
		if !ok {
			m.reject(i)
			return table
		}
		node.Document = disguise.Where
		table.Source, table.AsName = node, ast.NewCIStr(alias)
		return table
	}))
}

// path reads a JSON path. An introducer, as MySQL prints one in a dump, changes nothing.
func (c *cursor) path() string {
	if c.m.isIntroducer(c.at) {
		c.at++
	}
	return c.string()
}

// afterDocument returns a cursor after the first argument, and its comma, of the function at token i.
func (m *mender) afterDocument(i int) *cursor {
	c := m.cursor(m.find(i+2, ",", "GROUP", "ORDER", "LIMIT", "FOR", "LOCK"))
	c.require(c.at > i+2)
	c.expect(",")
	return c
}

// liftClauses removes the clauses that the cursor has read since token from, with
// the comma before them, and returns their text as the default sql_mode reads it.
func (m *mender) liftClauses(from int, c *cursor) string {
	if c.expect(")"); m.err != nil {
		return ""
	}
	var words []string
	for i := from; i < c.at-1; i++ {
		if m.kind(i) == tokenString {
			words = append(words, QuoteString(m.unquoted(i)))
		} else {
			words = append(words, m.current(i))
		}
	}
	m.drop(from-1, c.at-1)
	return strings.Join(words, " ")
}

func (m *mender) parseExpression(prefix string, from, to int, suffix string) ast.ExprNode {
	do, ok := m.parseSpan("DO "+prefix, from, to, suffix).(*ast.DoStmt)
	if !ok {
		return nil
	}
	return do.Exprs[0]
}

func (c *cursor) jsonFallbacks(onEmpty, onError *JSONFallback) {
	for c.acceptAny("NULL", "ERROR", "DEFAULT") {
		fallback := JSONFallback{Fail: c.m.is(c.at-1, "ERROR")}
		if from := c.at; c.m.is(from-1, "DEFAULT") {
			fallback.Default = c.signedLiteral()
		}
		c.expect("ON")
		if onEmpty != nil && c.accept("EMPTY") {
			*onEmpty, onEmpty = fallback, nil
		} else if c.require(onError != nil && c.accept("ERROR")); onError != nil {
			*onError, onError = fallback, nil
		}
	}
}

func (c *cursor) signedLiteral() ast.ExprNode {
	m, from := c.m, c.at
	if !c.acceptAny("-", "+", "DATE", "TIME", "TIMESTAMP") && m.isIntroducer(c.at) {
		c.at++
	}
	c.take(m.kind(c.at) != tokenEnd && m.tokens[c.at].isLiteral() || m.isAny(c.at, "TRUE", "FALSE"))
	return m.parseExpression("", from, c.at, "")
}

func (c *cursor) jsonColumns(depth int) (columns []JSONColumn) {
	if depth > maxNestedPaths {
		c.m.fail(sqlerr.NestedTooDeep.New(maxNestedPaths))
		return nil
	}
	c.expect("COLUMNS", "(")
	c.list(func() { columns = append(columns, c.jsonColumn(depth)) })
	c.expect(")")
	return columns
}

func (c *cursor) jsonColumn(depth int) (column JSONColumn) {
	m := c.m
	if c.accept("NESTED", "PATH") || m.kind(c.at+1) == tokenString && c.accept("NESTED") {
		column.Kind, column.Path = JSONColumnNested, c.string()
		column.Nested = c.jsonColumns(depth + 1)
		return column
	}
	column.Name = c.name()
	if c.accept("FOR", "ORDINALITY") {
		column.Kind = JSONColumnOrdinality
		return column
	}
	column.Type = c.columnType(m.find(c.at, "EXISTS", "PATH", ","))
	if c.accept("EXISTS") {
		column.Kind = JSONColumnExists
	}
	c.expect("PATH")
	column.Path = c.path()
	c.jsonFallbacks(&column.OnEmpty, &column.OnError)
	return column
}

// columnType reads a type, with its COLLATE clause, that ends before token to.
func (c *cursor) columnType(to int) DeclaredType {
	m, from := c.m, c.at
	c.at = to
	m.mendType(from)
	table, ok := m.parseSpan("CREATE TABLE t (c ", from, to, ")").(*ast.CreateTableStmt)
	if !ok {
		return DeclaredType{}
	}
	declared, err := TypeOf(table.Cols[0].Tp)
	m.fail(err)
	for _, option := range table.Cols[0].Options {
		c.require(option.Tp == ast.ColumnOptionCollate)
		declared.CollationName = CharsetName(option.StrValue)
	}
	return declared
}
