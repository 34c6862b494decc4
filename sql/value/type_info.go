package value

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/percolite/percolite/sql/value/collate"
	"github.com/percolite/percolite/sql/value/decimal"
	"github.com/percolite/percolite/sql/value/jsonb"
	"github.com/percolite/percolite/sql/value/temporal"
)

// The most bytes that a TEXT or BLOB of each size holds.
const (
	tinyTextBytes   = 1<<8 - 1
	textBytes       = 1<<16 - 1
	mediumTextBytes = 1<<24 - 1
	longTextBytes   = math.MaxUint32
)

// DecimalType is a nullable DECIMAL, cut down to the limits of the type.
func DecimalType(precision, scale int) *Type {
	scale = min(scale, decimal.MaxScale)
	return &Type{Code: TypeDecimal, Length: min(max(precision, scale, 1), decimal.MaxPrecision), Scale: scale}
}

// StringType is the nullable type of an expression that gives up to length
// characters: VARCHAR, or a TEXT type if that is too short.
func StringType(length int, c Collation, coercibility Coercibility) *Type {
	t := &Type{Code: TypeVarchar, Length: min(length, longTextBytes), Collation: c, Coercibility: coercibility}
	switch size := t.MaxBytes(); {
	case size > mediumTextBytes:
		t.Code = TypeLongText
	case size > textBytes:
		t.Code = TypeMediumText
	}
	return t
}

// TypeOf returns the type of a literal v, whose text has collation c.
func TypeOf(v Value, c Collation) *Type {
	t := &Type{NotNull: true}
	switch v.kind {
	case KindNull:
		return &Type{Collation: CollationBinary, Coercibility: CoercibilityNull}
	case KindInt:
		// The width leaves room for a sign, as that of a signed column does.
		t.Code, t.Length = TypeBigInt, max(v.Decimal().IntegerDigits(), 1)+1
	case KindUint:
		t.Code, t.Length, t.Unsigned = TypeBigInt, max(v.Decimal().IntegerDigits(), 1), true
	case KindDecimal:
		t.Code, t.Length, t.Scale = TypeDecimal, max(v.Decimal().IntegerDigits(), 1)+v.Scale(), v.Scale()
	case KindFloat:
		t.Code, t.Length, t.Scale = TypeFloat, floatWidth, v.Scale()
	case KindDouble:
		t.Code, t.Length, t.Scale = TypeDouble, doubleWidth, v.Scale()
	case KindText, KindEnum, KindSet:
		t.Code, t.Length, t.Collation, t.Coercibility = TypeVarchar, utf8.RuneCountInString(v.s), c, CoercibilityLiteral
		if collate.ASCIIPrefix(v.s) == len(v.s) {
			t.repertoire = collate.RepertoireASCII
		} else {
			t.literal = v.s
		}
	case KindBytes:
		t.Code, t.Length, t.Collation, t.Coercibility = TypeVarchar, len(v.s), CollationBinary, CoercibilityLiteral
		t.HexLiteral, t.Unsigned = v.IsHexLiteral(), v.detail == detailFlag
	case KindBit:
		t.Code, t.Length, t.Unsigned = TypeBit, v.Scale(), true
	case KindDate, KindDateTime, KindTime:
		t.Code, t.Scale = [...]Code{KindDate: TypeDate, KindDateTime: TypeDateTime, KindTime: TypeTime}[v.kind], v.Scale()
		t.Length = t.CharLength()
	case KindJSON:
		t.Code, t.Length = TypeJSON, longTextBytes
	}
	return t
}

// MaxBytes is the most bytes that a value of a string type takes in its character set.
func (t *Type) MaxBytes() int {
	if t.IsLargeString() {
		return [...]int{tinyTextBytes, textBytes, mediumTextBytes, longTextBytes}[t.Code-TypeTinyText]
	}
	return t.CharLength() * t.TextCollation().MaxCharBytes()
}

// integerPrecision is the number of digits of each integer type, signed and unsigned.
var integerPrecision = [...][2]int{
	TypeTinyInt: {3, 3}, TypeSmallInt: {5, 5}, TypeMediumInt: {8, 8}, TypeInt: {10, 10}, TypeBigInt: {19, 20},
}

// Precision is the most digits that a value has as an exact number.
func (t *Type) Precision() int {
	switch {
	case t.isWidestInteger() && t.Unsigned:
		return t.Length
	case t.Code == TypeBigInt && t.Length > 0 && !t.Zerofill:
		// Expressions narrow a BIGINT's width to what they can give.
		return max(min(t.Length-t.signWidth(), integerPrecision[t.Code][1-t.signWidth()]), 1)
	case t.IsInteger():
		return integerPrecision[t.Code][1-t.signWidth()]
	case t.Code == TypeDecimal:
		return t.Length
	case t.HexLiteral:
		return min(t.Length*3, integerPrecision[TypeBigInt][1])
	case t.IsTemporal():
		return [...]int{8, 7, 14, 14}[t.Code-TypeDate] + t.Scale
	}
	return min(t.CharLength(), decimal.MaxPrecision)
}

// isWidestInteger reports the type of a function that can give any integer,
// for which MySQL allows a sign and 20 digits.
func (t *Type) isWidestInteger() bool {
	return t.Code == TypeBigInt && t.Length == len("-18446744073709551615")
}

