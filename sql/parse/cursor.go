package parse

import (
	"github.com/pingcap/tidb/pkg/parser/ast"
)

// A cursor reads the small pieces of grammar that are ours. The first mismatch
// fails the statement, and nothing is accepted after it.
type cursor struct {
	m  *mender
	at int
}

func (m *mender) cursor(at int) *cursor { return &cursor{m: m, at: at} }

// accept passes the given tokens if they come next.
func (c *cursor) accept(wants ...string) bool {
	if c.m.err != nil || !c.m.follows(c.at, wants...) {
		return false
	}
	c.at += len(wants)
	return true
}

// acceptAny passes one of the given tokens if it comes next.
func (c *cursor) acceptAny(wants ...string) bool {
	for _, want := range wants {
		if c.accept(want) {
			return true
		}
	}
	return false
}

func (c *cursor) expect(wants ...string) {
	for _, want := range wants {
		c.require(c.accept(want))
	}
}

func (c *cursor) require(ok bool) {
	if !ok {
		c.m.reject(c.at)
	}
}

func (c *cursor) atEnd() bool { return c.at >= len(c.m.tokens) }

// take passes a token that ok vouches for, and returns what it stands for.
func (c *cursor) take(ok bool) string {
	c.require(ok)
	c.at++
	return c.m.unquoted(c.at - 1)
}

func (c *cursor) name() string { return c.take(c.m.isName(c.at)) }

func (c *cursor) string() string { return c.take(c.m.kind(c.at) == tokenString) }

// list calls item for each member of a comma-separated list.
func (c *cursor) list(item func()) {
	for item(); c.accept(","); {
		item()
	}
}

// names reads "(a, b)", if a parenthesis comes next.
func (c *cursor) names() (names []ast.CIStr) {
	if c.accept("(") {
		c.list(func() { names = append(names, ast.NewCIStr(c.name())) })
		c.expect(")")
	}
	return names
}

func (c *cursor) tableName() *ast.TableName {
	table := &ast.TableName{Name: ast.NewCIStr(c.name())}
	if c.accept(".") {
		table.Schema, table.Name = table.Name, ast.NewCIStr(c.name())
	}
	return table
}
