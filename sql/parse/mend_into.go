package parse

import (
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/sqlerr"
)

// mendInto lifts the INTO clause out of a query.
func (m *mender) mendInto() {
	found := false
	for i := range m.tokens {
		if !m.is(i, "INTO") || m.err != nil {
			continue
		}
		if m.isAny(i-1, "INSERT", "REPLACE") {
			m.reject(i - 1)
		} else if found {
			m.fail(errMultipleInto.New())
		}
		found = true
		c, node := m.cursor(i+1), &SelectInto{}
		c.intoTarget(node)
		m.checkIntoPosition(i, c.at)
		m.drop(i, c.at)
		finally(m, func(query ast.StmtNode) ast.StmtNode {
			switch query.(type) {
			case *ast.SelectStmt, *ast.SetOprStmt:
				node.Query = query
			default:
				m.reject(i)
			}
			return node
		})
	}
}

// checkIntoPosition allows the clause between from and to only before FROM, before
// a locking clause or at the end, and only in the last block of the outermost query.
func (m *mender) checkIntoPosition(from, to int) {
	if m.kind(to) != tokenEnd && !m.isAny(to, ")", "FROM", "FOR", "LOCK") && m.find(m.link(from)+1, "FROM") < from {
		m.reject(to)
	}
	rest := m.find(to, "UNION", "EXCEPT", "INTERSECT")
	for m.is(rest, ")") && (m.link(rest) == 0 || m.isAny(m.link(rest)-1, "(", "UNION", "EXCEPT", "INTERSECT", "ALL", "DISTINCT")) {
		rest = m.find(rest+1, "UNION", "EXCEPT", "INTERSECT")
	}
	if m.kind(rest) != tokenEnd {
		m.fail(errMisplacedInto.New())
	}
}

func (c *cursor) intoTarget(node *SelectInto) {
	m := c.m
	switch {
	case c.accept("DUMPFILE"):
		node.File = &ast.SelectIntoOption{Tp: ast.SelectIntoDumpfile, FileName: c.string()}
	case c.accept("OUTFILE"):
		c.outfile(node)
	default:
		c.list(func() {
			if m.isName(c.at) {
				m.fail(errUndeclared.New(m.unquoted(c.at)))
			}
			name := strings.TrimPrefix(c.take(m.isUserVariable(c.at)), "@")
			if m.err == nil && name != "" && !isWordByte(name[0]) && name[0] != '.' {
				name = unquote(name, false)
			}
			node.Variables = append(node.Variables, name)
		})
	}
}

func (c *cursor) outfile(node *SelectInto) {
	m, from := c.m, c.at
	c.string()
	if c.accept("CHARACTER", "SET") || c.accept("CHARSET") {
		node.Charset = CharsetName(strings.ToLower(c.take(m.kind(c.at) == tokenWord || m.kind(c.at) == tokenString)))
		m.drop(from+1, c.at)
	}
	for m.err == nil {
		if c.accept("LINES") {
			m.orderLinesClause(c.at)
		} else if c.accept("BY") {
			c.at++
		} else if !c.acceptAny("FIELDS", "COLUMNS", "TERMINATED", "OPTIONALLY", "ENCLOSED", "ESCAPED", "STARTING") {
			break
		}
	}
	if query, ok := m.parseSpan("SELECT 1 INTO OUTFILE ", from, c.at, "").(*ast.SelectStmt); ok {
		node.File = query.SelectIntoOpt
	}
}

// mendRowAlias takes "AS alias (columns)" out of the INSERT that starts at token
// first, and turns the references to it into InsertedValues.
func (m *mender) mendRowAlias(first int) {
	as := m.find(first, "AS", "SELECT", "WITH", "ON")
	if !m.is(as, "AS") || m.find(first, "VALUES", "VALUE", "SET") > as {
		return
	}
	c := m.cursor(as + 1)
	alias := &rowAlias{m: m, name: c.name()}
	alias.columns = c.names()
	c.require(c.atEnd() || m.is(c.at, "ON"))
	m.drop(as, c.at)
	finally(m, func(node ast.StmtNode) ast.StmtNode {
		inner := node
		if explain, ok := node.(*ast.ExplainStmt); ok {
			inner = explain.Stmt
		}
		if insert, ok := inner.(*ast.InsertStmt); ok {
			alias.resolve(insert)
		}
		return node
	})
}

// A rowAlias is a visitor that resolves references to the new row of an INSERT.
type rowAlias struct {
	m       *mender
	name    string
	columns []ast.CIStr
	insert  *ast.InsertStmt
	// positions numbers the columns of the alias, or else those that the INSERT lists.
	positions map[string]int
}

func (a *rowAlias) resolve(insert *ast.InsertStmt) {
	a.insert = insert
	table := insert.Table.TableRefs.Left.(*ast.TableSource).Source.(*ast.TableName)
	switch {
	case len(insert.Lists) == 0:
		a.m.reject(0)
	case table.Name.O == a.name:
		a.m.fail(sqlerr.NotUniqueTable.New(a.name))
	case a.columns != nil && len(a.columns) != len(insert.Lists[0]):
		a.m.fail(sqlerr.ColumnListLength.New())
	}
	a.positions = map[string]int{}
	for position, column := range a.columns {
		if _, repeated := a.positions[column.L]; repeated {
			a.m.fail(sqlerr.DuplicateColumn.New(column.O))
		}
		a.positions[column.L] = position
	}
	if a.columns == nil {
		for position, column := range insert.Columns {
			a.positions[column.Name.L] = position
		}
	}
	for _, assignment := range insert.OnDuplicate {
		resolved, _ := assignment.Expr.Accept(a)
		assignment.Expr = resolved.(ast.ExprNode)
	}
}

func (a *rowAlias) Enter(node ast.Node) (ast.Node, bool) {
	_, isValues := node.(*ast.ValuesExpr)
	return node, isValues
}

func (a *rowAlias) Leave(node ast.Node) (ast.Node, bool) {
	reference, ok := node.(*ast.ColumnNameExpr)
	if !ok || reference.Name.Schema.O != "" {
		return node, true
	}
	name, listed := reference.Name, a.insert.Columns
	position, known := a.positions[name.Name.L]
	switch mayBeAliased := name.Table.O == a.name || name.Table.O == ""; {
	case known && mayBeAliased:
		inserted := &InsertedValue{Position: position, Written: name}
		if position < len(listed) {
			inserted.Column = listed[position].Name
		}
		return inserted, true
	case mayBeAliased && len(a.positions) == 0: // the alias has the table's columns
		return &InsertedValue{Column: name.Name, Written: name}, true
	}
	return node, true
}
