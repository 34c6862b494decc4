package parse

import (
	"errors"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value/jsonb"
)

var (
	errAttributeJSON = sqlerr.Define(3980, "HY000", `Invalid json attribute, error: "%s" at pos %d: '%.200s'`)
	errSizeParameter = sqlerr.Define(1531, "HY000",
		"A size parameter was incorrectly specified, either number or on the form 10M")
)

// attribute reads "[=] 'json'", and returns the JSON in its usual spelling. It may be empty.
func (r *reader) attribute() string {
	r.optionalEquals()
	text := r.string()
	if text == "" {
		return ""
	}
	document, err := jsonb.Parse(text)
	if syntax, ok := errors.AsType[*jsonb.SyntaxError](err); ok {
		err = errAttributeJSON.New(syntax.Reason, syntax.Position, text[min(syntax.Position, len(text)):])
	}
	if err != nil {
		r.failLater(err)
		return ""
	}
	return document.String()
}

// DatabaseOptionReadOnly is the type of ALTER DATABASE's READ ONLY, whose UintValue is 0 or 1.
const DatabaseOptionReadOnly ast.DatabaseOptionType = -1

func (r *reader) readOnlyOption() *ast.DatabaseOption {
	option := &ast.DatabaseOption{Tp: DatabaseOptionReadOnly}
	r.optionalEquals()
	if !r.accept("DEFAULT") {
		option.UintValue = r.boundedNumber(0, 1, true)
	}
	return option
}
