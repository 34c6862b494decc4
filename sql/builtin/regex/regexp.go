// Package regex runs regular expressions in ICU's syntax, as MySQL does, within MySQL's limits on time and stack.
//
// The package is internal to Percolite and makes no promise to other programs.
package regex

import (
	"errors"
	"reflect"

	"vitess.io/vitess/go/mysql/icuregex"

	"github.com/percolite/percolite/sql/sqlerr"
)

// The limits on one search are MySQL's defaults for regexp_time_limit, in
// steps of the matcher, and for regexp_stack_limit, here in 8-byte words.
const (
	regexpTimeLimit  = 32
	regexpStackLimit = 8_000_000 / 8
	// maxRegexpLength bounds compiling, which takes more than linear time.
	maxRegexpLength = 1 << 16
)

var (
	errRegexpArgument = sqlerr.Define(3685, "HY000", "Illegal argument to a regular expression.")
	errRegexpInternal = sqlerr.Define(3687, "HY000", "Internal error in the regular expression library.")
	errRegexpSyntax   = sqlerr.Define(3688, "HY000", "Syntax error in regular expression on line %d, character %d.")
	errRegexpStack    = sqlerr.Define(3698, "HY000", "Overflow in the regular expression backtrack stack.")
	errRegexpTimeout  = sqlerr.Define(3699, "HY000", "Timeout exceeded in regular expression match.")
	errRegexpTooBig   = sqlerr.Define(3700, "HY000",
		"The regular expression pattern exceeds limits on size or complexity.")

	// BadCaptureGroupName is the error for a group that a pattern or a replacement misnames.
	BadCaptureGroupName = sqlerr.Define(3887, "HY000", "A capture group has an invalid name.")
)

var regexpCompileErrors = map[icuregex.CompileErrorCode]sqlerr.Kind{
	icuregex.BadEscapeSequence: sqlerr.Define(3689, "HY000", "Unrecognized escape sequence in regular expression."),
	icuregex.Unimplemented: sqlerr.Define(3690, "HY000",
		"The regular expression contains a feature that is not implemented in this library version."),
	icuregex.MismatchedParen: sqlerr.Define(3691, "HY000", "Mismatched parenthesis in regular expression."),
	icuregex.BadInterval:     sqlerr.Define(3692, "HY000", "Incorrect description of a {min,max} interval."),
	icuregex.MaxLtMin: sqlerr.Define(3693, "HY000",
		"The maximum is less than the minumum in a {min,max} interval."), //nolint:misspell // MySQL's spelling
	icuregex.InvalidBackRef: sqlerr.Define(3694, "HY000", "Invalid back-reference in regular expression."),
	icuregex.LookBehindLimit: sqlerr.Define(3695, "HY000",
		"The look-behind assertion exceeds the limit in regular expression."),
	icuregex.MissingCloseBracket: sqlerr.Define(3696, "HY000",
		"The regular expression contains an unclosed bracket expression."),
	icuregex.InvalidRange: sqlerr.Define(3697, "HY000",
		"The regular expression contains an [x-y] character range where x comes after y."),
	icuregex.InvalidFlag:             sqlerr.Define(3900, "HY000", "Invalid match mode flag in regular expression."),
	icuregex.NumberTooBig:            sqlerr.Define(4007, "HY000", "Decimal number in regular expression is too large."),
	icuregex.InvalidCaptureGroupName: BadCaptureGroupName,
	icuregex.PatternTooBig:           errRegexpTooBig,
	icuregex.PropertySyntax:          errRegexpArgument,
}

// Options are the choices that a match_type argument makes.
type Options struct{ IgnoreCase, Multiline, DotAll, UnixLines bool }

func (o Options) flags() (flags icuregex.RegexpFlag) {
	for flag, set := range map[icuregex.RegexpFlag]bool{
		icuregex.CaseInsensitive: o.IgnoreCase, icuregex.Multiline: o.Multiline,
		icuregex.DotAll: o.DotAll, icuregex.UnixLines: o.UnixLines,
	} {
		if set {
			flags |= flag
		}
	}
	return flags
}

