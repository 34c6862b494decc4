package ddl

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/percolite/percolite/executor/write"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

// The last byte of a record in a proof. A parent sorts just before its children.
const (
	fromParent = iota
	fromChild
)

// A referenceProof shows that existing rows have parents under new foreign keys.
// It sorts the keys of both sides together, so it needs no index, not even for a
// table that refers to itself through one that the same statement adds.
type referenceProof struct {
	*sorter
	m   *migration
	key []byte
}

func (m *migration) newReferenceProof() *referenceProof {
	return &referenceProof{sorter: m.newSorter(), m: m}
}

// addRow notes what a row of the new table refers to, and what it offers to other rows of that table.
func (p *referenceProof) addRow(row []value.Value) error {
	t := p.m.to
	for number, key := range p.m.unprovenKeys {
		if err := p.addKey(number, t, key.Columns, row, fromChild); err != nil {
			return err
		}
		if parentOf(key) == nameOf(t) {
			if err := p.addKey(number, t, key.ParentPositions(t), row, fromParent); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *referenceProof) addKey(number int, t *catalog.Table, columns []int, row []value.Value, side byte) error {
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

// prove adds the keys of the other parents, and fails at the first child that follows no parent.
func (p *referenceProof) prove(snapshot txn.Txn) error {
	if p.size == 0 {
		return nil
	}
	for number, key := range p.m.unprovenKeys {
		if parentOf(key) != nameOf(p.m.to) {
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
			return write.NoParentError(p.m.to, p.m.unprovenKeys[binary.BigEndian.Uint32(r.key)])
		}
		return nil
	})
}

func (p *referenceProof) addParent(snapshot txn.Txn, number int, key *catalog.ForeignKey) error {
	parent := parentOf(key).in(p.m.stmt.Tables.Schema())
	columns, row := key.ParentPositions(parent), make([]value.Value, len(parent.Columns))
	decoder := table.NewDecoder(parent, parent.Indexes[0], columns)
	return p.m.scanRows(snapshot, parent, func(rowKey, stored []byte) error {
		if err := decoder.Decode(rowKey, stored, p.m.stmt.Eval.Zone, row); err != nil {
			return err
		}
		return p.addKey(number, parent, columns, row, fromParent)
	})
}
