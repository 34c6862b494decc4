package parse

import (
	"math"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/format"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/geometry"
)

// A ShapeCast is a cast to a spatial type.
type ShapeCast struct {
	leaf
	Operand ast.ExprNode
	Shape   geometry.Shape
}

// GetFlag implements [ast.ExprNode].
func (n *ShapeCast) GetFlag() uint64 { return n.Operand.GetFlag() }

// Accept implements [ast.Node].
func (n *ShapeCast) Accept(v ast.Visitor) (ast.Node, bool) { return visit(v, n, &n.Operand) }

// Restore implements [ast.Node].
func (n *ShapeCast) Restore(ctx *format.RestoreCtx) error {
	ctx.WritePlain("CAST(")
	err := n.Operand.Restore(ctx)
	ctx.WritePlain(" AS " + n.Shape.String() + ")")
	return err
}

// acceptShapeCast finishes a cast whose operand has been read, if a spatial type follows the next token.
func (r *reader) acceptShapeCast(from, operand mark) bool {
	shape := geometry.ShapeNamed(r.word(r.at + 1))
	if shape == 0 || shape == geometry.Any || !r.is("AS", ",") {
		return false
	}
	node := &ShapeCast{Operand: r.takeExpression(operand), Shape: shape}
	r.at += 2
	if r.is("ARRAY") {
		r.unsupported("CAST-ing data to array of " + shape.String())
	}
	r.expect(")")
	r.discard(from)
	r.place(node)
	return true
}

func (r *reader) acceptSpatialType(t *DeclaredType) bool {
	shape := geometry.ShapeNamed(r.next())
	if shape == 0 {
		return false
	}
	r.advance()
	t.Code, t.Shape, t.Charset, t.CollationName = value.TypeLongText, shape, "binary", "binary"
	return true
}

// srid reads what follows the attribute SRID.
func (r *reader) srid(t *DeclaredType) {
	switch srid := r.number(64); {
	case !t.IsGeometry():
		r.failLater(sqlerr.WrongUsage.New("SRID", "non-geometry column"))
	case srid > math.MaxUint32:
		r.failLater(sqlerr.ValueOutOfRange.New("SRID", "SRID"))
	default:
		t.SRID = new(uint32(srid))
	}
}

// collect reads ST_Collect, which TiDB's grammar lacks. It goes there as MAX, whose forms are the same.
func (r *reader) collect() {
	from := r.mark()
	r.write("MAX(")
	r.at += 2
	r.distinctArgument()
	r.expect(")")
	if r.is("OVER") {
		r.over()
	}
	node := r.takeExpression(from)
	switch call := node.(type) {
	case *ast.AggregateFuncExpr:
		call.F = "st_collect"
	case *ast.WindowFuncExpr:
		call.Name = "st_collect"
	}
	r.place(node)
}
