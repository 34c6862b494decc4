package query

import (
	"slices"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/table"
)

// A scanStage decodes the columns that some conditions are the first to read, and
// checks them. A row that fails costs no more decoding.
type scanStage struct {
	decoder    *table.Decoder
	conditions []expr.Expr
}

// isWorthStaging leaves out short scans, and subqueries, whose reads could overwrite the row being decoded.
func isWorthStaging(n *plan.Scan, conditions []expr.Expr) bool {
	const leastRows = 500
	return n.Rows >= leastRows && !n.Table.System && n.Union == nil &&
		!slices.ContainsFunc(conditions, plan.HasSubquery)
}

// newStagedScan reads the rows of a stored table that meet conditions.
func (r *Runtime) newStagedScan(n *plan.Scan, conditions []expr.Expr) *scan {
	s := &scan{r: r, node: n, secondary: n.Index != n.Table.Indexes[0], fetches: fetchesRows(n), leadsTo: rowFinder(n)}
	s.tally = r.newTally(n)
	source, undecoded := n.Index, n.Columns
	if s.fetches {
		source = n.Table.Indexes[0]
	}
	if n.Leaps() {
		s.leaper = &leaper{node: n}
	}
	if n.TestsEntries && s.fetches {
		onEntry := func(e expr.Expr) bool { return plan.TestsEntry(n, n.Index, e) }
		early := slices.DeleteFunc(slices.Clone(conditions), func(e expr.Expr) bool { return !onEntry(e) })
		conditions = slices.DeleteFunc(slices.Clone(conditions), onEntry)
		s.entryStages, undecoded = s.newStages(n.Index, early, undecoded)
	}
	s.stages, undecoded = s.newStages(source, conditions, undecoded)
	s.decoder = s.newDecoder(source, undecoded)
	return s
}

// newStages also returns those of the undecoded columns that the stages leave.
func (s *scan) newStages(source *catalog.Index, conditions []expr.Expr, undecoded []int) (stages []scanStage, _ []int) {
	for _, condition := range conditions {
		var needed []int
		undecoded = slices.DeleteFunc(slices.Clone(undecoded), func(column int) bool {
			read := readsSlot(condition, s.node.Base+column)
			if read {
				needed = append(needed, column)
			}
			return read
		})
		if needed != nil || stages == nil {
			stages = append(stages, scanStage{decoder: s.newDecoder(source, needed)})
		}
		last := &stages[len(stages)-1]
		last.conditions = append(last.conditions, condition)
	}
	return stages, undecoded
}

func (s *scan) newDecoder(source *catalog.Index, columns []int) *table.Decoder {
	fetch := func(key []byte) ([]byte, error) { return s.r.Txn.Get(key, s.node.Read) }
	return table.NewDecoder(s.node.Table, source, columns).FetchLargeBy(fetch, s.node.Unread).Lend(s.node.Lent)
}

func readsSlot(e expr.Expr, slot int) bool {
	if column, ok := e.(*expr.Column); ok {
		return column.Slot == slot
	}
	return slices.ContainsFunc(e.Children(), func(child expr.Expr) bool { return readsSlot(child, slot) })
}
