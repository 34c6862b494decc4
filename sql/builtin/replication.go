package builtin

import (
	"time"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/gtid"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var replicationFunctions = map[string]expr.Function{
	"gtid_subset": strict(takes(asText, asText), givesInt(21), ofTwoSets(func(a, b gtid.Set) value.Value {
		return value.Bool(b.Covers(a))
	})),
	"gtid_subtract": strict(takes(asText, asText), givesValue(fixedType(systemTextType(1<<16))),
		ofTwoSets(func(a, b gtid.Set) value.Value { return value.Text(a.Minus(b).String()) })),

	"wait_for_executed_gtid_set": lenient(takes(asText, asDouble.optional()), givesInt(21), awaitGTIDs).Volatile(),
	"source_pos_wait":            sourcePosWait,
	"master_pos_wait":            sourcePosWait,
}

func ofTwoSets(f func(a, b gtid.Set) value.Value) expr.Body {
	return func(_ expr.Invocation, args []value.Value) (value.Value, error) {
		a, err := gtid.ParseSet(args[0].Str())
		if err != nil {
			return value.Null, err
		}
		b, err := gtid.ParseSet(args[1].Str())
		return f(a, b), err
	}
}

// deadlineOf returns nil, which never comes, if there is no timeout or it is zero.
func deadlineOf(timeout []value.Value, function string) (<-chan time.Time, error) {
	switch {
	case len(timeout) > 0 && (timeout[0].IsNull() || timeout[0].Double() < 0):
		return nil, sqlerr.WrongArguments.New(function)
	case len(timeout) == 0 || timeout[0].Double() == 0:
		return nil, nil
	}
	return time.After(secondsAsDuration(timeout[0].Double())), nil
}

// awaitGTIDs gives 0 once the set has been executed, and 1 if the time runs out.
func awaitGTIDs(x expr.Invocation, args []value.Value) (value.Value, error) {
	set, err := gtid.ParseSet(args[0].String())
	if err != nil {
		return value.Null, err
	}
	deadline, err := deadlineOf(args[1:], "WAIT_FOR_EXECUTED_GTID_SET.")
	if err != nil {
		return value.Null, err
	}
	reached, err := x.Connection.AwaitGTIDs(set, deadline)
	return value.Bool(!reached), err
}

var sourcePosWait = strict(takes(asText, asInt, asDouble.optional(), asText.optional()), givesInt(21),
	func(x expr.Invocation, args []value.Value) (value.Value, error) {
		deadline, err := deadlineOf(args[2:], "SOURCE_POS_WAIT.")
		if err != nil || len(args) > 3 && args[3].Str() != "" {
			return value.Null, err
		}
		return x.Connection.AwaitSourcePosition(args[0].Str(), args[1].Int(), deadline)
	}).Volatile()
