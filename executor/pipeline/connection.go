package pipeline

import (
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/value"
)

// workerVariables are the session's variables that immutable functions read.
var workerVariables = []string{"default_week_format", "lc_time_names", "tidb_mem_quota_query"}

// A frozenConnection is what workers see of the connection, where a stored function may set variables meanwhile.
type frozenConnection struct {
	expr.Connection
	maxPacket int
	variables map[string]value.Value
}

func freeze(c expr.Connection) (_ expr.Connection, err error) {
	frozen := &frozenConnection{Connection: c, maxPacket: c.MaxAllowedPacket(), variables: map[string]value.Value{}}
	for _, name := range workerVariables {
		if frozen.variables[name], err = c.SystemVariable(name, false); err != nil {
			return nil, err
		}
	}
	return frozen, nil
}

func (c *frozenConnection) MaxAllowedPacket() int { return c.maxPacket }

func (c *frozenConnection) SystemVariable(name string, global bool) (value.Value, error) {
	if v, ok := c.variables[name]; ok && !global {
		return v, nil
	}
	return c.Connection.SystemVariable(name, global)
}
