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
	// defaultMaxPacket and defaultQuota serve what is computed without a connection.
	defaultMaxPacket = 64 << 20
	defaultQuota     = 1 << 30

	// smallResult is the most bytes of a result that is not worth counting.
	smallResult = 256
	// largeResult is the size from which building a result is a long step, after which KILL is heeded.
	largeResult = 1 << 20
	// uncountedBytes is how much an execution may build, in results that are not large,
	// before it is asked what it still holds.
	uncountedBytes = 64 << 20
)

func (x invocation) maxPacket() int {
	if x.Connection == nil {
		return defaultMaxPacket
	}
	return x.Connection.MaxAllowedPacket()
}

// tooLarge reports, with a warning, that a result of this many bytes must be NULL.
func (x invocation) tooLarge(size int64) bool {
	limit := x.maxPacket()
	if size <= int64(limit) {
		return false
	}
	x.BadData(sqlerr.ResultTooLarge.New(x.call.Name, limit))
	return true
}

// boundedText is text, or NULL if s is too large.
func (x invocation) boundedText(s string) value.Value {
	if x.tooLarge(int64(len(s))) {
		return value.Null
	}
	return x.text(s)
}

// interruption returns the error of a statement that has been killed or has timed out.
func (env *Env) interruption() error { return context.Cause(env.lifetime()) }

func (env *Env) lifetime() context.Context {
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
func metered(c *Call, eval evaluator) evaluator {
	return func(env *Env) (value.Value, error) {
		v, err := eval(env)
		if size := len(v.Str()); size > smallResult && err == nil {
			err = invocation{env, c}.charge(size)
		}
		return v, err
	}
}

// charge relies on each call having one result in use at a time. The sum of the
// latest sizes then bounds what evaluation holds, however the calls are arranged.
func (x invocation) charge(size int) error {
	if size >= largeResult {
		if err := x.interruption(); err != nil {
			return err
		}
	}
	s := &x.Scratch
	if s.built += size; s.built <= uncountedBytes && size < largeResult {
		return nil
	}
	n := s.note(x.call)
	s.held, n.size = s.held+size-n.size, size
	if s.held > uncountedBytes && s.held > x.quota()/2 {
		return sqlerr.MemoryQuota.New()
	}
	if x.Memory == nil {
		return nil
	}
	return x.Memory.HoldResults(s.held)
}

func (x invocation) quota() int {
	if x.Connection != nil {
		if quota, err := x.Connection.SystemVariable("tidb_mem_quota_query", false); err == nil && quota.Int() > 0 {
			return int(quota.Int())
		}
	}
	return defaultQuota
}

func (env *Env) pace() interrupt.Pace { return interrupt.Pace{Cancel: env.lifetime()} }
