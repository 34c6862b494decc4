package query

import (
	"bytes"
	"encoding/binary"

	"github.com/percolite/percolite/executor/usage"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

// uniqueRows picks out the first row of each key. While the keys fit in memory it
// answers at once. After that it sets aside the rows whose keys it does not
// know, and at the end gives back the first of each, still in their order.
type uniqueRows struct {
	runtime *Runtime
	seen    keyTable
	memory  charge
	// byKey has the rows set aside, each followed by its number, and byNumber the first of each key.
	byKey, byNumber sorter
	setAside        uint64
	numbered        []value.Value
}

func (r *Runtime) newUniqueRows() uniqueRows {
	return uniqueRows{runtime: r, byKey: sorter{runtime: r}, byNumber: sorter{runtime: r}}
}

// admit reports whether row is known now to be the first with its key.
func (u *uniqueRows) admit(key []byte, row []value.Value) (bool, error) {
	if _, found := u.seen.find(key); found {
		return false, nil
	}
	if u.setAside == 0 && u.memory.try(u.runtime.Memory, keyOverhead+len(key), hashShare) {
		u.seen.add(key)
		return true, nil
	}
	u.setAside++
	u.numbered = append(append(u.numbered[:0], row...), value.Uint(u.setAside))
	return false, u.byKey.add(key, u.numbered)
}

// finish ends the admitting. The remaining first rows are then in byNumber.
func (u *uniqueRows) finish() error {
	if u.setAside == 0 {
		return nil
	}
	u.seen.reset()
	u.memory.release()
	defer u.byKey.reset()
	if err := u.byKey.finish(); err != nil {
		return err
	}
	var previous, number []byte
	for {
		ok, err := u.byKey.next()
		if err != nil {
			return err
		}
		if !ok {
			return u.byNumber.finish()
		}
		if number != nil && bytes.Equal(u.byKey.key, previous) {
			continue
		}
		row := u.byKey.row
		previous = append(previous[:0], u.byKey.key...)
		number = binary.BigEndian.AppendUint64(number[:0], row[len(row)-1].Uint())
		if err := u.byNumber.add(number, row[:len(row)-1]); err != nil {
			return err
		}
	}
}

func (u *uniqueRows) reset() {
	u.seen.reset()
	u.memory.release()
	if u.setAside > 0 {
		u.byKey.reset()
		u.byNumber.reset()
		u.setAside, u.numbered = 0, nil
	}
}

type distinctOperator struct {
	*Runtime
	input     Operator
	keys      []expr.Expr
	kept      []int
	unique    uniqueRows
	inputDone bool
	key       []byte
	row       []value.Value
}

func newDistinct(r *Runtime, n *plan.Distinct) Operator {
	return r.distinctOver(r.Build(n.Input), n.Keys, n.Kept)
}

func (r *Runtime) distinctOver(input Operator, keys []expr.Expr, kept []int) Operator {
	return &distinctOperator{Runtime: r, input: input, keys: keys, kept: kept, unique: r.newUniqueRows()}
}

func (d *distinctOperator) Open() error {
	d.Meter.Add(usage.TmpTables, 1)
	d.unique.reset()
	d.inputDone = false
	return d.input.Open()
}

func (d *distinctOperator) Next() (bool, error) {
	for !d.inputDone {
		ok, err := d.input.Next()
		switch {
		case err != nil:
		case ok:
			ok, err = d.admitRow()
		default:
			d.inputDone, err = true, d.unique.finish()
		}
		if ok || err != nil {
			return ok, err
		}
	}
	ok, err := d.unique.byNumber.next()
	if ok {
		d.setSlots(d.kept, d.unique.byNumber.row)
	}
	return ok, err
}

func (d *distinctOperator) admitRow() (first bool, err error) {
	if d.row, err = d.appendValues(d.row[:0], d.keys); err != nil {
		return false, err
	}
	d.key = appendRowKey(d.key[:0], d.row, d.keys)
	d.row = d.appendSlots(d.row[:0], d.kept)
	return d.unique.admit(d.key, d.row)
}

func (d *distinctOperator) Close() {
	d.input.Close()
	d.unique.reset()
	d.key, d.row = recycled(d.key, 1), recycled(d.row, valueSize)
}
