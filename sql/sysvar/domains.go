package sysvar

import (
	"math"
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// A domain is a set of values, and the spellings that reach them.
type domain struct {
	typ     *value.Type
	boolean bool
	// normalize returns the canonical form of v, and may warn that it was clamped.
	normalize func(name string, v value.Value, d *sqlerr.Diagnostics) (value.Value, error)
}

var (
	switchNames = []string{"OFF", "ON"}
	textType    = &value.Type{
		Code: value.TypeVarchar, Length: 21845, Scale: value.FreeScale,
		Collation: value.CollationSystem, Coercibility: value.CoercibilitySystem,
	}
)

func isString(v value.Value) bool { return v.Kind() == value.KindText || v.Kind() == value.KindBytes }

func isInteger(v value.Value) bool { return v.Kind() == value.KindInt || v.Kind() == value.KindUint }

// pick finds v among names, by name or by position.
func pick(name string, v value.Value, names []string) (int, error) {
	i := -1
	switch {
	case isString(v):
		i = slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, v.Str()) })
	case isInteger(v) && v.Uint() < uint64(len(names)):
		i = int(v.Uint())
	case !isInteger(v) && !v.IsNull():
		return 0, errWrongType.New(name)
	}
	if i < 0 {
		return 0, errWrongValue.New(name, v.String())
	}
	return i, nil
}

var onOff = domain{
	typ: &value.Type{Code: value.TypeBigInt, Length: 1}, boolean: true,
	normalize: func(name string, v value.Value, _ *sqlerr.Diagnostics) (value.Value, error) {
		if isString(v) && (strings.EqualFold(v.Str(), "true") || strings.EqualFold(v.Str(), "false")) {
			return value.Bool(strings.EqualFold(v.Str(), "true")), nil
		}
		i, err := pick(name, v, switchNames)
		return value.Int(int64(i)), err
	},
}

func oneOf(names ...string) domain {
	return domain{typ: textType, normalize: func(name string, v value.Value, _ *sqlerr.Diagnostics) (value.Value, error) {
		i, err := pick(name, v, names)
		return value.Text(names[i]), err
	}}
}

// between is the integers from low to high. Others are clamped, with a warning.
func between(low, high uint64) domain {
	typ := &value.Type{Code: value.TypeBigInt, Unsigned: true, Length: 21}
	return domain{typ: typ, normalize: func(name string, v value.Value, d *sqlerr.Diagnostics) (value.Value, error) {
		if !isInteger(v) {
			return v, errWrongType.New(name)
		}
		n := min(max(v.Uint(), low), high)
		negative := v.Kind() == value.KindInt && v.Int() < 0
		if negative {
			n = low
		}
		if negative || n != v.Uint() {
			d.Warn(sqlerr.TruncatedValue.New(name, v.String()))
		}
		return value.Uint(n), nil
	}}
}

var anyCount = between(0, math.MaxUint64)

// secondsUpTo is a number of seconds, to the microsecond.
func secondsUpTo(high float64) domain {
	typ := &value.Type{Code: value.TypeDouble, Length: 21, Scale: 6}
	return domain{typ: typ, normalize: func(name string, v value.Value, d *sqlerr.Diagnostics) (value.Value, error) {
		if v.IsNull() || isString(v) {
			return v, errWrongType.New(name)
		}
		var c value.Context
		seconds := c.ToDouble(v)
		if seconds > high {
			return v, errWrongValue.New(name, v.String())
		}
		if seconds < 0 {
			d.Warn(sqlerr.TruncatedValue.New(name, v.String()))
		}
		return c.Convert(value.Double(max(seconds, 0)), value.DoubleType(), typ)
	}}
}

// textOf is the strings that canonical accepts, in the spelling that it returns.
func textOf(canonical func(name, text string) (string, error)) domain {
	return domain{typ: textType, normalize: func(name string, v value.Value, _ *sqlerr.Diagnostics) (value.Value, error) {
		switch {
		case v.IsNull():
			return v, errWrongValue.New(name, "NULL")
		case !isString(v):
			return v, errWrongType.New(name)
		}
		text, err := canonical(name, v.Str())
		return value.Text(text), err
	}}
}

var anyText = textOf(func(_, text string) (string, error) { return text, nil })

// orNull adds NULL to a domain.
func (d domain) orNull() domain {
	inner := d.normalize
	d.normalize = func(name string, v value.Value, diag *sqlerr.Diagnostics) (value.Value, error) {
		if v.IsNull() {
			return v, nil
		}
		return inner(name, v, diag)
	}
	return d
}
