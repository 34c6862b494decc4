package query

import (
	"slices"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

// materialize keeps the rows of its input in a hash table, until the execution
// ends or the outer values that they were computed from change.
type materialize struct {
	r     *Runtime
	node  *plan.Materialize
	input Operator

	built bool
	outer []value.Value
	// matches holds the rows by key. The other two serve NullAware, under the empty key:
	// unknown has the rows with a NULL key, and all has every row.
	matches, unknown, all recordTable
	// columns takes the place of all three if it has a cursor.
	columns heldColumns

	// reading yields the present rows, and unknown follows it if thenUnknown is set.
	reading     *recordTable
	thenUnknown bool
	key, row    []byte
}

func newMaterialize(r *Runtime, n *plan.Materialize) Operator {
	if r.part != nil {
		held := r.part.held[n]
		return &materialize{r: r, node: n, built: true, matches: held.matches.reader(), columns: held.columns.reader()}
	}
	m := &materialize{r: r, node: n, input: r.Build(n.Input)}
	m.matches.r, m.unknown.r, m.all.r = r, r, r
	r.holders = append(r.holders, m)
	return m
}

func (m *materialize) Open() error {
	if !m.isCurrent() {
		if err := m.build(false); err != nil {
			return err
		}
	}
	if m.columns.cursor != nil {
		return m.seekColumns()
	}
	m.reading, m.thenUnknown = nil, false
	if m.matches.count+m.unknown.count == 0 {
		return nil
	}
	hasNull, err := m.encodeKey(m.node.Probes)
	switch {
	case err != nil:
	case !hasNull:
		m.reading, m.thenUnknown = &m.matches, m.unknown.count > 0
		m.matches.seek(m.key)
	case m.node.NullAware:
		m.reading = &m.all
		m.all.seek(nil)
	}
	return err
}

func (m *materialize) isCurrent() bool {
	for i := range m.outer {
		if m.outer[i] != m.r.Env.Slots[m.node.Outer[i]] {
			return false
		}
	}
	return m.built
}

// encodeKey sets m.key from exprs.
func (m *materialize) encodeKey(exprs []expr.Expr) (hasNull bool, err error) {
	m.key, hasNull, err = appendJoinKey(m.key[:0], exprs, &m.r.Env)
	return hasNull, err
}

// build keeps the rows. probed is set if a pipeline will probe them.
func (m *materialize) build(probed bool) error {
	m.release()
	built, err := m.buildColumns(probed)
	if !built && err == nil {
		err = m.buildRecords()
	}
	if err != nil {
		return err
	}
	for _, slot := range m.node.Outer {
		m.outer = append(m.outer, m.r.Env.Slots[slot])
	}
	m.built = true
	return nil
}

func (m *materialize) buildRecords() error {
	if err := eachRow(m.input, m.keepRow); err != nil {
		return err
	}
	for _, table := range [...]*recordTable{&m.matches, &m.unknown, &m.all} {
		if err := table.finish(); err != nil {
			return err
		}
	}
	return nil
}

func (m *materialize) keepRow() error {
	hasNull, err := m.encodeKey(m.node.Keys)
	if err != nil {
		return err
	}
	m.row = m.row[:0]
	for _, slot := range m.node.Kept {
		m.row = m.r.Env.Slots[slot].AppendRaw(m.row)
	}
	// Against a single key, any one row that makes the equality unknown is as good as all.
	keeps := func(t *recordTable) bool {
		return m.node.NullAware && (len(m.node.Keys) > 1 || len(m.node.Keys) == 1 && t.count == 0)
	}
	if !hasNull {
		err = m.matches.add(m.key, m.row)
	} else if keeps(&m.unknown) {
		err = m.unknown.add(nil, m.row)
	}
	if err == nil && keeps(&m.all) {
		err = m.all.add(nil, m.row)
	}
	return err
}

func (m *materialize) Next() (bool, error) {
	if cursor := m.columns.cursor; cursor != nil {
		return cursor.Next(m.r.Env.Slots), m.r.checkCancel()
	}
	for m.reading != nil {
		row, ok, err := m.reading.next()
		if err != nil {
			return false, err
		}
		if ok {
			for _, slot := range m.node.Kept {
				m.r.Env.Slots[slot], row = value.DecodeRaw(row)
			}
			return true, m.r.checkCancel()
		}
		m.reading = nil
		if m.thenUnknown {
			m.reading, m.thenUnknown = &m.unknown, false
			m.unknown.seek(nil)
		}
	}
	return false, nil
}

// Close keeps the rows: Runtime.Finish releases them.
func (m *materialize) Close() {}

func (m *materialize) release() {
	m.matches.release()
	m.unknown.release()
	m.all.release()
	m.columns.release()
	m.built, m.reading, m.outer = false, nil, slices.Delete(m.outer, 0, len(m.outer))
}
