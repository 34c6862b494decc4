package migrate

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/percolite/percolite/executor/ddl/draft"
	"github.com/percolite/percolite/executor/write"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

// The last byte of a record in a referenceCheck. A parent sorts just before its children.
const (
	fromParent = iota
	fromChild
)

// A referenceCheck shows that existing rows have parents under new foreign keys.
// It sorts the keys of both sides together, so it needs no index, not even for a
// table that refers to itself through one that the same statement adds.
type referenceCheck struct {
	*sorter
	m   *Migration
	key []byte
}

func (m *Migration) newReferenceCheck() *referenceCheck {
	return &referenceCheck{sorter: m.newSorter(), m: m}
}

// addRow notes what a row of the new table refers to, and what it offers to other rows of that table.
func (p *referenceCheck) addRow(row []value.Value) error {
	t := p.m.to
	for number, key := range p.m.uncheckedKeys {
		if err := p.addKey(number, t, key.Columns, row, fromChild); err != nil {
			return err
		}
		if draft.ParentOf(key) == draft.NameOf(t) {
			if err := p.addKey(number, t, key.ParentPositions(t), row, fromParent); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *referenceCheck) addKey(number int, t *catalog.Table, columns []int, row []value.Value, side byte) error {
	if slices.ContainsFunc(columns, func(position int) bool { return row[position].IsNull() }) {
		return nil
	}
	p.key = binary.BigEndian.AppendUint32(p.key[:0], uint32(number))
	for _, position := range columns {
		p.key = value.AppendKey(p.key, row[position], t.Columns[position].Type)
	}
	p.key = append(p.key, side)
	return p.add(record{key: p.key})
}

// verify adds the keys of the other parents, and fails at the first child that follows no parent.
func (p *referenceCheck) verify(snapshot txn.Txn) error {
	if p.size == 0 {
		return nil
	}
	for number, key := range p.m.uncheckedKeys {
		if draft.ParentOf(key) != draft.NameOf(p.m.to) {
			if err := p.addParent(snapshot, number, key); err != nil {
				return err
			}
		}
	}
	var parent []byte
	return p.each(func(r record) error {
		values, side := r.key[:len(r.key)-1], r.key[len(r.key)-1]
		if side == fromParent {
			parent = append(parent[:0], values...)
		} else if !bytes.Equal(values, parent) {
			return write.NoParentError(p.m.to, p.m.uncheckedKeys[binary.BigEndian.Uint32(r.key)])
		}
		return nil
	})
}

func (p *referenceCheck) addParent(snapshot txn.Txn, number int, key *catalog.ForeignKey) error {
	parent := draft.ParentOf(key).In(p.m.stmt.Tables.Schema())
	columns, row := key.ParentPositions(parent), make([]value.Value, len(parent.Columns))
	decoder := table.NewDecoder(parent, parent.Indexes[0], columns)
	return p.m.scanRows(snapshot, parent, func(rowKey, stored []byte) error {
		if err := decoder.Decode(rowKey, stored, p.m.stmt.Eval.Zone, row); err != nil {
			return err
		}
		return p.addKey(number, parent, columns, row, fromParent)
	})
}
