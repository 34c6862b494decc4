package optimize

import (
	"math"
	"slices"
	"time"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

// TableStatistics describe a table's contents. They are immutable.
type TableStatistics struct {
	Rows float64
	// Columns are by column ID. Any may be missing.
	Columns map[uint32]*ColumnStatistics
}

// ColumnStatistics describe a column's values.
type ColumnStatistics struct {
	// DistinctShare is the number of distinct values over the number of rows, and
	// Distinct the number itself. The first is used if it is not zero: the values grow with the table.
	DistinctShare, Distinct float64
	// Quantiles are the values, NULL too, at even steps through the sorted column: a histogram of equal depths.
	Quantiles []value.Value
}

// The shares of rows that conditions are assumed to keep when their values are unknown.
const (
	guessedRange = 0.1
	guessedNull  = 0.1
	guessedOther = 0.4
)

const (
	// minRows is the least size assumed for a table, so that a plan made while it is empty still suits it later.
	minRows = 10
	// guessedSystemRows is the size assumed for a system table.
	guessedSystemRows = 200
)

// An estimator predicts the sizes of results.
type estimator struct {
	// origins says, by slot, what is known of its values.
	origins []slotOrigin
	env     *expr.Env
	probes  []*probe
	// knowsValues is set if env has those of the parameters, and peeked once an estimate rests on them or on a probe.
	knowsValues, peeked bool
}

// A slotOrigin is a table's column. The zero value is a computed one.
type slotOrigin struct {
	ref    *plan.TableRef
	stats  *TableStatistics
	column int
}

func newEstimator(slots int, scans []*plan.Scan, c Environment) estimator {
	e := estimator{origins: make([]slotOrigin, slots)}
	for _, scan := range scans {
		stats := &TableStatistics{Rows: guessedSystemRows}
		if !scan.Table.System {
			stats = c.Statistics(scan.Table)
		}
		e.noteTable(scan, stats)
	}
	return e
}

func (e *estimator) noteTable(scan *plan.Scan, stats *TableStatistics) {
	for i := range scan.Table.Columns {
		e.origins[scan.Base+i] = slotOrigin{scan.TableRef, stats, i}
	}
}

// noteAliases records the slots that are copies of others.
func (e *estimator) noteAliases(slots []int, exprs []expr.Expr) {
	for i, x := range exprs {
		if column, ok := x.(*expr.Column); ok {
			e.origins[slots[i]] = e.origins[column.Slot]
		}
	}
}

func (e *estimator) rowsOf(n *plan.Scan) float64 { return e.origins[n.Base].rows() }

func (o slotOrigin) rows() float64 { return max(o.stats.Rows, minRows) }

func (o slotOrigin) statistics() *ColumnStatistics {
	if o.ref == nil {
		return nil
	}
	column := o.ref.Table.Columns[o.column]
	// A histogram that the user asked for comes first, until the table has outgrown it.
	if h := column.Histogram; h != nil && len(h.Buckets) > 0 && o.stats.Rows <= 2*h.Rows+minRows {
		return &ColumnStatistics{Distinct: h.Distinct(), Quantiles: h.Quantiles(column.Type)}
	}
	return o.stats.Columns[column.ID]
}

func (e *estimator) originOf(x expr.Expr) slotOrigin {
	if name, args := plan.CallOf(x); name == expr.OpConvert {
		x = args[0]
	}
	if column, ok := x.(*expr.Column); ok {
		return e.origins[column.Slot]
	}
	return slotOrigin{}
}

// distinct estimates the values that x takes, or returns otherwise if it is not a column.
func (e *estimator) distinct(x expr.Expr, otherwise float64) float64 {
	origin := e.originOf(x)
	if origin.ref == nil {
		return max(otherwise, 1)
	}
	for _, index := range origin.ref.Table.Indexes {
		if index.Unique && len(index.Parts) == 1 && index.Parts[0].Column == origin.column {
			return origin.rows()
		}
	}
	switch stats := origin.statistics(); {
	case stats == nil:
		return max(minRows, math.Sqrt(origin.rows()))
	case stats.DistinctShare > 0:
		return max(stats.DistinctShare*origin.rows(), 1)
	default:
		return max(stats.Distinct, 1)
	}
}

// groups estimates how many distinct values keys take among rows.
func (e *estimator) groups(keys []expr.Expr, rows float64) float64 {
	groups := 1.0
	for _, key := range keys {
		groups = min(groups*e.distinct(key, math.Sqrt(rows)), rows)
	}
	return groups
}

// columnTests are the conditions on one column.
type columnTests struct {
	slot int
	// measurable conditions can be tried on the column's quantiles. equal is the share
	// of its most telling equality, or 0, and others the product of the shares of the rest.
	measurable    []expr.Expr
	equal, others float64
	// partnerRows is the size of the largest table that an equality joins it to, or 0.
	partnerRows float64
}

// selectivity estimates the share of rows that meet all the conditions. own are
// the slots that vary between those rows.
func (e *estimator) selectivity(conditions []expr.Expr, own plan.SlotSet, rows float64) float64 {
	share, conditions := e.applyProbes(conditions)
	var room [4]columnTests
	columns := room[:0]
	for _, condition := range conditions {
		slot, ok := onlySlot(condition, own)
		if !ok {
			share *= e.guess(condition, own, rows)
			continue
		}
		at := slices.IndexFunc(columns, func(c columnTests) bool { return c.slot == slot })
		if at < 0 {
			at, columns = len(columns), append(columns, columnTests{slot: slot, others: 1})
		}
		e.addTest(&columns[at], condition, own, rows)
	}
	joined, least := 1.0, 1.0
	for _, c := range columns {
		switch {
		case c.equal == 0:
			share *= c.others * e.measure(c, own, rows)
		case c.partnerRows == 0:
			share *= c.equal
		default:
			// The columns of a compound key are not independent: together they take
			// no more values than the smaller of the two tables has rows.
			joined *= c.equal
			least = min(least, c.equal, 1/min(c.partnerRows, max(rows, e.tableRows(c.slot))))
			share *= c.others * e.measure(c, own, rows)
		}
	}
	return share * max(joined, least)
}

func (e *estimator) tableRows(slot int) float64 {
	if origin := e.origins[slot]; origin.ref != nil {
		return origin.rows()
	}
	return 1
}

// addTest counts one equality for a column, since any more follow from it.
func (e *estimator) addTest(c *columnTests, condition expr.Expr, own plan.SlotSet, rows float64) {
	if stats := e.origins[c.slot].statistics(); stats != nil && len(stats.Quantiles) > 0 &&
		e.isMeasurable(condition, c.slot) {
		c.measurable = append(c.measurable, condition)
		return
	}
	share := e.guess(condition, own, rows)
	_, outer, ok := asJoinEquality(condition, own)
	if !ok {
		c.others *= share
		return
	}
	c.equal = max(c.equal, share)
	if partner := e.originOf(outer); partner.ref != nil {
		c.partnerRows = max(c.partnerRows, partner.rows())
	}
}

// onlySlot returns the one slot of own that a condition reads.
func onlySlot(condition expr.Expr, own plan.SlotSet) (only int, ok bool) {
	count := 0
	plan.EachRead(condition, func(slot int) {
		if own.Has(slot) && (count == 0 || slot != only) {
			only = slot
			count++
		}
	})
	return only, count == 1
}

// maxMeasuredOperands keeps long lists from being tried on every quantile.
const maxMeasuredOperands = 32

// isMeasurable reports whether x can be evaluated now, given the value of one slot.
func (e *estimator) isMeasurable(x expr.Expr, slot int) bool {
	switch x := x.(type) {
	case *expr.Const:
		return true
	case *expr.Column:
		return x.Slot == slot
	}
	if e.knowsValues && e.tableRows(slot) >= leastProbedRows && isKnowable(x) {
		e.peeked = true
		return true
	}
	name, args := plan.CallOf(x)
	switch name {
	case expr.OpAnd, expr.OpOr, expr.OpNot, expr.OpIsNull, expr.OpIn, expr.OpBetween, expr.OpLike,
		expr.OpConvert, expr.OpAdd, expr.OpSub, expr.OpNeg, expr.OpIsFalse, "date_add", "date_sub":
	default:
		if !isComparison(name) {
			return false
		}
	}
	return len(args) <= maxMeasuredOperands &&
		expr.All(args, func(arg expr.Expr) bool { return e.isMeasurable(arg, slot) })
}

// measure finds the share of a column's quantiles that meet its measurable conditions.
func (e *estimator) measure(c columnTests, own plan.SlotSet, rows float64) float64 {
	if len(c.measurable) == 0 {
		return 1
	}
	if e.env == nil {
		e.env = &expr.Env{Context: &value.Context{Zone: time.UTC}, Slots: make([]value.Value, len(e.origins))}
	}
	quantiles, hits := e.origins[c.slot].statistics().Quantiles, 0
	holds := func(condition expr.Expr) bool {
		ok, err := expr.Holds(condition, e.env)
		return ok && err == nil
	}
	for _, v := range quantiles {
		e.env.Slots[c.slot] = v
		if expr.All(c.measurable, holds) {
			hits++
		}
	}
	if hits > 1 {
		return float64(hits) / float64(len(quantiles))
	}
	// The rows lie within a step or two of the histogram.
	share := 1.0
	for _, condition := range c.measurable {
		share *= e.guess(condition, own, rows)
	}
	return min(share, min(float64(hits)+0.5, 1.5*e.stepsWithin(c, quantiles))/float64(len(quantiles)))
}

// guess estimates the share of rows that meet a condition from its form alone.
func (e *estimator) guess(condition expr.Expr, own plan.SlotSet, rows float64) float64 {
	name, args := plan.CallOf(condition)
	switch name {
	case expr.OpAnd:
		return e.selectivity(args, own, rows)
	case expr.OpOr:
		missed := 1.0
		for i := range args {
			missed *= 1 - e.selectivity(args[i:i+1], own, rows)
		}
		return 1 - missed
	case expr.OpNot:
		return max(1-e.guess(args[0], own, rows), guessedRange)
	case expr.OpEQ, expr.OpNullSafeEQ:
		return 1 / max(e.varieties(args[0], own, rows), e.varieties(args[1], own, rows))
	case expr.OpNE:
		return 1 - guessedRange
	case expr.OpIn:
		return min(1, float64(len(args)-1)/e.varieties(args[0], own, rows))
	case expr.OpLT, expr.OpLE, expr.OpGT, expr.OpGE:
		if plan.ReadsAny(args[0], own) && plan.ReadsAny(args[1], own) {
			return guessedOther
		}
		return guessedRange
	case expr.OpBetween:
		return guessedRange * guessedRange
	case expr.OpLike:
		return guessedRange / 2
	case expr.OpIsNull:
		return guessedNull
	}
	return guessedOther
}

// varieties estimates the values that one side of an equality takes.
func (e *estimator) varieties(x expr.Expr, own plan.SlotSet, rows float64) float64 {
	if !plan.ReadsAny(x, own) {
		return e.distinct(x, 1)
	}
	if plan.IsBareColumn(x) {
		return e.distinct(x, rows)
	}
	return e.distinct(x, math.Sqrt(rows))
}
