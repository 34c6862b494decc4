package execute

import (
	"cmp"
	"hash/maphash"
	"slices"
	"sync/atomic"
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
	t := textRun{frame: f, sql: sql, settings: s.PlanSettings(), shape: f.shape}
	// max_join_size judges by estimates, which must be those for the statement's own literals.
	if !s.Vars.BigSelects || !t.lift(0) {
		return parseAndRun()
	}
	x, err := t.find()
	switch {
	case err != nil:
		return value.Result{}, err
	case x != nil && x.accepts(t.args.Values, &t.settings):
		s.Conn.UseMemo(sql, &x.memo)
		return x.Execute(t.args.Values, out)
	case x != nil:
		return parseAndRun()
	}
	started := time.Now()
	result, err := parseAndRun()
	switch {
	case err != nil:
	case t.refused:
		f.shared.lessons.learn(t.shapeHash, neverPlanned) // the fault was the shape's, not the statement's
	case !s.ReturnsRows() || time.Since(started) < slowToCache:
		f.shared.markSeen(t.keyHash)
	}
	return result, err
}

// A textRun looks for the plan of one statement's shape.
type textRun struct {
	frame    *Frame
	sql      string
	settings bind.Settings

	shape parse.Shape
	kept  parse.OperandSet
	args  Arguments
	key   []byte
	// shapeHash is that of the shape in which no operand is kept.
	shapeHash, keyHash uint64
	// refused is set if no shape of the statement has a reusable plan.
	refused bool
}

// lift makes the shape and the key, and reports whether the statement has any.
func (t *textRun) lift(kept parse.OperandSet) bool {
	f := t.frame
	if !t.shape.Lift(t.sql, t.settings.Mode, kept) {
		return false
	}
	args, tooLong := liftedArguments(&t.shape, f.classes[:0], &t.settings.Settings)
	if tooLong != 0 {
		return t.lift(kept | tooLong)
	}
	t.kept, t.args, t.key = kept, args, appendContext(t.shape.Text, &t.settings, &args)
	t.shape.Text = t.key[:len(t.shape.Text)]
	if len(t.sql) <= keptBufferBytes {
		f.shape, f.classes = t.shape, args.classes
	}
	return true
}

// find returns the cached plan, or makes one for a shape that has recurred. It returns nil if there is none.
func (t *textRun) find() (*Executable, error) {
	f := t.frame
	if x, err := t.cached(); x != nil || err != nil {
		return x, err
	}
	t.shapeHash = maphash.Bytes(keySeed, t.shape.Text)
	switch kept := f.shared.lessons.of(t.shapeHash); {
	case kept == neverPlanned:
		return nil, nil
	case kept != 0:
		t.lift(kept)
		if x, err := t.cached(); x != nil || err != nil {
			return x, err
		}
	}
	t.keyHash = maphash.Bytes(keySeed, t.key)
	if !f.shared.wasSeen(t.keyHash) {
		return nil, nil
	}
	for {
		x, needed, err := t.compile()
		if x != nil && t.kept != 0 {
			f.shared.lessons.learn(t.shapeHash, t.kept)
		}
		if x != nil || err != nil || needed&^t.kept == 0 {
			t.refused = x == nil
			return x, err
		}
		t.lift(t.kept | needed)
	}
}

// cached returns the cached plan that suits the literals. Failing that, it leaves key at that of the plan to be made.
func (t *textRun) cached() (x *Executable, err error) {
	x, t.key, err = t.frame.cachedFor(t.key, t.args.Values)
	return x, err
}

// compile plans and caches the shape. For one that has no reusable plan it returns the operands whose keeping
// may help. Failing that, the statement is run as written, which also words any error in the user's own text.
func (t *textRun) compile() (*Executable, parse.OperandSet, error) {
	f := t.frame
	stmt, err := Parse(f.Stmt, t.settings.Mode, string(t.shape.Text))
	if err != nil || !f.IsPlanned(stmt.Node) || len(stmt.Warnings) > 0 || stmt.Overrides != nil {
		return nil, parse.AllOperands, nil //nolint:nilerr // see above
	}
	request := f.BindRequest(stmt, stmt.Node, t.args)
	var needed parse.OperandSet
	for i, operand := range t.shape.Operands {
		if operand != 0 {
			request.Params[i].Keep = func() { needed |= operand }
			request.Params[i].Assigned = operand&t.shape.Assigned != 0
		}
	}
	p, err := bind.Statement(f.Stmt.Environment(), request)
	for _, param := range request.Params {
		param.Keep = nil
	}
	switch {
	case err != nil:
		return nil, cmp.Or(needed, parse.AllOperands), f.Stmt.Fatal(err)
	case p.SingleUse:
		return nil, 0, nil
	case needed != 0:
		return nil, needed, nil
	}
	x, err := f.readyStatement(p, stmt.Node)
	if err != nil {
		return nil, 0, err
	}
	x.checked = slices.DeleteFunc(slices.Clone(request.Params), func(p *expr.Param) bool { return !p.HasChecks() })
	f.remember(t.key, x)
	return x, 0, nil
}

// shapeLessons remembers, by the hash of a shape, which of its operands must be kept. They
// only save time: whatever is kept, a plan is cached only if its binding needed no more.
type shapeLessons [4096]atomic.Uint64

// neverPlanned is the lesson for a statement that has no reusable plan in any shape.
const neverPlanned = ^parse.OperandSet(0)

func (l *shapeLessons) of(hash uint64) parse.OperandSet {
	if lesson := l[hash%uint64(len(l))].Load(); lesson>>32 == hash>>32 {
		return parse.OperandSet(lesson)
	}
	return 0
}

func (l *shapeLessons) learn(hash uint64, kept parse.OperandSet) {
	l[hash%uint64(len(l))].Store(hash>>32<<32 | uint64(kept))
}
