package dml

import (
	"strconv"

	"github.com/percolite/percolite/executor/query"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

type update struct {
	runner
	joined  bool
	targets []*updateTarget
}

type updateTarget struct {
	*target
	assignments []plan.Assignment
	// read is what the source put in the slots, to be put back.
	read []value.Value
	// pending holds the new row of a buffered target while its assignments read the old one. It is nil for others.
	pending []value.Value
	// visited has the keys of the rows that a join has yielded.
	visited          query.KeySet
	matched, changed int64
}

func newUpdate(r runner, p *plan.Update) *update {
	r.ignore = p.Ignore
	u := &update{runner: r, joined: p.Joined}
	for _, t := range p.Targets {
		width := len(t.Table.Columns)
		target := &updateTarget{
			target: r.newTarget(&t.Target), assignments: t.Assignments, read: make([]value.Value, width),
		}
		if t.Buffered {
			target.pending = make([]value.Value, width)
		}
		u.targets = append(u.targets, target)
	}
	return u
}

func (u *update) Run() (value.Result, error) {
	u.begin()
	for _, t := range u.targets {
		t.writer.Begin(u.runtime.Txn)
		t.visited, t.matched, t.changed = u.runtime.NewKeySet(), 0, 0
	}
	err := u.eachSourceRow(u)
	var matched, changed int64
	for _, t := range u.targets {
		t.visited.Reset()
		matched, changed = matched+t.matched, changed+t.changed
		if err == nil {
			u.stmt.Tables.RecordChanges(t.Table, t.changed, 0)
		}
	}
	result := value.Result{AffectedRows: uint64(changed), Info: updateInfo(matched, changed, u.stmt.Eval.Count())}
	if u.stmt.Client.FoundRows {
		result.AffectedRows = uint64(matched)
	}
	result.InsertID, _ = u.stmt.Conn.InsertIDSet()
	return result, err
}

func updateInfo(matched, changed int64, warnings int) string {
	var buf [64]byte
	info := strconv.AppendInt(append(buf[:0], "Rows matched: "...), matched, 10)
	info = strconv.AppendInt(append(info, "  Changed: "...), changed, 10)
	return string(strconv.AppendInt(append(info, "  Warnings: "...), int64(warnings), 10))
}

func (u *update) handleRow() error {
	for _, t := range u.targets {
		copy(t.read, t.row)
	}
	for _, t := range u.targets {
		if err := u.updateTarget(t); err != nil {
			return err
		}
		if t.pending != nil {
			copy(t.row, t.read)
		}
	}
	for _, t := range u.targets {
		copy(t.row, t.read)
	}
	return nil
}

func (u *update) updateTarget(t *updateTarget) error {
	if u.joined {
		first, err := t.visit()
		if err == nil && !first && t.pending == nil && len(u.targets) > 1 && !t.env.Slots[t.KeySlot].IsNull() {
			_, err = t.writer.Reread(t.row) // later targets see the new row
		}
		if !first || err != nil {
			return err
		}
	}
	// Another target or a cascade may have written this row since the statement began.
	if len(u.targets) > 1 || t.writer.Disturbed() {
		if exists, err := t.writer.Reread(t.row); !exists || err != nil {
			return err
		}
	}
	t.matched++
	t.writer.RowNumber = int(t.matched)
	copy(t.old, t.row)
	changed, err := t.assignAll()
	if err != nil {
		return err
	}
	if changed {
		if done, err := u.attempt(t.update); !done {
			return err
		}
		t.changed++
	}
	return t.fire(parse.AfterUpdate, t.old, t.row)
}

func (t *updateTarget) assignAll() (changed bool, err error) {
	if t.pending == nil {
		return t.assign(t.assignments)
	}
	copy(t.pending, t.row)
	copy(t.row, t.read)
	if err := t.assignInto(t.pending, t.assignments); err != nil {
		return false, err
	}
	copy(t.row, t.pending)
	return t.complete(t.assignments)
}

// visit reports whether the target's row is real and has not been seen before.
func (t *updateTarget) visit() (first bool, err error) {
	key := t.env.Slots[t.KeySlot]
	if key.IsNull() {
		return false, nil
	}
	return t.visited.Add([]byte(key.Str()))
}
