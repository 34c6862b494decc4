// Package sysvar is the table of system variables, with their scopes, types and
// validation, and the values that a server and each connection give them.
//
// [Globals] is safe for concurrent use; a [Session] belongs to its connection.
//
// The package is internal to Percolite and makes no promise to other programs.
package sysvar

import (
	"strconv"
	"strings"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var (
	errSessionOnly = sqlerr.Define(1228, "HY000", "Variable '%s' is a SESSION variable and can't be used with SET GLOBAL")
	errGlobalOnly  = sqlerr.Define(1229, "HY000", "Variable '%s' is a GLOBAL variable and should be set with SET GLOBAL")
	errWrongValue  = sqlerr.Define(1231, "42000", "Variable '%s' can't be set to the value of '%.200s'")
	errWrongType   = sqlerr.Define(1232, "42000", "Incorrect argument type to variable '%s'")
	errWrongScope  = sqlerr.Define(1238, "HY000", "Variable '%s' is a %s variable")
	errSessionCopy = sqlerr.Define(1621, "HY000", "SESSION variable '%s' is read-only. Use SET GLOBAL to assign the value")
)

// A Scope says which values a variable has.
type Scope uint8

// A variable of both scopes gives each new connection its global value.
const (
	GlobalScope Scope = 1 << iota
	SessionScope
	bothScopes = GlobalScope | SessionScope
)

// A Variable is one entry of the table.
type Variable struct {
	Name  string
	Scope Scope
	domain
	initial value.Value
	// readOnly variables are set at start-up, and globalWrite ones by SET GLOBAL alone.
	readOnly, globalWrite bool
	// pinned variables name behaviour that Percolite has one setting of.
	pinned bool
	// apply copies a valid value into the field that the engine reads.
	apply func(*Settings, value.Value)
}

// Lookup finds a variable by name, in any letter case.
func Lookup(name string) (*Variable, error) {
	if v := byName[strings.ToLower(name)]; v != nil {
		return v, nil
	}
	return nil, sqlerr.UnknownVariable.New(name)
}

// All lists the variables by name. The slice must not be modified.
func All() []*Variable { return sorted }

// Type is the type of @@name.
func (v *Variable) Type() *value.Type { return v.typ }

// IsSwitch reports whether the variable is ON or OFF.
func (v *Variable) IsSwitch() bool { return v.boolean }

// Default is the value that the variable has in a new store.
func (v *Variable) Default() value.Value { return v.initial }

// Show spells a value as SHOW VARIABLES does.
func (v *Variable) Show(val value.Value) string {
	switch {
	case val.IsNull():
		return ""
	case v.boolean:
		return switchNames[val.Int()]
	}
	return val.String()
}

// CheckRead reports whether the variable has a value in scope.
func (v *Variable) CheckRead(scope Scope) error {
	switch {
	case v.Scope&scope != 0:
		return nil
	case scope == GlobalScope:
		return errWrongScope.New(v.Name, "SESSION")
	}
	return errWrongScope.New(v.Name, "GLOBAL")
}

// Validate checks a SET of the variable in scope, and returns the value to store.
func (v *Variable) Validate(scope Scope, val value.Value, d *sqlerr.Diagnostics) (value.Value, error) {
	switch {
	case v.readOnly:
		return val, errWrongScope.New(v.Name, "read only")
	case v.Scope&scope == 0 && scope == GlobalScope:
		return val, errSessionOnly.New(v.Name)
	case v.Scope&scope == 0:
		return val, errGlobalOnly.New(v.Name)
	case v.globalWrite && scope == SessionScope:
		return val, errSessionCopy.New(v.Name)
	}
	return v.check(val, d)
}

func (v *Variable) check(val value.Value, d *sqlerr.Diagnostics) (value.Value, error) {
	val, err := v.normalize(v.Name, val, d)
	if err == nil && v.pinned && !strings.EqualFold(val.String(), v.initial.String()) {
		return val, sqlerr.Unsupported(v.Name + " = " + v.Show(val))
	}
	return val, err
}

// Parse reads a value written as text, in an option or in the store.
func (v *Variable) Parse(text string) (value.Value, error) {
	val := value.Text(text)
	if v.typ.IsNumber() {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			val = value.Int(n)
		} else if n, err := strconv.ParseUint(text, 10, 64); err == nil {
			val = value.Uint(n)
		} else if f, err := strconv.ParseFloat(text, 64); err == nil {
			val = value.Double(f)
		} else if n, ok := ParseSize(text); ok {
			val = value.Uint(n)
		}
	}
	return v.check(val, &sqlerr.Diagnostics{})
}

// ParseSize reads a number with the suffix K, M or G, as mysqld's options allow.
func ParseSize(text string) (uint64, bool) {
	for i, suffix := range []string{"K", "M", "G"} {
		if digits, ok := strings.CutSuffix(strings.ToUpper(text), suffix); ok {
			n, err := strconv.ParseUint(digits, 10, 32)
			return n << (10 * (i + 1)), err == nil
		}
	}
	return 0, false
}
