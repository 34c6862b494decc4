package query

import "github.com/percolite/percolite/sql/plan"

// sharedRows are the rows of a common table expression that is computed once in an execution.
type sharedRows struct {
	rowBuffer
	complete bool
}

// sharedTable is one mention of such a table. The first to be opened computes the rows for all.
type sharedTable struct {
	bufferReader
	input  Operator
	shared *sharedRows
}

func (r *Runtime) newSharedTable(n *plan.SetOperation, input Operator) Operator {
	if r.shared == nil {
		r.shared = map[int]*sharedRows{}
	}
	shared := r.shared[n.Shared]
	if shared == nil {
		shared = &sharedRows{rowBuffer: rowBuffer{runtime: r, slots: n.Slots}}
		r.shared[n.Shared] = shared
	}
	return &sharedTable{bufferReader: bufferReader{Runtime: r, slots: n.Slots, rows: &shared.rowBuffer}, input: input, shared: shared}
}

func (t *sharedTable) Open() error {
	if !t.shared.complete {
		t.shared.slots = t.slots
		if err := eachRow(t.input, t.shared.add); err != nil {
			return err
		}
		t.shared.complete = true
	}
	return t.bufferReader.Open()
}

func (s *sharedRows) forget() {
	s.release()
	s.complete = false
}
