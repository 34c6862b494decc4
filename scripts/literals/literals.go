// Package literals rewrites statements so that tests can prime the plan cache.
//
// The package is internal to Percolite and makes no promise to other programs.
package literals

import (
	"regexp"
	"strings"
	"time"

	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/value"
)

// Opaque is a pattern for strings, quoted names and comments, inside which words and markers do not count.
const Opaque = `(?s)'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|` + "`[^`]*`" + `|/\*.*?\*/|(?:-- |#)[^\n]*`

var marker = regexp.MustCompile(Opaque + `|\?`)

// Primers returns statements after which a server has cached the shape of sql,
// with a plan that was made for other literals. It returns nil if sql has no shape.
func Primers(sql string) []string {
	var shape parse.Shape
	if !shape.Lift(sql, value.DefaultMode, parse.AllOperands) {
		return nil
	}
	lifted := shape.Literals
	other := marker.ReplaceAllStringFunc(string(shape.Text), func(match string) string {
		if match != "?" || len(lifted) == 0 {
			return match
		}
		v := lifted[0]
		lifted = lifted[1:]
		return otherThan(v)
	})
	// A shape is planned when it comes again after a success, which either may be.
	return []string{sql, other, other}
}

// otherThan spells a literal of v's kind, and of another value and length. Most columns take it.
func otherThan(v value.Value) string {
	text := v.String()
	switch {
	case v.Kind() == value.KindInt && len(text) == 1:
		return "11"
	case v.Kind() == value.KindInt:
		return "1"
	case v.Kind() == value.KindDecimal:
		return "7." + strings.Repeat("3", v.Scale())
	case len(text) >= len(time.DateOnly) && text[len("2006")] == '-':
		return "'2001-2-3'"
	}
	return "'1'"
}
