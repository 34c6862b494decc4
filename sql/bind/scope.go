package bind

import (
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/builtin"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
)

// A clause is the part of a statement that an expression stands in.
type clause uint8

// The clauses. Those from inSelectList on are evaluated after grouping.
const (
	inValues clause = iota
	inFrom
	inTableFunction
	inOn
	inWhere
	inGroupBy
	inWriteOrder // the ORDER BY of UPDATE or DELETE
	inSelectList
	inHaving
	inOrderBy
	inWindowPartition
	inWindowOrder
)

func (c clause) String() string {
	return [...]string{
		"field list", "from clause", "a table function argument", "on clause", "where clause",
		"group statement", "order clause",
		"field list", "having clause", "order clause", "window partition by", "window order by",
	}[c]
}

// A scope is the place of an expression: the names that it sees and what it may contain.
type scope struct {
	block  *block
	from   *relation
	clause clause
	// outer is the place of the subquery, in which names that from lacks are sought.
	outer *scope
	// inAggregate and inWindow are set within the arguments of such functions.
	inAggregate, inWindow bool
	// window names the window whose definition this is in.
	window       string
	hidesAliases bool
	// restated is the select item that is being bound again in place of its alias.
	restated *item
}

// scopeOver is a scope outside any query.
func scopeOver(from *relation, c clause) *scope {
	return &scope{block: &block{from: from}, from: from, clause: c}
}

// seesGroups reports whether an expression here is evaluated once for each group.
func (s *scope) seesGroups() bool { return s.clause >= inSelectList && !s.inAggregate }

// seesAliases reports whether the select list's names are in sight, here or from a subquery.
func (s *scope) seesAliases(fromSubquery bool) bool {
	switch s.clause {
	case inGroupBy, inHaving, inOrderBy, inWindowPartition, inWindowOrder:
		return !s.hidesAliases
	case inSelectList:
		return fromSubquery && !s.inAggregate
	}
	return false
}

// A reference is an entry in the binder's log: a read of a column of block or, if
// field is nil, of a value that block computes from its groups.
type reference struct {
	block *block
	field *field
	// outer says that it is made from a subquery of block.
	outer bool
	// aggregated says that it is within an aggregate of block, and anyValue within ANY_VALUE.
	aggregated, anyValue bool
	// inWindowKey says that it is in a window's definition, which is no part of the expression around it.
	inWindowKey bool
	// byAlias says that the column was reached through the alias of a select item.
	byAlias bool
}

// column resolves a name, from the innermost query outwards.
func (b *binder) column(s *scope, name *ast.ColumnName) expr.Expr {
	for at := s; at != nil; at = at.outer {
		f, it := b.lookUp(at, name, at.block != s.block)
		if f == nil && it == nil {
			continue
		}
		b.resolved.noteColumn(name, f, it, at.block != s.block)
		if f == nil {
			return b.readAlias(s, at, it)
		}
		column := b.readField(at, f, at.block != s.block)
		b.references[len(b.references)-1].byAlias = !strings.EqualFold(f.name, name.Name.O) && name.Name.L != "_rowid"
		return column
	}
	place := s.clause.String()
	if b.storedClause != "" {
		place = b.storedClause
	} else if s.block.ordersUnion && name.Table.O != "" {
		throw(errTableInGlobalOrder.New(name.Table.O))
	} else if s.outer == nil && len(s.from.sources) == 0 && name.Table.O != "" {
		throw(errUnknownTableIn.New(dotted(name.Schema.O, name.Table.O), place))
	}
	throw(sqlerr.UnknownColumn.New(spelling(name), place))
	return nil
}

// lookUp finds the column or, failing that, the select item that a name means in one scope.
func (b *binder) lookUp(at *scope, name *ast.ColumnName, fromSubquery bool) (*field, *item) {
	if at.clause == inHaving && !at.inAggregate && !fromSubquery {
		return b.lookUpInHaving(at.block, name)
	}
	if f := at.from.findOne(name, at.clause.String()); f != nil || !at.seesAliases(fromSubquery) {
		return f, nil
	}
	it := at.block.findItem(name, at.clause)
	if it != nil && it.field != nil && (it.value != nil || at.clause != inSelectList) {
		return it.field, nil
	}
	return nil, it
}

// lookUpInHaving sees only what is selected or grouped by, and prefers the latter.
func (b *binder) lookUpInHaving(blk *block, name *ast.ColumnName) (*field, *item) {
	var grouped *field
	for _, key := range blk.groups {
		if key.field != nil && key.field != grouped && key.field.answersTo(name) {
			if grouped != nil {
				throw(errAmbiguous.New(spelling(name), inHaving))
			}
			grouped = key.field
		}
	}
	it := blk.findItem(name, inHaving)
	switch {
	case grouped != nil && it != nil && it.field != grouped:
		b.warn(errAmbiguous.New(spelling(name), inHaving))
	case it != nil && it.field != nil:
		return it.field, it
	}
	if grouped != nil {
		return grouped, nil
	}
	return nil, it
}

// readField logs and returns a read of f, a column in the scope at.
func (b *binder) readField(at *scope, f *field, fromSubquery bool) expr.Expr {
	b.references = append(b.references, reference{block: at.block, field: f, outer: fromSubquery})
	if f.source.table != nil {
		b.plan.Uses[f.source.use].Actions |= plan.Reads
		b.noteUse(f, plan.Reads)
	}
	column := &expr.Column{Slot: f.slot, Typ: withoutTruth(f.typ), Name: f.quotedName(), Computed: f.computed}
	if padded := builtin.Padded(b.Settings.Settings, column); f.source.table != nil && padded != expr.Expr(column) {
		return padded
	}
	if !at.block.groupsMakeNulls || !at.seesGroups() {
		return column
	}
	if key := at.block.groupKeyOf(column); key != nil && fromSubquery {
		return key.result
	}
	column.Typ = column.Typ.WithNotNull(false)
	return column
}

// readAlias returns the value, for use in s, of a select item that is in sight in the scope at.
func (b *binder) readAlias(s, at *scope, it *item) expr.Expr {
	if !at.seesGroups() || at.window != "" {
		return b.restate(at, it)
	}
	fromSubquery := s.block != at.block
	switch {
	case it.value == nil:
		throw(errIllegalReference.New(it.name, "forward reference in item list"))
	case it.aggregates && fromSubquery && s.clause != inHaving:
		throw(errIllegalReference.New(it.name, "reference to group function"))
	}
	b.references = append(b.references, reference{block: at.block})
	if at.clause == inOrderBy && !at.inWindow {
		return b.computeEarly(it, beforeSorting)
	}
	if it.windowed {
		throw(errWindowAlias.New(it.name))
	}
	return b.computeEarly(it, beforeHaving)
}

// restate binds a select item again, for a place that comes before its evaluation.
func (b *binder) restate(at *scope, it *item) (e expr.Expr) {
	if it.node == nil {
		return b.readField(at, it.field, false)
	}
	again := *at
	again.restated, again.hidesAliases = it, true
	b.expand(b.naming, func() { e = b.expr(&again, it.node) })
	return e
}
