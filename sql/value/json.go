package value

import (
	"errors"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value/decimal"
	"github.com/percolite/percolite/sql/value/geometry"
	"github.com/percolite/percolite/sql/value/jsonb"
	"github.com/percolite/percolite/sql/value/temporal"
)

// JSON returns the document in a KindJSON.
func (v Value) JSON() jsonb.Doc { return jsonb.Doc(v.s) }

// JSON wraps j. No document is NULL.
func JSON(j jsonb.Doc) Value {
	if j == "" {
		return Null
	}
	return Value{kind: KindJSON, s: string(j)}
}

// CheckedJSON is Value for a document that was put together, and so may nest too deep.
func CheckedJSON(j jsonb.Doc) (Value, error) {
	if j != "" && j.Nesting() > jsonb.MaxDepth {
		return Null, jsonb.TooDeep.New()
	}
	return JSON(j), nil
}

// JSONOf turns an SQL value of type t into the JSON value like it. A string is not parsed.
func JSONOf(v Value, t *Type) jsonb.Doc {
	switch v.kind {
	case KindNull:
		return jsonb.NewNull()
	case KindJSON:
		return v.JSON()
	case KindInt:
		return jsonb.NewInt(v.Int())
	case KindUint:
		return jsonb.NewUint(v.n)
	case KindFloat, KindDouble:
		return jsonb.NewDouble(v.Double())
	case KindDecimal:
		return jsonb.NewDecimal(v.Decimal())
	case KindDate:
		return jsonb.NewTemporal(jsonb.Date, v.Int())
	case KindTime:
		return jsonb.NewTemporal(jsonb.Time, v.Int())
	case KindDateTime:
		return jsonb.NewTemporal(jsonb.DateTime, v.Int())
	case KindBytes, KindBit:
		if t.IsGeometry() {
			if _, g, err := geometry.Decode(v.s); err == nil {
				return g.GeoJSON(false, "")
			}
		}
		return jsonb.NewOpaque(opaqueJSONSource(t.Code), v.String())
	}
	return jsonb.NewString(t.TextCollation().Unicode(v.s))
}

// opaqueJSONSource returns the number by which MySQL's protocol knows a binary type.
func opaqueJSONSource(code Code) byte {
	switch code {
	case TypeBit:
		return jsonb.BitSource
	case TypeTinyText:
		return 249
	case TypeMediumText:
		return 250
	case TypeLongText:
		return 251
	case TypeText:
		return 252
	case TypeChar:
		return 254
	}
	return 15
}

// JSONScalar returns the SQL value in a number, string, boolean, time or opaque value, and otherwise NULL.
func JSONScalar(j jsonb.Doc) Value {
	switch t := j.Type(); t {
	case jsonb.False, jsonb.True:
		return Bool(t == jsonb.True)
	case jsonb.Int:
		return Int(j.Int())
	case jsonb.Uint:
		return Uint(j.Uint())
	case jsonb.Double:
		return Double(j.Double())
	case jsonb.Decimal:
		return Decimal(j.Decimal())
	case jsonb.String:
		return Text(j.Str())
	case jsonb.Date:
		return Value{kind: KindDate, n: uint64(j.Int())}
	case jsonb.Time:
		return Value{kind: KindTime, detail: temporal.MaxScale, n: uint64(j.Int())}
	case jsonb.DateTime:
		return Value{kind: KindDateTime, detail: temporal.MaxScale, n: uint64(j.Int())}
	case jsonb.Opaque:
		return Bytes(j.Bytes())
	}
	return Null
}

// jsonNumber returns the number that j stands for. Only numbers, booleans and numerals do so without a warning.
func (c *Context) jsonNumber(j jsonb.Doc) Value {
	v := JSONScalar(j)
	if j.IsNumber() || v.kind == KindInt {
		return v
	}
	var n decimal.Numeral
	if v.kind == KindText {
		n = decimal.ScanNumeral(v.s)
	}
	if n.Text == "" || n.Rest != "" {
		c.BadData(jsonb.InvalidCast.New("a number"))
	}
	if n.Text == "" {
		return Int(0)
	}
	return Text(v.s[:len(v.s)-len(n.Rest)])
}

var (
	// JSONFromBinary is raised for a binary string where JSON text belongs.
	JSONFromBinary = sqlerr.Define(3144, "22032", "Cannot create a JSON value from a string with CHARACTER SET 'binary'.")

	errJSONInColumn = sqlerr.Define(3140, "22032", `Invalid JSON text: "%s" at position %d in value for column '%s'.`)
)

// ParseJSON makes a KindJSON from its text, as CAST does.
func ParseJSON(text string) (Value, error) {
	j, err := jsonb.ParseArgument(text, 1, "cast_as_json")
	return JSON(j), err
}

func (c *Context) convertJSON(v Value, from *Type) (Value, error) {
	if v.kind == KindText {
		return ParseJSON(from.TextCollation().Unicode(v.s))
	}
	return JSON(JSONOf(v, from)), nil
}

// storeJSON takes only JSON and its text, in any sql_mode.
func (c *Context) storeJSON(v Value, from *Type, column string) (Value, error) {
	switch {
	case v.kind == KindJSON:
		return v, nil
	case v.kind == KindBytes:
		return Null, JSONFromBinary.New()
	case v.kind != KindText && v.kind != KindEnum && v.kind != KindSet:
		return Null, errJSONInColumn.New("not a JSON text, may need CAST", 0, column)
	}
	j, err := jsonb.Parse(from.TextCollation().Unicode(v.s))
	if syntax, ok := errors.AsType[*jsonb.SyntaxError](err); ok {
		return Null, errJSONInColumn.New(syntax.Reason, syntax.Position, column)
	}
	return JSON(j), err
}
