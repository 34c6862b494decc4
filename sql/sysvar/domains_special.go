package sysvar

import (
	"math"
	"strings"
	"time"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/collate"
	"github.com/percolite/percolite/sql/value/temporal"
)

// The domains that one or a few variables have, and the readers that turn values into Settings.

var sqlModes = func() domain {
	names := textOf(func(name, text string) (string, error) {
		mode, unknown := value.ParseMode(text)
		if unknown != "" {
			return "", errWrongValue.New(name, unknown)
		}
		return mode.String(), nil
	})
	return domain{typ: textType, normalize: func(name string, v value.Value, d *sqlerr.Diagnostics) (value.Value, error) {
		if isInteger(v) {
			mode, known := value.ModeOfNumber(v.Uint())
			if !known {
				return v, errWrongValue.New(name, v.String())
			}
			v = value.Text(mode.String())
		}
		v, err := names.normalize(name, v, d)
		if err == nil {
			warnOfMode(modeOf(v), d)
		}
		return v, err
	}}
}()

var (
	errModesApart = sqlerr.Define(3135, "HY000", "'NO_ZERO_DATE', 'NO_ZERO_IN_DATE' and 'ERROR_FOR_DIVISION_BY_ZERO' "+
		"sql modes should be used with strict mode. They will be merged with strict mode in a future release.")
	errModeDeprecated = sqlerr.Define(3090, "HY000",
		"Changing sql mode '%s' is deprecated. It will be removed in a future release.")
)

func warnOfMode(mode value.Mode, d *sqlerr.Diagnostics) {
	const companions = value.ModeNoZeroDate | value.ModeNoZeroInDate | value.ModeErrorForDivisionByZero
	if mode.Has(value.ModeStrict|companions) && (!mode.Has(value.ModeStrict) || mode&companions != companions) {
		d.Warn(errModesApart.New())
	}
	if mode.Has(value.ModePadCharToFullLength) {
		d.Warn(errModeDeprecated.New("PAD_CHAR_TO_FULL_LENGTH"))
	}
}

func modeOf(v value.Value) value.Mode {
	mode, _ := value.ParseMode(v.Str())
	return mode
}

var timeZones = textOf(func(_, text string) (string, error) {
	switch zone, err := temporal.LoadZone(text); {
	case err != nil:
		return "", err
	case strings.EqualFold(text, "SYSTEM"):
		return "SYSTEM", nil
	case strings.Contains(text, ":"):
		return zone.String(), nil
	}
	return text, nil
})

func zoneOf(v value.Value) *time.Location {
	zone, _ := temporal.LoadZone(v.Str())
	return zone
}

// namedCollation is the domain of character sets or of collations. Either can also be given by a collation's id.
func namedCollation(
	find func(string) (value.Collation, bool), spell func(value.Collation) string, unknown sqlerr.Kind,
) domain {
	names := textOf(func(_, text string) (string, error) {
		c, ok := find(text)
		if !ok {
			return "", unknown.New(text)
		}
		return spell(c), nil
	})
	return domain{typ: textType, normalize: func(name string, v value.Value, d *sqlerr.Diagnostics) (value.Value, error) {
		if !isInteger(v) {
			return names.normalize(name, v, d)
		}
		if c := value.Collation(v.Uint()); v.Uint() <= math.MaxUint16 && c.Supported() {
			return value.Text(spell(c)), nil
		}
		return v, unknown.New(v.String())
	}}
}

var (
	charsets   = namedCollation(collate.LookupCharset, value.Collation.Charset, sqlerr.UnknownCharset)
	collations = namedCollation(collate.Lookup, value.Collation.Name, sqlerr.UnknownCollation)
)

// clientCharsets are those in which a statement can be written.
var clientCharsets = domain{typ: textType, normalize: func(
	name string, v value.Value, d *sqlerr.Diagnostics,
) (value.Value, error) {
	charset, err := charsets.normalize(name, v, d)
	if err == nil {
		err = CheckClientCharset(charsetOf(charset))
	}
	return charset, err
}}

// CheckClientCharset refuses the character sets in which ASCII takes several bytes.
func CheckClientCharset(c value.Collation) error {
	if c.MinCharBytes() > 1 {
		return errWrongValue.New("character_set_client", c.Charset())
	}
	return nil
}

// charsetOf returns the default collation of a character set, or zero for NULL.
func charsetOf(v value.Value) value.Collation {
	c, _ := collate.LookupCharset(v.Str())
	return c
}

func collationOf(v value.Value) value.Collation {
	c, _ := collate.Lookup(v.Str())
	return c
}

// durations are written as Go writes them, such as 10m or 1h30m.
var durations = textOf(func(name, text string) (string, error) {
	d, err := time.ParseDuration(text)
	if err != nil || d < time.Second {
		return "", errWrongValue.New(name, text)
	}
	return d.String(), nil
})

func durationOf(v value.Value) time.Duration {
	d, _ := time.ParseDuration(v.Str())
	return d
}

func secondsOf(v value.Value) time.Duration { return time.Duration(v.Uint()) * time.Second }

func isOn(v value.Value) bool { return v.Int() != 0 }

// moments are times, or timestamps as numbers. The session reads them.
var moments = domain{typ: textType,
	normalize: func(_ string, v value.Value, _ *sqlerr.Diagnostics) (value.Value, error) {
		if v.IsNull() {
			return value.Text(""), nil
		}
		return value.Text(v.String()), nil
	}}

var timeLocales = domain{typ: textType, normalize: normalizeLocale}

func normalizeLocale(name string, v value.Value, d *sqlerr.Diagnostics) (value.Value, error) {
	if isInteger(v) {
		v = value.Text(value.LocaleOfID(v))
	}
	return localeNames.normalize(name, v, d)
}

var localeNames = textOf(func(_, text string) (string, error) {
	names, err := temporal.LookupTimeNames(text)
	if err != nil {
		return "", err
	}
	return names.Locale, nil
})
