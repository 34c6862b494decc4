package query

import (
	"slices"
	"sync"

	"github.com/percolite/percolite/executor/usage"
	"github.com/percolite/percolite/sql/plan"
)

// maxListedTallies keeps the list short where an execution builds scan after scan.
const maxListedTallies = 1024

// A tally counts what one scan reads with plain stores, which the runtime reports when the execution ends.
type tally struct {
	node *plan.Scan
	// joined is set if the scan is on the right of a join.
	joined bool
	// opens counts the scan's openings and seeks its ranges. It has read points by whole keys, and entries in turn.
	opens, seeks, points, entries uint64
	listed                        bool

	// The rest are worked out at the first report. index may be nil.
	classified, whole, isRange bool
	index                      *usage.Index
}

// tallies are those of a runtime.
type tallies struct {
	// joins counts the right sides of joins that are being built.
	joins  int
	listed []*tally
	// mu guards gathered, which has what the workers of gathers have read.
	mu       sync.Mutex
	gathered map[*plan.Scan]*tally
}

func (r *Runtime) newTally(n *plan.Scan) tally { return tally{node: n, joined: r.tallies.joins > 0} }

// buildJoined builds the right side of a join.
func (r *Runtime) buildJoined(n plan.Node) Operator {
	r.tallies.joins++
	defer func() { r.tallies.joins-- }()
	return r.Build(n)
}

// list makes sure that t is reported. A scan calls it as it opens, and as it ends a range.
func (r *Runtime) list(t *tally) {
	if t.listed {
		return
	}
	if len(r.tallies.listed) >= maxListedTallies && r.part == nil {
		r.reportListed()
	}
	t.listed, r.tallies.listed = true, append(r.tallies.listed, t)
}

func (r *Runtime) noteOpening(t *tally) {
	t.opens++
	r.list(t)
}

// gather adds what a worker has read. Any goroutine may call it.
func (ts *tallies) gather(read tally) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if ts.gathered == nil {
		ts.gathered = map[*plan.Scan]*tally{}
	}
	if t := ts.gathered[read.node]; t != nil {
		t.opens, t.seeks = t.opens+read.opens, t.seeks+read.seeks
		t.points, t.entries = t.points+read.points, t.entries+read.entries
	} else {
		ts.gathered[read.node] = &read
	}
}

// reportTallies must follow the end of all workers.
func (r *Runtime) reportTallies() {
	r.reportListed()
	if r.tallies.gathered != nil {
		for _, t := range r.tallies.gathered {
			r.report(t)
		}
		r.tallies.gathered = nil
	}
}

func (r *Runtime) reportListed() {
	for i, t := range r.tallies.listed {
		r.report(t)
		r.tallies.listed[i] = nil
	}
	r.tallies.listed = r.tallies.listed[:0]
}

func (r *Runtime) report(t *tally) {
	if m := r.Meter; m != nil {
		if !t.classified {
			t.classify(r.Host)
		}
		t.addReads(m)
		if t.opens > 0 {
			t.addChoice(m)
		}
		if t.index != nil {
			t.index.Lookups.Add(t.opens)
			t.index.Rows.Add(t.points + t.entries)
		}
	}
	t.opens, t.seeks, t.points, t.entries, t.listed = 0, 0, 0, 0, false
}

func (t *tally) classify(host Host) {
	n := t.node
	t.classified = true
	t.whole = n.ReadsAll() && n.Search == nil && n.Index == n.Table.Indexes[0] && !n.Ordered
	t.isRange = n.Keys != nil && !isLookup(n.Keys.Test)
	switch table := host.Usage(n.Table.Whole()); {
	case table == nil:
	case t.whole:
		t.index = table.Index(usage.WholeTable)
	default:
		t.index = table.Index(n.Index.ID)
	}
}

// isLookup reports whether a test allows one value of each of its columns.
func isLookup(test *plan.KeyTest) bool {
	return !slices.ContainsFunc(test.Terms(), func(term *plan.KeyTest) bool {
		return !term.IsEquality() || len(term.Values) > 1
	})
}

func (t *tally) addReads(m *usage.Meter) {
	first, next := usage.ReadFirst, usage.ReadNext
	if t.node.Reverse {
		first, next = usage.ReadLast, usage.ReadPrev
	} else if t.whole {
		next = usage.ReadRndNext
	}
	if t.node.ReadsAll() && t.node.Search == nil {
		m.Add(first, t.opens)
	}
	m.Add(usage.ReadKey, t.seeks)
	m.Add(next, t.entries)
	m.Add(usage.RowsExamined, t.points+t.entries)
}

// addChoice counts the way that the table was read, once however often it was.
func (t *tally) addChoice(m *usage.Meter) {
	scans, ranges := usage.SelectScan, usage.SelectRange
	if t.joined {
		scans, ranges = usage.SelectFullJoin, usage.SelectFullRangeJoin
	}
	if t.isRange {
		m.Add(ranges, 1)
	} else if t.node.ReadsAll() && t.node.Search == nil {
		m.Add(scans, 1)
	}
	if t.whole && m.Get(usage.NoIndexUsed) == 0 {
		m.Add(usage.NoIndexUsed, 1)
	}
}

// sortCounter tells a sort of whole tables from one of ranges.
func sortCounter(input plan.Node) usage.Counter {
	counter := usage.SortScan
	plan.EachNode(input, func(n plan.Node) {
		if scan, ok := n.(*plan.Scan); ok && !scan.ReadsAll() {
			counter = usage.SortRange
		}
	})
	return counter
}

// noteSpill counts a temporary table that has gone to a file.
func (r *Runtime) noteSpill() {
	r.Meter.Add(usage.TmpFiles, 1)
	r.Meter.Add(usage.TmpDiskTables, 1)
}
