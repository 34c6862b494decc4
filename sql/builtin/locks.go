package builtin

import (
	"strings"
	"unicode/utf8"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var (
	errLockName = sqlerr.Define(3057, "42000", "Incorrect user-level lock name '%s'. The name is empty, NULL, "+
		"or can not be expressed in the current character-set.")
	errLockNameTooLong = sqlerr.Define(4163, "42000", "User-level lock name '%.192s' should not exceed %d characters.")
)

// lockFunctions serve the named locks that a connection holds until it releases them or ends.
var lockFunctions = map[string]expr.Function{
	"get_lock":     lockFunction(takes(asText, asInt), givesInt(1), getLock),
	"release_lock": lockFunction(takes(asText), givesInt(1), releaseLock),
	"is_free_lock": lockFunction(takes(asText), givesInt(1),
		func(c expr.Connection, name string, _ []value.Value) (value.Value, error) {
			_, held := c.LockHolder(name)
			return value.Bool(!held), nil
		}),
	"is_used_lock": lockFunction(takes(asText), givesUint(10),
		func(c expr.Connection, name string, _ []value.Value) (value.Value, error) {
			if holder, held := c.LockHolder(name); held {
				return value.Uint(holder), nil
			}
			return value.Null, nil
		}),
	"release_all_locks": information(counterType(true), func(x expr.Invocation) (value.Value, error) {
		return value.Uint(uint64(x.Connection.ReleaseAllLocks())), nil
	}).Volatile(),
}

// lockFunction checks the name in the first argument, and passes it in lower case.
func lockFunction[R any](
	sig signature, r result[R], f func(c expr.Connection, name string, rest []value.Value) (value.Value, error),
) expr.Function {
	return lenient(sig, r, func(x expr.Invocation, args []value.Value) (value.Value, error) {
		name := args[0].Str()
		if name == "" || !utf8.ValidString(name) {
			return value.Null, errLockName.New(args[0].String())
		}
		if utf8.RuneCountInString(name) > maxNameLength {
			return value.Null, errLockNameTooLong.New(name, maxNameLength)
		}
		return f(x.Connection, strings.ToLower(name), args[1:])
	}).Volatile()
}

func getLock(c expr.Connection, name string, rest []value.Value) (value.Value, error) {
	acquired, err := c.GetLock(name, secondsAsDuration(float64(rest[0].Int())))
	return value.Bool(acquired), err
}

// releaseLock gives 0 for another connection's lock, and NULL for one that nobody holds.
func releaseLock(c expr.Connection, name string, _ []value.Value) (value.Value, error) {
	if c.ReleaseLock(name) {
		return value.Bool(true), nil
	}
	if _, held := c.LockHolder(name); held {
		return value.Bool(false), nil
	}
	return value.Null, nil
}
