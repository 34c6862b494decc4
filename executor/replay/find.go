package replay

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"slices"

	"github.com/percolite/percolite/sql/binlog"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

// find locks the row of an image, and reads it into t.old. As in MySQL, a unique
// key settles which that is. Without one it must equal the image, and any such will do.
func (t *target) find(c *Change, i int) (found bool, err error) {
	image := c.olds[i]
	if t.covers(c.before, t.table.Indexes[0]) {
		copy(t.old, image)
		return t.writer.Reread(t.old)
	}
	if err := t.writer.LookWhere(image); err != nil {
		return false, err
	}
	index, values := t.bestIndex(c.before, image)
	if index == nil {
		return t.findByScan(c, i)
	}
	settles := index.Unique && len(values) == len(index.Parts)
	err = t.writer.EachMatch(index, values, func(row []value.Value) (more bool, err error) {
		copy(t.old, row)
		if found, err = t.writer.Reread(t.old); found && !settles {
			found = t.isImage(c.before, image)
		}
		return !found, err
	})
	return found, err
}

func (t *target) covers(present binlog.Bitmap, index *catalog.Index) bool {
	return !slices.ContainsFunc(index.Parts, func(part catalog.IndexPart) bool { return !t.has(present, part.Column) })
}

// bestIndex returns a unique index that the image fills, or else that of which it fills the most parts, or nil.
func (t *target) bestIndex(present binlog.Bitmap, image []value.Value) (best *catalog.Index, bestValues []value.Value) {
	for _, index := range t.table.Indexes {
		var values []value.Value
		for _, part := range index.Parts {
			if index.Kind != catalog.OrderedIndex || part.Prefix != 0 || !t.isCompared(present, part.Column) ||
				image[part.Column].IsNull() {
				break
			}
			values = append(values, image[part.Column])
		}
		if index.Unique && len(values) == len(index.Parts) {
			return index, values
		}
		if len(values) > len(bestValues) {
			best, bestValues = index, values
		}
	}
	return best, bestValues
}

// isCompared leaves out virtual columns, for which MySQL may log anything.
func (t *target) isCompared(present binlog.Bitmap, position int) bool {
	return t.has(present, position) && !t.table.Columns[position].IsVirtual()
}

// appendCompared appends bytes that are equal for two rows exactly if those columns are.
func (t *target) appendCompared(buf []byte, present binlog.Bitmap, row []value.Value) []byte {
	for position, typ := range t.types {
		switch {
		case !t.isCompared(present, position):
		case row[position].IsNull():
			buf = append(buf, 0)
		default:
			start := len(buf)
			buf = value.AppendStored(buf, row[position], typ)
			buf = append(binary.BigEndian.AppendUint32(buf, uint32(len(buf)-start)), 1)
		}
	}
	return buf
}

func (t *target) isImage(present binlog.Bitmap, image []value.Value) bool {
	t.key, t.other = t.appendCompared(t.key[:0], present, image), t.appendCompared(t.other[:0], present, t.old)
	return bytes.Equal(t.key, t.other)
}

// findByScan scans a fragment once for all the rows of a change, and again only for one that the change has made.
func (t *target) findByScan(c *Change, i int) (found bool, err error) {
	wanted := string(t.appendCompared(nil, c.before, c.olds[i]))
	for scanned := false; ; {
		if rows := t.candidates[wanted]; len(rows) > 0 {
			t.candidates[wanted] = rows[1:]
			copy(t.old, rows[0])
			if found, err = t.writer.Reread(t.old); err != nil || found && t.isImage(c.before, c.olds[i]) {
				return found, err
			}
			continue
		}
		if scanned {
			return false, nil
		}
		if err := t.scanFor(c.before, c.olds[i:]); err != nil {
			return false, err
		}
		scanned = true
	}
}

func (t *target) scanFor(present binlog.Bitmap, images [][]value.Value) error {
	missing, left := map[string]int{}, len(images)
	for _, image := range images {
		missing[string(t.appendCompared(nil, present, image))]++
	}
	if t.candidates == nil {
		t.candidates = map[string][][]value.Value{}
	}
	return t.writer.EachRow(func(row []value.Value) bool {
		if t.key = t.appendCompared(t.key[:0], present, row); missing[string(t.key)] > 0 {
			key := string(t.key)
			t.candidates[key] = append(t.candidates[key], slices.Clone(row))
			missing[key]--
			left--
		}
		return left > 0
	})
}

func (t *target) prefetch(tx txn.Txn, c *Change) error {
	if c.before == nil || t.table.Partitioning != nil || !t.covers(c.before, t.table.Indexes[0]) {
		return nil
	}
	var keys [][]byte
	for _, image := range c.olds {
		keys = append(keys, table.AppendRowKey(nil, t.table, image))
	}
	return tx.Prefetch(txn.Prefetch{Keys: keys, Read: txn.Read{Intent: txn.ForUpdate, Constraint: true}})
}

var keySeed = maphash.MakeSeed()

// AppendKeys appends hashes, of which two changes have one in common if their order can matter. Those of
// rows and unique values are exact. A table without a key has one for all its rows, and so have all
// tables with foreign keys together. What partial images do not show is left to the locks.
func (c *Change) AppendKeys(keys []uint64) []uint64 {
	t := c.target
	if len(t.table.ForeignKeys)+len(t.stmt.Tables.Schema().References(t.table.Database, t.table.Name)) > 0 {
		return append(keys, 0)
	}
	if t.table.HasRowID() {
		return append(keys, t.table.ID)
	}
	for _, image := range c.olds {
		keys = t.appendKeys(keys, c.before, image)
	}
	for _, image := range c.news {
		keys = t.appendKeys(keys, c.after, image)
	}
	return keys
}

func (t *target) appendKeys(keys []uint64, present binlog.Bitmap, image []value.Value) []uint64 {
	isNull := func(part catalog.IndexPart) bool { return image[part.Column].IsNull() }
	for _, index := range t.table.Indexes {
		switch {
		case !index.Unique:
		case index.Kind != catalog.OrderedIndex || slices.ContainsFunc(index.Parts, t.isHidden):
			keys = append(keys, t.table.ID)
		case t.covers(present, index) && !slices.ContainsFunc(index.Parts, isNull):
			t.key = table.AppendIndexPrefix(t.key[:0], t.table, index)
			for _, part := range index.Parts {
				t.key = table.AppendKeyPart(t.key, t.table, part, image[part.Column])
			}
			keys = append(keys, maphash.Bytes(keySeed, t.key))
		}
	}
	return keys
}

func (t *target) isHidden(part catalog.IndexPart) bool { return part.Column >= len(t.types) }
