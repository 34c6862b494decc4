// Package keyrange works out, each time a scan is opened, the ranges of keys that it must read.
//
// The ranges hold every index entry that can meet the scan's conditions, and may hold more.
// A [Builder] belongs to one operator, and reuses its memory.
//
// The package is internal to Percolite and makes no promise to other programs.
package keyrange

import (
	"bytes"
	"slices"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/txn"
)

// A Range is a run of index entries.
type Range struct {
	txn.Span
	// Whole is set if Start is a whole unique key: the only one that the range can hold.
	Whole bool
}

// maxBoxes bounds what an AND of lists may multiply to. Past it, the later lists go unused.
const maxBoxes = 1 << 14

// A Builder turns a KeyFilter into ranges. The zero value is ready, and reuses its memory.
//
// A test becomes a union of boxes. A box has an interval for each part of the
// index, and covers the keys that share its leading points and lie in its next interval.
type Builder struct {
	filter *plan.KeyFilter
	env    *expr.Env
	// boxes is a stack of unions, with len(filter.parts) intervals to a box.
	boxes  []interval
	bytes  []byte
	ranges []Range
}

// Ranges returns ranges in key order, without overlap, that hold every entry of the scan's index
// that can meet its conditions. They are valid until the next call.
func (b *Builder) Ranges(n *plan.Scan, env *expr.Env) ([]Range, error) {
	b.filter, b.env = n.Keys, env
	b.boxes, b.ranges = b.boxes[:0], b.ranges[:0]
	b.bytes = table.AppendIndexPrefix(b.bytes[:0], n.Table, n.Index)
	prefix := b.since(0)
	if n.Keys == nil {
		b.ranges = append(b.ranges, Range{Span: txn.Span{Start: prefix, End: b.after(prefix)}})
		return b.ranges, nil
	}
	if err := b.push(n.Keys.Test); err != nil {
		return nil, err
	}
	for box := range slices.Chunk(b.boxes, len(n.Keys.Parts)) {
		b.ranges = append(b.ranges, b.rangeOf(prefix, box))
	}
	b.mergeRanges()
	return b.ranges, nil
}

// since returns what has been appended to b.bytes from start on.
func (b *Builder) since(start int) []byte { return b.bytes[start:len(b.bytes):len(b.bytes)] }

// after returns the least key above all that begin with prefix.
func (b *Builder) after(prefix []byte) []byte {
	start := len(b.bytes)
	b.bytes = table.AppendPrefixEnd(b.bytes, prefix)
	return b.since(start)
}

func (b *Builder) concat(first, second []byte) []byte {
	start := len(b.bytes)
	b.bytes = append(append(b.bytes, first...), second...)
	return b.since(start)
}

// push puts the boxes of a test on the stack.
func (b *Builder) push(k *plan.KeyTest) error {
	if k.IsLeaf() {
		return b.pushLeaf(k)
	}
	start := len(b.boxes)
	for i, child := range k.Children {
		middle := len(b.boxes)
		if err := b.push(child); err != nil {
			return err
		}
		if k.Op == expr.OpAnd && i > 0 {
			b.intersect(start, middle)
		}
	}
	return nil
}

// intersect replaces the two unions at the top of the stack by their intersection, or by a superset.
func (b *Builder) intersect(start, middle int) {
	width, end := len(b.filter.Parts), len(b.boxes)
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

func (b *Builder) rangeOf(prefix []byte, box []interval) Range {
	start := len(b.bytes)
	b.bytes = append(b.bytes, prefix...)
	points, hasNull := 0, false
	for ; points < len(box) && box[points].point; points++ {
		b.bytes = append(b.bytes, box[points].low...)
		hasNull = hasNull || box[points].null
	}
	shared := b.since(start)
	if points == len(box) {
		index := b.filter.Index
		unique := index.Unique || index == b.filter.Table.Indexes[0]
		whole := unique && points == len(index.Parts) && !hasNull
		return Range{Span: txn.Span{Start: shared, End: b.after(shared)}, Whole: whole}
	}
	last := box[points]
	if last.high == nil {
		return Range{Span: txn.Span{Start: b.concat(shared, last.low), End: b.after(shared)}}
	}
	return Range{Span: txn.Span{Start: b.concat(shared, last.low), End: b.concat(shared, last.high)}}
}

func (b *Builder) mergeRanges() {
	if len(b.ranges) < 2 {
		return
	}
	slices.SortFunc(b.ranges, func(x, y Range) int { return bytes.Compare(x.Start, y.Start) })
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
