package value

import (
	"fmt"
	"strings"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value/decimal"
)

// Cast is CAST(v AS to): [Context.Convert], then the limits of the type. CHAR(n)
// and BINARY(n) are TypeChar; without a length they are any other string type.
// name is the expression's, for messages.
func (c *Context) Cast(v Value, from, to *Type, name string) (Value, error) {
	switch {
	case v.IsNull():
		return v, nil
	case to.Code == TypeYear:
		return c.castYear(v), nil
	case to.IsInteger():
		c.checkCastSign(v, to)
	case to.Code == TypeDecimal:
		return c.castDecimal(v, from, to, name), nil
	}
	if v.kind == KindText && to.IsString() && to.Collation.SameCharset(from.TextCollation()) && !to.Collation.Holds(v.s) {
		return c.InvalidString(to.Collation.Bytes(v.s), to.Collation), nil
	}
	converted, err := c.Convert(v, from, to)
	if errCannotConvert.Matches(err) {
		if v.isBinary(from) {
			return c.InvalidString(v.String(), to.Collation), nil
		}
		text, _ := to.Collation.Recode(v.ToText(), from.TextCollation())
		converted, err = Text(text), nil
	}
	if err == nil && to.Code == TypeChar {
		return c.castLength(converted, to), nil
	}
	return converted, err
}

func (c *Context) castDecimal(v Value, from, to *Type, name string) Value {
	if v.isString() && from.Coercibility != CoercibilityLiteral && decimal.ScanNumeral(v.s).Text == "" {
		c.BadData(errIncorrectForColumn.New("DECIMAL", "0", "", -1))
	}
	d, ok := c.ToDecimal(v).Fit(to.Length, to.Scale)
	if !ok {
		c.BadData(sqlerr.ColumnOutOfRange.New(name, 1))
	}
	return Decimal(d)
}

// checkCastSign warns when the integer in a string wraps around.
func (c *Context) checkCastSign(v Value, to *Type) {
	if !v.isString() || v.IsHexLiteral() {
		return
	}
	n, negative, clean := decimal.ParseIntegerPrefix(v.s)
	switch {
	case to.Unsigned && negative && n != 0:
		c.Warn(sqlerr.Unknown.New("Cast to unsigned converted negative integer to its positive complement"))
	case !to.Unsigned && !negative && n < 0 && (clean || n != -1):
		c.Warn(sqlerr.Unknown.New("Cast to signed converted positive out-of-range integer to its negative complement"))
	}
}

func (c *Context) castLength(v Value, to *Type) Value {
	kept, name := v.s[:to.Collation.Offset(v.s, to.Length)], "CHAR"
	if v.kind == KindBytes {
		name = "BINARY"
	}
	if len(kept) < len(v.s) {
		c.BadData(sqlerr.TruncatedValue.New(fmt.Sprintf("%s(%d)", name, to.Length), v.Printable()))
	}
	if v.kind == KindBytes {
		return Bytes(padBinary(kept, to.Length))
	}
	return Text(kept)
}

func padBinary(raw string, length int) string { return raw + strings.Repeat("\x00", length-len(raw)) }
