package expr

import (
	"context"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/interrupt"
)

// Two limits bound what functions build. No result passes max_allowed_packet,
// and the results that an execution holds together do not pass half its
// memory quota. The other half is for the operators.
const (
	// DefaultMaxPacket and defaultQuota serve what is computed without a connection.
	DefaultMaxPacket = 64 << 20
	defaultQuota     = 1 << 30

	// smallResult is the most bytes of a result that is not worth counting.
	smallResult = 256
	// LargeResult is the size from which building a result is a long step, after which KILL is heeded.
	LargeResult = 1 << 20
	// uncountedBytes is how much an execution may build, in results that are not large,
	// before it is asked what it still holds.
	uncountedBytes = 64 << 20
)

// MaxPacket is the most bytes that a result may have.
func (x Invocation) MaxPacket() int {
	if x.Connection == nil {
		return DefaultMaxPacket
	}
	return x.Connection.MaxAllowedPacket()
}

// TooLarge reports, with a warning, that a result of this many bytes must be NULL.
func (x Invocation) TooLarge(size int64) bool {
	limit := x.MaxPacket()
	if size <= int64(limit) {
		return false
	}
	x.BadData(sqlerr.ResultTooLarge.New(x.Call.Name, limit))
	return true
}

// BoundedText is text, or NULL if s is too large.
func (x Invocation) BoundedText(s string) value.Value {
	if x.TooLarge(int64(len(s))) {
		return value.Null
	}
	return x.Text(s)
}

// Interruption returns the error of a statement that has been killed or has timed out.
func (env *Env) Interruption() error { return context.Cause(env.Lifetime()) }

// Lifetime returns a context that ends with the statement.
func (env *Env) Lifetime() context.Context {
	if env.Cancel == nil {
		return context.Background()
	}
	return env.Cancel
}

// impatient ends every long computation at its first check. Binding cannot be killed, so it starts none.
var impatient = func() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}()

// mayBeLarge reports whether the values of a type are worth counting.
func mayBeLarge(t *value.Type) bool {
	return t.Code == value.TypeJSON || t.IsString() && t.MaxBytes() > smallResult
}

// metered counts the results of a call against the memory quota.
func metered(c *Call, eval Evaluator) Evaluator {
	return func(env *Env) (value.Value, error) {
		v, err := eval(env)
		if size := len(v.Str()); size > smallResult && err == nil {
			err = Invocation{env, c}.charge(size)
		}
		return v, err
	}
}

// charge relies on each call having one result in use at a time. The sum of the
// latest sizes then bounds what evaluation holds, however the calls are arranged.
func (x Invocation) charge(size int) error {
	if size >= LargeResult {
		if err := x.Interruption(); err != nil {
			return err
		}
	}
	s := &x.Scratch
	s.built += size
	if s.built <= uncountedBytes && size < LargeResult {
		return nil
	}
	n := s.note(x.Call)
	s.held, n.size = s.held+size-n.size, size
	if s.held > uncountedBytes && s.held > x.quota()/2 {
		return sqlerr.MemoryQuota.New()
	}
	if x.Memory == nil {
		return nil
	}
	return x.Memory.HoldResults(s.held)
}

func (x Invocation) quota() int {
	if x.Connection != nil {
		if quota, err := x.Connection.SystemVariable("tidb_mem_quota_query", false); err == nil && quota.Int() > 0 {
			return int(quota.Int())
		}
	}
	return defaultQuota
}

// Pace returns what a long search needs to end with the statement.
func (env *Env) Pace() interrupt.Pace { return interrupt.Pace{Cancel: env.Lifetime()} }
