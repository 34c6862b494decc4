package parse

import (
	"strings"

	"github.com/pingcap/tidb/pkg/parser/mysql"
	"github.com/pingcap/tidb/pkg/parser/types"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// Unspecified is the length or scale of a type that was written without one.
const Unspecified = types.UnspecifiedLength

// A DeclaredType is a type as a column's definition or a CAST spells it, with
// no defaults filled in and no limits checked.
type DeclaredType struct {
	// Type has Code, Unsigned, Zerofill, Members, Length and Scale. The last two
	// are [Unspecified] unless written, except that a time's Scale is 0. A CAST to
	// CHAR or to BINARY is a VARCHAR, to BINARY(n) a CHAR, and to DECIMAL has 10 digits.
	value.Type
	// Charset and CollationName are as MySQL 8.4 names them, or empty. The
	// former is "binary" for BINARY, VARBINARY and the BLOBs.
	Charset, CollationName string
	// BinaryCollation is the attribute BINARY, which asks for the character set's _bin collation.
	BinaryCollation bool
	// InBytes marks the members that are written in hex or bits, and so in the character set of the column.
	InBytes []bool
}

var typeCodes = map[byte]value.Code{
	mysql.TypeLonglong: value.TypeBigInt, mysql.TypeNewDecimal: value.TypeDecimal, mysql.TypeFloat: value.TypeFloat,
	mysql.TypeDouble: value.TypeDouble, mysql.TypeYear: value.TypeYear, mysql.TypeDate: value.TypeDate,
	mysql.TypeDuration: value.TypeTime, mysql.TypeDatetime: value.TypeDateTime, mysql.TypeString: value.TypeChar,
	mysql.TypeVarString: value.TypeVarchar, mysql.TypeJSON: value.TypeJSON,
}

// TypeOf translates the type of a CAST.
func TypeOf(field *types.FieldType) (DeclaredType, error) {
	if field.IsArray() {
		return DeclaredType{}, sqlerr.Unsupported("Use of CAST( .. AS .. ARRAY) outside of functional index in " +
			"CREATE(non-SELECT)/ALTER TABLE or in general expressions")
	}
	code, ok := typeCodes[field.GetType()]
	if !ok {
		return DeclaredType{}, sqlerr.Unsupported("the type " + field.CompactStr())
	}
	flags := field.GetFlag()
	t := DeclaredType{Type: value.Type{
		Code: code, Length: Unspecified, Scale: Unspecified, Unsigned: mysql.HasUnsignedFlag(flags),
	}}
	switch {
	case t.IsTemporal():
		t.Scale = max(field.GetDecimal(), 0)
	case code == value.TypeDecimal:
		t.Length, t.Scale = field.GetFlen(), field.GetDecimal()
	case t.IsString():
		t.Length = field.GetFlen()
		t.Charset, t.CollationName = CharsetName(field.GetCharset()), CharsetName(field.GetCollate())
		t.BinaryCollation = mysql.HasBinaryFlag(flags) && t.Charset != "binary"
	}
	return t, nil
}

// CharsetName respells the tree's name for a character set or a collation as
// MySQL 8.4 does: TiDB's parser calls utf8mb3 utf8.
func CharsetName(name string) string {
	if name == "utf8" || strings.HasPrefix(name, "utf8_") {
		return "utf8mb3" + name[len("utf8"):]
	}
	return name
}
