package query

import (
	"math"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// A frameEdge finds the first row of each frame in turn, or the row after the last.
type frameEdge struct {
	plan.FrameBound
	countsRows, isEnd bool
	// distance is the signed offset of a ROWS bound.
	distance int
	// A RANGE bound has its Key and then its Offset at this place in a row.
	place      int
	descending bool
	// position is where the search for a RANGE bound has got to. It never goes back.
	position int
}

func (w *windowOperator) newFrameEdge(bound plan.FrameBound, isEnd bool) frameEdge {
	edge := frameEdge{FrameBound: bound, countsRows: w.node.Frame.Rows, isEnd: isEnd}
	if !edge.countsRows && edge.hasOffset() {
		edge.place, edge.descending = w.evaluate(bound.Key, bound.Offset), w.node.Order[0].Descending
	}
	return edge
}

func (e *frameEdge) hasOffset() bool { return e.Kind == plan.Preceding || e.Kind == plan.Following }

func (e *frameEdge) open(env *expr.Env) error {
	if !e.countsRows || !e.hasOffset() {
		return nil
	}
	count, err := e.Offset.Eval(env)
	if err != nil {
		return err
	}
	if count.Kind() != value.KindUint && (count.Kind() != value.KindInt || count.Int() < 0) {
		return sqlerr.WrongArguments.New("EXECUTE")
	}
	e.distance = int(min(count.Uint(), math.MaxInt>>1))
	if e.Kind == plan.Preceding {
		e.distance = -e.distance
	}
	return nil
}

func (e *frameEdge) locate(w *windowOperator) int {
	current := w.place.Index
	switch {
	case e.Kind == plan.UnboundedPreceding:
		return 0
	case e.Kind == plan.UnboundedFollowing:
		return w.upTo(math.MaxInt)
	case e.countsRows && e.isEnd:
		return w.upTo(max(current+e.distance+1, 0))
	case e.countsRows:
		return w.upTo(max(current+e.distance, 0))
	case e.hasOffset() && !w.partition.row(current)[e.place].IsNull():
		return e.search(w, w.partition.row(current)[e.place+1])
	case e.isEnd:
		return w.peerEnd()
	}
	return w.place.PeerStart
}

// searchedTo returns the first row that a later search may read.
func (e *frameEdge) searchedTo() int {
	if e.countsRows || !e.hasOffset() {
		return math.MaxInt
	}
	return e.position
}

// search passes the rows whose keys come before bound and, for the end of a frame, those equal to it.
func (e *frameEdge) search(w *windowOperator, bound value.Value) int {
	for ; w.has(e.position); e.position++ {
		if order := e.compare(w.partition.row(e.position)[e.place], bound); order > 0 || order == 0 && !e.isEnd {
			break
		}
	}
	return e.position
}

// compare orders a key and a bound as the window does. A NULL bound is one that
// overflowed, and lies beyond all keys but NULL.
func (e *frameEdge) compare(key, bound value.Value) int {
	order := -1
	switch {
	case key.IsNull():
	case !bound.IsNull():
		order = value.Compare(key, bound, e.Key.Type())
	case (e.Kind == plan.Preceding) != e.descending:
		order = 1
	}
	if e.descending {
		return -order
	}
	return order
}
