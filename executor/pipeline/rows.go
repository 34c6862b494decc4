package pipeline

import (
	"strings"

	"github.com/percolite/percolite/executor/vector"
	"github.com/percolite/percolite/sql/value"
)

// Rows yields the rows of a job, in the order of its scan.
type Rows struct {
	run *run
	// The reader is at row of block.
	block *block
	row   int
	// text has copies of strings, since one that is kept would hold its whole pool in memory.
	text strings.Builder
}

// Rows starts the job. With top, which may be nil, it can leave out rows that a sort would.
// It returns nil if the job must be done by the row operators.
func (j *Job) Rows(top *Top) (*Rows, error) {
	if top != nil && !top.isWorthKeeping() {
		top = nil
	}
	r, err := j.start(output{columns: columnsOf(j.Node.Kept), top: top})
	if r == nil {
		return nil, err
	}
	return &Rows{run: r, block: &block{}}, nil
}

// Next sets the Gather's Kept slots.
func (r *Rows) Next() (bool, error) {
	if ok, err := r.advance(); !ok {
		return false, err
	}
	slots := r.run.Env.Slots
	for i, slot := range r.run.Node.Kept {
		slots[slot] = r.valueOf(&r.block.columns[i])
	}
	return true, nil
}

func (r *Rows) advance() (bool, error) {
	r.row++
	for r.row >= r.block.rows {
		b, err := r.run.next()
		if b == nil {
			return false, err
		}
		r.block, r.row = b, 0
	}
	return true, nil
}

// textSize is small because a string that is kept holds that much in memory.
const textSize = 2048

func (r *Rows) valueOf(column *vector.Vector) value.Value {
	v := column.At(r.row)
	s := v.Str()
	if s == "" || column.Pool.Size() <= textSize {
		return v
	}
	if len(s) > textSize/4 {
		return v.WithStr(strings.Clone(s))
	}
	if r.text.Cap()-r.text.Len() < len(s) {
		r.text.Reset()
		r.text.Grow(textSize)
	}
	r.text.WriteString(s)
	return v.WithStr(r.text.String()[r.text.Len()-len(s):])
}

// Close stops the workers, and waits for them.
func (r *Rows) Close() { r.run.close() }
