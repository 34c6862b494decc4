package bind

import (
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/fulltext"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var (
	errNoFullTextIndex = sqlerr.Define(1191, "HY000", "Can't find FULLTEXT index matching the column list")
	errMatchOfRollup   = sqlerr.Define(4075, "HY000", "MATCH does not support ROLLUP columns.")
)

// against converts the text of a search. Being a function, it also keeps a literal from being lifted, so that a
// search which the statement repeats is seen to be one.
var against = expr.Custom(1, 1, func(b *expr.Binding) (expr.Expr, error) { return b.OwnString(b.Args[0]), nil })

// match binds MATCH ... AGAINST as a read of a slot that the scan of its table sets.
func (b *binder) match(s *scope, n *ast.MatchAgainst) expr.Expr {
	text := must(b.Call(expr.OpAgainst, against, b.expr(s, n.Against)))
	if _, readsSlots := plan.SlotsRead(text, nil); readsSlots || isRandom(text) {
		throw(sqlerr.WrongArguments.New("AGAINST"))
	}
	scan, columns, names := b.matchedColumns(s, n.ColumnNames)
	wanted := plan.TextSearch{Text: text}
	if n.Modifier.IsBooleanMode() {
		wanted.Mode = fulltext.Boolean
	} else if n.Modifier.WithQueryExpansion() {
		wanted.Mode = fulltext.QueryExpansion
	}
	wanted.Index = fullTextIndexOn(scan, columns, wanted.Mode)
	search := b.searchOf(scan, wanted)

	name := strings.Join(names, ",") + " against " + text.String()
	args := []expr.Expr{&expr.Column{Slot: search.Slot, Typ: expr.DoubleType(), Name: name, Computed: true}}
	if plan.HasSubquery(search.Text) {
		args = append(args, search.Text) // so that it is planned
	}
	return expr.NewCall(expr.OpMatch, expr.DoubleType(), compileMatch, args...)
}

// compileMatch gives 0 for a row that an outer join made up.
func compileMatch(c *expr.Call) expr.Evaluator {
	return func(env *expr.Env) (value.Value, error) {
		relevance, err := c.Operands[0].Eval(env)
		return value.Double(relevance.Double()), err
	}
}

func isRandom(e expr.Expr) bool {
	name, args := plan.CallOf(e)
	return name == "rand" || name == "uuid" || slices.ContainsFunc(args, isRandom)
}

// matchedColumns resolves the columns of a MATCH, which must all be of one table of its own query.
func (b *binder) matchedColumns(s *scope, list []*ast.ColumnName) (scan *plan.Scan, positions []int, names []string) {
	for _, name := range list {
		names = append(names, b.column(s, name).String())
		read := b.references[len(b.references)-1]
		if read.field == nil || read.outer || read.field.computed {
			throw(sqlerr.WrongArguments.New("MATCH"))
		}
		stored := read.field.stored()
		switch {
		case stored == nil:
			throw(catalog.ErrNoFullText.New())
		case scan != nil && scan != stored.source.scan:
			throw(sqlerr.WrongArguments.New("MATCH"))
		case s.block.level != nil && s.seesGroups():
			throw(errMatchOfRollup.New())
		}
		scan, positions = stored.source.scan, append(positions, stored.position())
	}
	return scan, positions, names
}

// fullTextIndexOn returns the first full-text index on just these columns. Hints count only in boolean mode.
func fullTextIndexOn(scan *plan.Scan, columns []int, mode fulltext.Mode) *catalog.Index {
	for _, index := range scan.Table.Indexes {
		if index.Kind == catalog.FullTextIndex && !index.Invisible && len(index.Parts) == len(columns) &&
			expr.All(columns, index.Has) && (mode != fulltext.Boolean || scan.Permits(index)) {
			return index
		}
	}
	throw(errNoFullTextIndex.New())
	return nil
}

// searchOf returns the table's search that is like wanted, and adds it if there is none.
func (b *binder) searchOf(scan *plan.Scan, wanted plan.TextSearch) *plan.TextSearch {
	for _, search := range scan.Searches {
		if search.Index == wanted.Index && search.Mode == wanted.Mode && expr.Equal(search.Text, wanted.Text) {
			return search
		}
	}
	wanted.Slot = b.newSlots(1)
	scan.Searches = append(scan.Searches, &wanted)
	return &wanted
}
