package builtin

import (
	"io"
	"math"
	"strings"
	"time"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var errFoundRowsDeprecated = sqlerr.Define(1287, "HY000",
	"FOUND_ROWS() is deprecated and will be removed in a future release. Consider using COUNT(*) instead.")

const maxNameLength, maxAccountLength = 64, 288

var informationFunctions = map[string]expr.Function{
	"database":      systemText(maxNameLength, expr.Connection.Database),
	"schema":        systemText(maxNameLength, expr.Connection.Database),
	"user":          systemText(maxAccountLength, expr.Connection.User),
	"session_user":  systemText(maxAccountLength, expr.Connection.User),
	"system_user":   systemText(maxAccountLength, expr.Connection.User),
	"current_user":  systemText(maxAccountLength, expr.Connection.Account),
	"current_role":  systemText(unknownLength, expr.Connection.Roles),
	"roles_graphml": systemText(unknownLength, expr.Connection.RoleGraph),
	"version": information(systemTextType(maxNameLength).WithNotNull(true), func(x expr.Invocation) (value.Value, error) {
		return x.Connection.SystemVariable("version", true)
	}),
	"connection_id": information(counterType(true), func(x expr.Invocation) (value.Value, error) {
		return value.Uint(x.Connection.ConnectionID()), nil
	}),
	"row_count": information(counterType(false), func(x expr.Invocation) (value.Value, error) {
		return value.Int(x.Connection.RowCount()), nil
	}),
	"found_rows": information(counterType(false), func(x expr.Invocation) (value.Value, error) {
		x.Warn(errFoundRowsDeprecated.New())
		return value.Int(int64(x.Connection.FoundRows())), nil
	}),
	"last_insert_id": takes(asBits.optional()).define(bindLastInsertID),
	"benchmark":      takes(asInt, asAny).define(bindBenchmark).Volatile(),
	"sleep":          lenient(takes(asDouble), givesInt(21), sleep).Volatile(),
	"load_file":      strict(takes(asBytes), givesBytes(fixedLength(unknownLength)), loadFile).Volatile(),
}

func information(t *value.Type, read func(x expr.Invocation) (value.Value, error)) expr.Function {
	return lenient(takes(), givesValue(fixedType(t)), func(x expr.Invocation, _ []value.Value) (value.Value, error) {
		return read(x)
	}).PerStatement()
}

func counterType(unsigned bool) *value.Type { return expr.IntType(21, unsigned).WithNotNull(true) }

func systemTextType(length int) *value.Type {
	return &value.Type{
		Code: value.TypeVarchar, Length: length, Collation: value.CollationSystem, Coercibility: value.CoercibilitySystem,
	}
}

// systemText gives NULL for an empty name.
func systemText(length int, read func(expr.Connection) string) expr.Function {
	return information(systemTextType(length), func(x expr.Invocation) (value.Value, error) {
		if name := read(x.Connection); name != "" {
			return value.Text(name), nil
		}
		return value.Null, nil
	})
}

func bindLastInsertID(b *expr.Binding) (expr.Expr, error) {
	b.Volatility = expr.PerStatement
	if len(b.Args) > 0 {
		b.Volatility = expr.Volatile
	}
	return b.Finish(counterType(true).WithNotNull(expr.All(b.Args, expr.IsNotNull)),
		expr.Leniently(func(x expr.Invocation, args []value.Value) (value.Value, error) {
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

func bindBenchmark(b *expr.Binding) (expr.Expr, error) {
	return b.Finish(expr.IntType(1, false), expr.Singly(func(x expr.Invocation, count value.Value) (value.Value, error) {
		if count.Int() < 0 {
			x.Warn(errUnreadableArgument.New("count", count.String(), "benchmark"))
			return value.Null, nil
		}
		for range count.Int() {
			if err := x.Interruption(); err != nil {
				return value.Null, err
			}
			if _, err := x.Call.Args[1].Eval(x.Env); err != nil {
				return value.Null, err
			}
		}
		return value.Int(0), nil
	})), nil
}

// sleep gives 1 if it is interrupted. The statement fails only if it has more to do.
func sleep(x expr.Invocation, args []value.Value) (value.Value, error) {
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
func loadFile(x expr.Invocation, args []value.Value) (value.Value, error) {
	file, err := x.Connection.OpenFile(args[0].Str())
	if err != nil {
		return value.Null, nil
	}
	defer file.Close() //nolint:errcheck // it was only read
	var content strings.Builder
	if _, err := io.Copy(&content, io.LimitReader(file, int64(x.MaxPacket())+1)); err != nil {
		return value.Null, nil
	}
	return x.BoundedText(content.String()), nil
}

func secondsAsDuration(seconds float64) time.Duration {
	return time.Duration(max(min(seconds, math.MaxInt32), -1) * float64(time.Second))
}
