// Package sqlerr holds errors and warnings as MySQL numbers and words them.
//
// Kinds that several packages raise are in codes.go; a package defines the rest
// beside the code that raises them.
//
// The package is internal to Percolite and makes no promise to other programs.
package sqlerr

import (
	"errors"
	"fmt"
)

// An Error is what a client receives in an error packet or a warning.
type Error struct {
	Code    uint16
	State   string
	Message string
	// Items are the other parts of a condition that SIGNAL has set, by name.
	Items map[string]string
}

func (e *Error) Error() string {
	return fmt.Sprintf("ERROR %d (%s): %s", e.Code, e.State, e.Message)
}

// A Kind is an error number with its SQLSTATE and the format of its message.
type Kind struct {
	code          uint16
	state, format string
}

// Define declares a kind of error. The format is that of [fmt.Sprintf].
func Define(code uint16, state, format string) Kind {
	return Kind{code: code, state: state, format: format}
}

// New makes an error of this kind.
func (k Kind) New(args ...any) *Error {
	return &Error{Code: k.code, State: k.state, Message: fmt.Sprintf(k.format, args...)}
}

// Matches reports whether err is, or wraps, an error with this kind's number.
func (k Kind) Matches(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code == k.code
}

// Unsupported is error 1235, the answer to SQL that Percolite does not honour.
func Unsupported(feature string) *Error {
	return NotSupported.New(feature)
}

// From returns the Error inside err, or else error 1105 with err's text.
func From(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return Unknown.New(err.Error())
}
