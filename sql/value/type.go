package value

import (
	"github.com/percolite/percolite/sql/value/collate"
	"github.com/percolite/percolite/sql/value/geometry"
)

// A Code names a data type. Codes are stored in schemas: add new ones at the end.
type Code uint8

// The data types. A string type is binary (BINARY, VARBINARY, the BLOBs) when
// its collation is.
const (
	TypeNull Code = iota
	TypeTinyInt
	TypeSmallInt
	TypeMediumInt
	TypeInt
	TypeBigInt
	TypeDecimal
	TypeFloat
	TypeDouble
	TypeBit
	TypeYear
	TypeDate
	TypeTime
	TypeDateTime
	TypeTimestamp
	TypeChar
	TypeVarchar
	TypeTinyText
	TypeText
	TypeMediumText
	TypeLongText
	TypeEnum
	TypeSet
	TypeJSON
)

// FreeScale is the scale of a floating-point type that shows as many digits as it needs.
const FreeScale = 31

// A Type is the static type of a column or an expression. A value of the type
// is NULL or has the kind that [Type.Kind] names. Types are shared: to change
// one, copy it.
type Type struct {
	Code     Code
	Unsigned bool `json:",omitempty"`
	Zerofill bool `json:",omitempty"`
	NotNull  bool `json:",omitempty"`
	// Length is in characters for strings, digits for DECIMAL and bits for BIT.
	// For other types it is the display width.
	Length int
	// Scale is the number of digits after the point.
	Scale int `json:",omitempty"`
	// Collation is set for strings, ENUM and SET.
	Collation    Collation    `json:",omitempty"`
	Coercibility Coercibility `json:",omitempty"`
	// Members are the names of an ENUM or SET.
	Members []string `json:",omitempty"`
	// Shape is set for a spatial type, and SRID for a column that takes the geometries of one system only.
	Shape geometry.Shape `json:",omitempty"`
	SRID  *uint32        `json:",omitempty"`
	// HexLiteral marks the type of a [HexLiteral], which beside a number is a BIGINT, Unsigned or not.
	HexLiteral bool `json:"-"`
	// Boolean marks the type of a predicate, whose 1 and 0 are true and false in JSON.
	Boolean bool `json:"-"`
	// repertoire is set for a literal in ASCII, and for a parameter that stands for any. literal is the text of another.
	repertoire collate.Repertoire
	literal    string
}

// A Collation is MySQL's id for a character set and its ordering. It is named here too, as part of a [Type].
type Collation = collate.Collation

// The collations that the engine itself refers to.
const (
	CollationBinary  = collate.Binary
	CollationDefault = collate.Default
	CollationUTF8Bin = collate.UTF8Bin
	CollationSystem  = collate.System
)

// Coercibility says how readily a string gives up its collation to another's.
type Coercibility uint8

// The levels, numbered as COERCIBILITY() reports them.
const (
	CoercibilityExplicit Coercibility = iota
	CoercibilityNone
	CoercibilityColumn
	CoercibilitySystem
	CoercibilityLiteral
	CoercibilityNumeric
	CoercibilityNull
)

// Kind returns the kind of the type's values.
func (t *Type) Kind() Kind {
	switch {
	case t.IsInteger() && t.Unsigned:
		return KindUint
	case t.IsInteger():
		return KindInt
	case t.IsString() && t.Collation == CollationBinary:
		return KindBytes
	case t.IsString():
		return KindText
	}
	return kindOfCode[t.Code]
}

var kindOfCode = [...]Kind{
	TypeDecimal: KindDecimal, TypeFloat: KindFloat, TypeDouble: KindDouble, TypeBit: KindBit,
	TypeYear: KindInt, TypeDate: KindDate, TypeTime: KindTime, TypeDateTime: KindDateTime,
	TypeTimestamp: KindDateTime, TypeEnum: KindEnum, TypeSet: KindSet, TypeJSON: KindJSON,
}

// IsInteger reports whether t is TINYINT to BIGINT.
func (t *Type) IsInteger() bool { return t.Code >= TypeTinyInt && t.Code <= TypeBigInt }

// IsNumber reports whether t is an integer, DECIMAL, FLOAT or DOUBLE.
func (t *Type) IsNumber() bool { return t.Code >= TypeTinyInt && t.Code <= TypeDouble }

// IsTemporal reports whether t is DATE, TIME, DATETIME or TIMESTAMP.
func (t *Type) IsTemporal() bool { return t.Code >= TypeDate && t.Code <= TypeTimestamp }

// IsString reports whether t is a character or binary string type, other than ENUM and SET.
func (t *Type) IsString() bool { return t.Code >= TypeChar && t.Code <= TypeLongText }

// IsLargeString reports whether t is of the TEXT or BLOB family.
func (t *Type) IsLargeString() bool { return t.Code >= TypeTinyText && t.Code <= TypeLongText }

// WithNotNull returns t, or a copy of it, with NotNull as given.
func (t *Type) WithNotNull(notNull bool) *Type {
	if t.NotNull == notNull {
		return t
	}
	changed := *t
	changed.NotNull = notNull
	return &changed
}

// BigIntType is a nullable BIGINT.
func BigIntType(unsigned bool) *Type { return &Type{Code: TypeBigInt, Unsigned: unsigned, Length: 20} }

// DoubleType is a nullable DOUBLE.
func DoubleType() *Type { return &Type{Code: TypeDouble, Length: 22, Scale: FreeScale} }

// VarcharType is a nullable VARCHAR or VARBINARY with a column's coercibility.
func VarcharType(length int, c Collation) *Type {
	return &Type{Code: TypeVarchar, Length: length, Collation: c, Coercibility: CoercibilityColumn}
}
