package bind

import (
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/catalog"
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
	// ctes are the common table expressions that are mentioned.
	ctes map[*ast.CommonTableExpression]bool
}

func newResolutions() *resolutions {
	return &resolutions{
		fields: map[*ast.ColumnName]*field{}, aliases: map[*ast.ColumnName]*item{}, byItems: map[*ast.ByItem]*item{},
		tables: map[*ast.TableName]*catalog.Table{}, joins: map[*ast.Join][][2]*field{},
		blocks: map[*ast.SelectStmt]*block{}, ctes: map[*ast.CommonTableExpression]bool{},
		outerAliases: map[*ast.ColumnName]bool{},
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
