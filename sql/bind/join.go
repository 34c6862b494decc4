package bind

import (
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
)

// maxJoinTables is MySQL's limit.
const maxJoinTables = 61

// tables binds a FROM clause, or a part of one. lateral sees the tables to its left.
func (b *binder) tables(blk *block, node ast.ResultSetNode, lateral *scope) *relation {
	switch n := node.(type) {
	case *ast.TableSource:
		blk.tables++
		if blk.tables > maxJoinTables {
			throw(errTooManyTables.New(maxJoinTables))
		}
		return b.tableSource(blk, n, lateral)
	case *ast.Join:
		if n.Right == nil {
			return b.tables(blk, n.Left, lateral)
		}
		return b.join(blk, n, lateral)
	}
	throw(sqlerr.Unsupported("this kind of table"))
	return nil
}

func (b *binder) join(blk *block, n *ast.Join, lateral *scope) *relation {
	// The side of an outer join that may have no row comes second, and may read the first.
	firstNode, secondNode := n.Left, n.Right
	if n.Tp == ast.RightJoin {
		firstNode, secondNode = n.Right, n.Left
	}
	first := b.tables(blk, firstNode, lateral)
	firstReference := len(b.references)
	second := b.tables(blk, secondNode, &scope{block: blk, from: first, clause: inFrom, outer: lateral})
	rejectSharedAliases(first, second)

	join := &plan.Join{Left: first.node, Right: second.node, Straight: n.StraightJoin || blk.straight}
	join.Lateral = slices.ContainsFunc(b.references[firstReference:], func(r reference) bool {
		return r.field != nil && slices.Contains(first.sources, r.field.source)
	})
	left, right := first, second
	if n.Tp == ast.RightJoin {
		left, right = second, first
	}
	r := &relation{
		node:         join,
		sources:      append(left.sources, right.sources...),
		fields:       append(left.fields, right.fields...),
		scans:        append(left.scans, right.scans...),
		hasOuterJoin: left.hasOuterJoin || right.hasOuterJoin,
	}

	s := &scope{block: blk, from: r, clause: inOn, outer: blk.outer}
	if n.On != nil {
		join.On = b.conditions(s, n.On.Expr)
	} else if n.NaturalJoin || len(n.Using) > 0 {
		pairs := commonColumns(n, first, second)
		b.resolved.noteJoin(n, pairs)
		r.fields = coalescedFields(pairs, first, second)
		for _, pair := range pairs {
			join.On = append(join.On, b.call(expr.OpEQ, b.readField(s, pair[0], false), b.readField(s, pair[1], false)))
		}
	}
	if n.Tp == ast.LeftJoin || n.Tp == ast.RightJoin {
		join.Kind, r.hasOuterJoin = plan.LeftJoin, true
		second.allowNulls()
	}
	return r
}

func rejectSharedAliases(left, right *relation) {
	for _, l := range left.sources {
		for _, r := range right.sources {
			if l.alias == r.alias && l.database == r.database {
				throw(sqlerr.NotUniqueTable.New(r.alias))
			}
		}
	}
}

// allowNulls makes r the side of an outer join that may have no row.
func (r *relation) allowNulls() {
	for _, src := range r.sources {
		if src.recursive {
			throw(errRecursionOuterJoin.New(src.alias))
		}
		for i := range src.fields {
			src.fields[i].typ = src.fields[i].typ.WithNotNull(false)
		}
	}
}

// commonColumns pairs the columns that NATURAL or USING joins on, in the order of first.
func commonColumns(n *ast.Join, first, second *relation) [][2]*field {
	for _, name := range n.Using {
		if first.findOne(name, inFrom.String()) == nil || second.findOne(name, inFrom.String()) == nil {
			throw(sqlerr.UnknownColumn.New(spelling(name), inFrom))
		}
	}
	var pairs [][2]*field
	for _, f := range first.fields {
		listed := slices.ContainsFunc(n.Using, func(name *ast.ColumnName) bool {
			return strings.EqualFold(name.Name.O, f.name)
		})
		if !listed && (!n.NaturalJoin || f.invisible) {
			continue
		}
		name := &ast.ColumnName{Name: ast.CIStr{O: f.name}}
		if other := second.findOne(name, inFrom.String()); other != nil && (listed || !other.invisible) {
			pairs = append(pairs, [2]*field{first.findOne(name, inFrom.String()), other})
		}
	}
	return pairs
}

// coalescedFields lists the common columns once, from the side that always has a row, and then the others.
func coalescedFields(pairs [][2]*field, first, second *relation) []*field {
	var fields []*field
	paired := map[*field]bool{}
	for _, pair := range pairs {
		fields, pair[0].invisible = append(fields, pair[0]), false
		paired[pair[0]], paired[pair[1]] = true, true
	}
	for _, f := range slices.Concat(first.fields, second.fields) {
		if !paired[f] {
			fields = append(fields, f)
		}
	}
	return fields
}
