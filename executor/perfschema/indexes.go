package perfschema

import (
	"strings"

	"github.com/percolite/percolite/executor/usage"
	"github.com/percolite/percolite/sql/catalog"
)

const (
	byIndexTable, byTableTable = "table_io_waits_summary_by_index_usage", "table_io_waits_summary_by_table"
	objectColumns              = "OBJECT_TYPE:64, OBJECT_SCHEMA:exact, OBJECT_NAME:exact, "
)

var indexTables = []table{
	{byIndexTable, objectColumns + "INDEX_NAME:64, " + operationColumns() + ", COUNT_LOOKUP:uint!", eachUse(addIndexUse)},
	{byTableTable, objectColumns + operationColumns(), eachUse(addTableUse)},
}

func operationColumns() string {
	var columns []string
	for _, operation := range []string{"WAIT", "READ", "WRITE", "FETCH", "INSERT", "UPDATE", "DELETE"} {
		columns = append(columns, "COUNT_"+strings.Replace(operation, "WAIT", "STAR", 1)+":uint!")
		for _, figure := range []string{"SUM", "MIN", "AVG", "MAX"} {
			columns = append(columns, figure+"_TIMER_"+operation+":uint!")
		}
	}
	return strings.Join(columns, ", ")
}

// operations count rows.
type operations struct{ fetches, inserts, updates, deletes uint64 }

func changesOf(t *usage.Table) operations {
	return operations{0, t.Changes(usage.Inserts), t.Changes(usage.Updates), t.Changes(usage.Deletes)}
}

// appendTo appends the cells of operationColumns. Single rows are not timed.
func (o operations) appendTo(cells ...any) []any {
	writes := o.inserts + o.updates + o.deletes
	for _, count := range []uint64{o.fetches + writes, o.fetches, writes, o.fetches, o.inserts, o.updates, o.deletes} {
		cells = append(cells, count, 0, 0, 0, 0)
	}
	return cells
}

// eachUse makes the fill function that calls add for the stored tables that the account may see.
func eachUse(add func(*lister, *catalog.Table, *usage.Table)) func(*lister) error {
	return func(l *lister) error {
		return l.EachTable(func(l *lister, t *catalog.Table) error {
			if t.View == nil && !t.System {
				add(l, t, l.System.Sources.Usage.Tables.Peek(t.ID))
			}
			return nil
		})
	}
}

// addIndexUse puts full scans and all changes in the row without an index.
func addIndexUse(l *lister, t *catalog.Table, use *usage.Table) {
	add := func(name any, o operations, index *usage.Index) {
		o.fetches = index.Rows.Load()
		l.Add(append(o.appendTo("TABLE", t.Database, t.Name, name), index.Lookups.Load())...)
	}
	for _, index := range t.DeclaredIndexes() {
		add(index.Name, operations{}, use.Index(index.ID))
	}
	add(nil, changesOf(use), use.Index(usage.WholeTable))
}

func addTableUse(l *lister, t *catalog.Table, use *usage.Table) {
	o := changesOf(use)
	o.fetches = use.Index(usage.WholeTable).Rows.Load()
	for _, index := range t.Indexes {
		o.fetches += use.Index(index.ID).Rows.Load()
	}
	l.Add(o.appendTo("TABLE", t.Database, t.Name)...)
}
