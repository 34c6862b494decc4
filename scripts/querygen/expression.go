package main

import (
	"fmt"
	"slices"
	"strings"
)

// A term is SQL with the kind of its value.
type term struct {
	sql  string
	kind kind
}

// A scope is what an expression may read.
type scope struct {
	own, outer []term
	// subqueries is how many more levels of them may nest.
	subqueries int
}

// flat is s without subqueries or outer columns: an aggregate of those would belong to another query.
func (s scope) flat() scope { return scope{own: s.own} }

func (s scope) nested() scope {
	return scope{outer: slices.Concat(s.own, s.outer), subqueries: s.subqueries - 1}
}

func (g *generator) column(s scope, k kind) (term, bool) {
	columns := s.own
	if len(s.outer) > 0 && g.percent(25) {
		columns = s.outer
	}
	columns = slices.DeleteFunc(slices.Clone(columns), func(c term) bool { return c.kind != k })
	if len(columns) == 0 {
		return term{}, false
	}
	return pick(g.chance, columns), true
}

// kindIn prefers the kinds of the columns at hand.
func (g *generator) kindIn(s scope) kind {
	if len(s.own) == 0 || g.percent(10) {
		return pick(g.chance, kinds)
	}
	return pick(g.chance, s.own).kind
}

// scalarKindIn avoids JSON, whose arrays and objects MySQL does not sort.
func (g *generator) scalarKindIn(s scope) kind {
	if k := g.kindIn(s); k != kindJSON {
		return k
	}
	return kindInteger
}

func (g *generator) expression(s scope, k kind, depth int) string {
	if depth <= 0 || g.percent(45) {
		if c, ok := g.column(s, k); ok && g.percent(90) {
			return c.sql
		}
		return pick(g.chance, constants[k])
	}
	switch {
	case s.subqueries > 0 && g.percent(20):
		return g.scalarSubquery(s, k)
	case g.percent(20):
		return g.fill(pick(g.chance, choices), s, k, depth-1)
	}
	return g.fill(pick(g.chance, functions[k]), s, k, depth-1)
}

// fill replaces the holes of a form that is about values of kind k.
func (g *generator) fill(form string, s scope, k kind, depth int) string {
	var sql strings.Builder
	for {
		before, after, found := strings.Cut(form, "$")
		if sql.WriteString(before); !found {
			return sql.String()
		}
		switch hole := after[0]; hole {
		case '.', '[':
			sql.WriteString("$" + after[:1]) // a JSON path
		case '=':
			sql.WriteString(g.expression(s, k, depth))
		case '?':
			sql.WriteString(g.condition(s, depth))
		case 'k':
			sql.WriteString(g.oneOf("0|1|1|2|2|3"))
		case 'n':
			sql.WriteString(g.expression(s, pick(g.chance, []kind{kindInteger, kindDecimal, kindDouble}), depth))
		default:
			sql.WriteString(g.expression(s, kind(hole), depth))
		}
		form = after[1:]
	}
}

func (g *generator) condition(s scope, depth int) string {
	switch {
	case depth > 0 && g.percent(35):
		return g.fill(pick(g.chance, connectives), s, kindInteger, depth-1)
	case s.subqueries > 0 && g.percent(35):
		return g.subqueryTest(s)
	case len(s.own) > 0 && g.percent(55):
		return g.search(pick(g.chance, s.own))
	case g.percent(70):
		return g.fill(pick(g.chance, comparisons), s, g.kindIn(s), depth-1)
	}
	return g.fill(pick(g.chance, predicates), s, kindInteger, depth-1)
}

const orderings = "=|=|<>|<|<=|>|>="

// search compares a column with constants, as an index could.
func (g *generator) search(c term) string {
	constant := func() string {
		if g.percent(3) {
			return "NULL"
		}
		return parameter(pick(g.chance, searched[c.kind]))
	}
	not := g.oneOf("|||NOT ")
	switch form := g.IntN(10); {
	case form == 0:
		return c.sql + " IS " + not + "NULL"
	case form == 1 && c.kind != kindJSON:
		return fmt.Sprintf("%s %sBETWEEN %s AND %s", c.sql, not, constant(), constant())
	case form == 2 && c.kind != kindJSON:
		return fmt.Sprintf("%s %sIN (%s)", c.sql, not, strings.Join(repeat(g.between(1, 6), constant), ", "))
	case form == 3:
		return constant() + " " + g.oneOf(orderings+"|<=>") + " " + c.sql
	case form <= 5 && (c.kind == kindText || c.kind == kindBytes):
		return c.sql + " " + not + "LIKE " + parameter(g.oneOf(`'a%'|'A%'|'ab%'|'a'|'_'|'%b'|'a_'|'e%'|'a\\%'|'%'`))
	}
	return c.sql + " " + g.oneOf(orderings) + " " + constant()
}

