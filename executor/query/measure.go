package query

import (
	"time"

	"github.com/percolite/percolite/sql/plan"
)

// A Measurement is what one operator did, for EXPLAIN ANALYZE.
type Measurement struct {
	Loops, Rows int
	// UntilFirst is the time from each opening to its first row, and spent is all of it.
	UntilFirst, Spent time.Duration
}

// A measure wraps an operator to record that.
type measure struct {
	Operator
	Measurement
	beforeFirst bool
}

// Measured returns what the operator of n did, or nil if it was never built.
func (r *Runtime) Measured(n plan.Node) *Measurement {
	if m := r.measures[n]; m != nil {
		return &m.Measurement
	}
	return nil
}

// Measure makes the operators that are built from now on record their rows and times.
func (r *Runtime) Measure() { r.measures = map[plan.Node]*measure{} }

func (r *Runtime) newMeasure(n plan.Node) Operator {
	m := &measure{Operator: r.newOperator(n)}
	r.measures[n] = m
	if filter, ok := n.(*plan.Filter); ok && r.measures[filter.Input] == nil {
		r.measures[filter.Input] = m // one operator does the work of both
	}
	return m
}

func (m *measure) Open() error {
	m.Loops++
	m.beforeFirst = true
	defer m.charge(time.Now())
	return m.Operator.Open()
}

func (m *measure) Next() (bool, error) {
	start := time.Now()
	ok, err := m.Operator.Next()
	if ok {
		m.Rows++
	}
	m.charge(start)
	m.beforeFirst = false
	return ok, err
}

func (m *measure) charge(start time.Time) {
	elapsed := time.Since(start)
	m.Spent += elapsed
	if m.beforeFirst {
		m.UntilFirst += elapsed
	}
}
