package dml

import (
	"slices"

	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/executor/write"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var errViewCheck = sqlerr.Define(1369, "HY000", "CHECK OPTION failed '%s.%s'")

// A target is a table being written, whose row lives in the statement's slots.
type target struct {
	*plan.Target
	writer *write.Writer
	stmt   *session.Statement
	env    *expr.Env
	row    []value.Value
	// old is the row as it was read, and proposed the new one before its triggers ran.
	old, proposed []value.Value
	// autoIncrement and rowID are positions of columns, or -1.
	autoIncrement, rowID int
	// numberedBy is the index within whose groups AUTO_INCREMENT counts, or nil.
	numberedBy *catalog.Index
	// zeroesID makes an assignment of NULL to the AUTO_INCREMENT column give zero, as it does in an upsert.
	zeroesID bool
	// refusal, unless nil, is why the row that the BEFORE triggers left cannot be written.
	refusal error
}

func (r *runner) newTarget(p *plan.Target) *target {
	width := len(p.Table.Columns)
	t := &target{
		Target: p, writer: write.New(r.stmt, p.Table, p.Rules, p.Unread), stmt: r.stmt, env: &r.runtime.Env,
		row: r.runtime.Env.Slots[p.Base : p.Base+width], old: make([]value.Value, width), autoIncrement: -1, rowID: -1,
	}
	t.writer.Restrict(p.Fragments)
	for i, column := range p.Table.Columns {
		if column.AutoIncrement {
			t.autoIncrement, t.numberedBy = i, p.Table.GroupedAutoIncrement()
		} else if column.Role == catalog.RoleRowID {
			t.rowID = i
		}
	}
	return t
}

// check applies the table's constraints on a single row, and the view's.
func (t *target) check() error {
	if t.refusal != nil {
		return t.refusal
	}
	if t.ViewCheck != nil {
		holds, err := expr.Holds(t.ViewCheck, t.env)
		if err != nil {
			return err
		}
		if !holds {
			return errViewCheck.New(t.View.Database, t.View.Name)
		}
	}
	return t.writer.Check(t.row)
}

// assign changes row, which begins equal to old, and reports whether any column is different for it.
func (t *target) assign(assignments []plan.Assignment) (changed bool, err error) {
	if err := t.assignInto(t.row, assignments); err != nil {
		return false, err
	}
	return t.complete(assignments)
}

// assignInto evaluates assignments over the slots, and puts their values in row.
func (t *target) assignInto(row []value.Value, assignments []plan.Assignment) error {
	t.writer.KeepsNull = t.Table.HasTrigger(parse.BeforeUpdate)
	for _, a := range assignments {
		if err := t.assignOne(row, a); err != nil {
			return err
		}
	}
	return nil
}

// complete sets the columns that follow from the assigned ones, and reports whether row differs from old.
func (t *target) complete(assignments []plan.Assignment) (changed bool, err error) {
	if err := t.writer.Regenerate(t.old, t.row); err != nil {
		return false, err
	}
	changed = !slices.EqualFunc(t.old, t.row, value.Identical)
	if changed {
		err = t.touch(assignments)
	} else {
		err = t.env.Escalated()
	}
	if err == nil && t.writer.KeepsNull {
		return t.beforeUpdate()
	}
	return changed, err
}

func (t *target) assignOne(row []value.Value, a plan.Assignment) error {
	if t.Rules.Generated[a.Column] != nil {
		return nil // only DEFAULT can be assigned, and the column is computed last
	}
	if a.Value == nil {
		return t.writer.SetDefault(row, a.Column)
	}
	if column, ok := a.Value.(*expr.Column); ok && column.Slot == t.Base+a.Column {
		row[a.Column] = t.row[a.Column] // a value that stays is not judged again
		return nil
	}
	v, err := a.Value.Eval(t.env)
	if err != nil {
		return err
	}
	if t.zeroesID && a.Column == t.autoIncrement && v.IsNull() {
		row[a.Column] = t.Table.Columns[a.Column].Type.Zero()
		return nil
	}
	return t.writer.SetFrom(row, a.Column, v, a.Value)
}

// touch sets the ON UPDATE CURRENT_TIMESTAMP columns that the statement did not assign.
func (t *target) touch(assignments []plan.Assignment) error {
	touched := false
	for position, column := range t.Table.Columns {
		if !column.OnUpdateNow ||
			slices.ContainsFunc(assignments, func(a plan.Assignment) bool { return a.Column == position }) {
			continue
		}
		t.row[position], touched = t.writer.Now(column.Type), true
	}
	if touched {
		return t.writer.Regenerate(t.old, t.row)
	}
	return nil
}

// update writes the change from old to row.
func (t *target) update() error {
	if err := t.check(); err != nil {
		return err
	}
	if err := t.writer.Update(t.old, t.row); err != nil {
		return err
	}
	if i := t.autoIncrement; i >= 0 && !value.Identical(t.old[i], t.row[i]) {
		return t.observeID()
	}
	return nil
}

// id returns the row's AUTO_INCREMENT value, and whether it is above zero.
func (t *target) id() (id uint64, positive bool) {
	v := t.row[t.autoIncrement]
	if v.IsNull() {
		return 0, false
	}
	n := t.env.ToInt(v)
	return uint64(n), n > 0 || n != 0 && v.Kind() == value.KindUint
}

// observeID keeps the counter above a value that the statement chose itself.
func (t *target) observeID() error {
	if id, positive := t.id(); positive {
		return t.stmt.Tables.AutoIncrement(t.Table).Observe(id)
	}
	return nil
}
