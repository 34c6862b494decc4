package parse

import (
	"math"
	"strconv"
	"strings"

	"github.com/percolite/percolite/sql/value"
)

var integerTypes = map[string]value.Code{
	"TINYINT": value.TypeTinyInt, "INT1": value.TypeTinyInt, "SMALLINT": value.TypeSmallInt, "INT2": value.TypeSmallInt,
	"MEDIUMINT": value.TypeMediumInt, "MIDDLEINT": value.TypeMediumInt, "INT3": value.TypeMediumInt,
	"INT": value.TypeInt, "INTEGER": value.TypeInt, "INT4": value.TypeInt,
	"BIGINT": value.TypeBigInt, "INT8": value.TypeBigInt,
}

var timeTypes = map[string]value.Code{
	"TIME": value.TypeTime, "DATETIME": value.TypeDateTime, "TIMESTAMP": value.TypeTimestamp,
}

var largeStringTypes = map[string]value.Code{
	"TINYTEXT": value.TypeTinyText, "TEXT": value.TypeText, "MEDIUMTEXT": value.TypeMediumText,
	"LONGTEXT": value.TypeLongText, "TINYBLOB": value.TypeTinyText, "BLOB": value.TypeText,
	"MEDIUMBLOB": value.TypeMediumText, "LONGBLOB": value.TypeLongText,
}

// dataType reads the type of a column.
func (r *reader) dataType() DeclaredType {
	t := DeclaredType{Type: value.Type{Length: Unspecified, Scale: Unspecified}}
	r.require(r.acceptNumberType(&t.Type) || r.acceptOtherType(&t.Type) || r.acceptStringType(&t) ||
		r.acceptSpatialType(&t))
	return t
}

func (r *reader) acceptNumberType(t *value.Type) bool {
	_, isInteger := integerTypes[r.next()]
	switch {
	case isInteger:
		t.Code = choose(r, integerTypes)
		t.Length = r.length()
	case r.acceptAny("DECIMAL", "DEC", "NUMERIC", "FIXED"):
		t.Code = value.TypeDecimal
		t.Length, t.Scale = r.digitsAndScale(false)
	case r.acceptAny("FLOAT", "FLOAT4"):
		r.floatType(t)
	case r.is("REAL", "DOUBLE", "FLOAT8"):
		t.Code = value.TypeDouble
		if r.expectAny("REAL", "DOUBLE", "FLOAT8") != "REAL" {
			r.accept("PRECISION")
		} else if r.mode.Has(value.ModeRealAsFloat) {
			t.Code = value.TypeFloat
		}
		t.Length, t.Scale = r.digitsAndScale(true)
	default:
		return false
	}
	r.signAttributes(t)
	return true
}

// floatType reads what follows FLOAT. One number is a count of bits, and chooses between FLOAT and DOUBLE.
func (r *reader) floatType(t *value.Type) {
	const floatBits, doubleBits = 24, 53
	t.Code = value.TypeFloat
	t.Length, t.Scale = r.digitsAndScale(false)
	if t.Scale != Unspecified || t.Length > doubleBits {
		return
	}
	if t.Length > floatBits {
		t.Code = value.TypeDouble
	}
	t.Length = Unspecified
}

func (r *reader) signAttributes(t *value.Type) {
	for r.is("SIGNED", "UNSIGNED", "ZEROFILL") {
		t.Unsigned = t.Unsigned || !r.is("SIGNED")
		t.Zerofill = t.Zerofill || r.is("ZEROFILL")
		r.advance()
	}
}

func (r *reader) acceptOtherType(t *value.Type) bool {
	_, isTime := timeTypes[r.next()]
	switch {
	case isTime:
		t.Code = choose(r, timeTypes)
		t.Scale = r.smallLength()
	case r.accept("DATE"):
		t.Code, t.Scale = value.TypeDate, 0
	case r.acceptAny("YEAR", "SQL_TSI_YEAR"):
		t.Code = value.TypeYear
		if width := r.length(); width != Unspecified && width != 4 {
			r.failLater(errYearWidth.New())
		}
		r.signAttributes(new(value.Type))
	case r.acceptAny("BOOL", "BOOLEAN"):
		t.Code, t.Length = value.TypeTinyInt, 1
		if r.stored {
			r.signAttributes(t)
		}
	case r.accept("BIT"):
		t.Code, t.Length = value.TypeBit, 1
		if r.is("(") {
			t.Length = r.length()
		}
	case r.accept("JSON"):
		t.Code = value.TypeJSON
	default:
		return false
	}
	return true
}

