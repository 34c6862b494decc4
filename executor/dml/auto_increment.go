package dml

import (
	"math"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// maxIDBatch is the most ids that InnoDB reserves at once for a statement of unknown length.
const maxIDBatch = 65535

// An idAllocator hands out AUTO_INCREMENT values within one statement. It
// reserves them as InnoDB does, so that the gaps fall where MySQL's would: all at
// once if the number of rows is known, and otherwise in batches that double.
type idAllocator struct {
	target *target
	// expected is the number of rows, or zero if it is unknown.
	expected uint64
	// left ids remain of the reserved ones, from next.
	next, left uint64
	batches    int
	// forced is set if the ids come from SET insert_id or a group of rows rather than the counter.
	forced bool
	// given is set if the statement gave the current row a value, and generated if it got one here.
	given, generated bool
	// skipped is how many reserved ids the current row's own value passed over.
	skipped uint64
	// first is the first generated id that was inserted.
	first uint64
	// reserved lists the batches, so that a statement that is run again uses the same ids and leaves no gap.
	reserved []idBatch
}

type idBatch struct {
	// asked is how many ids the statement wanted, and count how many it has from first on.
	asked, first, count uint64
	forced              bool
}

func (a *idAllocator) reset() {
	a.rewind(idAllocator{target: a.target})
	if !a.target.stmt.Rerunning() {
		a.reserved = a.reserved[:0]
	}
}

// rewind returns to an earlier state, and keeps the batches reserved since.
func (a *idAllocator) rewind(to idAllocator) {
	to.reserved = a.reserved
	*a = to
}

// assign gives the current row an id, unless it has one.
func (a *idAllocator) assign() error {
	t := a.target
	a.generated, a.skipped = false, 0
	if t.autoIncrement < 0 {
		return nil
	}
	step := t.stmt.Vars.AutoIncrementStep
	if a.given {
		if id, positive := t.id(); id != 0 || t.env.Mode.Has(value.ModeNoAutoValueOnZero) {
			if positive && id >= a.next {
				a.skipped = min(a.left, (id-a.next)/step+1)
				a.next, a.left = a.next+a.skipped*step, a.left-a.skipped
			}
			return nil
		}
	}
	if t.numberedBy != nil {
		return a.assignInGroup()
	}
	reserves := a.left == 0
	if reserves {
		if err := a.reserve(); err != nil {
			return err
		}
	}
	id := a.next
	a.next, a.left, a.generated = a.next+step, a.left-1, true
	// Past the column's range the largest value repeats, and fails as a duplicate,
	// unless the range ends among the reserved ids.
	column := t.Table.Columns[t.autoIncrement]
	if id == math.MaxUint64 || id == 0 {
		return sqlerr.CounterExhausted.New()
	}
	var clamping value.Context
	var err error
	t.row[t.autoIncrement], err = clamping.Store(value.Uint(id), idType, column.Type, column.Name, t.writer.RowNumber)
	if clamping.Count() > 0 && !reserves {
		return sqlerr.CounterExhausted.New()
	}
	return err
}

// assignInGroup gives the current row the id after the highest of its group. The table's counter only follows.
func (a *idAllocator) assignInGroup() error {
	t, vars := a.target, a.target.stmt.Vars
	highest, err := t.writer.HighestInGroup(t.numberedBy, t.autoIncrement, t.row)
	if err != nil {
		return err
	}
	id, _, err := catalog.Series(catalog.After(highest), 1, vars.AutoIncrementStep, vars.AutoIncrementOffset)
	if err != nil {
		return err
	}
	a.generated, a.forced = true, true
	t.env.Quietly(func() { err = t.writer.Set(t.row, t.autoIncrement, value.Uint(id), idType) })
	return err
}

var idType = value.BigIntType(true)

func (a *idAllocator) reserve() (err error) {
	s := a.target.stmt
	n := min(uint64(1)<<min(a.batches, 16), maxIDBatch)
	if a.expected > 0 {
		n = a.expected
		if a.batches > 0 {
			n -= uint64(a.target.writer.RowNumber) - 1
		}
	}
	if a.batches == len(a.reserved) || a.reserved[a.batches].asked != n {
		batch := idBatch{asked: n, count: n}
		if forced := s.Vars.InsertID; forced != 0 {
			s.Vars.SetNamed("insert_id", value.Uint(0))
			batch.first, batch.count, batch.forced = forced, math.MaxUint32, true
		} else if batch.first, err = s.Tables.AutoIncrement(a.target.Table).Take(n, s.Vars.AutoIncrementStep,
			s.Vars.AutoIncrementOffset); err != nil {
			return err
		}
		a.reserved = append(a.reserved[:a.batches], batch)
	}
	batch := a.reserved[a.batches]
	a.next, a.left, a.forced, a.batches = batch.first, batch.count, batch.forced, a.batches+1
	return nil
}

// giveBack lets later rows have the ids that a row which was not inserted took or passed over.
func (a *idAllocator) giveBack() {
	n := a.skipped
	if a.generated {
		n = 1
	}
	a.next, a.left = a.next-n*a.target.stmt.Vars.AutoIncrementStep, a.left+n
	a.generated, a.skipped = false, 0
}

// confirm records that the current row was inserted.
func (a *idAllocator) confirm() error {
	if a.generated && a.first == 0 {
		a.first, _ = a.target.id()
	}
	if a.target.autoIncrement >= 0 && (!a.generated || a.forced) {
		return a.target.observeID()
	}
	return nil
}
