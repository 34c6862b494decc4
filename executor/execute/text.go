package execute

import (
	"hash/maphash"
	"slices"
	"time"

	"github.com/percolite/percolite/sql/bind"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/value"
)

// A query that runs longer than slowToCache gains nothing from a cached plan,
// and may gain much from one made for its own constants.
const slowToCache = 5 * time.Millisecond

// keptBufferBytes is the largest statement whose buffers a frame keeps for the next.
const keptBufferBytes = 16 << 10

// RunText runs a statement sent as text. One whose shape recurs, with other literals or the
// same, runs from a cached plan and is not parsed at all. Any other is left to parseAndRun.
func (f *Frame) RunText(sql string, out Sink, parseAndRun func() (value.Result, error)) (value.Result, error) {
	s := f.Stmt
	key, literals, liftable := parse.Parameterize(sql, s.Vars.Mode, f.key[:0], f.literals.Values[:0])
	// max_join_size judges by estimates, which must be those for the statement's own literals.
	if !liftable || !s.Vars.BigSelects {
		return parseAndRun()
	}
	shapeLength := len(key)
	settings := s.PlanSettings()
	args := liftedArguments(literals, f.literals.classes[:0], &settings.Settings)
	key = appendContext(key, &settings, &args)
	if len(sql) <= keptBufferBytes {
		f.key, f.literals = key, args
	}

	x, err := f.cached(key)
	var hash uint64
	if x == nil && err == nil {
		hash = maphash.Bytes(keySeed, key)
		if f.shared.wasSeen(hash) {
			x, err = f.compileShape(key, shapeLength, args)
		}
	}
	switch {
	case err != nil:
		return value.Result{}, err
	case x != nil && x.accepts(literals, &settings):
		return x.Execute(literals, out)
	case x != nil:
		return parseAndRun()
	}
	started := time.Now()
	result, err := parseAndRun()
	if err == nil && (!s.ReturnsRows() || time.Since(started) < slowToCache) {
		f.shared.markSeen(hash)
	}
	return result, err
}

// compileShape plans and caches the shape that key begins with. It returns nil for one that has no
// reusable plan. Its statement is then run as written, which also words any error in the user's own text.
func (f *Frame) compileShape(key []byte, shapeLength int, args Arguments) (*Executable, error) {
	stmt, err := Parse(f.Stmt, f.Stmt.Vars.Mode, string(key[:shapeLength]))
	if err != nil || !f.IsPlanned(stmt.Node) || len(stmt.Warnings) > 0 {
		return nil, nil //nolint:nilerr // see above
	}
	request := f.BindRequest(stmt, stmt.Node, args)
	p, err := bind.Statement(f.Stmt.Environment(), request)
	if err != nil {
		return nil, f.Stmt.Fatal(err)
	}
	if p.SingleUse {
		return nil, nil
	}
	x, err := f.readyStatement(p, stmt.Node)
	if err != nil {
		return nil, err
	}
	x.checked = slices.DeleteFunc(slices.Clone(request.Params), func(p *expr.Param) bool { return !p.HasChecks() })
	f.remember(key, x)
	return x, nil
}
