// Package multivalue turns JSON into the values that a multi-valued index holds.
//
// Elements that are equal as JSON become the same value, whatever the connection's settings. So an index finds every
// row that has an element, and perhaps more: the condition itself is still checked against the row.
//
// The package is internal to Percolite and makes no promise to other programs.
package multivalue

import (
	"slices"
	"strings"
	"time"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/decimal"
	"github.com/percolite/percolite/sql/value/jsonb"
)

var (
	errTruncated  = sqlerr.Define(3751, "01000", "Data truncated for functional index '%s' at row 1")
	errOutOfRange = sqlerr.Define(3752, "22003", "Value is out of range for functional index '%s' at row 1")
	errInvalid    = sqlerr.Define(3903, "22018", "Invalid JSON value for CAST for functional index '%s'.")
	errHuge       = sqlerr.Define(3904, "22003", "Out of range JSON value for CAST for functional index '%s'.")
	errTooLong    = sqlerr.Define(3907, "22001", "Data too long for functional index '%s'.")
	errNested     = sqlerr.Define(3908, "HY000",
		"Cannot store an array or an object in a scalar key part of the index '%s'.")
)

var textType = value.StringType(1<<16, value.CollationUTF8Bin, value.CoercibilityColumn)

// Cast is CAST(doc AS t ARRAY) for the named index: an array of the distinct values of doc's elements, in order.
// A scalar is its own only element. What does not fit is an error in any sql_mode; what is rounded leaves a note.
func Cast(notes *sqlerr.Diagnostics, doc jsonb.Doc, t *value.Type, index string) (jsonb.Doc, error) {
	if doc.Type() == jsonb.Object {
		return "", sqlerr.Unsupported("CAST-ing JSON OBJECT type to array")
	}
	elements := doc.Elements()
	values := make([]value.Value, len(elements))
	for i, element := range elements {
		v, rounded, failure := convert(element, t)
		if failure != nil {
			return "", failure.New(index)
		}
		if rounded {
			notes.Note(errTruncated.New(index))
		}
		values[i] = v
	}
	slices.SortFunc(values, func(a, b value.Value) int { return value.Compare(a, b, t) })
	values = slices.CompactFunc(values, func(a, b value.Value) bool { return value.Compare(a, b, t) == 0 })
	elements = elements[:0]
	for _, v := range values {
		elements = append(elements, value.JSONOf(v, t))
	}
	return jsonb.NewArray(elements...), nil
}

// ValueOf returns the value under which an index of type t holds an element, unless no row can have it.
func ValueOf(element jsonb.Doc, t *value.Type) (v value.Value, possible bool) {
	v, _, failure := convert(element, t)
	return v, failure == nil
}

func convert(element jsonb.Doc, t *value.Type) (v value.Value, rounded bool, failure *sqlerr.Kind) {
	v = value.JSONScalar(element)
	switch {
	case element.IsContainer():
		return v, false, &errNested
	case v.IsNull():
		return v, false, &errInvalid
	case element.IsNumber():
		numeral, ok := numeralOf(v)
		if !ok {
			return v, false, &errHuge
		}
		v = value.Text(numeral)
	case v.Kind() == value.KindInt && t.IsString():
		v = value.Text(element.String())
	}
	trial := value.Context{Zone: time.UTC}
	trial.Strict = true
	v, err := trial.Store(v, textType, t, "", 1)
	if err == nil {
		err = trial.Escalated()
	}
	switch {
	case err == nil:
		return v, trial.Count() > 0, nil
	case t.IsString():
		return v, false, &errTooLong
	case t.IsTemporal():
		return v, false, &errTruncated
	case !sqlerr.ColumnOutOfRange.Matches(err):
		return v, false, &errInvalid
	case element.Type() == jsonb.Double && t.IsInteger() && (element.Double() >= 1<<64 || element.Double() < -1<<63):
		return v, false, &errHuge
	}
	return v, false, &errOutOfRange
}

// numeralOf spells a number in a way that does not depend on its type.
func numeralOf(number value.Value) (numeral string, ok bool) {
	if number.Kind() == value.KindDouble {
		d, ok := decimal.FromDouble(number.Double())
		if !ok {
			return "", false
		}
		number = value.Decimal(d)
	}
	numeral = number.String()
	if strings.Contains(numeral, ".") {
		numeral = strings.TrimSuffix(strings.TrimRight(numeral, "0"), ".")
	}
	return numeral, true
}
