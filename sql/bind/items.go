package bind

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/builtin"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// An item is one column of a query.
type item struct {
	name string
	// named says that the name is an alias or a column's, not the text of an expression.
	named bool
	// node is nil for a column that * stands for.
	node ast.ExprNode
	// field is set if the item is just a column of its own block.
	field *field
	// key is set if GROUP BY names the item by alias or position.
	key *groupKey

	// value computes the item. expr is the same, or the slot that it is computed into at an early stage.
	value, expr expr.Expr
	stage       stage
	// aggregates and windowed say whether the item holds such functions.
	aggregates, windowed bool
}

// A stage is when a select item is computed.
type stage uint8

// The stages, from the latest.
const (
	onOutput stage = iota
	beforeSorting
	beforeWindows
	beforeHaving
)

// listItems names the block's items and expands its stars.
func (b *binder) listItems(blk *block, fields []*ast.SelectField) {
	blk.items = make([]item, 0, len(fields))
	for _, f := range fields {
		if f.WildCard == nil {
			blk.items = append(blk.items, b.itemOf(blk, f))
			continue
		}
		if blk.existential && f.WildCard.Table.O == "" && blk.node.Having == nil && blk.node.OrderBy == nil {
			blk.items = append(blk.items, item{name: "1", node: parse.NewLiteral(value.Int(1))})
			continue
		}
		for _, shown := range blk.from.star(f.WildCard) {
			if !shown.invisible {
				blk.items = append(blk.items, item{name: shown.name, named: true, field: shown})
			}
		}
		b.spend(len(blk.from.fields))
		if len(blk.items) > maxJoinTables*maxTableColumns {
			throw(errTooManyColumns.New())
		}
	}
	if b.resolved != nil && blk.first {
		nameViewColumns(blk.items)
	}
}

func (r *relation) star(n *ast.WildCardField) []*field {
	if n.Table.O == "" {
		if len(r.sources) == 0 {
			throw(errNoTablesUsed.New())
		}
		return r.fields
	}
	var fields []*field
	for _, src := range r.sources {
		if src.answersTo(n.Schema.O, n.Table.O) {
			fields = append(fields, relationOf(nil, src).fields...)
		}
	}
	if fields == nil {
		throw(sqlerr.UnknownTable.New(dotted(n.Schema.O, n.Table.O)))
	}
	return fields
}

func (b *binder) itemOf(blk *block, f *ast.SelectField) item {
	it := item{name: parse.FieldName(f), named: f.AsName.O != "", node: f.Expr}
	if strings.HasPrefix(f.AsName.O, " ") {
		b.warn(errLeadingSpaces.New(f.AsName.O))
	}
	if column, ok := parse.Bare(f.Expr).(*ast.ColumnNameExpr); ok {
		it.field = blk.from.findOne(column.Name, inSelectList.String())
		it.named = it.named || it.name == ""
		if !it.named && it.field != nil && it.field.source.namesItsColumns() {
			it.name = it.field.name
		}
		it.named = true
	}
	return it
}

// namesItsColumns reports whether a result spells a column as the source does, rather than as the query does.
func (src *source) namesItsColumns() bool {
	return src.merged != nil || src.table != nil && src.table.System && slices.Contains(dictionaryViews, src.table.Name)
}

// dictionaryViews are the tables of information_schema that are views in MySQL.
var dictionaryViews = strings.Fields(
	`CHARACTER_SETS CHECK_CONSTRAINTS COLLATIONS COLLATION_CHARACTER_SET_APPLICABILITY COLUMNS COLUMNS_EXTENSIONS
	COLUMN_STATISTICS EVENTS FILES KEYWORDS KEY_COLUMN_USAGE PARAMETERS PARTITIONS REFERENTIAL_CONSTRAINTS ROUTINES
	SCHEMATA SCHEMATA_EXTENSIONS STATISTICS TABLES TABLES_EXTENSIONS TABLE_CONSTRAINTS TABLE_CONSTRAINTS_EXTENSIONS
	TRIGGERS USER_ATTRIBUTES VIEWS VIEW_ROUTINE_USAGE VIEW_TABLE_USAGE`)

func (b *binder) bindItems(blk *block) {
	s := blk.scope(inSelectList)
	for i := range blk.items {
		it := &blk.items[i]
		first, calls, windowCalls := len(b.references), len(blk.calls), blk.windowCalls
		switch {
		case it.key != nil:
			it.value = it.key.result
		case it.field != nil:
			if it.node == nil {
				b.noteAllColumns(it.field, plan.Reads)
			}
			it.value = b.overGroups(s, b.readField(s, it.field, false), first, i+1)
		default:
			it.value = b.overGroups(s, b.expr(s, it.node), first, i+1)
		}
		blk.correlatedItems = blk.correlatedItems || slices.ContainsFunc(b.references[first:], func(r reference) bool {
			return r.block == blk && r.outer
		})
		it.expr, it.aggregates, it.windowed = it.value, len(blk.calls) > calls, blk.windowCalls > windowCalls
	}
}

