package query

import (
	"math"

	"github.com/percolite/percolite/sql/builtin"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
)

// A windowReach says which rows of its partition a function needs besides the current one.
type windowReach uint8

const (
	wholePartition windowReach = iota
	noOtherRow
	// The function's second argument says how far behind or ahead.
	rowBehind
	rowAhead
	// wholeFrame may read any row of the frame again.
	// newInFrame reads only those that join a frame whose start is fixed.
	wholeFrame
	newInFrame
)

func reachOf(fn *builtin.WindowFunction) windowReach {
	switch fn.Name {
	case "row_number", "rank", "dense_rank":
		return noOtherRow
	case "lead":
		return rowAhead
	case "lag":
		if expr.VolatilityOf(fn.Args[1]) != expr.Volatile {
			return rowBehind
		}
	case "first_value", "nth_value":
		return wholeFrame
	}
	if fn.Aggregate != nil || fn.Name == "last_value" {
		return newInFrame
	}
	return wholePartition
}

// locate reads the rows that the calls need for the current row, and fills in what they use of its place.
// PartitionSize counts only the rows read. It returns the first row that any later one may need.
func (w *windowOperator) locate() (needed int) {
	place := &w.place
	if w.startsPeers(place.Index) {
		place.PeerGroups++
		place.PeerStart = place.Index
	}
	needed = place.Index
	framed := false
	for i := range w.calls {
		call := &w.calls[i]
		switch call.reach {
		case wholePartition:
			w.has(math.MaxInt)
			w.peerEnd()
			needed = 0
		case rowBehind:
			needed = min(needed, place.Index-w.offset(call))
		case rowAhead:
			w.has(place.Index + w.offset(call))
		case wholeFrame, newInFrame:
			if !framed {
				place.FrameStart = w.start.locate(w)
				place.FrameEnd = max(w.end.locate(w), place.FrameStart)
				needed, framed = min(needed, w.start.searchedTo(), w.end.searchedTo(), place.FrameEnd-1), true
			}
			if call.reach == wholeFrame || w.start.Kind != plan.UnboundedPreceding {
				needed = min(needed, place.FrameStart)
			}
		case noOtherRow:
		}
	}
	place.PartitionSize = w.partition.count
	return needed
}

// offset is that of LAG or LEAD, which themselves refuse one that is invalid.
func (w *windowOperator) offset(call *windowCall) int {
	return int(min(max(call.args(w.place.Index)[1].Int(), 0), math.MaxInt>>1))
}
