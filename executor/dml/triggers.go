package dml

import (
	"cmp"
	"slices"

	"github.com/percolite/percolite/executor/write"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// Triggers are fired here and not in package write, since cascades and DDL must not fire them.

// A triggerError is the failure of a trigger, which IGNORE never turns into a warning.
type triggerError struct{ error }

func (e triggerError) Unwrap() error { return e.error }

// fire runs the table's triggers of one kind.
func (t *target) fire(firing parse.Firing, old, row []value.Value) error {
	for _, trigger := range t.Table.Triggers {
		if trigger.Firing != firing {
			continue
		}
		if err := t.env.Escalated(); err != nil {
			return err
		}
		if err := t.stmt.Programs.Fire(t.Table, trigger, old, row); err != nil {
			return triggerError{err}
		}
	}
	return nil
}

// stillExists reads old again if a cascade inside a trigger may have changed or removed it.
func (t *target) stillExists() (bool, error) {
	if !t.stmt.Programs.Disturbed() {
		return true, nil
	}
	return t.writer.Reread(t.old)
}

// beforeDelete fires the triggers for old, and reports whether it is then still there.
func (t *target) beforeDelete() (bool, error) {
	if len(t.Table.Triggers) == 0 {
		return true, nil
	}
	if err := t.fire(parse.BeforeDelete, t.old, nil); err != nil {
		return false, err
	}
	return t.stillExists()
}

// deleteReplaced removes old, which stands in the way of a REPLACE.
func (t *target) deleteReplaced() error {
	if exists, err := t.beforeDelete(); !exists {
		return err
	}
	if err := t.writer.Delete(t.old); err != nil {
		return err
	}
	return t.fire(parse.AfterDelete, t.old, nil)
}

// beforeUpdate fires the triggers for a row that may hold NULL anywhere, and reports whether it then differs from old.
func (t *target) beforeUpdate() (changed bool, err error) {
	t.proposed = append(t.proposed[:0], t.row...)
	if err := t.fire(parse.BeforeUpdate, t.old, t.row); err != nil {
		return false, err
	}
	t.afterBeforeTriggers()
	if err := t.replaceNulls(false); err != nil {
		return false, err
	}
	if err := t.writer.Regenerate(t.proposed, t.row); err != nil {
		return false, err
	}
	if err := t.replaceNulls(true); err != nil {
		return false, err
	}
	if exists, err := t.stillExists(); !exists || err != nil {
		return false, err
	}
	return t.refusal != nil || !slices.EqualFunc(t.old, t.row, value.Identical), t.env.Escalated()
}

// afterBeforeTriggers makes NOT NULL apply again. A NULL that a trigger has assigned refuses the row in any mode.
func (t *target) afterBeforeTriggers() {
	t.writer.KeepsNull, t.refusal = false, nil
	for position, column := range t.Table.Columns {
		assigned := t.row[position].IsNull() && !t.proposed[position].IsNull()
		if assigned && column.Type.NotNull && !column.AutoIncrement {
			t.row[position] = write.Blank(column.Type)
			t.refusal = cmp.Or(t.refusal, error(sqlerr.NullInColumn.New(column.Name)))
		}
	}
}

// replaceNulls applies NOT NULL to the generated columns, or to the others.
func (t *target) replaceNulls(generated bool) error {
	for position, column := range t.Table.Columns {
		if t.row[position].IsNull() && generated == (column.Generated != "") {
			if err := t.writer.Set(t.row, position, value.Null, column.Type); err != nil {
				return err
			}
		}
	}
	return nil
}

// previewColumn is completeColumn for the row that the BEFORE triggers see. A column that
// lacks a value is NULL there, and a generated one is computed again afterwards.
func (in *insert) previewColumn(position int, given bool) (done bool) {
	t := in.target
	switch column := t.Table.Columns[position]; {
	case given:
		return false
	case position == t.autoIncrement:
		t.row[position] = column.Type.Zero()
		return false
	case column.Generated != "":
		t.env.Quietly(func() { _ = t.writer.Generate(t.row, position) }) // an error counts only if it recurs
	case write.LacksDefault(column):
		t.row[position] = value.Null
	default:
		return false
	}
	return true
}

// beforeInsert fires the triggers, and then completes the columns that previewColumn left.
func (in *insert) beforeInsert() error {
	t := in.target
	t.proposed = append(t.proposed[:0], t.row...)
	if err := t.fire(parse.BeforeInsert, nil, t.row); err != nil {
		return err
	}
	t.afterBeforeTriggers()
	for position, column := range t.Table.Columns {
		var err error
		switch v := t.row[position]; {
		case position == t.autoIncrement && v.IsNull():
			in.ids.given, t.row[position] = false, column.Type.Zero()
		case position == t.autoIncrement:
			in.ids.given = in.ids.given || !value.Identical(v, t.proposed[position])
		case !v.IsNull() || column.Generated != "" || position == t.rowID:
		case !in.given[position] && write.LacksDefault(column):
			err = in.completeColumn(position, false)
		default:
			err = in.setNull(position)
		}
		if err != nil {
			return err
		}
	}
	for _, position := range in.computed {
		if err := t.writer.Generate(t.row, position); err != nil {
			return err
		}
	}
	return nil
}
