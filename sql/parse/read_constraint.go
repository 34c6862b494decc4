package parse

import (
	"cmp"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/sqlerr"
)

// constraint reads an index, a foreign key or a check that is not part of a column's definition.
func (r *reader) constraint() *Constraint {
	c := &Constraint{}
	switch {
	case r.is("FULLTEXT", "SPATIAL"):
		c.Tp, c.Option = ast.ConstraintFulltext, &ast.IndexOption{}
		if r.expectAny("FULLTEXT", "SPATIAL") == "SPATIAL" {
			c.Tp, c.Option.Tp = ast.ConstraintIndex, ast.IndexTypeRtree
		}
		r.acceptAny("KEY", "INDEX")
		r.indexName(&c.Constraint)
		c.Keys = r.unorderedIndex(c.Option, c.Tp == ast.ConstraintFulltext)
		return c
	case r.acceptAny("KEY", "INDEX"):
		c.Tp = ast.ConstraintIndex
		r.index(&c.Constraint)
		return c
	}
	c.Name = r.constraintSymbol()
	switch {
	case r.accept("PRIMARY", "KEY"):
		c.Tp = ast.ConstraintPrimaryKey
		r.index(&c.Constraint)
	case r.accept("UNIQUE"):
		c.Tp = ast.ConstraintUniq
		r.acceptAny("KEY", "INDEX")
		r.index(&c.Constraint)
	case r.accept("FOREIGN", "KEY"):
		c.Tp, c.IndexName = ast.ConstraintForeignKey, c.Name
		if r.isName() {
			c.IndexName = cmp.Or(c.Name, r.name())
		}
		c.Keys, c.Refer = r.keyParts(), r.references()
	default:
		c.Tp = ast.ConstraintCheck
		c.Expr, c.Enforced = r.check()
	}
	return c
}

// constraintSymbol reads [CONSTRAINT [symbol]].
func (r *reader) constraintSymbol() string {
	if r.accept("CONSTRAINT") && r.isName() {
		return r.name()
	}
	return ""
}

func (r *reader) check() (condition ast.ExprNode, enforced bool) {
	r.expect("CHECK")
	condition = r.parenthesizedTree()
	return condition, r.accept("ENFORCED") || !r.accept("NOT", "ENFORCED")
}

// index reads an index from its name on.
func (r *reader) index(c *ast.Constraint) {
	r.indexName(c)
	c.Option = &ast.IndexOption{}
	r.acceptIndexType(c.Option)
	c.Keys = r.keyParts()
	r.indexOptions(c.Option)
}

func (r *reader) indexName(c *ast.Constraint) {
	if r.isName() {
		c.Name = r.name()
		c.IsEmptyIndex = c.Name == ""
	}
}

// unorderedIndex reads the parts and the options of a full-text or a spatial index.
func (r *reader) unorderedIndex(option *ast.IndexOption, takesParser bool) (parts []*ast.IndexPartSpecification) {
	r.parenthesized(func() {
		parts = listOf(r, func() *ast.IndexPartSpecification {
			part := r.keyPart()
			if last := r.word(r.at - 1); last == "ASC" || last == "DESC" {
				r.failLater(sqlerr.WrongUsage.New("spatial/fulltext/hash index", "explicit index order"))
			}
			return part
		})
	})
	for {
		if takesParser && r.accept("WITH", "PARSER") {
			option.ParserName = r.identifier()
		} else if !r.acceptIndexOption(option) {
			return parts
		}
	}
}

func (r *reader) createIndex() ast.StmtNode {
	node := &ast.CreateIndexStmt{IndexOption: &ast.IndexOption{}}
	switch {
	case r.accept("UNIQUE"):
		node.KeyType = ast.IndexKeyTypeUnique
	case r.accept("FULLTEXT"):
		node.KeyType = ast.IndexKeyTypeFulltext
	case r.accept("SPATIAL"):
		node.KeyType, node.IndexOption.Tp = ast.IndexKeyTypeSpatial, ast.IndexTypeRtree
	}
	r.expect("INDEX")
	node.IndexName = r.name()
	if node.KeyType == ast.IndexKeyTypeNone || node.KeyType == ast.IndexKeyTypeUnique {
		r.acceptIndexType(node.IndexOption)
		r.expect("ON")
		node.Table, node.IndexPartSpecifications = r.tableName(), r.keyParts()
		r.indexOptions(node.IndexOption)
	} else {
		r.expect("ON")
		node.Table = r.tableName()
		node.IndexPartSpecifications = r.unorderedIndex(node.IndexOption, node.KeyType == ast.IndexKeyTypeFulltext)
	}
	node.LockAlg = r.lockAndAlgorithm()
	return node
}

