package pipeline

import (
	"github.com/percolite/percolite/executor/vector"
	"github.com/percolite/percolite/sql/plan"
)

// A finder finds the rows of a table by their keys, for one worker. Row 0 is all NULL, and stands for none.
type finder interface {
	source
	// codes returns the form in which the other methods take column i of the keys.
	codes(i int, v vector.Vector, s *scratch) []int64
	// findFirst sets each of found to the first row that has the keys of that row of keys.
	findFirst(keys [][]int64, found []int32)
	// findNext returns the next row, after one, that has those of row i.
	findNext(row int32, keys [][]int64, i int) int32
}

// A prober joins batches with a table. Its pairs come in the order of the batch, and then of the table.
type prober struct {
	*worker
	table finder
	// holds is what a pair with equal keys must also meet, or nil.
	holds test
	next  stage

	// keys are the codes of the present batch, and matches the next row of the table for each of its rows.
	keys    [][]int64
	matches []int32
}

func (w *worker) probe(s step, table finder, next stage) stage {
	p := &prober{worker: w, table: table, next: next, keys: make([][]int64, len(s.exprs))}
	if len(s.conditions) > 0 {
		p.holds = w.conditions(s.conditions)
	}
	return w.evaluating(s.exprs, nil, func(b *batch, probes []vector.Vector) error {
		for i, v := range probes {
			p.keys[i] = table.codes(i, v, &w.scratch)
		}
		p.matches = w.lists.take(b.n)
		table.findFirst(p.keys, p.matches)
		if kind := s.join.Kind; kind == plan.SemiJoin || kind == plan.AntiJoin {
			return p.keepMatched(b, kind == plan.SemiJoin)
		}
		return p.pairAll(b, s.join.Kind == plan.LeftJoin)
	})
}

func (p *prober) pairsOf(b *batch, left, right []int32) *batch {
	return &batch{n: len(left), parent: b, parentRows: left, source: p.table, sourceRows: right}
}

// sift drops the pairs that fail the conditions.
func (p *prober) sift(b *batch, left, right []int32) (_, _ []int32, err error) {
	if p.holds == nil || len(left) == 0 {
		return left, right, nil
	}
	rows, err := p.holds(p.pairsOf(b, left, right))
	if len(rows) == 0 || err != nil {
		return nil, nil, err
	}
	return p.pick(left, rows), p.pick(right, rows), nil
}

// withMatches lists the rows that have a next match.
func (p *prober) withMatches() []int32 {
	rows, count := p.lists.take(len(p.matches)), 0
	for row, match := range p.matches {
		rows[count] = int32(row)
		count += oneIf(match != 0)
	}
	return rows[:count]
}

// pairAll passes on all the pairs and, if pads is set, each row that has none.
func (p *prober) pairAll(b *batch, pads bool) error {
	// The rows before passedOn have been paired or padded.
	waiting, passedOn := p.withMatches(), int32(0)
	for more := true; more; more = len(waiting) > 0 {
		cells, lists := p.mark()
		left, right := p.lists.take(batchRows)[:0], p.lists.take(batchRows)[:0]
		for len(waiting) > 0 && len(left) < batchRows {
			row := waiting[0]
			left, right = append(left, row), append(right, p.matches[row])
			p.matches[row] = p.table.findNext(p.matches[row], p.keys, int(row))
			waiting = waiting[oneIf(p.matches[row] == 0):]
		}
		left, right, err := p.sift(b, left, right)
		if err != nil {
			return err
		}
		if pads {
			finished := int32(b.n)
			if len(waiting) > 0 {
				finished = waiting[0]
			}
			left, right, passedOn = p.pad(left, right, passedOn, finished)
		}
		if err := p.push(p.next, p.pairsOf(b, left, right)); err != nil {
			return err
		}
		p.release(cells, lists)
	}
	return nil
}

// pad pairs with row 0 of the table each row from first up to end that has no pair. It returns where to go on.
func (s *scratch) pad(left, right []int32, first, end int32) (allLeft, allRight []int32, next int32) {
	room := len(left) + int(max(end-first, 0))
	allLeft, allRight, next = s.lists.take(room)[:0], s.lists.take(room)[:0], first
	padUpTo := func(row int32) {
		for ; next < row; next++ {
			allLeft, allRight = append(allLeft, next), append(allRight, 0)
		}
	}
	for i, row := range left {
		padUpTo(row)
		allLeft, allRight, next = append(allLeft, row), append(allRight, right[i]), row+1
	}
	padUpTo(end)
	return allLeft, allRight, next
}

// keepMatched passes on the rows that have a match, or else those that have none.
func (p *prober) keepMatched(b *batch, want bool) error {
	matched := p.matches
	if p.holds != nil {
		var err error
		if matched, err = p.tryMatches(b); err != nil {
			return err
		}
	}
	rows, count := p.lists.take(b.n), 0
	for row, match := range matched {
		rows[count] = int32(row)
		count += oneIf((match != 0) == want)
	}
	return p.push(p.next, b.subset(rows[:count]))
}

// tryMatches returns 1 for each row with a match that meets the conditions, and 0 for the others.
// It tries one match of each row, then two more of those that are left, and so on.
func (p *prober) tryMatches(b *batch) ([]int32, error) {
	matched, waiting := p.lists.take(b.n), p.withMatches()
	clear(matched)
	for each := 1; len(waiting) > 0; each = max(min(2*each, batchRows/max(len(waiting), 1)), 1) {
		if err := p.pace(); err != nil {
			return nil, err
		}
		cells, lists := p.mark()
		left, right := p.lists.take(each * len(waiting))[:0], p.lists.take(each * len(waiting))[:0]
		for _, row := range waiting {
			for i := 0; i < each && p.matches[row] != 0; i++ {
				left, right = append(left, row), append(right, p.matches[row])
				p.matches[row] = p.table.findNext(p.matches[row], p.keys, int(row))
			}
		}
		left, _, err := p.sift(b, left, right)
		if err != nil {
			return nil, err
		}
		for _, row := range left {
			matched[row] = 1
		}
		p.release(cells, lists)
		count := 0
		for _, row := range waiting {
			waiting[count] = row
			count += oneIf(matched[row] == 0 && p.matches[row] != 0)
		}
		waiting = waiting[:count]
	}
	return matched, nil
}
