package main

import (
	"fmt"
	"slices"
	"strings"
)

// A relation is a FROM clause, or a part of one.
type relation struct {
	sql     string
	columns []term
	// identity are columns in which no two rows that differ agree.
	identity []term
	// stored is set for a single table of the schema, and unique if no two rows are identical.
	stored, unique bool
}

// A block is the FROM and WHERE clauses of a SELECT.
type block struct {
	scope
	clauses  string
	identity []term
	unique   bool
}

func (b *block) selecting(items ...string) string {
	return "SELECT " + strings.Join(items, ", ") + b.clauses
}

func (g *generator) newBlock(s scope) *block {
	tables := pick(g.chance, []int{1, 1, 1, 1, 2, 2, 2, 3})
	if len(s.outer) > 0 {
		tables = pick(g.chance, []int{1, 1, 1, 2})
	}
	from := g.joined(s, tables)
	s.own = from.columns
	b := &block{scope: s, clauses: " FROM " + from.sql, identity: from.identity, unique: from.unique}
	conditions := repeat(pick(g.chance, []int{0, 0, 0, 1, 1, 1, 1, 2}), func() string { return g.condition(s, g.IntN(3)) })
	if len(s.outer) > 0 && g.percent(60) {
		conditions = append(conditions, g.link(s.own, s.outer))
	}
	if len(conditions) > 0 {
		b.clauses += " WHERE " + strings.Join(conditions, " AND ")
	}
	return b
}

// link compares a column of each side.
func (g *generator) link(left, right []term) string {
	if g.percent(30) {
		l, inLeft := g.column(scope{own: left}, kindInteger)
		if r, inRight := g.column(scope{own: right}, kindInteger); inLeft && inRight {
			return l.sql + " = " + r.sql
		}
	}
	for range 4 {
		l := pick(g.chance, left)
		if r, ok := g.column(scope{own: right}, l.kind); ok {
			return l.sql + " " + g.oneOf("=|=|=|=|=|=|<=>|<|>=|<>") + " " + r.sql
		}
	}
	return g.condition(scope{own: slices.Concat(left, right)}, 0)
}

func (g *generator) joined(s scope, tables int) relation {
	if tables == 1 {
		return g.source(s)
	}
	rightTables := g.between(1, tables-1)
	left := g.joined(s, tables-rightTables)
	if rightTables == 1 && s.subqueries > 0 && g.percent(15) {
		return g.lateral(s, left)
	}
	right := g.joined(s, rightTables)
	if rightTables > 1 {
		right.sql = "(" + right.sql + ")"
	}
	operator := g.oneOf("JOIN|JOIN|JOIN|LEFT JOIN|LEFT JOIN|RIGHT JOIN|STRAIGHT_JOIN")
	if left.stored && right.stored && operator != "STRAIGHT_JOIN" && g.percent(15) {
		if g.percent(30) {
			return pair(left, "NATURAL "+operator, right, "")
		}
		return pair(left, operator, right, g.oneOf(" USING (id)| USING (i0)| USING (i0, id)"))
	}
	if g.percent(7) {
		return pair(left, "CROSS JOIN", right, " ON TRUE")
	}
	on := " ON " + g.link(left.columns, right.columns)
	if g.percent(35) {
		s.own = slices.Concat(left.columns, right.columns)
		on += g.oneOf(" AND | AND | OR ") + g.condition(s, 1)
	}
	return pair(left, operator, right, on)
}

func pair(left relation, operator string, right relation, condition string) relation {
	return relation{
		sql: left.sql + " " + operator + " " + right.sql + condition, unique: left.unique && right.unique,
		columns: slices.Concat(left.columns, right.columns), identity: slices.Concat(left.identity, right.identity),
	}
}

func (g *generator) lateral(s scope, left relation) relation {
	s.own = left.columns
	operator := g.oneOf("JOIN|LEFT JOIN")
	if document, ok := g.column(s.flat(), kindJSON); ok && g.percent(50) {
		right := aliased(g.newAlias(), []kind{kindInteger, kindInteger, kindJSON})
		right.sql = fmt.Sprintf("JSON_TABLE(%s, %s COLUMNS (c0 FOR ORDINALITY, c1 INT PATH %s, c2 JSON PATH '$')) AS %s",
			document.sql, g.oneOf("'$[*]'|'$.*'|'$'"), g.oneOf("'$'|'$.a'"), right.sql)
		return pair(left, operator, right, " ON TRUE")
	}
	return pair(left, operator+" LATERAL", g.derived(s.nested()), " ON TRUE")
}

func (g *generator) source(s scope) relation {
	switch {
	case s.subqueries > 0 && g.percent(20):
		return g.derived(scope{subqueries: s.subqueries - 1})
	case g.common != nil && g.percent(50):
		r := aliased(g.newAlias(), g.common)
		r.sql = "w AS " + r.sql
		return r
	}
	t, alias := pick(g.chance, g.tables), g.newAlias()
	r := relation{sql: t.name + " AS " + alias, stored: true, unique: true}
	for _, c := range t.columns {
		r.columns = append(r.columns, term{alias + "." + c.name, c.kind})
	}
	r.identity = r.columns[:1]
	return r
}

func (g *generator) derived(s scope) relation {
	columns := g.someKinds()
	r := aliased(g.newAlias(), columns)
	r.sql = "(" + g.query(s, request{kinds: columns}) + ") AS " + r.sql
	return r
}

// aliased is a table whose columns are c0, c1 and so on. Its SQL is just the alias.
func aliased(alias string, columns []kind) relation {
	r := relation{sql: alias}
	for i, k := range columns {
		r.columns = append(r.columns, term{fmt.Sprintf("%s.c%d", alias, i), k})
	}
	r.identity = r.columns
	return r
}

func (g *generator) newAlias() string {
	g.aliases++
	return fmt.Sprint("x", g.aliases)
}
