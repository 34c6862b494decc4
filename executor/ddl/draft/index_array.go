package draft

import (
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/collate"
)

// cutArrayCast parts CAST(operand AS element ARRAY). Any other expression is returned whole, with no element.
func (b *Builder) cutArrayCast(e ast.ExprNode) (operand ast.ExprNode, element *value.Type, err error) {
	cast, ok := parse.Bare(e).(*ast.FuncCastExpr)
	if !ok || !cast.Tp.IsArray() {
		return e, nil, nil
	}
	declared, err := parse.TypeOf(cast.Tp.ArrayType())
	if err != nil {
		return nil, nil, err
	}
	switch t := declared.Type; {
	case t.IsString() && (t.Length == parse.Unspecified || t.Length > maxComputedVarchar):
		err = sqlerr.Unsupported("CAST-ing data to array of char/binary BLOBs")
	case t.IsString() && declared.Charset == "binary":
		element = value.VarcharType(t.Length, value.CollationBinary)
	case t.IsString() && cast.ExplicitCharSet:
		err = sqlerr.Unsupported("specifying charset for multi-valued index")
	case t.IsString():
		collation, _ := collate.Lookup("utf8mb4_0900_bin") // which compares as JSON's strings do
		element = value.VarcharType(t.Length, collation)
	case t.IsInteger(), t.IsTemporal(), t.Code == value.TypeDecimal:
		element, err = b.stmt.ExprSettings().CastTarget(expr.NewLiteral(value.Null), t)
	default:
		err = sqlerr.Unsupported("CAST-ing data to array of " + strings.ToUpper(t.Name()))
	}
	return cast.Expr, element, err
}

// addArrayPart makes an index a multi-valued one.
func (d *Draft) addArrayPart(i *Index, p part) error {
	switch {
	case d.ArrayPart(&i.Index) >= 0:
		return sqlerr.Unsupported("more than one multi-valued key part per index")
	case p.descending:
		return sqlerr.WrongUsage.New("multi-valued index", "explicit index order")
	}
	i.Kind = catalog.MultiValuedIndex
	return nil
}

func (i *Index) hasArrayCast() bool {
	return slices.ContainsFunc(i.parts, func(p part) bool {
		cast, ok := parse.Bare(p.expression).(*ast.FuncCastExpr)
		return ok && cast.Tp.IsArray()
	})
}
