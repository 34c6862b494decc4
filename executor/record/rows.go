package record

import (
	"slices"
	"sync"

	"github.com/percolite/percolite/executor/source"
	"github.com/percolite/percolite/sql/binlog"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

// A layout is what the log needs to know of one definition of a table. It is immutable.
type layout struct {
	table   *catalog.Table
	encoder *binlog.Encoder
	// briefMap and fullMap are its table maps, by binlog_row_metadata.
	briefMap, fullMap []byte
	// key has the columns that find a row, and small those of them and all others that are no BLOB or TEXT.
	all, key, small binlog.Bitmap
}

// maxLayouts bounds those that are kept, of which some may belong to tables that are gone.
const maxLayouts = 4096

type layouts struct {
	mu      sync.RWMutex
	byTable map[*catalog.Table]*layout
	// lastID is that of the last table map. Readers may cache by id, so each definition gets a new one.
	lastID uint64
}

func (all *layouts) of(t *catalog.Table) *layout {
	all.mu.RLock()
	l := all.byTable[t]
	all.mu.RUnlock()
	if l != nil {
		return l
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byTable == nil || len(all.byTable) >= maxLayouts {
		all.byTable = map[*catalog.Table]*layout{}
	}
	all.lastID++
	all.byTable[t] = newLayout(t, all.lastID)
	return all.byTable[t]
}

func newLayout(t *catalog.Table, id uint64) *layout {
	columns, key := binlog.LoggedColumns(t), t.EffectivePrimaryKey()
	l := &layout{
		table: t, encoder: binlog.NewEncoder(t),
		briefMap: binlog.AppendTableMap(nil, id, t, false), fullMap: binlog.AppendTableMap(nil, id, t, true),
		all: binlog.NewBitmap(len(columns)), key: binlog.NewBitmap(len(columns)), small: binlog.NewBitmap(len(columns)),
	}
	for i, column := range columns {
		l.all.Set(i)
		if key == nil || key.Has(i) {
			l.key.Set(i)
		}
		if l.key.Has(i) || !column.Type.IsLargeString() && column.Type.Code != value.TypeJSON {
			l.small.Set(i)
		}
	}
	return l
}

// bitmaps returns the columns of the images before and after a change, as binlog_row_image chooses them.
func (l *layout) bitmaps(image string, old, row []value.Value) (before, after binlog.Bitmap) {
	before, after = l.all, l.all
	switch {
	case old == nil:
		return nil, after
	case image == sysvar.MinimalImage:
		before, after = l.key, binlog.NewBitmap(l.encoder.Columns())
	case image == sysvar.NoBlobImage:
		before, after = l.small, slices.Clone(l.small)
	}
	if row == nil {
		return before, nil
	}
	if image != sysvar.FullImage {
		changed := false
		for i := range l.encoder.Columns() {
			if !value.Identical(old[i], row[i]) {
				after.Set(i)
				changed = true
			}
		}
		if !changed { // an image must have some column
			after = before
		}
	}
	return before, after
}

// rowState is what the last record of a row was written under. The next can follow it
// with no table of its own, unless the journal has since been cut back or is another.
type rowState struct {
	layout  *layout
	flags   uint16
	startTS uint64
	size    int64
}

// LargeValues reads what a statement has left as [value.Unread] in a row that it has not yet changed.
type LargeValues interface {
	ReadLarge(row []value.Value, position int) (value.Value, error)
}

// BeginRows says that the next rows are those of another statement.
func (r *Recorder) BeginRows() { r.rows.layout = nil }

// Row records in t a change from old to row, before it is made. One of them is nil, unless it is an update.
func (r *Recorder) Row(t txn.Txn, table *catalog.Table, old, row []value.Value, large LargeValues) (err error) {
	journal := t.Journal()
	buf := r.appendTable(r.buf[:0], t, table)
	l := r.rows.layout
	before, after := l.bitmaps(r.vars.Replication.RowImage, old, row)
	kind := binlog.TypeUpdate
	if old == nil {
		kind = binlog.TypeInsert
	} else if row == nil {
		kind = binlog.TypeDelete
	}
	if old, row, err = readLarge(old, row, before, large); err != nil {
		r.rows.layout = nil
		return err
	}
	start := len(buf)
	buf = source.OpenRow(buf, kind, l.encoder.Columns(), before, after)
	if old != nil {
		buf = l.encoder.AppendImage(buf, before, old)
	}
	if row != nil {
		buf = l.encoder.AppendImage(buf, after, row)
	}
	r.rows.size = journal.Size() + int64(len(buf))
	return r.write(journal, source.CloseRecord(buf, start))
}

// appendTable appends what must come before a row of the table, and brings r.rows up to date.
func (r *Recorder) appendTable(buf []byte, t txn.Txn, table *catalog.Table) []byte {
	now := rowState{layout: r.rows.layout, startTS: t.StartTS(), size: t.Journal().Size()}
	if !r.vars.ForeignKeyChecks {
		now.flags = binlog.RowsUnchecked
	}
	if now == r.rows && now.layout != nil && now.layout.table == table {
		return buf
	}
	now.layout = r.history.layouts.of(table)
	r.rows = now
	if now.size == 0 {
		buf = r.appendOrigin(buf, false)
	}
	if r.vars.Replication.LogsRowsQuery && r.statement != "" {
		h := binlog.Header{Type: binlog.TypeRowsQuery, Flags: binlog.FlagIgnorable}
		buf = source.AppendEvent(buf, h, binlog.AppendRowsQuery(nil, r.statement))
		r.statement = ""
	}
	if r.globals.Settings().Replication.FullMetadata {
		return source.AppendTable(buf, now.flags, now.layout.fullMap)
	}
	return source.AppendTable(buf, now.flags, now.layout.briefMap)
}

// readLarge returns the rows, or copies that have the large values that the images need.
func readLarge(old, row []value.Value, wanted binlog.Bitmap, large LargeValues) (_, _ []value.Value, err error) {
	copied := false
	for i, v := range old {
		if v.Kind() != value.KindUnread || !wanted.Has(i) {
			continue
		}
		if v, err = large.ReadLarge(old, i); err != nil {
			return nil, nil, err
		}
		if !copied {
			old, row, copied = slices.Clone(old), slices.Clone(row), true
		}
		old[i] = v
		if row != nil && row[i].Kind() == value.KindUnread {
			row[i] = v
		}
	}
	return old, row, nil
}
