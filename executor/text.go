package executor

import (
	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/usage"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/wire"
)

// runText runs a statement from its text, in any frame.
func (c *connection) runText(f *execute.Frame, sql string, out wire.Output) (value.Result, error) {
	parseAndRun := func() (value.Result, error) {
		stmt, err := c.parse(sql)
		if err != nil {
			return value.Result{}, err
		}
		if stmt.Params > 0 {
			return value.Result{}, errUnboundParameter.New()
		}
		return withHints(f, stmt, func() (value.Result, error) {
			return c.dispatch(&execute.Request{Frame: f, Parsed: stmt, Out: out})
		})
	}
	if f.Stmt.Log.Diverts() {
		return parseAndRun()
	}
	return f.RunText(sql, out, parseAndRun)
}

// withHints runs a statement under the values of its SET_VAR hints. As in MySQL, those inside a SET have no effect.
func withHints(f *execute.Frame, stmt *parse.Statement, run func() (value.Result, error)) (value.Result, error) {
	if _, sets := stmt.Node.(*parse.Set); sets || stmt.Overrides == nil {
		return run()
	}
	return f.Stmt.WithOverrides(stmt.Overrides, run)
}

// A cachedTree is a statement that has no plan to cache, and that clients repeat around each transaction.
type cachedTree struct {
	sql  string
	mode value.Mode
	stmt *parse.Statement
	memo *usage.Memo
}

const longestCachedTree = 64

func (c *connection) parse(sql string) (*parse.Statement, error) {
	mode := c.session.Vars.Mode
	for _, cached := range c.recent {
		if cached.stmt != nil && cached.sql == sql && cached.mode == mode {
			c.frame.Stmt.Conn.UseMemo(sql, cached.memo)
			return cached.stmt, nil
		}
	}
	stmt, err := execute.Parse(c.frame.Stmt, mode, sql)
	if err == nil && len(sql) <= longestCachedTree && c.engine.kinds.of(stmt.Node).has(repeated) {
		copy(c.recent[1:], c.recent[:])
		c.recent[0] = cachedTree{sql, mode, stmt, new(usage.Memo)}
	}
	return stmt, err
}