var indexTypes = map[string]ast.IndexType{
	"BTREE": ast.IndexTypeBtree, "HASH": ast.IndexTypeHash, "RTREE": ast.IndexTypeRtree,
}

func (r *reader) acceptIndexType(option *ast.IndexOption) bool {
	if !r.acceptAny("USING", "TYPE") {
		return false
	}
	option.Tp = choose(r, indexTypes)
	return true
}

func (r *reader) indexOptions(option *ast.IndexOption) {
	for r.acceptIndexType(option) || r.acceptIndexOption(option) {
	}
}

// acceptIndexOption reads an option that any kind of index may have.
func (r *reader) acceptIndexOption(option *ast.IndexOption) bool {
	switch {
	case r.accept("KEY_BLOCK_SIZE"):
		r.optionalEquals()
		option.KeyBlockSize = r.looseNumber(true)
	case r.accept("COMMENT"):
		option.Comment = r.string()
	case r.accept("VISIBLE"):
		option.Visibility = ast.IndexVisibilityVisible
	case r.accept("INVISIBLE"):
		option.Visibility = ast.IndexVisibilityInvisible
	default:
		return r.acceptEngineAttribute()
	}
	return true
}

func (r *reader) keyParts() (parts []*ast.IndexPartSpecification) {
	r.parenthesized(func() { parts = listOf(r, r.keyPart) })
	return parts
}

func (r *reader) keyPart() *ast.IndexPartSpecification {
	var part *ast.IndexPartSpecification
	if r.is("(") {
		part = &ast.IndexPartSpecification{Expr: r.parenthesizedTree()}
	} else {
		part = r.keyColumn()
		if r.is("(") {
			part.Length = r.smallLength()
		}
	}
	part.Desc = !r.accept("ASC") && r.accept("DESC")
	return part
}

func (r *reader) keyColumn() *ast.IndexPartSpecification {
	return &ast.IndexPartSpecification{Column: &ast.ColumnName{Name: r.identifier()}, Length: Unspecified}
}

var matchTypes = map[string]ast.MatchType{"FULL": ast.MatchFull, "PARTIAL": ast.MatchPartial, "SIMPLE": ast.MatchSimple}

func (r *reader) references() *ast.ReferenceDef {
	r.expect("REFERENCES")
	node := &ast.ReferenceDef{Table: r.tableName(), OnDelete: &ast.OnDeleteOpt{}, OnUpdate: &ast.OnUpdateOpt{}}
	if r.is("(") {
		r.parenthesized(func() { node.IndexPartSpecifications = listOf(r, r.keyColumn) })
	}
	if r.accept("MATCH") {
		node.Match = choose(r, matchTypes)
	}
	for {
		switch {
		case node.OnDelete.ReferOpt == ast.ReferOptionNoOption && r.accept("ON", "DELETE"):
			node.OnDelete.ReferOpt = r.referentialAction()
		case node.OnUpdate.ReferOpt == ast.ReferOptionNoOption && r.accept("ON", "UPDATE"):
			node.OnUpdate.ReferOpt = r.referentialAction()
		default:
			return node
		}
	}
}

func (r *reader) referentialAction() ast.ReferOptionType {
	switch {
	case r.accept("RESTRICT"):
		return ast.ReferOptionRestrict
	case r.accept("CASCADE"):
		return ast.ReferOptionCascade
	case r.accept("SET", "NULL"):
		return ast.ReferOptionSetNull
	case r.accept("SET", "DEFAULT"):
		return ast.ReferOptionSetDefault
	}
	r.expect("NO", "ACTION")
	return ast.ReferOptionNoAction
}
