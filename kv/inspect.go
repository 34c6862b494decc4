package kv

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/klauspost/compress/s2"

	"github.com/percolite/percolite/kv/span"
)

// A Row is what a key's columns hold at one timestamp, as the Percolator paper draws them.
type Row struct {
	TS uint64
	// Data is the value that the transaction which started at TS wrote, whether it
	// is in the data column or rides in a record.
	Data []byte
	// Lock is the lock of that transaction.
	Lock *LockInfo
	// RolledBack says that it has a rollback record.
	RolledBack bool
	// WriteOf is the start of the transaction that committed at TS, or zero.
	WriteOf uint64
	// Deletes says that the lock or the write record is a deletion.
	Deletes bool
}

// Inspect returns everything that is stored for key, newest first.
func (s *Store) Inspect(key []byte) ([]Row, error) {
	c, err := s.pointCursor()
	if err != nil {
		return nil, err
	}
	defer c.close()
	rows := rowSet{}
	for _, col := range keyedColumns {
		for ok := c.iter.SeekPrefixGE(c.encode(col, key, 0)); ok; ok = c.iter.Next() {
			_, ts := splitKey(c.iter.Key())
			value, err := c.iter.ValueAndErr()
			if err == nil {
				err = rows.add(col, ts, bytes.Clone(value))
			}
			if err != nil {
				return nil, err
			}
		}
		if err := c.iter.Error(); err != nil {
			return nil, err
		}
	}
	sorted := make([]Row, 0, len(rows))
	for _, row := range rows {
		sorted = append(sorted, *row)
	}
	slices.SortFunc(sorted, func(a, b Row) int { return cmp.Compare(b.TS, a.TS) })
	return sorted, nil
}

// KeysIn returns the first keys in sp, up to limit, that have a write record or a lock.
func (s *Store) KeysIn(sp span.Span, limit int) ([][]byte, error) {
	c, err := s.spanCursor(writeColumn, sp.Start, sp.End)
	if err != nil {
		return nil, err
	}
	defer c.close()
	var keys [][]byte
	for ok := c.iter.First(); ok && len(keys) < limit; ok = c.iter.NextPrefix() {
		key, _ := splitKey(c.iter.Key())
		keys = append(keys, bytes.Clone(key))
	}
	for _, lock := range s.LocksIn(sp, false, limit) {
		keys = append(keys, lock.Key)
	}
	slices.SortFunc(keys, bytes.Compare)
	keys = slices.CompactFunc(keys, bytes.Equal)
	return keys[:min(len(keys), limit)], c.iter.Error()
}

type rowSet map[uint64]*Row

func (rows rowSet) at(ts uint64) *Row {
	if rows[ts] == nil {
		rows[ts] = &Row{TS: ts}
	}
	return rows[ts]
}

func (rows rowSet) add(col column, ts uint64, value []byte) error {
	switch col {
	case dataColumn:
		rows.at(ts).Data = value
	case rollbackColumn:
		rows.at(ts).RolledBack = true
	case lockColumn:
		l, err := decodeLock(value)
		if err != nil {
			return err
		}
		row := rows.at(l.StartTS)
		row.Lock, row.Deletes = &l.LockInfo, l.op == opDelete
		return rows.setData(l.op, l.StartTS, l.value)
	default:
		w, err := decodeWrite(value, ts)
		if err != nil {
			return err
		}
		row := rows.at(ts)
		row.WriteOf, row.Deletes = w.startTS, w.op == opDelete
		return rows.setData(w.op, w.startTS, w.value)
	}
	return nil
}

// setData shows a value as the transaction wrote it. It follows the data column.
func (rows rowSet) setData(op op, startTS uint64, short []byte) (err error) {
	switch op {
	case opPutHere:
		rows.at(startTS).Data = short
	case opPutCompressed:
		row := rows.at(startTS)
		row.Data, err = s2.Decode(nil, row.Data)
	}
	return err
}
