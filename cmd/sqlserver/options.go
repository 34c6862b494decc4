package main

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/percolite/percolite/sql/sysvar"
)

// An optionResolver decides what each of mysqld's options means here. An option is one of four kinds:
// a flag, one that has no effect, one that is accepted with a single value, or unknown.
type optionResolver struct {
	flags *pflag.FlagSet
	// These list names: of options that have no effect, and of unknown ones with and without "loose-".
	idle, loose, unknown []string
}

func canonicalName(name string) string { return strings.ReplaceAll(name, "_", "-") }

// resolve returns the flag that an option sets, and its value, or nil.
func (r *optionResolver) resolve(o option) (*pflag.Flag, string, error) {
	name, isLoose := strings.CutPrefix(canonicalName(o.name), "loose-")
	if !r.knows(name) {
		name, o = r.withoutSwitchPrefix(name, o)
	}
	flag := r.flags.Lookup(name)
	only, isFixed := fixedOptions[name]
	switch {
	case flag != nil && !o.hasValue && needsValue(flag):
		return nil, "", fmt.Errorf("option %s needs a value", o.name)
	case flag != nil:
		if v, err := sysvar.Lookup(strings.ReplaceAll(name, "-", "_")); err == nil && v.IsHint() {
			r.idle = append(r.idle, name)
		}
		return flag, valueFor(flag, o), nil
	case isFixed:
		return nil, "", checkFixed(name, o, only)
	case isIdle(name):
		r.idle = append(r.idle, name)
	case isLoose:
		r.loose = append(r.loose, o.name)
	default:
		r.unknown = append(r.unknown, o.name)
	}
	return nil, "", nil
}

func (r *optionResolver) knows(name string) bool {
	_, isFixed := fixedOptions[name]
	return r.flags.Lookup(name) != nil || isFixed || isIdle(name)
}

// withoutSwitchPrefix reads the prefixes by which mysqld turns a switch off or on.
func (r *optionResolver) withoutSwitchPrefix(name string, o option) (string, option) {
	prefix, rest, _ := strings.Cut(name, "-")
	turnsOn, isPrefix := map[string]bool{"skip": false, "disable": false, "enable": true}[prefix]
	if flag := r.flags.Lookup(rest); !isPrefix || !r.knows(rest) || flag != nil && needsValue(flag) {
		return name, o
	}
	if o.hasValue && switchValue(o.value) == "OFF" {
		turnsOn = !turnsOn
	}
	if turnsOn {
		return rest, option{name: o.name}
	}
	return rest, option{o.name, "OFF", true}
}

// switchValue spells all forms of a switch's value as ON or OFF, and leaves other values as they are.
func switchValue(text string) string {
	switch strings.ToUpper(text) {
	case "1", "ON", "TRUE":
		return "ON"
	case "0", "OFF", "FALSE":
		return "OFF"
	}
	return text
}

func valueFor(flag *pflag.Flag, o option) string {
	switch setting := switchValue(o.value); {
	case !o.hasValue:
		return flag.NoOptDefVal
	case flag.Value.Type() == "bool" && (setting == "ON" || setting == "OFF"):
		return fmt.Sprint(setting == "ON")
	}
	return o.value
}

func checkFixed(name string, o option, only string) error {
	given := "ON"
	if o.hasValue {
		given = switchValue(o.value)
	}
	if strings.EqualFold(given, only) {
		return nil
	}
	return fmt.Errorf("option %s would change behaviour, and is not supported: %s is always %q", o.name, name, only)
}

// logIgnored writes one line for each kind of option that was passed over.
func (r *optionResolver) logIgnored(log *slog.Logger) {
	list := func(names []string) string {
		return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), " ")
	}
	if len(r.idle) > 0 {
		log.Info("these options tune parts of MySQL that Percolite lacks, and have no effect", "options", list(r.idle))
	}
	if len(r.loose) > 0 {
		log.Warn("ignoring unknown options", "options", list(r.loose))
	}
}
