package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/txn"
)

// maxTableColumns is MySQL's limit, which holds for derived tables too.
const maxTableColumns = 4096

// tableSource binds one name of a FROM clause. lateral sees the tables to its left.
func (b *binder) tableSource(blk *block, n *ast.TableSource, lateral *scope) *relation {
	if function, ok := n.Source.(*parse.JSONTable); ok {
		return b.jsonTable(function, n.AsName.O, lateral)
	}
	name, named := n.Source.(*ast.TableName)
	if !named {
		return b.derivedTable(blk, n, lateral)
	}
	src := &source{alias: n.AsName.O}
	if src.alias == "" {
		src.alias = name.Name.O
	}
	if def := b.ctes.find(name); def != nil {
		indexHints(name, &catalog.Table{}, src.alias)
		b.resolved.noteCommonTable(def.node)
		return b.commonTable(def, src)
	}
	asOf := b.openTable(src, name, blk.writes)
	hints, read := indexHints(name, src.table, src.alias), blk.readOf(src)
	b.plan.Uses[src.use].Actions |= lockAction(read)
	if src.table.View != nil {
		return b.view(src, asOf, placement{read: read, writes: blk.writes})
	}
	if src.table.System {
		read = txn.Read{}
	} else if read.Intent == txn.Plain {
		read = b.sourceRead
	}
	ref := &plan.TableRef{
		Table: src.table, Alias: src.alias, Base: b.newSlots(len(src.table.Columns)), KeySlot: b.newSlots(1),
		Fragments: selectedFragments(src.table, name.PartitionNames),
	}
	src.scan = &plan.Scan{TableRef: ref, Hints: hints, Read: read}
	src.addColumnsOf(src.table, ref.Base)
	b.streamed = append(b.streamed, src)
	r := relationOf(b.withVirtualColumns(src.scan), src)
	r.scans = []*plan.Scan{src.scan}
	return r
}

// openTable finds the table or view of src and records its use. One that may be
// written counts as read only once a column of it is. It returns the time to read it at, or nil.
func (b *binder) openTable(src *source, name *ast.TableName, mayBeWritten bool) (asOf expr.Expr) {
	asOf = b.asOf
	if name.AsOf != nil {
		if mayBeWritten || b.resolved != nil {
			throw(sqlerr.Unsupported("AS OF TIMESTAMP in a view or on a table that is written"))
		}
		asOf = b.expr(scopeOver(&relation{}, inFrom), name.AsOf.TsExpr)
		b.plan.SingleUse = true
	}
	src.table = must(b.env.Table(TableName{
		Database: b.databaseOr(name.Schema.O), Name: name.Name.O, AsOf: asOf, InView: len(b.views) > 0,
	}))
	src.database, src.use = src.table.Database, len(b.plan.Uses)
	if len(b.views) > 0 {
		src.within = b.views[0]
	}
	use := plan.Use{Table: src.table, Alias: src.alias, Via: b.via, InView: len(b.views) > 0}
	if !mayBeWritten {
		use.Actions = plan.Reads
	}
	b.plan.Uses = append(b.plan.Uses, use)
	b.resolved.noteTable(name, src.table)
	return asOf
}

// indexHints checks a table's hints. Those for ORDER BY or GROUP BY alone are
// dropped, since one choice of index serves both finding and ordering.
func indexHints(name *ast.TableName, t *catalog.Table, alias string) []plan.IndexHint {
	var hints []plan.IndexHint
	var uses, forces bool
	for _, n := range name.IndexHints {
		hint := plan.IndexHint{Force: n.HintType == ast.HintForce, Ignore: n.HintType == ast.HintIgnore}
		for _, indexName := range n.IndexNames {
			index := hintedIndex(t, indexName.L)
			if index == nil {
				throw(sqlerr.NoSuchKey.New(indexName.O, alias))
			}
			hint.Indexes = append(hint.Indexes, index)
		}
		uses, forces = uses || n.HintType == ast.HintUse, forces || hint.Force
		if uses && forces {
			throw(sqlerr.WrongUsage.New("USE INDEX", "FORCE INDEX"))
		}
		if n.HintScope != ast.HintForOrderBy && n.HintScope != ast.HintForGroupBy {
			hints = append(hints, hint)
		}
	}
	return hints
}

// hintedIndex finds a visible index by its lower-case name, or by a prefix that no other has.
func hintedIndex(t *catalog.Table, name string) *catalog.Index {
	var matches []*catalog.Index
	for _, index := range t.Indexes {
		switch full := strings.ToLower(index.Name); {
		case index.Invisible:
		case full == name:
			return index
		case strings.HasPrefix(full, name):
			matches = append(matches, index)
		}
	}
	if len(matches) != 1 {
		return nil
	}
	return matches[0]
}

func (b *binder) derivedTable(blk *block, n *ast.TableSource, lateral *scope) *relation {
	if n.AsName.O == "" {
		throw(errDerivedNeedsAlias.New())
	}
	p := placement{outer: blk.outer, derived: true}
	if n.Lateral {
		p.outer = cmp.Or(lateral, scopeOver(&relation{}, inFrom))
	}
	streamed := len(b.streamed)
	q := b.query(n.Source, p)
	b.streamed = b.streamed[:streamed]
	return b.tableOf(q, &source{alias: n.AsName.O}, columnNames(q, n.ColumnNames))
}

// columnNames are the names of q's columns as a table: those listed, or else its own.
func columnNames(q *query, listed []ast.CIStr) []string {
	if len(listed) > 0 && len(listed) != len(q.items) {
		throw(sqlerr.ColumnListLength.New())
	}
	if len(q.items) > maxTableColumns {
		throw(errTooManyColumns.New())
	}
	names, taken := make([]string, len(q.items)), map[string]bool{}
	for i := range names {
		names[i] = q.items[i].name
		if len(listed) > 0 {
			names[i] = listed[i].O
		}
		folded := strings.ToLower(names[i])
		if taken[folded] {
			throw(sqlerr.DuplicateColumn.New(names[i]))
		}
		taken[folded] = true
	}
	return names
}

// tableOf makes q's rows those of src, in slots of their own that an outer join
// can set to NULL. In a view that is written, a column that shows a table's
// keeps that column's slot, so that it reads what has been assigned.
func (b *binder) tableOf(q *query, src *source, names []string) *relation {
	if q.block != nil && q.block.merges {
		src.merged = q.block
	}
	src.rolledUp = q.block != nil && q.block.level != nil
	project := &plan.Project{Input: q.root}
	src.fields = make([]field, len(names))
	for i, name := range names {
		e, shows := q.items[i].expr, q.items[i].field
		if src.merged == nil && shows.stored() == nil {
			e = materialized(e)
		}
		src.fields[i] = field{
			name: name, typ: e.Type(), source: src, shows: shows, computed: src.merged != nil && !expr.IsTableColumn(e),
		}
		if e.Type().HexLiteral {
			// A merged table passes the literal on, but its column is typed as a string.
			src.fields[i].typ = materializedType(e.Type())
		}
		if src.merged != nil && src.merged.writes && shows != nil {
			src.fields[i].slot = shows.slot
			continue
		}
		src.fields[i].slot = b.newSlots(1)
		project.Exprs, project.Slots = append(project.Exprs, e), append(project.Slots, src.fields[i].slot)
	}
	r := relationOf(project, src)
	if src.merged != nil {
		r.scans, r.hasOuterJoin = slices.Clip(src.merged.from.scans), src.merged.from.hasOuterJoin
	}
	return r
}
