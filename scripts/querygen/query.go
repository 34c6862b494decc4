package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// A generator writes queries over one schema. SQL gives each exactly one right
// answer: no LIMIT cuts a tie, and no value depends on which equal row comes first.
type generator struct {
	chance
	tables []*table

	// The rest belongs to the query in progress. common are the columns of its WITH clause's table, w.
	statement statement
	aliases   int
	common    []kind
}

func newGenerator(seed uint64) *generator {
	c := chance{rand.New(rand.NewPCG(seed, 0))}
	return &generator{chance: c, tables: newSchema(c)}
}

// A statement is a generated query.
type statement struct {
	// marked has a marker on each side of the constants that may be sent as parameters.
	marked string
	// ordered says that the order of rows is part of the answer, and folded that of equal strings any may be returned.
	ordered, folded bool
}

const marker = "\x00"

// parameter marks a constant, if the driver can send one of its type.
func parameter(constant string) string {
	if _, err := strconv.Atoi(constant); err != nil && constant[0] != '\'' {
		return constant
	}
	return marker + constant + marker
}

func (s statement) text() string { return strings.ReplaceAll(s.marked, marker, "") }

func (s statement) prepared() (sql string, args []any) {
	parts := strings.Split(s.marked, marker)
	for i := 1; i < len(parts); i += 2 {
		if n, err := strconv.Atoi(parts[i]); err == nil {
			args = append(args, n)
		} else {
			args = append(args, strings.ReplaceAll(strings.Trim(parts[i], "'"), `\\`, `\`))
		}
		parts[i] = "?"
	}
	return strings.Join(parts, ""), args
}

// A request is what the place of a query asks of it. Its columns are named c0, c1 and so on.
type request struct {
	kinds []kind
	// top marks the statement's own query, and unlimited one that may have no LIMIT.
	top, unlimited bool
}

func (g *generator) next() statement {
	g.statement, g.aliases, g.common = statement{}, 0, nil
	s, with := scope{subqueries: pick(g.chance, []int{0, 0, 1, 1, 1, 2})}, ""
	if g.percent(10) {
		with = g.with()
	}
	body := g.query(s, request{kinds: g.someKinds(), top: true})
	g.statement.marked = with + body
	return g.statement
}

func (g *generator) someKinds() []kind {
	return repeat(g.between(1, 3), func() kind { return pick(g.chance, kinds) })
}

func (g *generator) with() string {
	if g.percent(60) {
		columns := g.someKinds()
		body := g.query(scope{}, request{kinds: columns})
		g.common = columns
		return "WITH w AS (" + body + ") "
	}
	g.common = []kind{kindInteger, kindInteger}
	return fmt.Sprintf("WITH RECURSIVE w (c0, c1) AS (SELECT id, 0 FROM %s WHERE id < 3 UNION %s "+
		"SELECT t.id, c1 + 1 FROM w JOIN %s AS t ON t.i0 = w.c0 WHERE c1 < 2) ",
		pick(g.chance, g.tables).name, g.oneOf("ALL|DISTINCT"), pick(g.chance, g.tables).name)
}

func (g *generator) query(s scope, r request) string {
	if g.percent(12) && !slices.Contains(r.kinds, kindJSON) {
		return g.setOperation(s, r)
	}
	b := g.newBlock(s)
	switch form := g.IntN(20); {
	case form < 2:
		return b.selecting(named(r.kinds, func(k kind) string { return g.aggregate(b.scope, k) })...)
	case form < 6:
		return g.grouped(b, r)
	case form < 8 && !slices.Contains(r.kinds, kindJSON):
		return g.sorted(strings.Replace(g.mergeable(b, r), "SELECT", "SELECT DISTINCT", 1), r)
	case form < 9 || form < 11 && !r.unlimited:
		windows := 0
		return b.selecting(named(r.kinds, func(k kind) string {
			// Two windows need not take identical rows in the same order.
			if g.percent(40) || windows > 0 && !b.unique {
				return g.expression(b.flat(), k, 0)
			}
			windows++
			return g.window(b, k)
		})...)
	}
	sql := b.selecting(named(r.kinds, func(k kind) string { return g.expression(b.scope, k, g.IntN(3)) })...)
	if r.unlimited || g.percent(65) {
		return sql
	}
	g.statement.ordered = g.statement.ordered || r.top
	return sql + " ORDER BY " + g.totalOrder(b) + g.limit()
}

// named makes a select list.
func named(columns []kind, item func(kind) string) []string {
	items := make([]string, len(columns))
	for i, k := range columns {
		items[i] = fmt.Sprintf("%s AS c%d", item(k), i)
	}
	return items
}

func (g *generator) limit() string {
	switch g.IntN(3) {
	case 0:
		return " LIMIT " + parameter(g.oneOf("0|1|1|2|2|3|3|5|5"))
	case 1:
		return " LIMIT " + parameter(g.oneOf("1|3|10")) + " OFFSET " + parameter(g.oneOf("0|1|2"))
	}
	return ""
}

// key is an expression by whose value rows are merged. Only the statement's own text can be compared loosely.
func (g *generator) key(s scope, k kind, r request) string {
	sql := g.expression(s, k, g.IntN(2))
	if r.top {
		g.statement.folded = true
		return sql
	}
	return exact(sql, k)
}

func (g *generator) mergeable(b *block, r request) string {
	return b.selecting(named(r.kinds, func(k kind) string { return g.key(b.scope, k, r) })...)
}

// sorted may order a query by all its columns.
func (g *generator) sorted(sql string, r request) string {
	if r.unlimited || slices.Contains(r.kinds, kindJSON) || g.percent(60) {
		return sql
	}
	var keys []string
	for _, i := range g.Perm(len(r.kinds)) {
		keys = append(keys, fmt.Sprint("c", i, g.oneOf("| DESC")))
	}
	g.statement.ordered = g.statement.ordered || r.top
	return sql + " ORDER BY " + strings.Join(keys, ", ") + g.limit()
}

func (g *generator) setOperation(s scope, r request) string {
	operand := func() string { return g.mergeable(g.newBlock(s), r) }
	sql := operand()
	for range pick(g.chance, []int{1, 1, 1, 2}) {
		sql += " " + g.oneOf("UNION|UNION|UNION ALL|UNION ALL|INTERSECT|INTERSECT ALL|EXCEPT|EXCEPT ALL") + " " + operand()
	}
	if r.top && slices.Contains(r.kinds, kindText) {
		// The operands' collations may differ, and strings that tie in the common one need not fold alike.
		return sql
	}
	return g.sorted(sql, r)
}

func (g *generator) grouped(b *block, r request) string {
	var keys []string
	position := 0
	items := named(r.kinds, func(k kind) string {
		if position++; k == kindJSON || g.percent(50) {
			return g.aggregate(b.scope, k)
		}
		keys = append(keys, fmt.Sprint(position))
		return g.key(b.flat(), k, r)
	})
	if c, ok := g.column(b.flat(), g.scalarKindIn(b.scope)); ok && (keys == nil || g.percent(25)) {
		keys = append(keys, c.sql)
	}
	sql := b.selecting(items...)
	if keys != nil {
		sql += " GROUP BY " + strings.Join(keys, ", ") + g.oneOf("|||||| WITH ROLLUP")
	}
	if g.percent(30) {
		k := g.scalarKindIn(b.scope)
		sql += " HAVING " + g.aggregate(b.scope, k) + " " + g.oneOf(orderings) + " " + pick(g.chance, constants[k])
	}
	return g.sorted(sql, r)
}
