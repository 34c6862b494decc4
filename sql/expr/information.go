package expr

import (
	"io"
	"math"
	"strings"
	"time"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var errFoundRowsDeprecated = sqlerr.Define(1287, "HY000", "FOUND_ROWS() is deprecated and will be removed in a future release. Consider using COUNT(*) instead.")

const maxNameLength, maxAccountLength = 64, 288

var informationFunctions = map[string]builtin{
	"database":     systemText(maxNameLength, Connection.Database),
	"schema":       systemText(maxNameLength, Connection.Database),
	"user":         systemText(maxAccountLength, Connection.User),
	"session_user": systemText(maxAccountLength, Connection.User),
	"system_user":  systemText(maxAccountLength, Connection.User),
	"current_user": systemText(maxAccountLength, Connection.Account),
	// There are no roles, so none is ever active.
	"current_role": systemText(maxAccountLength, func(Connection) string { return "NONE" }),
	"version": information(systemTextType(maxNameLength).WithNotNull(true), func(x invocation) (value.Value, error) {
		return x.Connection.SystemVariable("version", true)
	}),
	"connection_id": information(counterType(true), func(x invocation) (value.Value, error) {
		return value.Uint(x.Connection.ConnectionID()), nil
	}),
	"row_count": information(counterType(false), func(x invocation) (value.Value, error) {
		return value.Int(x.Connection.RowCount()), nil
	}),
	"found_rows": information(counterType(false), func(x invocation) (value.Value, error) {
		x.Warn(errFoundRowsDeprecated.New())
		return value.Int(int64(x.Connection.FoundRows())), nil
	}),
	"last_insert_id": takes(asBits.optional()).define(bindLastInsertID),
	"benchmark":      takes(asInt, asAny).define(bindBenchmark).volatile(),
	"sleep":          lenient(takes(asDouble), givesInt(21), sleep).volatile(),
	"load_file":      strict(takes(asBytes), givesBytes(fixedLength(unknownLength)), loadFile).volatile(),
}

func information(t *value.Type, read func(x invocation) (value.Value, error)) builtin {
	return lenient(takes(), givesValue(fixedType(t)), func(x invocation, _ []value.Value) (value.Value, error) {
		return read(x)
	}).perStatement()
}

func counterType(unsigned bool) *value.Type { return intType(21, unsigned).WithNotNull(true) }

func systemTextType(length int) *value.Type {
	return &value.Type{Code: value.TypeVarchar, Length: length, Collation: value.CollationSystem, Coercibility: value.CoercibilitySystem}
}

// systemText gives NULL for an empty name.
func systemText(length int, read func(Connection) string) builtin {
	return information(systemTextType(length), func(x invocation) (value.Value, error) {
		if name := read(x.Connection); name != "" {
			return value.Text(name), nil
		}
		return value.Null, nil
	})
}

func bindLastInsertID(b *binding) (Expr, error) {
	b.volatility = PerStatement
	if len(b.args) > 0 {
		b.volatility = Volatile
	}
	return b.call(counterType(true).WithNotNull(all(b.args, isNotNull)), leniently(func(x invocation, args []value.Value) (value.Value, error) {
		if len(args) == 0 {
			return value.Uint(x.Connection.LastInsertID()), nil
		}
		x.Connection.SetLastInsertID(args[0].Uint())
		if args[0].IsNull() {
			return value.Null, nil
		}
		return value.Uint(args[0].Uint()), nil
	})), nil
}

func bindBenchmark(b *binding) (Expr, error) {
	return b.call(intType(1, false), singly(func(x invocation, count value.Value) (value.Value, error) {
		if count.Int() < 0 {
			x.Warn(errUnreadableArgument.New("count", count.String(), "benchmark"))
			return value.Null, nil
		}
		for range count.Int() {
			if err := x.interruption(); err != nil {
				return value.Null, err
			}
			if _, err := x.call.Args[1].Eval(x.Env); err != nil {
				return value.Null, err
			}
		}
		return value.Int(0), nil
	})), nil
}

// sleep gives 1 if it is interrupted. The statement fails only if it has more to do.
func sleep(x invocation, args []value.Value) (value.Value, error) {
	if args[0].IsNull() || args[0].Double() < 0 {
		err := sqlerr.WrongArguments.New("sleep.")
		if x.Mode.Has(value.ModeStrict) {
			return value.Null, err
		}
		x.Warn(err)
		return value.Int(0), nil
	}
	select {
	case <-time.After(secondsAsDuration(args[0].Double())):
		return value.Int(0), nil
	case <-x.Cancel.Done():
		return value.Int(1), nil
	}
}

// loadFile gives NULL for a file that cannot be read, whatever the reason.
func loadFile(x invocation, args []value.Value) (value.Value, error) {
	file, err := x.Connection.OpenFile(args[0].Str())
	if err != nil {
		return value.Null, nil
	}
	defer file.Close() //nolint:errcheck // it was only read
	var content strings.Builder
	if _, err := io.Copy(&content, io.LimitReader(file, int64(x.maxPacket())+1)); err != nil {
		return value.Null, nil
	}
	return x.boundedText(content.String()), nil
}

func secondsAsDuration(seconds float64) time.Duration {
	return time.Duration(max(min(seconds, math.MaxInt32), -1) * float64(time.Second))
}
