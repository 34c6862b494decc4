package migrate

import (
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

var errOrderIgnored = sqlerr.Define(1105, "HY000",
	"ORDER BY ignored as there is a user-defined clustered index in the table '%s'")

// sortedCharacters is how much of a string orders the rows.
const sortedCharacters = 1024

// compareOrder plans ALTER TABLE ... ORDER BY. Rows lie in the order of their hidden ids, so they get new ones.
func (m *Migration) compareOrder() error {
	if m.Order == nil {
		return nil
	}
	if m.to.EffectivePrimaryKey() != nil {
		m.stmt.Warn(errOrderIgnored.New(m.to.Name))
		return nil
	}
	for _, item := range m.Order {
		position := m.from.FindColumn(item.Column.Name.O)
		if qualifier := item.Column.Table.O; position < 0 || qualifier != "" && qualifier != m.from.Name {
			return sqlerr.UnknownColumn.New(item.Column.OrigColName(), "order clause")
		}
		part := catalog.IndexPart{Column: position, Descending: item.Descending}
		if m.from.Columns[position].Type.IsString() {
			part.Prefix = sortedCharacters
		}
		m.order = append(m.order, part)
	}
	m.rebuildFor(ast.AlgorithmTypeCopy, "")
	m.unrepeatable = true
	return nil
}

// scanInOrder is scanRows in the order that the statement asks for, if any.
func (m *Migration) scanInOrder(
	snapshot txn.Txn, t *catalog.Table, fetch table.Fetch, visit func(key, stored []byte) error,
) error {
	if m.order == nil {
		return m.scanRows(snapshot, t, visit)
	}
	var columns []int
	for _, part := range m.order {
		columns = append(columns, part.Column)
	}
	decoder := table.NewDecoder(t, t.Indexes[0], columns).FetchLargeBy(fetch, nil)
	rows, row := m.newSorter(), make([]value.Value, len(t.Columns))
	defer rows.close()
	var sortKey []byte
	err := m.scanRows(snapshot, t, func(key, stored []byte) error {
		if err := decoder.Decode(key, slices.Clone(stored), m.stmt.Eval.Zone, row); err != nil {
			return err
		}
		sortKey = sortKey[:0]
		for _, part := range m.order {
			sortKey = table.AppendKeyPart(sortKey, t, part, row[part.Column])
		}
		return rows.add(record{key: sortKey, value: stored, note: key})
	})
	if err != nil {
		return err
	}
	return rows.each(func(sorted record) error { return visit(sorted.note, sorted.value) })
}
