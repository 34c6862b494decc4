package query

import (
	"maps"
	"slices"

	"github.com/percolite/percolite/executor/usage"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

// sharedRows are the rows of a derived table or a common table expression that is computed once in an execution.
// They all have the empty key.
type sharedRows struct {
	rows     recordTable
	complete bool
	// initializer is a mention of a table that must come before others, and started is set once it has been opened.
	initializer *sharedTable
	started     bool
}

// sharedTable is one mention of such a table. The first to be opened computes the rows for all.
type sharedTable struct {
	r      *Runtime
	slots  []int
	input  Operator
	shared *sharedRows
	cursor recordTable
}

func (r *Runtime) newSharedTable(n *plan.SetOperation, input Operator) Operator {
	if r.shared == nil {
		r.shared = map[int]*sharedRows{}
	}
	shared := r.shared[n.Shared]
	if shared == nil {
		shared = &sharedRows{rows: recordTable{r: r}}
		r.shared[n.Shared] = shared
	}
	t := &sharedTable{r: r, slots: n.Slots, input: input, shared: shared}
	if n.Initializes && shared.initializer == nil {
		shared.initializer = t
	}
	return t
}

// initialize computes the tables that only set variables, in the order in which they were written.
func (r *Runtime) initialize() error {
	for _, id := range slices.Sorted(maps.Keys(r.shared)) {
		if s := r.shared[id]; s.initializer != nil && !s.started {
			s.started = true
			if err := s.initializer.fill(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *sharedTable) Open() error {
	if !t.shared.complete {
		t.r.Meter.Add(usage.TmpTables, 1)
		if err := t.r.initialize(); err != nil {
			return err
		}
		if err := t.fill(); err != nil {
			return err
		}
	}
	t.cursor = t.shared.rows.reader()
	t.cursor.seek(nil)
	return nil
}

func (t *sharedTable) fill() error {
	if t.shared.complete {
		return nil
	}
	var row []byte
	err := eachRow(t.input, func() error {
		row = row[:0]
		for _, slot := range t.slots {
			row = t.r.Env.Slots[slot].AppendRaw(row)
		}
		return t.shared.rows.add(nil, row)
	})
	if err != nil {
		return err
	}
	t.shared.complete = true
	return t.shared.rows.finish()
}

func (t *sharedTable) Next() (bool, error) {
	row, ok, err := t.cursor.next()
	if !ok || err != nil {
		return false, err
	}
	for _, slot := range t.slots {
		t.r.Env.Slots[slot], row = value.DecodeRaw(row)
	}
	return true, t.r.checkCancel()
}

// Close keeps the rows: Runtime.Finish releases them.
func (t *sharedTable) Close() { t.cursor = recordTable{} }

func (s *sharedRows) forget() {
	s.rows.release()
	s.complete, s.started = false, false
}
