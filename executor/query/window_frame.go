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
	if e.distance = int(min(count.Uint(), math.MaxInt>>1)); e.Kind == plan.Preceding {
		e.distance = -e.distance
	}
	return nil
}

func (e *frameEdge) locate(p *windowPartition, current *expr.WindowRow) int {
	switch {
	case e.Kind == plan.UnboundedPreceding:
		return 0
	case e.Kind == plan.UnboundedFollowing:
		return p.len()
	case e.countsRows && e.isEnd:
		return min(max(current.Index+e.distance+1, 0), p.len())
	case e.countsRows:
		return min(max(current.Index+e.distance, 0), p.len())
	case e.hasOffset() && !p.row(current.Index)[e.place].IsNull():
		return e.search(p, p.row(current.Index)[e.place+1])
	case e.isEnd:
		return current.PeerEnd
	}
	return current.PeerStart
}

// search passes the rows whose keys come before bound and, for the end of a frame, those equal to it.
func (e *frameEdge) search(p *windowPartition, bound value.Value) int {
	for ; e.position < p.len(); e.position++ {
		if order := e.compare(p.row(e.position)[e.place], bound); order > 0 || order == 0 && !e.isEnd {
			break
		}
	}
	return e.position
}

// compare orders a key and a bound as the window does. A NULL bound is one that overflowed, and lies beyond all keys but NULL.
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

// recomputedFrame is the longest sliding frame that is summed afresh for each
// row. That adds floating-point numbers in MySQL's order, and costs little.
const recomputedFrame = 32

// A slidingAggregate aggregates frames whose ends only move forward, in constant
// time per row on average. A frame is split at middle. The rows after it are
// added to one accumulator as they come; for those before it, every suffix was
// aggregated in one backward pass, so dropping a row means taking the next suffix.
type slidingAggregate struct {
	*Runtime
	call   *expr.Aggregate
	inputs func(row int) []value.Value

	start, middle, end int
	// suffixes[i] covers the i+1 rows before middle, and recent those from middle to end.
	suffixes []expr.Accumulator
	recent   expr.Accumulator
	// result is that of the last frame, if known is set.
	result value.Value
	known  bool
	memory charge
}

// over returns the aggregate of the rows from start up to end.
func (s *slidingAggregate) over(start, end int) (value.Value, error) {
	if s.known && start == s.start && end == s.end {
		return s.result, nil
	}
	s.start = start
	if start > s.middle || end < s.end {
		if err := s.split(start, end); err != nil {
			return value.Null, err
		}
	}
	for ; s.end < end; s.end++ {
		if err := s.call.Add(&s.Env, &s.recent, s.inputs(s.end)); err != nil {
			return value.Null, err
		}
	}
	total := s.recent
	if start < s.middle {
		total = s.suffixes[s.middle-start-1]
		if err := s.call.Merge(&s.Env, &total, &s.recent); err != nil {
			return value.Null, err
		}
	}
	var err error
	s.result, err = s.call.Result(&s.Env, &total)
	s.known = err == nil
	return s.result, err
}

// split starts afresh, when the frame has left the suffixes behind.
func (s *slidingAggregate) split(start, end int) error {
	s.recent, s.suffixes = expr.Accumulator{}, s.suffixes[:0]
	if s.call.Collects() || end-start <= recomputedFrame {
		s.middle, s.end = start, start
		return nil
	}
	s.middle, s.end = end, end
	s.memory.release()
	if err := s.memory.must(s.Memory, (end-start)*expr.AccumulatorSize); err != nil {
		return err
	}
	var later expr.Accumulator
	for row := end - 1; row >= start; row-- {
		var suffix expr.Accumulator
		if err := s.call.Add(&s.Env, &suffix, s.inputs(row)); err != nil {
			return err
		}
		if err := s.call.Merge(&s.Env, &suffix, &later); err != nil {
			return err
		}
		s.suffixes, later = append(s.suffixes, suffix), suffix
	}
	return nil
}

func (s *slidingAggregate) reset() {
	s.memory.release()
	*s = slidingAggregate{Runtime: s.Runtime, call: s.call, inputs: s.inputs, suffixes: recycled(s.suffixes, expr.AccumulatorSize)}
}
