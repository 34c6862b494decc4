package query

import (
	"time"

	"github.com/percolite/percolite/sql/plan"
)

// A measure wraps an operator to record what it does, for EXPLAIN ANALYZE.
type measure struct {
	Operator
	loops, rows int
	// untilFirst is the time from each opening to its first row, and spent is all of it.
	untilFirst, spent time.Duration
	beforeFirst       bool
}

// Measure makes the operators that are built from now on record their rows and times, for Explain.
func (r *Runtime) Measure() { r.measures = map[plan.Node]*measure{} }

func (r *Runtime) newMeasure(n plan.Node) Operator {
	m := &measure{Operator: r.newOperator(n)}
	r.measures[n] = m
	return m
}

func (m *measure) Open() error {
	m.loops++
	m.beforeFirst = true
	defer m.charge(time.Now())
	return m.Operator.Open()
}

func (m *measure) Next() (bool, error) {
	start := time.Now()
	ok, err := m.Operator.Next()
	if ok {
		m.rows++
	}
	m.charge(start)
	m.beforeFirst = false
	return ok, err
}

func (m *measure) charge(start time.Time) {
	elapsed := time.Since(start)
	if m.spent += elapsed; m.beforeFirst {
		m.untilFirst += elapsed
	}
}