func (r *reader) acceptStringType(t *DeclaredType) bool {
	word := r.next()
	_, isLarge := largeStringTypes[word]
	bytes := word == "BINARY" || word == "VARBINARY" || strings.HasSuffix(word, "BLOB")
	switch {
	case isLarge:
		t.Code = choose(r, largeStringTypes)
		if t.Code == value.TypeText {
			t.Length = r.length()
		}
	case r.accept("LONG"):
		t.Code, bytes = value.TypeMediumText, r.accept("VARBINARY")
		_ = bytes || r.acceptVarchar()
	case r.accept("ENUM"):
		t.Code = value.TypeEnum
		r.members(t)
	case r.accept("SET"):
		t.Code = value.TypeSet
		r.members(t)
	case r.is("NATIONAL", "NCHAR", "NVARCHAR"):
		r.nationalType(t)
		return true
	case r.accept("VARBINARY"), r.acceptVarchar():
		r.require(r.is("("))
		t.Code, t.Length = value.TypeVarchar, r.length()
	case r.acceptAny("CHAR", "CHARACTER", "BINARY"):
		t.Code, t.Length = value.TypeChar, r.length()
	default:
		return false
	}
	if bytes {
		t.Charset, t.CollationName = "binary", "binary"
	} else {
		r.charsetAttributes(t)
	}
	return true
}

func (r *reader) acceptVarchar() bool {
	return r.acceptAny("VARCHAR", "VARCHARACTER") || r.accept("CHAR", "VARYING") || r.accept("CHARACTER", "VARYING")
}

func (r *reader) nationalType(t *DeclaredType) {
	varying := true
	switch r.expectAny("NATIONAL", "NCHAR", "NVARCHAR") {
	case "NCHAR":
		varying = r.acceptAny("VARCHAR", "VARCHARACTER", "VARYING")
	case "NATIONAL":
		varying = r.acceptVarchar()
		r.require(varying || r.acceptAny("CHAR", "CHARACTER"))
	}
	t.Code = value.TypeChar
	if varying {
		t.Code = value.TypeVarchar
		r.require(r.is("("))
	}
	t.Length = r.length()
	t.BinaryCollation = r.accept("BINARY")
	r.national(t)
}

func (r *reader) national(t *DeclaredType) {
	t.Charset = "utf8mb3"
	r.warn(errNational.New())
}

// charsetAttributes reads a character set, with BINARY before or after it.
func (r *reader) charsetAttributes(t *DeclaredType) {
	if r.accept("BYTE") {
		t.Charset = "binary"
		return
	}
	binary := r.accept("BINARY")
	switch {
	case r.accept("ASCII"):
		t.Charset = "latin1"
	case r.accept("UNICODE"):
		t.Charset = "ucs2"
	case r.acceptCharsetKeyword():
		t.Charset = r.charsetName()
	}
	t.BinaryCollation = (binary || r.accept("BINARY")) && t.Charset != "binary"
}

func (r *reader) members(t *DeclaredType) {
	r.parenthesized(func() {
		t.Members = listOf(r, func() string {
			t.InBytes = append(t.InBytes, r.isKind(tokenBits))
			return r.bytes()
		})
	})
}

// length reads "(n)" if it comes next. A fraction is dropped, and a huge number becomes one that is too large too.
func (r *reader) length() int {
	if !r.accept("(") {
		return Unspecified
	}
	r.require(r.isKind(tokenInteger) || r.isKind(tokenDecimal))
	length := min(r.wholePart(), math.MaxInt)
	r.expect(")")
	return int(length)
}

// wholePart passes a number, and returns the value of its first digits.
func (r *reader) wholePart() uint64 {
	text := r.text(r.at)
	r.advance()
	digits := text[:len(text)-len(strings.TrimLeft(text, "0123456789"))]
	n, _ := strconv.ParseUint(digits, 10, 64) // which gives 0 for no digits, and the largest value for too many
	return n
}

// digitsAndScale reads "(m, d)" if it comes next, or "(m)" unless both are needed.
func (r *reader) digitsAndScale(needsBoth bool) (digits, scale int) {
	if !r.is("(") || !needsBoth && r.word(r.at+2) != "," {
		return r.length(), Unspecified
	}
	r.parenthesized(func() {
		digits = int(r.number(31))
		r.expect(",")
		scale = int(r.number(31))
	})
	return digits, scale
}

// smallLength reads "(n)" if it comes next.
func (r *reader) smallLength() (digits int) {
	if r.is("(") {
		r.parenthesized(func() { digits = int(r.number(31)) })
	}
	return digits
}
