package infoschema

import (
	"cmp"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/format"
	"github.com/percolite/percolite/txn"
)

// countedRows is how many rows of one table are read to count those of its fragments.
const countedRows = 1 << 18

// addFragments adds the rows of PARTITIONS for a partitioned table.
func addFragments(l *Lister, t *catalog.Table) error {
	p := t.Partitioning
	sizes, err := l.sizesOfFragments(t)
	if err != nil {
		return err
	}
	for i, fragment := range p.Fragments {
		size, options, expression := sizes[i], fragment.PartitionOptions, format.PartitionExpression(&p.By)
		row := []any{
			theCatalog, t.Database, t.Name, p.PartitionOf(i).Name, nil, i/p.Width() + 1, nil,
			format.PartitionMethod(&p.By), nil, when(expression != "", expression), nil,
			when(p.By.HasValues(), format.PartitionValues(&p.By, p.PartitionOf(i))),
			size.rows, size.averageRow(), size.data, 0, size.indexes, 0, l.createdAt(t), nil, nil, nil,
			options.Comment, cmp.Or(options.NodeGroup, "default"), nil,
		}
		if p.Sub != nil {
			row[4], row[6] = fragment.Subpartition, i%p.Width()+1
			row[8], row[10] = format.PartitionMethod(p.Sub), format.PartitionExpression(p.Sub)
		}
		l.Add(row...)
	}
	return nil
}

// sizesOfFragments counts the rows of small fragments. The large ones share the rest of the table's by their bytes.
func (l *Lister) sizesOfFragments(t *catalog.Table) (sizes []tableSize, err error) {
	sizes = make([]tableSize, t.FragmentCount())
	for i, fragment := range t.Fragments() {
		if sizes[i], err = l.bytesOf(fragment); err != nil {
			return nil, err
		}
	}
	if !l.reads("TABLE_ROWS", "AVG_ROW_LENGTH") {
		return sizes, nil
	}
	limit := uint64(countedRows / len(sizes))
	rest, largeBytes := l.System.Sources.Stats.RowCount(t), uint64(0)
	err = txn.Transact(l.Stmt.Context(), l.System.Sources.Store, func(snapshot txn.Txn) (err error) {
		for i, fragment := range t.Fragments() {
			if sizes[i].rows, err = countRows(snapshot, fragment, limit); err != nil {
				return err
			}
			if sizes[i].rows == limit {
				largeBytes += sizes[i].data
			} else {
				rest -= min(rest, sizes[i].rows)
			}
		}
		return nil
	})
	for i, size := range sizes {
		if size.rows == limit {
			sizes[i].rows = max(limit, uint64(float64(rest)*float64(size.data)/float64(largeBytes)))
		}
	}
	return sizes, err
}

func countRows(snapshot txn.Txn, t *catalog.Table, limit uint64) (count uint64, err error) {
	rows, err := snapshot.Scan(catalog.IndexSpan(t.ID, t.Indexes[0].ID), false, txn.Read{})
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	for count < limit && rows.Next() {
		count++
	}
	return count, rows.Err()
}
