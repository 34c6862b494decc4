package builtin

import (
	"crypto/sha256"
	"fmt"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var errDigestArgument = sqlerr.Define(3676, "HY000", "Could not parse argument to digest function: \"%s\".")

// A connection's thread in performance_schema has the connection's own id.
var monitoringFunctions = map[string]expr.Function{
	"statement_digest": ofDigest(2*sha256.Size, func(text []byte) string {
		return fmt.Sprintf("%x", sha256.Sum256(text))
	}),
	"statement_digest_text": ofDigest(unknownLength, func(text []byte) string { return string(text) }),
	"ps_current_thread_id": information(counterType(true), func(x expr.Invocation) (value.Value, error) {
		return value.Uint(x.Connection.ConnectionID()), nil
	}),
	"ps_thread_id": strict(takes(asInt), givesValue(fixedType(expr.IntType(21, true))), threadOf).Volatile(),
	"mysql_query_attribute_string": strict(takes(asBytes), givesValue(fixedType(systemTextType(unknownLength))),
		queryAttribute).PerStatement(),
}

func ofDigest(length int, spell func(text []byte) string) expr.Function {
	gives := givesValue(fixedType(value.VarcharType(length, value.CollationDefault)))
	return strict(takes(asBytes), gives, func(x expr.Invocation, args []value.Value) (value.Value, error) {
		sql := args[0].Str()
		statement, err := parse.New().Parse(sql, x.Mode)
		if err == nil && statement.Params > 0 {
			err = sqlerr.Syntax.New("?", 1)
		}
		if err != nil {
			return value.Null, errDigestArgument.New(sqlerr.From(err).Message)
		}
		return value.Text(spell(parse.AppendDigest(nil, sql, x.Mode))), nil
	})
}

func threadOf(x expr.Invocation, args []value.Value) (value.Value, error) {
	if id := uint64(args[0].Int()); x.Connection.IsConnected(id) {
		return value.Uint(id), nil
	}
	return value.Null, nil
}

func queryAttribute(x expr.Invocation, args []value.Value) (value.Value, error) {
	if v := x.Connection.QueryAttribute(args[0].Str()); !v.IsNull() {
		return value.Text(v.String()), nil
	}
	return value.Null, nil
}
