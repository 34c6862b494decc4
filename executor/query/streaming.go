package query

import (
	"math"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

type valuesOperator struct {
	r    *Runtime
	node *plan.Values
	next int
}

func (v *valuesOperator) Open() error {
	v.next = 0
	return nil
}

func (v *valuesOperator) Next() (bool, error) {
	if v.next == len(v.node.Rows) {
		return false, nil
	}
	v.next++
	err := assignSlots(v.node.Slots, v.node.Rows[v.next-1], &v.r.Env)
	return err == nil, err
}

func (v *valuesOperator) Close() {}

type filter struct {
	Operator
	env        *expr.Env
	conditions []expr.Expr
}

func (f *filter) Next() (bool, error) {
	for {
		if ok, err := f.Operator.Next(); !ok || err != nil {
			return false, err
		}
		if ok, err := allHold(f.conditions, f.env); ok || err != nil {
			return ok, err
		}
	}
}

type gate struct {
	input      Operator
	env        *expr.Env
	conditions []expr.Expr
	open       bool
}

func (g *gate) Open() (err error) {
	g.open, err = allHold(g.conditions, g.env)
	if !g.open {
		return err
	}
	return g.input.Open()
}

func (g *gate) Next() (bool, error) {
	if !g.open {
		return false, nil
	}
	return g.input.Next()
}

func (g *gate) Close() { g.input.Close() }

type project struct {
	Operator
	env  *expr.Env
	node *plan.Project
}

func (p *project) Next() (bool, error) {
	if ok, err := p.Operator.Next(); !ok || err != nil {
		return false, err
	}
	err := assignSlots(p.node.Slots, p.node.Exprs, p.env)
	return err == nil, err
}

type limit struct {
	r     *Runtime
	node  *plan.Limit
	input Operator
	// The rows of the input numbered from offset up to end are yielded; read have been read.
	offset, end, read uint64
	exhausted         bool
}

// limitBounds returns the numbers of the first row that a Limit yields, and of the first after those.
func (r *Runtime) limitBounds(n *plan.Limit) (offset, end uint64, err error) {
	var bounds [2]uint64
	for i, e := range [...]expr.Expr{n.Offset, n.Count} {
		if e == nil {
			continue
		}
		v, err := e.Eval(&r.Env)
		if err != nil {
			return 0, 0, err
		}
		if !v.IsNull() {
			bounds[i] = uint64(r.Env.ToInt(v))
		}
		if v.Kind() != value.KindUint && int64(bounds[i]) < 0 {
			return 0, 0, sqlerr.ValueOutOfRange.New("unsigned integer", "EXECUTE")
		}
	}
	return bounds[0], bounds[0] + min(bounds[1], math.MaxUint64-bounds[0]), nil
}

func (l *limit) Open() (err error) {
	if l.offset, l.end, err = l.r.limitBounds(l.node); err != nil {
		return err
	}
	l.read, l.exhausted = 0, l.end == l.offset && !l.node.CountsAll
	if l.exhausted {
		return nil
	}
	return l.input.Open()
}

func (l *limit) Next() (ok bool, err error) {
	err = l.discardUpTo(l.offset)
	if !l.exhausted && l.read < l.end {
		if ok, err = l.input.Next(); ok && err == nil {
			l.read++
			return true, nil
		}
		l.exhausted = true
	}
	if l.node.CountsAll && err == nil {
		err = l.discardUpTo(math.MaxUint64)
	}
	if l.node.Outermost {
		l.r.FoundRows = l.read
	}
	return false, err
}

// discardUpTo passes over rows until so many have been read.
func (l *limit) discardUpTo(count uint64) error {
	if l.exhausted || l.read >= count {
		return nil
	}
	passed, err := discarderOf(l.input).discard(count - l.read)
	l.read += passed
	l.exhausted = l.read < count
	return err
}

func (l *limit) Close() { l.input.Close() }
