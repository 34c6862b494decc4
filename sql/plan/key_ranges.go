package plan

import (
	"bytes"
	"slices"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/txn"
)

// A KeyFilter describes the entries of an index that a Scan must read. The keys
// themselves depend on parameters and outer rows, so a [RangeBuilder] works them out at each opening.
type KeyFilter struct {
	table *catalog.Table
	index *catalog.Index
	parts []catalog.IndexPart
	test  *keyTest
	reach keyReach
}

// IsSingle reports whether f gives one whole unique key.
func (f *KeyFilter) IsSingle() bool { return f.reach.whole && f.reach.ranges == 1 }

// Parts returns the leading parts of the index that f restricts.
func (f *KeyFilter) Parts() []catalog.IndexPart { return f.parts }

// Equalities returns the value of each of Parts if f is one run of equal entries, and otherwise nil. IS NULL gives a nil value.
func (f *KeyFilter) Equalities() []expr.Expr {
	if f.reach.ranges != 1 || f.reach.exact != len(f.parts) {
		return nil
	}
	values := make([]expr.Expr, len(f.parts))
	for _, term := range f.test.terms() {
		if term.isEquality() && len(term.values) == 1 {
			values[partOf(f.parts, term.column)] = term.values[0]
		}
	}
	return values
}

// Conditions returns the conditions that bound the keys, where they are simple ones.
func (f *KeyFilter) Conditions() (conditions []expr.Expr) {
	for _, term := range f.test.terms() {
		if term.isLeaf() {
			conditions = append(conditions, term.source)
		}
	}
	return conditions
}

// A KeyRange is a run of index entries.
type KeyRange struct {
	txn.Span
	// Whole is set if Start is a whole unique key: the only one that the range can hold.
	Whole bool
}

// maxBoxes bounds what an AND of lists may multiply to. Past it, the later lists go unused.
const maxBoxes = 1 << 14

// A RangeBuilder turns a KeyFilter into ranges. The zero value is ready, and reuses its memory.
//
// A test becomes a union of boxes. A box has an interval for each part of the
// index, and covers the keys that share its leading points and lie in its next interval.
type RangeBuilder struct {
	filter *KeyFilter
	env    *expr.Env
	// boxes is a stack of unions, with len(filter.parts) intervals to a box.
	boxes  []interval
	bytes  []byte
	ranges []KeyRange
}

// Ranges returns ranges in key order, without overlap, that hold every entry of the scan's index
// that can meet its conditions. They are valid until the next call.
func (b *RangeBuilder) Ranges(n *Scan, env *expr.Env) ([]KeyRange, error) {
	b.filter, b.env = n.Keys, env
	b.boxes, b.ranges = b.boxes[:0], b.ranges[:0]
	b.bytes = table.AppendIndexPrefix(b.bytes[:0], n.Table, n.Index)
	prefix := b.since(0)
	if n.Keys == nil {
		b.ranges = append(b.ranges, KeyRange{Span: txn.Span{Start: prefix, End: b.after(prefix)}})
		return b.ranges, nil
	}
	if err := b.push(n.Keys.test); err != nil {
		return nil, err
	}
	for box := range slices.Chunk(b.boxes, len(n.Keys.parts)) {
		b.ranges = append(b.ranges, b.rangeOf(prefix, box))
	}
	b.mergeRanges()
	return b.ranges, nil
}

// since returns what has been appended to b.bytes from start on.
func (b *RangeBuilder) since(start int) []byte { return b.bytes[start:len(b.bytes):len(b.bytes)] }

// after returns the least key above all that begin with prefix.
func (b *RangeBuilder) after(prefix []byte) []byte {
	start := len(b.bytes)
	b.bytes = table.AppendPrefixEnd(b.bytes, prefix)
	return b.since(start)
}

func (b *RangeBuilder) concat(first, second []byte) []byte {
	start := len(b.bytes)
	b.bytes = append(append(b.bytes, first...), second...)
	return b.since(start)
}

// push puts the boxes of a test on the stack.
func (b *RangeBuilder) push(k *keyTest) error {
	if k.isLeaf() {
		return b.pushLeaf(k)
	}
	start := len(b.boxes)
	for i, child := range k.children {
		middle := len(b.boxes)
		if err := b.push(child); err != nil {
			return err
		}
		if k.op == expr.OpAnd && i > 0 {
			b.intersect(start, middle)
		}
	}
	return nil
}

// intersect replaces the two unions at the top of the stack by their intersection, or by a superset.
func (b *RangeBuilder) intersect(start, middle int) {
	width, end := len(b.filter.parts), len(b.boxes)
	left, right := (middle-start)/width, (end-middle)/width
	if left*right > max(maxBoxes, left, right) {
		b.boxes = b.boxes[:middle]
		return
	}
	for l := start; l < middle; l += width {
		for r := middle; r < end; r += width {
			box := len(b.boxes)
			for part := range width {
				both := b.boxes[l+part].intersect(b.boxes[r+part])
				if both.isEmpty() {
					b.boxes = b.boxes[:box]
					break
				}
				b.boxes = append(b.boxes, both)
			}
		}
	}
	b.boxes = append(b.boxes[:start], b.boxes[end:]...)
}

func (b *RangeBuilder) rangeOf(prefix []byte, box []interval) KeyRange {
	start := len(b.bytes)
	b.bytes = append(b.bytes, prefix...)
	points, hasNull := 0, false
	for ; points < len(box) && box[points].point; points++ {
		b.bytes = append(b.bytes, box[points].low...)
		hasNull = hasNull || box[points].null
	}
	shared := b.since(start)
	if points == len(box) {
		index := b.filter.index
		unique := index.Unique || index == b.filter.table.Indexes[0]
		whole := unique && points == len(index.Parts) && !hasNull
		return KeyRange{Span: txn.Span{Start: shared, End: b.after(shared)}, Whole: whole}
	}
	last := box[points]
	if last.high == nil {
		return KeyRange{Span: txn.Span{Start: b.concat(shared, last.low), End: b.after(shared)}}
	}
	return KeyRange{Span: txn.Span{Start: b.concat(shared, last.low), End: b.concat(shared, last.high)}}
}

func (b *RangeBuilder) mergeRanges() {
	if len(b.ranges) < 2 {
		return
	}
	slices.SortFunc(b.ranges, func(x, y KeyRange) int { return bytes.Compare(x.Start, y.Start) })
	merged := b.ranges[:1]
	for _, next := range b.ranges[1:] {
		last := &merged[len(merged)-1]
		if bytes.Compare(next.Start, last.End) >= 0 {
			merged = append(merged, next)
			continue
		}
		last.Whole = last.Whole && next.Whole
		if bytes.Compare(next.End, last.End) > 0 {
			last.End = next.End
		}
	}
	b.ranges = merged
}