// A Regexp is a regular expression in ICU's dialect, with the state of one
// search. It is not safe for concurrent use.
type Regexp struct {
	pattern *icuregex.Pattern
	matcher *icuregex.Matcher
	// resumeAt points to where the matcher takes its previous match to have ended.
	resumeAt *int
	// end points to where it takes the subject to end.
	end *int
}

// Compile compiles a pattern, or returns MySQL's error for it.
func Compile(pattern string, options Options) (_ *Regexp, err error) {
	switch {
	case pattern == "":
		return nil, errRegexpArgument.New()
	case len(pattern) > maxRegexpLength:
		return nil, errRegexpTooBig.New()
	}
	defer recoverRegexp(&err)
	compiled, err := icuregex.CompileString(pattern, options.flags())
	if err != nil {
		return nil, regexpCompileError(err)
	}
	matcher := icuregex.NewMatcher(compiled)
	// The library has no setters for where to start or for its limits, and its own time limit is a tenth of MySQL's.
	fields := reflect.ValueOf(matcher).Elem()
	*(*int32)(fields.FieldByName("timeLimit").Addr().UnsafePointer()) = regexpTimeLimit
	*(*int)(fields.FieldByName("stack").FieldByName("stackLimit").Addr().UnsafePointer()) = regexpStackLimit
	field := func(name string) *int { return (*int)(fields.FieldByName(name).Addr().UnsafePointer()) }
	return &Regexp{compiled, matcher, field("matchEnd"), field("activeLimit")}, nil
}

// recoverRegexp turns into an error the panic with which the library meets what it lacks, such as \X.
func recoverRegexp(err *error) {
	if recover() != nil {
		*err = errRegexpInternal.New()
	}
}

func regexpCompileError(err error) error {
	failure, ok := errors.AsType[*icuregex.CompileError](err)
	if !ok {
		return errRegexpArgument.New()
	}
	if kind, ok := regexpCompileErrors[failure.Code]; ok {
		return kind.New()
	}
	return errRegexpSyntax.New(failure.Line, failure.Offset)
}

// Reset starts a search of subject at an offset. Anchors and look-behind still see what precedes it.
func (r *Regexp) Reset(subject []rune, from int) {
	r.matcher.Reset(subject)
	*r.resumeAt = from
}

// Abandon hurries a search to a meaningless end. Unlike the other methods it is for another goroutine to call.
//
// The library's time limit counts backtracking alone, and it cannot be cancelled.
// But it rereads the end of the subject at every step, and reads a word whole.
//
//go:norace
func (r *Regexp) Abandon() { *r.end = 0 }

// Next finds the next match.
func (r *Regexp) Next() (found bool, err error) {
	defer recoverRegexp(&err)
	found, err = r.matcher.Find()
	switch failure, _ := errors.AsType[*icuregex.MatchError](err); {
	case err == nil:
		return found, nil
	case failure != nil && failure.Code == icuregex.TimeOut:
		return false, errRegexpTimeout.New()
	case failure != nil && failure.Code == icuregex.StackOverflow:
		return false, errRegexpStack.New()
	}
	return false, errRegexpInternal.New()
}

// Groups is the number of capture groups in the pattern.
func (r *Regexp) Groups() int { return r.matcher.GroupCount() }

// GroupNamed returns the number of a named capture group.
func (r *Regexp) GroupNamed(name string) (int, bool) {
	number := reflect.ValueOf(r.pattern).Elem().FieldByName("namedCaptureMap").MapIndex(reflect.ValueOf(name))
	if !number.IsValid() {
		return 0, false
	}
	return int(number.Int()), true
}

// Span returns the characters that a group took in the latest match. Group 0 is
// the whole match, and a group that took no part is empty.
func (r *Regexp) Span(group int) (start, end int) {
	start = r.matcher.StartForGroup(group)
	if start < 0 {
		return 0, 0
	}
	return start, r.matcher.EndForGroup(group)
}