func (g *generator) subqueryTest(s scope) string {
	k, not := g.scalarKindIn(s), g.oneOf("|NOT ")
	left := g.expression(s, k, g.IntN(2))
	switch g.IntN(6) {
	case 0, 1:
		return not + "EXISTS (" + g.query(s.nested(), request{kinds: []kind{k}}) + ")"
	case 2, 3:
		return left + " " + not + "IN (" + g.query(s.nested(), request{kinds: []kind{k}, unlimited: true}) + ")"
	case 4:
		rows := g.query(s.nested(), request{kinds: []kind{k, kindInteger}, unlimited: true})
		return fmt.Sprintf("(%s, %s) %sIN (%s)", left, g.expression(s, kindInteger, 0), not, rows)
	}
	rows := g.query(s.nested(), request{kinds: []kind{k}, unlimited: true})
	return fmt.Sprintf("%s %s %s (%s)", left, g.oneOf(orderings), g.oneOf("ANY|ALL"), rows)
}

func (g *generator) scalarSubquery(s scope, k kind) string {
	b := g.newBlock(s.nested())
	if g.percent(60) {
		return "(" + b.selecting(g.aggregate(b.scope, k)) + ")"
	}
	return "(" + b.selecting(g.expression(b.scope, k, 1)) + " ORDER BY " + g.totalOrder(b) + " LIMIT 1)"
}

// exact gives text a collation in which only identical strings are equal, so that
// it does not matter which of several equal ones a query keeps.
func exact(sql string, k kind) string {
	if k != kindText {
		return sql
	}
	return "CONVERT(" + sql + " USING utf8mb4) COLLATE utf8mb4_0900_bin"
}

func (g *generator) aggregate(s scope, k kind) string {
	if forms := groupAggregates[k]; forms != nil && g.percent(25) {
		return g.fill(pick(g.chance, forms), s.flat(), k, g.IntN(2))
	}
	if k == kindJSON {
		return "JSON_ARRAY(COUNT(*), " + g.windowAggregate(s, kindText) + ")"
	}
	return g.windowAggregate(s, k)
}

// windowAggregate is an aggregate of a scalar kind that OVER may follow.
func (g *generator) windowAggregate(s scope, k kind) string {
	if k == kindText {
		return g.oneOf("MIN(|MAX(") + exact(g.expression(s.flat(), k, 1), k) + ")"
	}
	return g.fill(pick(g.chance, aggregates[k]), s.flat(), k, g.IntN(2))
}

// window calls a window function. One that tells peers apart gets a total order.
func (g *generator) window(b *block, k kind) string {
	s, partition := b.flat(), ""
	if g.percent(50) {
		partition = "PARTITION BY " + g.expression(s, g.scalarKindIn(s), 0) + " IS NULL "
		if c, ok := g.column(s, g.scalarKindIn(s)); ok {
			partition = "PARTITION BY " + c.sql + " "
		}
	}
	var call, order string
	switch form := g.IntN(6); {
	case form == 0 && k == kindInteger:
		call, order = g.oneOf("ROW_NUMBER()|NTILE(3)"), g.totalOrder(b)
	case form == 1 && k == kindInteger:
		call, order = g.oneOf("RANK()|DENSE_RANK()"), g.sortKey(s)
	case form <= 1 && k == kindDouble:
		call, order = g.oneOf("PERCENT_RANK()|CUME_DIST()"), g.sortKey(s)
	case form <= 2 || k == kindJSON:
		call = g.fill(g.oneOf("LAG($=)|LEAD($=, $k)|LAG($=, 2, $=)|FIRST_VALUE($=)|LAST_VALUE($=)|NTH_VALUE($=, 2)"), s, k, 1)
		order = g.totalOrder(b) + " " + pick(g.chance, frames)
	case form == 3:
		call, order = g.windowAggregate(s, k), g.totalOrder(b)+" "+pick(g.chance, frames)
	case form == 4:
		call, order = g.windowAggregate(s, k), g.expression(s, kindInteger, 0)+" % 100"+g.oneOf(" | DESC ")+
			pick(g.chance, rangeFrames)
	default:
		return g.windowAggregate(s, k) + " OVER (" + partition + ")"
	}
	return call + " OVER (" + partition + "ORDER BY " + order + ")"
}

func (g *generator) sortKey(s scope) string {
	key := "1 + 1"
	if c, ok := g.column(s.flat(), g.scalarKindIn(s)); ok {
		key = c.sql
	}
	return key + g.oneOf("| DESC")
}

// totalOrder is an ORDER BY list in which only identical rows tie.
func (g *generator) totalOrder(b *block) string {
	keys, direction := repeat(g.IntN(3), func() string { return g.sortKey(b.scope) }), g.oneOf("|| DESC")
	for _, c := range b.identity {
		keys = append(keys, tieBreak(c)+direction)
	}
	return strings.Join(keys, ", ")
}

func tieBreak(c term) string {
	if c.kind == kindText || c.kind == kindJSON {
		return "HEX(CONCAT(" + c.sql + "))"
	}
	return c.sql
}

func repeat[T any](n int, next func() T) []T {
	items := make([]T, n)
	for i := range items {
		items[i] = next()
	}
	return items
}
