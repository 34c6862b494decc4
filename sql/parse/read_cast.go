package parse

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/mysql"

	"github.com/percolite/percolite/sql/sqlerr"
)

func (r *reader) cast() {
	from := r.mark()
	r.openCall()
	operand := r.mark()
	r.expression()
	if r.acceptShapeCast(from, operand) {
		return
	}
	if r.is("AT") {
		r.atTimeZone(operand)
	}
	r.expect("AS")
	binary := r.castType()
	r.accept("ARRAY")
	r.endCast(from, binary)
}

func (r *reader) convert() {
	from := r.mark()
	r.openCall()
	operand := r.mark()
	r.expression()
	if r.acceptShapeCast(from, operand) {
		return
	}
	if r.expectAny(",", "USING") == "," {
		r.endCast(from, r.castType())
		return
	}
	r.charsetName()
	r.expect(")")
}

func (r *reader) endCast(from mark, binary bool) {
	r.expect(")")
	if binary {
		r.place(&BinaryCast{Cast: r.takeCast(from, true)})
	}
}

// takeCast returns the tree of a cast, to whose type it adds the attribute BINARY if that was read.
func (r *reader) takeCast(from mark, binary bool) *ast.FuncCastExpr {
	cast := r.takeExpression(from).(*ast.FuncCastExpr)
	if binary {
		cast.Tp.AddFlag(mysql.BinaryFlag)
	}
	return cast
}

func (r *reader) atTimeZone(operand mark) {
	node := &InUTC{Timestamp: r.takeExpression(operand)}
	if r.follows("AT", "LOCAL") {
		r.unsupported("AT LOCAL")
	}
	r.expect("AT", "TIME", "ZONE")
	offset := r.accept("INTERVAL")
	if zone := r.string(); zone != "+00:00" && (offset || !strings.EqualFold(zone, "UTC")) {
		r.failLater(sqlerr.UnknownTimeZone.New(zone))
	}
	r.require(r.follows("AS", "DATETIME"))
	r.discard(operand)
	r.place(node)
}

// castType reads the type of a cast. It reports the attribute BINARY, which TiDB's parser would take to mean bytes.
func (r *reader) castType() (binary bool) {
	switch {
	case r.is("CHAR", "CHARACTER", "NCHAR", "NATIONAL", "BINARY"):
		return r.stringCastType()
	case r.acceptAny("SIGNED", "UNSIGNED"):
		_ = r.skip("INT") || r.skip("INTEGER") || r.skip("INT4")
	case r.acceptAny("TIME", "DATETIME"):
		r.smallLength()
	case r.skip("DECIMAL"), r.skip("DEC"):
		from := r.mark()
		digits, scale := r.digitsAndScale(false)
		r.discard(from)
		r.write("DECIMAL")
		if digits != Unspecified {
			r.write(fmt.Sprintf("(%d, %d)", digits, max(scale, 0)))
		}
	case r.skip("FLOAT"), r.skip("FLOAT4"):
		r.write("FLOAT")
		r.smallLength()
	case r.skip("DOUBLE", "PRECISION"), r.skip("DOUBLE"), r.skip("FLOAT8"):
		r.write("DOUBLE")
	default:
		r.expectAny("DATE", "YEAR", "JSON", "REAL")
	}
	return false
}

// stringCastType writes each of MySQL's spellings of a string type in the one way that TiDB's grammar knows.
func (r *reader) stringCastType() (binary bool) {
	from := r.mark()
	var t DeclaredType
	first := r.expectAny("CHAR", "CHARACTER", "NCHAR", "NATIONAL", "BINARY")
	if first == "NATIONAL" {
		r.expectAny("CHAR", "CHARACTER")
	}
	length := r.length()
	switch first {
	case "CHAR", "CHARACTER":
		r.charsetAttributes(&t)
	case "NCHAR", "NATIONAL":
		r.national(&t)
	}
	r.discard(from)
	if first != "BINARY" {
		first = "CHAR"
	}
	r.write(first)
	if length != Unspecified {
		r.write("(" + strconv.Itoa(length) + ")")
	}
	if t.Charset != "" {
		r.write("CHARSET " + QuoteName(t.Charset))
	}
	return t.BinaryCollation
}
