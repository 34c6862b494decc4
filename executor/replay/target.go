package replay

import (
	"context"
	"slices"

	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/executor/write"
	"github.com/percolite/percolite/sql/bind"
	"github.com/percolite/percolite/sql/binlog"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

var errNoRow = sqlerr.Define(1032, "HY000", "Can't find record in '%s'")

// A target is a table that events change. Its columns match the source's by position, and either may have more.
type target struct {
	stmt   *session.Statement
	table  *catalog.Table
	writer *write.Writer
	// types are those of the columns that both have.
	types         []*value.Type
	autoIncrement int

	// old and row are the change being made.
	old, row []value.Value
	// candidates has, while a change is applied to a table with no index for it, the rows that scans have found.
	candidates map[string][][]value.Value
	key, other []byte
}

func newTarget(s *session.Statement, t *catalog.Table, shared []*catalog.Column) (*target, error) {
	rules, err := bind.CompileRules(t, s.ExprSettings())
	if err != nil {
		return nil, err
	}
	to := &target{
		stmt: s, table: t, writer: write.New(s, t, rules, nil), autoIncrement: t.AutoIncrementColumn(),
		old: make([]value.Value, len(t.Columns)), row: make([]value.Value, len(t.Columns)),
	}
	for _, column := range shared {
		to.types = append(to.types, column.Type)
	}
	return to, nil
}

// has reports whether images with these columns have the one at a position.
func (t *target) has(present binlog.Bitmap, position int) bool {
	return position < len(t.types) && present.Has(position)
}

func (t *target) apply(tx txn.Txn, c *Change) (err error) {
	defer t.release()
	t.writer.Begin(tx)
	if tx.IsRemote() {
		err = t.prefetch(tx, c)
	}
	count := max(len(c.olds), len(c.news))
	for i := 0; i < count && err == nil; i++ {
		if c.before == nil {
			err = t.insert(c.after, c.news[i])
		} else {
			err = t.change(c, i)
		}
		if err == nil {
			err = context.Cause(t.stmt.Context())
		}
	}
	if err == nil {
		t.stmt.Tables.RecordChanges(t.table, int64(count), int64(len(c.news)-len(c.olds)))
	}
	return err
}

// release lets go of the last row, which may be large.
func (t *target) release() {
	clear(t.old)
	clear(t.row)
	t.candidates, t.key, t.other = nil, nil, nil
}

func (t *target) idempotent() bool { return t.stmt.Conn.Globals().Settings().Replication.Idempotent }

func (t *target) insert(present binlog.Bitmap, image []value.Value) error {
	copy(t.row, image)
	for position, column := range t.table.Columns {
		if !t.has(present, position) && column.Role == catalog.RoleUser {
			if err := t.fill(position); err != nil {
				return err
			}
		}
	}
	if err := t.writer.AssignRowID(t.row); err != nil {
		return err
	}
	if err := t.complete(present); err != nil {
		return err
	}
	if !t.idempotent() {
		return t.writer.Insert(t.row)
	}
	for {
		found, err := t.writer.InsertOrFind(t.row, t.old)
		if err != nil || !found {
			return err
		}
		if err := t.writer.Delete(t.old); err != nil {
			return err
		}
	}
}

// fill gives a new row a value that its image lacks.
func (t *target) fill(position int) error {
	if position != t.autoIncrement {
		return t.writer.SetDefault(t.row, position)
	}
	id, err := t.stmt.Tables.AutoIncrement(t.table).Take(1, 1, 1)
	if err != nil {
		return err
	}
	return t.writer.Set(t.row, position, value.Uint(id), value.BigIntType(true))
}

// complete computes the generated columns that the source has not stored, checks the row, and keeps the table's
// counter above it, for the day when this server takes writes.
func (t *target) complete(present binlog.Bitmap) error {
	for position, column := range t.table.Columns {
		var err error
		switch {
		case column.Generated != "" && (column.IsVirtual() || !t.has(present, position)):
			err = t.writer.Generate(t.row, position)
		case column.Type.NotNull && t.row[position].IsNull():
			err = sqlerr.NullInColumn.New(column.Name)
		}
		if err != nil {
			return err
		}
	}
	if i := t.autoIncrement; i >= 0 && t.table.Columns[i].Type.IsInteger() {
		if err := t.stmt.Tables.AutoIncrement(t.table).Observe(catalog.After(t.row[i]) - 1); err != nil {
			return err
		}
	}
	return t.writer.Check(t.row)
}

// change updates or deletes the row of an image.
func (t *target) change(c *Change, i int) error {
	switch found, err := t.find(c, i); {
	case err != nil, !found && t.idempotent():
		return err
	case !found:
		return errNoRow.New(t.table.Name)
	case c.after == nil:
		return t.writer.Delete(t.old)
	}
	copy(t.row, t.old)
	for position, v := range c.news[i] {
		if t.has(c.after, position) && !value.Identical(v, t.old[position]) {
			t.row[position] = v
		}
	}
	if err := t.complete(c.after); err != nil || slices.EqualFunc(t.old, t.row, value.Identical) {
		return err
	}
	return t.writer.Update(t.old, t.row)
}
