package bind

import (
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/format"
)

// resolutions record what each name in the query of a view turned out to mean,
// so that it can be printed to mean the same for ever. A nil one records nothing.
type resolutions struct {
	fields  map[*ast.ColumnName]*field
	aliases map[*ast.ColumnName]*item
	// outerAliases are the names by which a subquery reads a column that an outer query selects under an alias.
	// The subquery's own tables could capture the column's name.
	outerAliases map[*ast.ColumnName]bool
	byItems      map[*ast.ByItem]*item
	tables       map[*ast.TableName]*catalog.Table
	joins        map[*ast.Join][][2]*field
	blocks       map[*ast.SelectStmt]*block
	storedCalls  map[*ast.FuncCallExpr]bool
	// ctes are the common table expressions that are mentioned.
	ctes map[*ast.CommonTableExpression]bool
}

func newResolutions() *resolutions {
	return &resolutions{
		fields: map[*ast.ColumnName]*field{}, aliases: map[*ast.ColumnName]*item{}, byItems: map[*ast.ByItem]*item{},
		tables: map[*ast.TableName]*catalog.Table{}, joins: map[*ast.Join][][2]*field{},
		blocks: map[*ast.SelectStmt]*block{}, ctes: map[*ast.CommonTableExpression]bool{},
		outerAliases: map[*ast.ColumnName]bool{}, storedCalls: map[*ast.FuncCallExpr]bool{},
	}
}

func (r *resolutions) noteColumn(name *ast.ColumnName, f *field, it *item, outer bool) {
	if r != nil {
		r.fields[name], r.aliases[name] = f, it
		r.outerAliases[name] = outer && f != nil && !strings.EqualFold(f.name, name.Name.O)
	}
}

func (r *resolutions) noteByItem(by *ast.ByItem, it *item) {
	if r != nil {
		r.byItems[by] = it
	}
}

func (r *resolutions) noteTable(name *ast.TableName, t *catalog.Table) {
	if r != nil {
		r.tables[name] = t
	}
}

func (r *resolutions) noteCommonTable(node *ast.CommonTableExpression) {
	if r != nil {
		r.ctes[node] = true
	}
}

func (r *resolutions) noteJoin(n *ast.Join, pairs [][2]*field) {
	if r != nil {
		r.joins[n] = pairs
	}
}

func (r *resolutions) noteBlock(blk *block) {
	if r != nil {
		r.blocks[blk.node] = blk
	}
}

// forPrinting restates the resolutions, once binding is over, without the binder's own types.
func (r *resolutions) forPrinting() *format.Resolutions {
	out := &format.Resolutions{
		Tables:       r.tables,
		CommonTables: r.ctes,
		StoredCalls:  r.storedCalls,
		Columns:      map[*ast.ColumnName]format.Column{},
		Joins:        map[*ast.Join][][2]format.Column{},
		Blocks:       map[*ast.SelectStmt]*format.Block{},
		ByItems:      map[*ast.ByItem]*format.Item{},
	}
	for name, f := range r.fields {
		switch {
		case r.outerAliases[name]:
			out.Columns[name] = format.Column{Name: name.Name.O}
		case f != nil:
			out.Columns[name] = f.forPrinting()
		case r.aliases[name] != nil:
			out.Columns[name] = format.Column{Name: r.aliases[name].name}
		}
	}
	for join, pairs := range r.joins {
		for _, pair := range pairs {
			out.Joins[join] = append(out.Joins[join], [2]format.Column{pair[0].forPrinting(), pair[1].forPrinting()})
		}
	}
	for by, it := range r.byItems {
		if it != nil {
			out.ByItems[by] = new(it.forPrinting())
		}
	}
	for node, blk := range r.blocks {
		out.Blocks[node] = blk.forPrinting()
		for _, by := range blk.byItems() {
			if it := r.byItems[by]; it != nil {
				out.ByItems[by].NameIsClear = blk.aliasIsClear(it)
			}
		}
	}
	return out
}

func (f *field) forPrinting() format.Column {
	return format.Column{Qualifier: f.source.alias, Name: f.name, Table: f.source.table}
}

func (it *item) forPrinting() format.Item {
	out := format.Item{Name: it.name, Node: it.node, ShowsName: it.named}
	if it.field != nil {
		out.Column = new(it.field.forPrinting())
		out.ShowsName = it.named && it.name != it.field.name
	}
	return out
}

func (blk *block) forPrinting() *format.Block {
	out := &format.Block{Straight: blk.straight}
	for i := range blk.items {
		it := blk.items[i].forPrinting()
		it.ShowsName = it.ShowsName || !blk.anonymous
		out.Items = append(out.Items, it)
	}
	return out
}

// byItems lists the terms of the block's GROUP BY and ORDER BY.
func (blk *block) byItems() (terms []*ast.ByItem) {
	if by := blk.node.GroupBy; by != nil {
		terms = append(terms, by.Items...)
	}
	if by := blk.node.OrderBy; by != nil {
		terms = append(terms, by.Items...)
	}
	return terms
}

// aliasIsClear reports whether the name of an item can mean nothing else in GROUP BY or ORDER BY.
func (blk *block) aliasIsClear(it *item) bool {
	if f, _ := blk.from.find(&ast.ColumnName{Name: ast.CIStr{O: it.name}}); f != nil || blk.anonymous && !it.named {
		return false
	}
	for i := range blk.items {
		if other := &blk.items[i]; other != it && strings.EqualFold(other.name, it.name) {
			return false
		}
	}
	return true
}
