package catalog

import (
	"math"
	"strings"

	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/collate"
	"github.com/percolite/percolite/sql/value/decimal"
	"github.com/percolite/percolite/sql/value/temporal"
)

// MySQL's limits on types.
const (
	MaxDisplayWidth     = 255
	MaxCharLength       = 255
	MaxLargeStringBytes = math.MaxUint32
	maxBits             = 64
)

// The errors of [CompleteType] that other checks of a column give too.
var (
	ErrColumnSpecifier = sqlerr.Define(1063, "42000", "Incorrect column specifier for column '%s'")
	ErrColumnTooLong   = sqlerr.Define(1074, "42000",
		"Column length too big for column '%s' (max = %d); use BLOB or TEXT instead")
)

var errInvalidSize = sqlerr.Define(3013, "HY000", "Invalid size for column '%s'.")

// displayWidths are those of the integer types when none is given: signed, then unsigned.
var displayWidths = map[value.Code][2]int{
	value.TypeTinyInt: {4, 3}, value.TypeSmallInt: {6, 5}, value.TypeMediumInt: {9, 8},
	value.TypeInt: {11, 10}, value.TypeBigInt: {20, 20},
}

// ResolveCollation returns the collation that a CHARACTER SET and a COLLATE clause choose. Either may be empty.
func ResolveCollation(charset, name string, fallback value.Collation) (value.Collation, error) {
	var known bool
	if charset != "" {
		fallback, known = collate.LookupCharset(charset)
		if !known {
			return 0, sqlerr.UnknownCharset.New(charset)
		}
	}
	if name == "" {
		return fallback, nil
	}
	collation, known := collate.Lookup(parse.CharsetName(strings.ToLower(name)))
	if !known {
		return 0, sqlerr.UnknownCollation.New(name)
	}
	if charset != "" && collation.Charset() != fallback.Charset() {
		return 0, sqlerr.CollationMismatch.New(collation.Name(), charset)
	}
	return collation, nil
}

// CompleteType fills in what a column's declaration leaves out, and checks its limits.
// A string's collation is set already.
func CompleteType(t *value.Type, column string) error {
	switch {
	case t.IsNumber():
		t.Unsigned = t.Unsigned || t.Zerofill
		return completeNumber(t, column)
	case t.IsTemporal():
		if t.Scale > temporal.MaxScale {
			return sqlerr.TooBigPrecision.New(t.Scale, column, temporal.MaxScale)
		}
		t.Length = t.CharLength()
		return nil
	}
	t.Scale = 0
	switch t.Code {
	case value.TypeBit:
		t.Unsigned = true
		if t.Length == 0 {
			return errInvalidSize.New(column)
		} else if t.Length > maxBits {
			return sqlerr.DisplayWidth.New(column, maxBits)
		}
	case value.TypeEnum, value.TypeSet:
		trimMembers(t)
		t.Length = t.CharLength()
	case value.TypeYear, value.TypeJSON:
		t.Length = t.CharLength()
	default:
		return completeString(t, column)
	}
	return nil
}

// trimMembers removes the spaces at the end of each member, unless the members are bytes.
func trimMembers(t *value.Type) {
	if t.Collation == value.CollationBinary {
		return
	}
	trimmed := make([]string, len(t.Members)) // the statement's tree shares the old ones
	for i, member := range t.Members {
		trimmed[i] = strings.TrimRight(member, " ")
	}
	t.Members = trimmed
}

func completeNumber(t *value.Type, column string) error {
	switch {
	case t.IsInteger():
		t.Scale = 0
		if widths := displayWidths[t.Code]; t.Length <= 0 && t.Unsigned {
			t.Length = widths[1]
		} else if t.Length <= 0 {
			t.Length = widths[0]
		}
	case t.Code == value.TypeDecimal:
		t.Scale = max(t.Scale, 0)
		if t.Length <= 0 && t.Scale == 0 {
			t.Length = 10
		}
	case t.Scale == parse.Unspecified && t.Length != parse.Unspecified:
		return ErrColumnSpecifier.New(column)
	case t.Scale == parse.Unspecified:
		t.Length, t.Scale = value.DoubleType().Length, value.FreeScale
		if t.Code == value.TypeFloat {
			t.Length = value.TypeOf(value.Float(0), 0).Length
		}
		return nil
	}
	switch {
	case t.Scale > decimal.MaxScale:
		return sqlerr.TooBigScale.New(t.Scale, column, decimal.MaxScale)
	case t.Code == value.TypeDecimal && t.Length > decimal.MaxPrecision:
		return sqlerr.TooBigPrecision.New(t.Length, column, decimal.MaxPrecision)
	case t.Length < t.Scale:
		return sqlerr.ScaleOverPrecision.New(column)
	case t.Length > MaxDisplayWidth || t.Length == 0:
		return sqlerr.DisplayWidth.New(column, MaxDisplayWidth)
	}
	return nil
}

func completeString(t *value.Type, column string) error {
	switch {
	case t.Length > MaxLargeStringBytes || t.Length < parse.Unspecified:
		return sqlerr.DisplayWidth.New(column, MaxLargeStringBytes)
	case t.Code == value.TypeChar && t.Length == parse.Unspecified:
		t.Length = 1
	case t.Code == value.TypeChar && t.Length > MaxCharLength:
		return ErrColumnTooLong.New(column, MaxCharLength)
	case t.IsLargeString() && t.Length > 0:
		FitLargeString(t, t.Length*t.Collation.MaxCharBytes())
	case t.IsLargeString():
		t.Length = t.MaxBytes()
	}
	return nil
}

// FitLargeString makes t the smallest TEXT or BLOB that holds size bytes.
func FitLargeString(t *value.Type, size int) {
	t.Code = value.TypeTinyText
	for t.Code < value.TypeLongText && t.MaxBytes() < size {
		t.Code++
	}
	t.Length = t.MaxBytes()
}

// ZeroDefault is the default that MySQL gives a computed NOT NULL column of type t, or nil.
func ZeroDefault(t *value.Type) *Default {
	if t.IsLargeString() || t.Code == value.TypeJSON {
		return nil
	}
	return &Default{Constant: value.AppendStored([]byte{}, t.Zero(), t)}
}
