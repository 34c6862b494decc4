package bind

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/format"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// maxColumnName is the most characters in the name of a view's column.
const maxColumnName = 64

// view expands the view of src.
func (b *binder) view(src *source, asOf expr.Expr, p placement) *relation {
	t := src.table
	if slices.Contains(b.views, t) {
		throw(errViewRecursion.New(b.views[0].Database, b.views[0].Name))
	}
	within := naming{Settings: b.Settings, views: append(slices.Clip(b.views), t), via: b.via, asOf: asOf}
	within.Database, within.Collation, within.Client = t.View.DefaultDatabase, t.View.Collation, value.CollationDefault
	if !t.View.InvokerSecurity {
		within.via = t
	}
	if b.parser == nil {
		b.parser = parse.New()
	}
	statement := must(b.parser.ParseStored(t.View.Query))

	var q *query
	streamed := len(b.streamed)
	p.derived = !strings.EqualFold(t.View.Algorithm, "TEMPTABLE")
	err := catch(func() { b.expand(within, func() { q = b.query(statement.Node, p) }) })
	if isBrokenReference(err) || err == nil && len(q.items) != len(t.Columns) {
		err = errInvalidView.New(within.views[0].Database, within.views[0].Name)
	}
	if err != nil {
		throw(err)
	}
	names := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		names[i] = c.Name
	}
	r := b.tableOf(q, src, names)
	src.uses = len(b.plan.Uses) - src.use
	if src.merged == nil {
		b.streamed = b.streamed[:streamed]
	}
	return r
}

func isBrokenReference(err error) bool {
	return slices.ContainsFunc([]sqlerr.Kind{
		sqlerr.NoSuchTable, sqlerr.UnknownDatabase, sqlerr.UnknownColumn, sqlerr.DoesNotExist,
	}, func(kind sqlerr.Kind) bool { return kind.Matches(err) })
}

// View binds the query of CREATE or ALTER VIEW, and fills in the view's
// Query and Definition. It checks the view's CheckOption, and changes an
// Algorithm of MERGE that cannot be honoured. The plan is a *Query whose Columns
// are those of the view, under the names that the statement lists, if any.
func View(env Environment, req Request, view *catalog.View) (*plan.Plan, error) {
	return newBinder(env, req).run(func(b *binder) plan.Statement {
		definition := req.Statement.Node.(*parse.CreateView)
		database, name := b.databaseOr(definition.Name.Schema.O), definition.Name.Name.O

		// The mode of each query that reads the view decides whether its grouping is valid.
		b.resolved, b.Mode = newResolutions(), b.Mode&^value.ModeOnlyFullGroupBy
		q := b.query(req.Node, placement{first: true, derived: true})
		b.checkViewTables(database, name)
		b.checkViewOptions(view, q.block, database, name)
		names := b.resolved.forPrinting()
		view.Query = must(format.View(req.Node, names, b.Collation, ""))
		view.Definition = view.Query
		if !slices.ContainsFunc(b.plan.Uses, func(u plan.Use) bool { return u.Table.Database != database }) {
			view.Definition = must(format.View(req.Node, names, b.Collation, database))
		}

		result := q.result()
		for i, name := range columnNames(q, definition.Columns) {
			if !isColumnName(name) {
				throw(errWrongColumnName.New(name))
			}
			result.Columns[i].Name = name
		}
		return result
	})
}

func (b *binder) checkViewTables(database, name string) {
	for _, use := range b.plan.Uses {
		switch t := use.Table; {
		case t.Temporary:
			throw(errViewOfTemporary.New(use.Alias))
		case t.Database == database && t.Name == name:
			throw(sqlerr.NoSuchTable.New(database, name))
		}
	}
}

// checkViewOptions checks the options against blk, which is nil if the query is not one block.
func (b *binder) checkViewOptions(view *catalog.View, blk *block, database, name string) {
	if strings.EqualFold(view.Algorithm, "MERGE") && (blk == nil || !blk.merges) {
		view.Algorithm = "UNDEFINED"
		b.warn(errCannotMerge.New())
	}
	view.Updatable = blk != nil && blk.updatable() && !strings.EqualFold(view.Algorithm, "TEMPTABLE")
	if view.CheckOption != "" && !view.Updatable {
		throw(errCheckNotUpdatable.New(database, name))
	}
}

func isColumnName(name string) bool {
	return name != "" && !strings.HasSuffix(name, " ") && utf8.RuneCountInString(name) <= maxColumnName
}

// nameViewColumns replaces the names that come from an expression's text, where they are no names or are taken.
func nameViewColumns(items []item) {
	taken := map[string]bool{}
	for i := range items {
		if it := &items[i]; it.named {
			taken[strings.ToLower(it.name)] = true
		}
	}
	for i := range items {
		it := &items[i]
		if it.named && (it.node != nil || isColumnName(it.name)) {
			continue
		}
		if !isColumnName(it.name) {
			it.name = "Name_exp_" + strconv.Itoa(i+1)
		}
		for text, clashes := it.name, 0; taken[strings.ToLower(it.name)]; clashes++ {
			prefix := "Name_exp_"
			if clashes > 0 {
				prefix += strconv.Itoa(clashes) + "_"
			}
			name := []rune(prefix + text)
			it.name = string(name[:min(len(name), maxColumnName)])
		}
		taken[strings.ToLower(it.name)] = true
	}
}
