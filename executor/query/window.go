package query

import (
	"bytes"
	"cmp"

	"github.com/percolite/percolite/executor/usage"
	"github.com/percolite/percolite/sql/builtin"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

// windowOperator sorts its input, unless the window has no keys. It reads a partition only as far
// ahead of the current row as the functions look, and keeps it only as far behind. A row is
//
//	Kept slots | arguments of each call | Key and Offset of each RANGE bound | mark
//
// In the sorter, mark is the length of the partition's key. In the partition, it is 1 if the row starts a set of peers.
type windowOperator struct {
	r         *Runtime
	node      *plan.Window
	input     Operator
	evaluated []expr.Expr
	calls     []windowCall
	start     frameEdge
	end       frameEdge

	sorter sorter
	// next, if it is not nil, is the first row that the partition has not taken, and nextKey is its key.
	next    []value.Value
	nextKey []byte
	// key is that of the partition's last row. Its first partitionKey bytes are those of all.
	key          []byte
	partitionKey int
	row          []value.Value

	partition rowList
	// complete is set once the partition has its last row.
	complete bool
	place    builtin.WindowRow
}

// A windowCall is a function with the means to read its arguments.
type windowCall struct {
	*builtin.WindowFunction
	args func(row int) []value.Value
	// sliding is nil unless the function is an aggregate.
	sliding *slidingAggregate
	reach   windowReach
}

func newWindow(r *Runtime, n *plan.Window) Operator {
	w := &windowOperator{r: r, node: n, input: r.Build(n.Input), sorter: sorter{runtime: r}}
	for _, fn := range n.Calls {
		from := w.evaluate(fn.Args...)
		call := windowCall{WindowFunction: fn, reach: reachOf(fn), args: func(row int) []value.Value {
			return w.partition.row(row)[from : from+len(fn.Args)]
		}}
		if fn.Aggregate != nil {
			call.sliding = &slidingAggregate{Runtime: r, call: fn.Aggregate, inputs: call.args}
		}
		w.calls = append(w.calls, call)
	}
	w.start, w.end = w.newFrameEdge(n.Frame.Start, false), w.newFrameEdge(n.Frame.End, true)
	// Each call reads at up to two places, and so do the edges. The current row and its last peer are two more.
	w.partition = rowList{runtime: r, width: w.evaluate() + 1, places: 2*len(n.Calls) + 4}
	return w
}

// evaluate adds exprs to the row, and returns the place of the first.
func (w *windowOperator) evaluate(exprs ...expr.Expr) int {
	place := len(w.node.Kept) + len(w.evaluated)
	w.evaluated = append(w.evaluated, exprs...)
	return place
}

func (w *windowOperator) Open() error {
	w.r.Meter.Add(usage.TmpTables, 1)
	w.Close()
	for _, edge := range [...]*frameEdge{&w.start, &w.end} {
		if err := edge.open(&w.r.Env); err != nil {
			return err
		}
	}
	if err := w.openInput(); err != nil {
		return err
	}
	w.complete = true
	return w.advance()
}

func (w *windowOperator) sorts() bool { return len(w.node.Partition)+len(w.node.Order) > 0 }

func (w *windowOperator) openInput() error {
	if !w.sorts() {
		return w.input.Open()
	}
	if err := eachRow(w.input, w.addRow); err != nil {
		return err
	}
	return w.sorter.finish()
}

func (w *windowOperator) addRow() (err error) {
	if w.row, err = w.r.appendValues(w.row[:0], w.node.Partition); err != nil {
		return err
	}
	w.key = appendRowKey(w.key[:0], w.row, w.node.Partition)
	partitionLength := value.Int(int64(len(w.key)))
	if w.key, err = w.r.appendSortKey(w.key, w.node.Order); err != nil {
		return err
	}
	if err := w.evaluateRow(partitionLength); err != nil {
		return err
	}
	return w.sorter.add(w.key, w.row)
}

func (w *windowOperator) evaluateRow(mark value.Value) (err error) {
	w.row, err = w.r.appendValues(w.r.appendSlots(w.row[:0], w.node.Kept), w.evaluated)
	w.row = append(w.row, mark)
	return err
}

// advance moves next on by one row.
func (w *windowOperator) advance() error {
	last := w.next
	w.next = nil
	if w.sorts() {
		ok, err := w.sorter.next()
		if ok {
			w.next, w.nextKey = w.sorter.row, w.sorter.key
		}
		return err
	}
	if last != nil {
		w.r.setSlots(w.node.Kept, last)
	}
	if ok, err := w.input.Next(); !ok || err != nil {
		return err
	}
	err := w.evaluateRow(value.Int(0))
	w.next = w.row
	return err
}

// has reports whether the partition has a row, and reads up to it. A failure ends the partition, and shows in its err.
func (w *windowOperator) has(row int) bool {
	for row >= w.partition.count && !w.complete {
		err := w.takeRow()
		w.partition.err = cmp.Or(w.partition.err, err)
		w.complete = w.partition.err != nil || w.next == nil || !bytes.HasPrefix(w.nextKey, w.key[:w.partitionKey])
	}
	return row < w.partition.count
}

// upTo returns the lesser of n and the size of the partition.
func (w *windowOperator) upTo(n int) int {
	w.has(n - 1)
	return min(n, w.partition.count)
}

func (w *windowOperator) takeRow() error {
	p := &w.partition
	if p.count == 0 {
		w.partitionKey = int(w.next[p.width-1].Int())
	}
	w.next[p.width-1] = value.Bool(p.count == 0 || !bytes.Equal(w.nextKey, w.key))
	w.key = append(w.key[:0], w.nextKey...)
	if err := p.add(w.next); err != nil {
		return err
	}
	return w.advance()
}

func (w *windowOperator) startsPeers(row int) bool {
	return w.partition.row(row)[w.partition.width-1].Int() == 1
}

// peerEnd finds the row after the current row's last peer.
func (w *windowOperator) peerEnd() int {
	place := &w.place
	if place.PeerEnd <= place.Index {
		place.PeerEnd = place.Index + 1
		for w.has(place.PeerEnd) && !w.startsPeers(place.PeerEnd) {
			place.PeerEnd++
		}
	}
	return place.PeerEnd
}

func (w *windowOperator) forgetPartition() {
	w.partition.reset()
	w.place, w.complete = builtin.WindowRow{}, false
	w.start.position, w.end.position = 0, 0
	for _, call := range w.calls {
		if call.sliding != nil {
			call.sliding.reset()
		}
	}
}

func (w *windowOperator) Next() (bool, error) {
	if !w.has(w.place.Index) {
		if w.next == nil || w.partition.err != nil {
			return false, w.partition.err
		}
		w.forgetPartition()
		w.has(0)
	}
	needed := w.locate()
	if w.partition.err != nil {
		return false, w.partition.err
	}
	w.r.setSlots(w.node.Kept, w.partition.row(w.place.Index))
	for i := range w.calls {
		v, err := w.compute(&w.calls[i])
		if err = cmp.Or(w.partition.err, err); err != nil {
			return false, err
		}
		w.r.Env.Slots[w.node.CallSlots[i]] = v.Rounded()
	}
	w.partition.dropBefore(needed)
	w.place.Index++
	return true, w.r.checkCancel()
}

func (w *windowOperator) compute(call *windowCall) (value.Value, error) {
	if call.sliding != nil {
		return call.sliding.over(w.place.FrameStart, w.place.FrameEnd)
	}
	w.place.Args = call.args
	return call.Compute(&w.place)
}

func (w *windowOperator) Close() {
	w.input.Close()
	w.sorter.reset()
	w.forgetPartition()
	w.key, w.row, w.next, w.nextKey = recycled(w.key, 1), recycled(w.row, valueSize), nil, nil
}
