package query

import (
	"math"

	"github.com/percolite/percolite/sql/builtin"
	"github.com/percolite/percolite/sql/value"
)

const (
	// recomputedFrame is the longest sliding frame that is summed afresh for each
	// row. That adds floating-point numbers in MySQL's order, and costs little.
	recomputedFrame = 32
	// shortestStride is the longest frame whose suffixes are all kept at once.
	shortestStride = 256
)

// A slidingAggregate aggregates frames whose ends only move forward, in constant
// time per row on average. A frame is split at middle. The rows after it are
// added to one accumulator as they come; for those before it, every suffix was
// aggregated in one backward pass, so dropping a row means taking the next suffix.
//
// Of a long frame only every stride-th suffix is kept, and those between are computed
// again when the start gets there. Memory so grows with the square root of the frame.
type slidingAggregate struct {
	*Runtime
	call   *builtin.Aggregate
	inputs func(row int) []value.Value

	start, middle, end int
	// anchors[i] covers the i*stride rows before middle.
	// suffixes[i] covers those of the last anchor, and i+1 more.
	stride            int
	anchors, suffixes []builtin.Accumulator
	// recent covers the rows from middle to end.
	recent builtin.Accumulator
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
		if err := s.memory.must(s.Memory, s.recent.Collected()-s.memory.held); err != nil {
			return value.Null, err
		}
	}
	total, err := s.total()
	if err == nil {
		s.result, err = s.call.Result(&s.Env, &total)
	}
	s.known = err == nil
	return s.result, err
}

func (s *slidingAggregate) total() (builtin.Accumulator, error) {
	before := s.middle - s.start
	if before == 0 {
		return s.recent, nil
	}
	if anchors := (before-1)/s.stride + 1; anchors < len(s.anchors) {
		s.anchors = s.anchors[:anchors]
		if err := s.fillSuffixes(); err != nil {
			return builtin.Accumulator{}, err
		}
	}
	total := s.suffixes[(before-1)%s.stride]
	err := s.call.Merge(&s.Env, &total, &s.recent)
	return total, err
}

// split starts afresh, when the frame has left the suffixes behind.
func (s *slidingAggregate) split(start, end int) error {
	s.recent = builtin.Accumulator{}
	if s.call.Collects() || end-start <= recomputedFrame {
		s.middle, s.end = start, start
		return nil
	}
	s.middle, s.end = end, end
	s.stride = max(int(math.Sqrt(float64(end-start))), shortestStride)
	s.anchors = append(s.anchors[:0], builtin.Accumulator{})
	for {
		if err := s.fillSuffixes(); err != nil || len(s.anchors)*s.stride >= end-start {
			return err
		}
		s.anchors = append(s.anchors, s.suffixes[s.stride-1])
	}
}

// fillSuffixes aggregates backward from the last anchor, for one stride or to the start of the frame.
func (s *slidingAggregate) fillSuffixes() error {
	last := len(s.anchors) - 1
	later, from := s.anchors[last], s.middle-last*s.stride
	s.suffixes = s.suffixes[:0]
	for row := from - 1; row >= max(from-s.stride, s.start); row-- {
		var suffix builtin.Accumulator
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
	suffixes := recycled(s.suffixes, builtin.AccumulatorSize)
	*s = slidingAggregate{Runtime: s.Runtime, call: s.call, inputs: s.inputs, suffixes: suffixes}
}
