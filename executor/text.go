package executor

import (
	"hash/maphash"
	"slices"
	"time"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/wire"
)

// A query that runs longer than slowToCache gains nothing from a cached plan,
// and may gain much from one made for its own constants.
const slowToCache = 5 * time.Millisecond

// keptBufferBytes is the largest statement whose buffers a connection keeps for the next.
const keptBufferBytes = 16 << 10

// runText runs a statement sent as text. One whose shape recurs, with other
// literals or the same, runs from a cached plan and is not parsed at all.
func (c *connection) runText(sql string, out wire.Output) (wire.Result, error) {
	s := c.session
	key, literals, liftable := parse.Parameterize(sql, s.Vars.Mode, c.key[:0], c.literals.values[:0])
	// max_join_size judges by estimates, which must be those for the statement's own literals.
	if !liftable || !s.Vars.BigSelects {
		return c.parseAndRun(sql, out)
	}
	shapeLength := len(key)
	settings := s.PlanSettings()
	args := liftedArguments(literals, c.literals.classes[:0], &settings.Settings)
	key = appendContext(key, &settings, &args)
	if len(sql) <= keptBufferBytes {
		c.key, c.literals = key, args
	}

	x, err := c.cached(key)
	var hash uint64
	if x == nil && err == nil {
		hash = maphash.Bytes(keySeed, key)
		if c.engine.plans.wasSeen(hash) {
			x, err = c.compileShape(key, shapeLength, args)
		}
	}
	switch {
	case err != nil:
		return wire.Result{}, err
	case x != nil && x.accepts(literals, &settings):
		return x.execute(literals, out)
	case x != nil:
		return c.parseAndRun(sql, out)
	}
	started := time.Now()
	result, err := c.parseAndRun(sql, out)
	if err == nil && (!c.sentRows || time.Since(started) < slowToCache) {
		c.engine.plans.markSeen(hash)
	}
	return result, err
}

// compileShape plans and caches the shape that key begins with. It returns nil for one that has no
// reusable plan. Its statement is then run as written, which also words any error in the user's own text.
func (c *connection) compileShape(key []byte, shapeLength int, args arguments) (*executable, error) {
	stmt, err := c.parse(string(key[:shapeLength]))
	if err != nil || !hasPlan(stmt.Node) || len(stmt.Warnings) > 0 {
		return nil, nil //nolint:nilerr // see above
	}
	request := c.bindRequest(stmt, stmt.Node, args)
	p, err := plan.Bind(c.session, request)
	if err != nil {
		return nil, c.session.Fatal(err)
	}
	if p.SingleUse {
		return nil, nil
	}
	x, err := c.readyStatement(p, stmt.Node)
	if err != nil {
		return nil, err
	}
	x.checked = slices.DeleteFunc(slices.Clone(request.Params), func(p *expr.Param) bool { return !p.HasChecks() })
	c.remember(key, x)
	return x, nil
}

func (c *connection) parseAndRun(sql string, out wire.Output) (wire.Result, error) {
	stmt, err := c.parseOrRecall(sql)
	if err != nil {
		return wire.Result{}, err
	}
	if stmt.Params > 0 {
		return wire.Result{}, errUnboundParameter.New()
	}
	return c.run(&request{connection: c, stmt: stmt, out: out})
}

// A recalled statement is one that has no plan to cache, and that clients repeat around each transaction.
type recalled struct {
	sql  string
	mode value.Mode
	stmt *parse.Statement
}

const longestRecalled = 64

func (c *connection) parseOrRecall(sql string) (*parse.Statement, error) {
	mode := c.session.Vars.Mode
	for _, r := range c.recent {
		if r.stmt != nil && r.sql == sql && r.mode == mode {
			return r.stmt, nil
		}
	}
	stmt, err := c.parse(sql)
	if err != nil || len(sql) > longestRecalled {
		return stmt, err
	}
	switch stmt.Node.(type) {
	case *parse.Begin, *ast.CommitStmt, *ast.RollbackStmt, *parse.SetTransaction, *parse.Set:
		copy(c.recent[1:], c.recent[:])
		c.recent[0] = recalled{sql, mode, stmt}
	}
	return stmt, nil
}
