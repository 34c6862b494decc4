package pipeline

import (
	"container/heap"
	"strings"

	"github.com/percolite/percolite/executor/vector"
	"github.com/percolite/percolite/sql/builtin"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

// A Top says that only the first Rows rows of a sort are read, whose first key is Key.
type Top struct {
	Key  builtin.SortKey
	Rows int
}

// A worker holds the keys of at most maxTopRows rows, and none longer than maxTopKey.
const maxTopRows, maxTopKey = 4096, 256

// isWorthKeeping leaves out JSON, which warns as it is sorted.
func (t *Top) isWorthKeeping() bool {
	return t.Rows > 0 && t.Rows <= maxTopRows && t.Key.Expr.Type().Code != value.TypeJSON && plan.IsImmutable(t.Key.Expr)
}

// bestKeys is a heap of the first keys among those that a worker has seen, with the last of them on top.
// A row whose key comes after that one has enough rows before it, and need not be sorted.
type bestKeys struct {
	*Top
	keys []value.Value
}

func (h *bestKeys) Len() int           { return len(h.keys) }
func (h *bestKeys) Less(i, j int) bool { return h.compare(h.keys[i], h.keys[j]) > 0 }
func (h *bestKeys) Swap(i, j int)      { h.keys[i], h.keys[j] = h.keys[j], h.keys[i] }
func (h *bestKeys) Push(v any)         { h.keys = append(h.keys, v.(value.Value)) }

func (h *bestKeys) Pop() any {
	last := h.keys[len(h.keys)-1]
	h.keys = h.keys[:len(h.keys)-1]
	return last
}

func (h *bestKeys) compare(a, b value.Value) int {
	if h.Key.Descending {
		a, b = b, a
	}
	return value.Compare(a, b, h.Key.Expr.Type())
}

func (h *bestKeys) offer(v value.Value) {
	switch {
	case len(v.Str()) > maxTopKey:
	case len(h.keys) < h.Rows:
		heap.Push(h, v.WithStr(strings.Clone(v.Str())))
	case h.compare(v, h.keys[0]) < 0:
		h.keys[0] = v.WithStr(strings.Clone(v.Str()))
		heap.Fix(h, 0)
	}
}

// sift returns, in the memory of rows, those whose keys do not come after the best.
func (h *bestKeys) sift(v vector.Vector, rows []int32) []int32 {
	if len(h.keys) < h.Rows {
		return rows
	}
	last, count := h.keys[0], 0
	if v.IsOrdered() && last.Shape() == v.Shape && vector.IsOwnCell(last) && v.Shape.Rounded() == v.Shape {
		for _, row := range rows {
			rows[count] = row
			cell := v.Cells[row]
			count += oneIf(cell == last.Int() || (cell > last.Int()) == h.Key.Descending)
		}
		return rows[:count]
	}
	for _, row := range rows {
		rows[count] = row
		count += oneIf(h.compare(v.At(int(row)).Rounded(), last) <= 0)
	}
	return rows[:count]
}

// keepTop drops the rows that cannot be among the top. The sort evaluates the key again, and raises what that does.
func (w *worker) keepTop(top *Top, next stage) stage {
	key, best := w.kernelOf(top.Key.Expr), &bestKeys{Top: top}
	return func(b *batch) error {
		if key == nil {
			return next(b)
		}
		w.built = 0
		v, err := key(b)
		if !w.trialPassed(err) || err != nil {
			key = nil
			return next(b)
		}
		rows := best.sift(v, w.sequence(0, b.n))
		// The ends come first, since one of them has the best keys of rows that are in order.
		for i := range rows {
			at := i / 2
			if i%2 == 1 {
				at = len(rows) - 1 - at
			}
			best.offer(v.At(int(rows[at])).Rounded())
		}
		return w.push(next, b.subset(best.sift(v, rows)))
	}
}