// findItem returns the item that a name means, or nil. An alias hides the column that another item shows.
func (blk *block) findItem(name *ast.ColumnName, c clause) *item {
	var byAlias, byColumn *item
	var ambiguous bool
	for i := range blk.items {
		switch it := &blk.items[i]; {
		case name.Table.O == "" && strings.EqualFold(it.name, name.Name.O):
			if it.field == nil {
				return it
			}
			if byAlias != nil && byAlias.field != it.field {
				throw(errAmbiguous.New(spelling(name), c))
			}
			byAlias = it
		case it.field != nil && (it.field.answersTo(name) || blk.ordersUnion && it.field.shows != nil &&
			it.field.shows.answersTo(name)):
			ambiguous = ambiguous || byColumn != nil && byColumn.field != it.field
			byColumn = it
		}
	}
	if byAlias != nil {
		return byAlias
	}
	if ambiguous {
		throw(errAmbiguous.New(spelling(name), c))
	}
	return byColumn
}

// namedItem returns the item that a whole element of GROUP BY or ORDER BY names by position or name, or nil.
func (b *binder) namedItem(blk *block, node ast.ExprNode, c clause) *item {
	switch n := parse.Bare(node).(type) {
	case *ast.PositionExpr:
		return &blk.items[positionIn(n, len(blk.items), c)]
	case *ast.ColumnNameExpr:
		it := blk.findItem(n.Name, c)
		if c == inOrderBy && it != nil && n.Name.Table.O == "" && !strings.EqualFold(it.name, n.Name.Name.O) {
			return nil
		}
		if it == nil || c != inGroupBy {
			return it
		}
		if f, ambiguous := blk.from.find(n.Name); f != nil && !ambiguous && f != it.field {
			b.warn(errAmbiguous.New(spelling(n.Name), c))
			return nil
		}
		return it
	}
	return nil
}

// positionIn returns the index, in a list of this length, that a position means.
func positionIn(n *ast.PositionExpr, length int, c clause) int {
	if n.N < 1 || n.N > length {
		throw(sqlerr.UnknownColumn.New(strconv.Itoa(n.N), c))
	}
	return n.N - 1
}

// computeEarly has an item computed no later than a stage, and returns what reads it.
func (b *binder) computeEarly(it *item, at stage) expr.Expr {
	switch it.value.(type) {
	case *expr.Column, *expr.Const, *expr.Param:
		return it.value
	}
	if it.stage == onOutput {
		it.expr = b.newColumn(withoutTruth(it.value.Type()), "`"+it.name+"`")
	}
	it.stage = max(it.stage, at)
	return it.expr
}

// withItems computes the items of one stage.
func (blk *block) withItems(input plan.Node, at stage) plan.Node {
	var exprs []expr.Expr
	var slots []int
	for i := range blk.items {
		if it := &blk.items[i]; it.stage == at {
			exprs, slots = append(exprs, it.value), append(slots, it.expr.(*expr.Column).Slot)
		}
	}
	if exprs == nil {
		return input
	}
	return &plan.Project{Input: input, Exprs: exprs, Slots: slots}
}

func (b *binder) orderBy(blk *block, n *ast.OrderByClause) {
	if n == nil {
		return
	}
	for i, by := range n.Items {
		key := b.orderKey(blk, by, i+1)
		if t := key.Type(); blk.level != nil && t.Members != nil {
			// A rollup turns the members of an ENUM or a SET into plain text.
			key = expr.Convert(key, value.StringType(t.CharLength(), t.Collation, t.Coercibility))
		}
		if _, constant := key.(*expr.Const); !constant {
			blk.order = append(blk.order, builtin.SortKey{Expr: key, Descending: by.Desc})
		}
	}
}

func (b *binder) orderKey(blk *block, by *ast.ByItem, number int) expr.Expr {
	if it := b.namedItem(blk, by.Expr, inOrderBy); it != nil {
		b.resolved.noteByItem(by, it)
		return b.computeEarly(it, beforeSorting)
	}
	s, first, wasAggregated := blk.scope(inOrderBy), len(b.references), blk.aggregated()
	key := b.overGroups(s, b.expr(s, by.Expr), first, number)
	switch {
	case blk.ordersUnion && (blk.aggregated() || blk.windowCalls > 0):
		throw(errAggregateOverUnion.New(number))
	case blk.aggregated() && !wasAggregated:
		throw(errAggregateOverRows.New(number))
	}
	for i := range blk.items {
		if it := &blk.items[i]; expr.Equal(it.value, key) {
			return b.computeEarly(it, beforeSorting)
		}
	}
	if !blk.ordersUnion && blk.node.Distinct && !blk.ignoresOrder() && b.Mode.Has(value.ModeOnlyFullGroupBy) {
		blk.rejectUnselected(b.references[first:], number)
	}
	return key
}

// rejectUnselected keeps SELECT DISTINCT from ordering by what differs between the rows that it merges.
func (blk *block) rejectUnselected(references []reference, number int) {
	for _, r := range references {
		if blk.readsRow(r) && !r.anyValue && !r.inWindowKey && !blk.selects(r.field) {
			throw(errOrderNotDistinct.New(number, r.field.fullName()))
		}
	}
}

func (blk *block) selects(f *field) bool {
	return slices.ContainsFunc(blk.items, func(it item) bool { return it.field == f })
}
