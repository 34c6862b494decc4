package write

import (
	"math"
	"time"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/temporal"
)

// errNullGeometry cannot be a warning, since no geometry can stand for NULL.
var errNullGeometry = sqlerr.Define(3673, "23000", "Column '%s' cannot be null")

// Blank is what a NOT NULL column of type t holds in place of NULL: its zero, or an ENUM's empty string.
func Blank(t *value.Type) value.Value {
	if t.Code != value.TypeEnum {
		return t.Zero()
	}
	var lenient value.Context
	v, _ := lenient.Store(value.Int(0), value.BigIntType(false), t, "", 0)
	return v
}

// LacksDefault reports whether it is bad data to give a column no value.
func LacksDefault(c *catalog.Column) bool {
	return c.Default == nil && (c.Type.NotNull || c.NoDefault) && c.Generated == "" && !c.AutoIncrement &&
		c.Role == catalog.RoleUser && c.Type.Code != value.TypeEnum
}

// Set fits v, of type from, to a column of row. NULL in a NOT NULL column is bad
// data, and becomes the type's zero.
func (w *Writer) Set(row []value.Value, position int, v value.Value, from *value.Type) (err error) {
	column := w.table.Columns[position]
	switch {
	case !v.IsNull():
		v, err = w.env.Store(v, from, column.Type, column.Name, w.RowNumber)
	case column.Type.NotNull && !w.KeepsNull && column.Type.IsGeometry() && (!w.env.Strict || w.env.Ignore):
		err = errNullGeometry.New(column.Name)
	case column.Type.NotNull && !w.KeepsNull:
		w.env.BadData(sqlerr.NullInColumn.New(column.Name))
		v = Blank(column.Type)
	}
	row[position] = v
	return err
}

// SetFrom is Set for the value of e. MySQL copies one column to another by rules of their own.
func (w *Writer) SetFrom(row []value.Value, position int, v value.Value, e expr.Expr) (err error) {
	if v.IsNull() || !expr.IsTableColumn(e) {
		return w.Set(row, position, v, e.Type())
	}
	column := w.table.Columns[position]
	row[position], err = w.env.StoreColumn(v, e.Type(), column.Type, column.Name, w.RowNumber)
	return err
}

// SetDefault gives a column of row its default. Having none is bad data in a NOT NULL column.
func (w *Writer) SetDefault(row []value.Value, position int) error {
	if e := w.rules.Defaults[position]; e != nil {
		return w.compute(row, position, e)
	}
	column := w.table.Columns[position]
	row[position] = value.Null
	if !column.Type.NotNull && !column.NoDefault || column.Generated != "" {
		return nil
	}
	if LacksDefault(column) {
		w.env.BadData(sqlerr.NoDefault.New(column.Name))
	}
	row[position] = column.Type.Zero()
	return nil
}

// Now is the statement's time, cut to the scale of a DATETIME or TIMESTAMP column.
func (w *Writer) Now(column *value.Type) value.Value {
	unit := time.Duration(math.Pow10(9 - column.Scale))
	now := w.env.Now.Truncate(unit).In(w.env.Zone)
	if column.Code == value.TypeTimestamp {
		return value.Timestamp(now, column.Scale)
	}
	return value.DateTime(temporal.DateTimeOf(now), column.Scale)
}

func (w *Writer) compute(row []value.Value, position int, e expr.Expr) error {
	w.env.Slots = row
	v, err := e.Eval(&w.env)
	if err != nil {
		return err
	}
	return w.SetFrom(row, position, v, e)
}

// Generate computes one column of row, if it is a generated one.
func (w *Writer) Generate(row []value.Value, position int) error {
	if e := w.rules.Generated[position]; e != nil {
		return w.compute(row, position, e)
	}
	return nil
}

// Regenerate computes, in order, the generated columns of row that read a column in which it differs from old.
func (w *Writer) Regenerate(old, row []value.Value) error {
	for position, e := range w.rules.Generated {
		if e != nil && readsChange(e, old, row) {
			if err := w.compute(row, position, e); err != nil {
				return err
			}
		}
	}
	return nil
}

func readsChange(e expr.Expr, old, row []value.Value) (changed bool) {
	expr.Walk(e, func(e expr.Expr) bool {
		column, ok := e.(*expr.Column)
		changed = changed || ok && !value.Identical(old[column.Slot], row[column.Slot])
		return !changed
	})
	return changed
}

// AssignRowID gives a new row its hidden row id, if the table is clustered on one.
func (w *Writer) AssignRowID(row []value.Value) error {
	if !w.table.HasRowID() {
		return nil
	}
	position := w.table.Indexes[0].Parts[0].Column
	id, err := w.stmt.Tables.RowIDs(w.table).Take(1, 1, 1)
	row[position] = value.Int(int64(id))
	return err
}

// Check reports the bad data that strict mode refuses, and any CHECK constraint that row violates.
func (w *Writer) Check(row []value.Value) error {
	if err := w.env.Escalated(); err != nil {
		return err
	}
	w.env.Slots = row
	for _, check := range w.rules.Checks {
		v, err := check.Condition.Eval(&w.env)
		if err != nil {
			return err
		}
		if !v.IsNull() && !w.env.IsTrue(v) {
			return sqlerr.CheckViolated.New(check.Name)
		}
	}
	return w.env.Escalated()
}