func (t *Type) signWidth() int {
	if t.Unsigned {
		return 0
	}
	return 1
}

func (t *Type) fractionWidth() int {
	if t.Scale == 0 {
		return 0
	}
	return 1 + t.Scale
}

// CharLength is the most characters that a value has as a string.
func (t *Type) CharLength() int {
	switch {
	case t.IsInteger() && t.Zerofill && t.Length > 0, t.Boolean, t.isWidestInteger():
		return t.Length
	case t.Code == TypeDouble && t.Scale >= FreeScale:
		return doubleWidth
	case t.Code == TypeTime && t.Length == len("00:00:00")+t.fractionWidth():
		return t.Length // a time of day
	case t.IsInteger():
		return t.Precision() + t.signWidth()
	case t.IsLargeString():
		return t.MaxBytes()
	case t.IsTemporal():
		return [...]int{10, 10, 19, 19}[t.Code-TypeDate] + t.fractionWidth()
	}
	switch t.Code {
	case TypeDecimal:
		return t.Length - t.Scale + t.fractionWidth() + t.signWidth()
	case TypeYear:
		return 4
	case TypeEnum:
		longest := 0
		for _, name := range t.Members {
			longest = max(longest, t.Collation.Length(name))
		}
		return longest
	case TypeSet:
		return t.Collation.Length(strings.Join(t.Members, ","))
	case TypeJSON:
		return longTextBytes
	}
	return t.Length
}

// TextCollation is the collation that a value has as a string. That of numbers and times is nominal: they are ASCII.
func (t *Type) TextCollation() Collation {
	switch {
	case t.hasCollation():
		return t.Collation
	case t.Code == TypeJSON:
		return CollationUTF8Bin
	case t.Code == TypeBit || t.Code == TypeNull:
		return CollationBinary
	}
	return collate.Latin1
}

// TextCoercibility is the coercibility that a value has as a string.
func (t *Type) TextCoercibility() Coercibility {
	switch {
	case t.hasCollation():
		return t.Coercibility
	case t.Code == TypeJSON || t.Code == TypeBit:
		return CoercibilityColumn
	case t.Code == TypeNull:
		return CoercibilityNull
	}
	return CoercibilityNumeric
}

func (t *Type) hasCollation() bool { return t.Code >= TypeChar && t.Code <= TypeSet }

var codeNames = [...]string{
	"null", "tinyint", "smallint", "mediumint", "int", "bigint", "decimal", "float", "double", "bit", "year",
	"date", "time", "datetime", "timestamp", "char", "varchar", "tinytext", "text", "mediumtext", "longtext",
	"enum", "set", "json",
}

// Name is the type's name without its length or attributes, such as "varbinary".
func (t *Type) Name() string {
	if t.IsGeometry() {
		return strings.ToLower(t.Shape.String())
	}
	if t.IsString() && t.Collation == CollationBinary {
		return [...]string{"binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob"}[t.Code-TypeChar]
	}
	return codeNames[t.Code]
}

// SQL spells the type as SHOW COLUMNS does, such as "decimal(10,2) unsigned".
func (t *Type) SQL() string {
	if t.Code == TypeNull {
		return "binary(0)"
	}
	text := t.Name() + t.parameters()
	if t.IsNumber() && t.Unsigned {
		text += " unsigned"
	}
	if t.IsNumber() && t.Zerofill {
		text += " zerofill"
	}
	return text
}

func (t *Type) parameters() string {
	switch {
	case t.Code == TypeChar, t.Code == TypeVarchar, t.Code == TypeBit,
		t.IsInteger() && t.Zerofill, t.Code == TypeTinyInt && t.Length == 1 && !t.Unsigned:
		return fmt.Sprintf("(%d)", t.Length)
	case t.Code == TypeDecimal, (t.Code == TypeFloat || t.Code == TypeDouble) && t.Scale < FreeScale:
		return fmt.Sprintf("(%d,%d)", t.Length, t.Scale)
	case t.IsTemporal() && t.Scale > 0:
		return fmt.Sprintf("(%d)", t.Scale)
	case t.Code == TypeEnum, t.Code == TypeSet:
		escape := strings.NewReplacer("'", "''", `\`, `\\`, "\x00", `\0`, "\n", `\n`, "\r", `\r`)
		quoted := make([]string, len(t.Members))
		for i, name := range t.Members {
			quoted[i] = "'" + escape.Replace(t.Collation.Unicode(name)) + "'"
		}
		return "(" + strings.Join(quoted, ",") + ")"
	}
	return ""
}

// Zero is the implicit default of a NOT NULL column of this type.
func (t *Type) Zero() Value {
	switch kind := t.Kind(); kind {
	case KindDecimal:
		return Decimal(decimal.New(0, t.Scale)).displayed(t)
	case KindBit:
		return Bit(0, t.Length)
	case KindEnum:
		return t.enumValue(1)
	case KindBytes:
		if t.Code == TypeChar {
			return Bytes(padBinary("", t.Length))
		}
		return Bytes("")
	case KindDate:
		return Date(temporal.DateTime{})
	case KindDateTime:
		return DateTime(temporal.DateTime{}, t.Scale)
	case KindTime:
		return Time(0, t.Scale)
	case KindJSON:
		return JSON(jsonb.NewNull())
	default:
		return Value{kind: kind}.displayed(t)
	}
}
