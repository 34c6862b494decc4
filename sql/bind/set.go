package bind

import (
	"slices"
	"strconv"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// maxOperatorChanges bounds how often a chain of set operations changes its operator, since each change nests the plan.
const maxOperatorChanges = 1000

// A setOperand is a query with the operator before it.
type setOperand struct {
	*query
	kind plan.SetKind
	all  bool
}

func (b *binder) setOperation(nodes []ast.Node, order *ast.OrderByClause, limit *ast.Limit, p placement) *query {
	if len(nodes) == 1 && order == nil && limit == nil {
		return b.query(nodes[0], p)
	}
	operands := make([]setOperand, len(nodes))
	// A lone operand's order decides which rows an outer LIMIT keeps.
	within := placement{outer: p.outer, unordered: len(nodes) > 1, read: p.read}
	within.asSet = p.asSet && limit == nil && expr.All(nodes, func(node ast.Node) bool {
		op := parse.OperatorBefore(node)
		return op == nil || *op == ast.Union || *op == ast.UnionAll
	})
	for i, node := range nodes {
		within.first = p.first && i == 0
		operands[i] = b.setOperand(node, within)
	}
	return b.finish(b.combine(operands), order, limit, p)
}

func (b *binder) setOperand(node ast.Node, p placement) setOperand {
	operand := setOperand{query: b.query(node, p)}
	if op := parse.OperatorBefore(node); op != nil {
		operand.all = *op == ast.UnionAll || *op == ast.ExceptAll || *op == ast.IntersectAll
		switch *op {
		case ast.Intersect, ast.IntersectAll:
			operand.kind = plan.Intersect
		case ast.Except, ast.ExceptAll:
			operand.kind = plan.Except
		}
	}
	return operand
}

// combine applies the operators: INTERSECT first, and then the others from the left.
func (b *binder) combine(operands []setOperand) *query {
	if len(operands) > 2 {
		unifyOperands(operands)
	}
	var terms []setOperand
	for start, end := 0, 1; start < len(operands); start, end = end, end+1 {
		for end < len(operands) && operands[end].kind == plan.Intersect {
			end++
		}
		term := operands[start]
		term.query = b.combineFromLeft(operands[start:end])
		terms = append(terms, term)
	}
	// A UNION DISTINCT removes the duplicates of the unions before it too.
	for i := len(terms) - 2; i > 0; i-- {
		if terms[i].kind == plan.Union && terms[i+1].kind == plan.Union && !terms[i+1].all {
			terms[i].all = false
		}
	}
	return b.combineFromLeft(terms)
}

// unifyOperands gives the operands the types of the whole result, so that a value is converted only once.
func unifyOperands(operands []setOperand) {
	rows := make([][]expr.Expr, len(operands))
	for i, operand := range operands {
		rows[i] = operand.outputs()
		if len(rows[i]) != len(rows[0]) {
			throw(sqlerr.ColumnCountsDiffer.New())
		}
	}
	unifyColumns(rows)
	for i, row := range rows {
		for column, e := range row {
			operands[i].items[column].expr = e
		}
	}
}

func (b *binder) combineFromLeft(operands []setOperand) *query {
	result, rest := operands[0].query, operands[1:]
	for changes := 0; len(rest) > 0; changes++ {
		if changes > maxOperatorChanges {
			throw(sqlerr.NestedTooDeep.New(maxOperatorChanges))
		}
		op, branches := rest[0], []*query{result}
		for ; len(rest) > 0 && rest[0].kind == op.kind && rest[0].all == op.all; rest = rest[1:] {
			branches = append(branches, rest[0].query)
		}
		result = b.applyOperator(op.kind, op.all, branches)
	}
	return result
}

func (b *binder) applyOperator(kind plan.SetKind, all bool, queries []*query) *query {
	n := &plan.SetOperation{Kind: kind, All: all, Slots: b.newSlotList(len(queries[0].items))}
	rows := make([][]expr.Expr, len(queries))
	for i, q := range queries {
		rows[i] = q.outputs()
		if len(rows[i]) != len(n.Slots) {
			throw(sqlerr.ColumnCountsDiffer.New())
		}
		n.Branches = append(n.Branches, &plan.Branch{Root: q.root, Outputs: rows[i]})
	}
	types := unifyColumns(rows)
	for i, t := range types {
		types[i] = materializedType(t)
		for _, row := range rows {
			row[i] = materialized(row[i])
		}
	}
	return queryOver(n, n.Slots, types, func(i int) string { return queries[0].items[i].name })
}

// unifyColumns converts each column of rows, in place, to a type that holds all its values.
func unifyColumns(rows [][]expr.Expr) []*value.Type {
	common, types := make([]*value.Type, len(rows[0])), make([]*value.Type, len(rows))
	for column := range common {
		for i, row := range rows {
			types[i] = row[column].Type()
		}
		common[column] = must(value.CommonType("UNION", types...))
		if common[column].IsString() && common[column].Coercibility == value.CoercibilityNone {
			throw(errUnionCollations.New())
		}
		for _, t := range types {
			if t.Code == value.TypeBit && common[column].IsString() && common[column].Length < t.Length {
				common[column] = value.StringType(t.Length, value.CollationBinary, common[column].Coercibility)
			}
		}
		for _, row := range rows {
			row[column] = inColumnOf(row[column], common[column])
		}
	}
	return common
}

// queryOver is the query whose columns root yields into slots.
func queryOver(root plan.Node, slots []int, types []*value.Type, name func(column int) string) *query {
	q := &query{root: root, items: make([]item, len(slots))}
	for i, slot := range slots {
		column := &expr.Column{Slot: slot, Typ: types[i], Name: "`" + name(i) + "`"}
		q.items[i] = item{name: name(i), named: true, value: column, expr: column}
	}
	return q
}

// tableOfRows binds VALUES ROW(...), ...
func (b *binder) tableOfRows(list []*ast.RowExpr, p placement) *query {
	s := scopeOver(&relation{}, inValues)
	s.outer = p.outer
	n := &plan.Values{Rows: make([][]expr.Expr, len(list)), Slots: b.newSlotList(len(list[0].Values))}
	for i, row := range list {
		if len(row.Values) == 0 {
			throw(errEmptyRow.New())
		}
		if len(row.Values) != len(n.Slots) {
			throw(errValueCount.New(i + 1))
		}
		n.Rows[i] = b.exprs(s, row.Values...)
	}
	written := make([][]expr.Expr, len(n.Rows))
	for i, row := range n.Rows {
		written[i] = slices.Clone(row)
	}
	types := unifyColumns(n.Rows)
	for column, t := range types {
		if !p.top || t.Code != value.TypeDecimal {
			continue
		}
		// No table comes between these values and the client, so each keeps its own scale.
		for i, row := range written {
			own := row[column].Type()
			n.Rows[i][column] = expr.Convert(row[column], value.DecimalType(own.Precision(), own.Scale))
		}
	}
	return queryOver(n, n.Slots, types, func(i int) string { return "column_" + strconv.Itoa(i) })
}

// finish applies the ORDER BY and LIMIT that follow a set operation or parentheses. They see only q's columns.
func (b *binder) finish(q *query, order *ast.OrderByClause, limit *ast.Limit, p placement) *query {
	if order != nil {
		names := make([]string, len(q.items))
		for i := range names {
			names[i] = q.items[i].name
		}
		blk := &block{placement: placement{outer: p.outer}, ordersUnion: true, from: b.tableOf(q, &source{}, names)}
		b.listItems(blk, []*ast.SelectField{{WildCard: &ast.WildCardField{}}})
		b.bindItems(blk)
		b.orderBy(blk, order)
		q = (&query{root: blk.from.node, items: blk.items})
		if limit != nil || !p.unordered {
			q.root = withSort(q.root, blk.order)
		}
	}
	return &query{root: b.withLimit(q.root, limit, p.top), items: q.items, limited: limit != nil}
}
