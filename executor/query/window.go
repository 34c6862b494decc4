package query

import (
	"bytes"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

// windowOperator sorts its input, and then holds one partition at a time. A row is
//
//	Kept slots | arguments of each call | Key and Offset of each RANGE bound | length of the partition's key
type windowOperator struct {
	*Runtime
	node      *plan.Window
	input     Operator
	evaluated []expr.Expr
	calls     []windowCall
	start     frameEdge
	end       frameEdge

	sorter sorter
	// more says that the sorter is at a row that is not in the partition.
	more bool
	key  []byte
	row  []value.Value

	partition windowPartition
	place     expr.WindowRow
}

// A windowCall is a function with the means to read its arguments.
type windowCall struct {
	*expr.WindowFunction
	args func(row int) []value.Value
	// sliding is nil unless the function is an aggregate.
	sliding *slidingAggregate
}

// A windowPartition is the rows of one partition, in order.
type windowPartition struct {
	width  int
	values []value.Value
	// startsPeers marks the rows whose order key differs from that before.
	startsPeers []bool
	memory      charge
}

func (p *windowPartition) len() int { return len(p.startsPeers) }

func (p *windowPartition) row(i int) []value.Value { return p.values[i*p.width : (i+1)*p.width] }

func (p *windowPartition) reset() {
	p.values, p.startsPeers = recycled(p.values, valueSize), recycled(p.startsPeers, 1)
	p.memory.release()
}

func (r *Runtime) newWindow(n *plan.Window) Operator {
	w := &windowOperator{Runtime: r, node: n, input: r.Build(n.Input), sorter: sorter{runtime: r}}
	for _, fn := range n.Calls {
		from := w.evaluate(fn.Args...)
		call := windowCall{WindowFunction: fn, args: func(row int) []value.Value {
			return w.partition.row(row)[from : from+len(fn.Args)]
		}}
		if fn.Aggregate != nil {
			call.sliding = &slidingAggregate{Runtime: r, call: fn.Aggregate, inputs: call.args}
		}
		w.calls = append(w.calls, call)
	}
	w.start, w.end = w.newFrameEdge(n.Frame.Start, false), w.newFrameEdge(n.Frame.End, true)
	w.partition.width = w.evaluate()
	return w
}

// evaluate adds exprs to the row, and returns the place of the first.
func (w *windowOperator) evaluate(exprs ...expr.Expr) int {
	place := len(w.node.Kept) + len(w.evaluated)
	w.evaluated = append(w.evaluated, exprs...)
	return place
}

func (w *windowOperator) Open() error {
	w.Close()
	for _, edge := range [...]*frameEdge{&w.start, &w.end} {
		if err := edge.open(&w.Env); err != nil {
			return err
		}
	}
	err := eachRow(w.input, w.addRow)
	if err == nil {
		err = w.sorter.finish()
	}
	if err == nil {
		w.more, err = w.sorter.next()
	}
	return err
}

func (w *windowOperator) addRow() (err error) {
	if w.row, err = w.appendValues(w.row[:0], w.node.Partition); err != nil {
		return err
	}
	w.key = appendRowKey(w.key[:0], w.row, w.node.Partition)
	partitionLength := value.Int(int64(len(w.key)))
	if w.key, err = w.appendSortKey(w.key, w.node.Order); err != nil {
		return err
	}
	if w.row, err = w.appendValues(w.appendSlots(w.row[:0], w.node.Kept), w.evaluated); err != nil {
		return err
	}
	w.row = append(w.row, partitionLength)
	return w.sorter.add(w.key, w.row)
}

func (w *windowOperator) readPartition() (err error) {
	w.forgetPartition()
	p := &w.partition
	partitionLength := w.sorter.row[p.width].Int()
	w.key = append(w.key[:0], w.sorter.key...)
	for w.more && bytes.HasPrefix(w.sorter.key, w.key[:partitionLength]) {
		row := w.sorter.row[:p.width]
		if err := p.memory.must(w.Memory, memorySize(row)+1); err != nil {
			return err
		}
		p.values = append(grown(p.values, p.width), row...)
		p.startsPeers = append(p.startsPeers, !bytes.Equal(w.sorter.key, w.key))
		w.key = append(w.key[:0], w.sorter.key...)
		if w.more, err = w.sorter.next(); err != nil {
			return err
		}
	}
	w.place.PartitionSize = p.len()
	return nil
}

func (w *windowOperator) forgetPartition() {
	w.partition.reset()
	w.place = expr.WindowRow{}
	w.start.position, w.end.position = 0, 0
	for _, call := range w.calls {
		if call.sliding != nil {
			call.sliding.reset()
		}
	}
}

func (w *windowOperator) Next() (bool, error) {
	if w.place.Index == w.place.PartitionSize {
		if !w.more {
			return false, nil
		}
		if err := w.readPartition(); err != nil {
			return false, err
		}
	}
	w.locate()
	w.setSlots(w.node.Kept, w.partition.row(w.place.Index))
	for i, call := range w.calls {
		v, err := w.compute(call)
		if err != nil {
			return false, err
		}
		w.Env.Slots[w.node.CallSlots[i]] = v.Settled()
	}
	w.place.Index++
	return true, w.checkCancel()
}

// locate finds the peers and the frame of the current row.
func (w *windowOperator) locate() {
	place := &w.place
	if place.Index == place.PeerEnd {
		place.PeerGroups++
		place.PeerStart = place.Index
		for place.PeerEnd++; place.PeerEnd < place.PartitionSize && !w.partition.startsPeers[place.PeerEnd]; {
			place.PeerEnd++
		}
	}
	place.FrameStart = w.start.locate(&w.partition, place)
	place.FrameEnd = max(w.end.locate(&w.partition, place), place.FrameStart)
}

func (w *windowOperator) compute(call windowCall) (value.Value, error) {
	if call.sliding != nil {
		return call.sliding.over(w.place.FrameStart, w.place.FrameEnd)
	}
	w.place.Args = call.args
	return call.Compute(&w.place)
}

func (w *windowOperator) Close() {
	w.sorter.reset()
	w.forgetPartition()
	w.key, w.row, w.more = recycled(w.key, 1), recycled(w.row, valueSize), false
}
