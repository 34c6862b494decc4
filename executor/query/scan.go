package query

import (
	"bytes"

	"github.com/percolite/percolite/sql/fulltext"
	"github.com/percolite/percolite/sql/keyrange"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

// scan reads ranges of one index, and the rows that its entries point to.
type scan struct {
	r       *Runtime
	node    *plan.Scan
	tally   tally
	decoder *table.Decoder
	// stages come before decoder, which then reads only the columns that they leave.
	stages []scanStage
	// entryStages come before the row is fetched.
	entryStages []scanStage
	// discards is set while rows are only counted, and need no more decoding than their conditions do.
	discards bool
	// secondary is set if the entries are not the rows, and fetches if the rows must be read too.
	secondary, fetches bool
	leadsTo            txn.LeadsTo

	builder keyrange.Builder
	// ranges are those not yet begun. iterator is in the present one, or nil.
	ranges   []keyrange.Range
	iterator txn.Iterator
	rowKey   []byte
	// prefetched counts the ranges, from the next on, that prefetch has dealt with.
	prefetched int
	// entries counts those that iterators have given since Open.
	entries int
	// leaper, unless nil, is the iterator of each range.
	leaper *leaper
	// results are those of node.Relevances.
	results []*fulltext.Result
}

func newScan(r *Runtime, n *plan.Scan) Operator {
	if n.Table.System {
		return &systemScan{r: r, node: n}
	}
	if n.Search != nil {
		return &rankedKeys{r: r, node: n, tally: r.newTally(n)}
	}
	if n.Union != nil {
		return r.newUnionScan(n, nil)
	}
	if n.Locks() {
		return r.newLockingScan(n, nil)
	}
	return r.newShortcutScan(n, nil)
}

func (s *scan) Open() (err error) {
	s.Close()
	s.r.noteOpening(&s.tally)
	s.ranges, err = s.builder.Ranges(s.node, &s.r.Env)
	if part := s.r.part; part != nil && part.scan == s.node && err == nil {
		s.ranges[0].Span = part.span
	}
	s.prefetched, s.entries = 0, 0
	if s.node.Relevances != nil && err == nil {
		err = s.openSearches()
	}
	return err
}

func (s *scan) Next() (found bool, err error) {
	for !found && err == nil && !s.isDone() {
		found, err = s.step()
	}
	return found && err == nil, err
}

func (s *scan) isDone() bool { return s.iterator == nil && len(s.ranges) == 0 }

// step begins a range, reads an entry, or ends a range.
func (s *scan) step() (found bool, err error) {
	switch err = s.r.checkCancel(); {
	case err != nil:
	case s.iterator == nil:
		found, err = s.beginRange()
	case !s.iterator.Next():
		err = s.iterator.Err()
		s.Close()
	default:
		s.entries++
		s.tally.entries++
		found, err = s.load(s.iterator.Key(), s.iterator.Value())
		if found && s.node.Loose != nil {
			s.leaper.noteMatch()
		}
	}
	return found, err
}

func (s *scan) nextRange() (next keyrange.Range, err error) {
	s.tally.seeks++
	if len(s.ranges) > 1 {
		err = s.prefetch()
	}
	if last := len(s.ranges) - 1; s.node.Reverse {
		next, s.ranges = s.ranges[last], s.ranges[:last]
	} else {
		next, s.ranges = s.ranges[0], s.ranges[1:]
	}
	return next, err
}

// beginRange reads the next range if it is one key, and otherwise opens an iterator on it.
func (s *scan) beginRange() (found bool, err error) {
	next, err := s.nextRange()
	if err != nil {
		return false, err
	}
	if !next.Whole && s.leaper != nil {
		s.iterator = s.leaper
		return false, s.leaper.open(s.r, next.Span)
	}
	if !next.Whole {
		iterator, err := s.r.Txn.ScanIndex(next.Span, s.node.Reverse, s.node.Read, s.leadsTo)
		if err == nil {
			s.iterator = iterator
		}
		return false, err
	}
	val, err := s.r.Txn.Get(next.Start, s.node.Read)
	if val == nil || err != nil {
		return false, err
	}
	s.tally.points++
	return s.load(next.Start, val)
}

// load sets the slots from an entry of the index.
func (s *scan) load(key, val []byte) (found bool, err error) {
	if s.entryStages != nil {
		if found, err = s.pass(s.entryStages, key, val); !found {
			return false, err
		}
	}
	if s.discards && s.stages == nil {
		return true, nil
	}
	if !s.secondary {
		return s.decode(key, val, key)
	}
	if s.fetches || s.node.NeedsKey {
		if s.rowKey, err = table.AppendRowKeyOfEntry(s.rowKey[:0], s.node.Table, key, val); err != nil {
			return false, err
		}
	}
	if s.fetches {
		return s.fetch()
	}
	return s.decode(key, val, s.rowKey)
}

// fetch sets the slots from the row at rowKey.
func (s *scan) fetch() (found bool, err error) {
	row, err := s.r.Txn.Get(s.rowKey, s.node.Read)
	if row == nil || err != nil {
		return false, err
	}
	return s.decode(s.rowKey, row, s.rowKey)
}

// decode sets the slots, unless a stage rejects the row first.
func (s *scan) decode(key, val, rowKey []byte) (found bool, err error) {
	env := &s.r.Env
	if s.node.NeedsKey {
		env.Slots[s.node.KeySlot] = value.Bytes(string(rowKey))
		if s.results != nil {
			s.setRelevances(rowKey)
		}
	}
	if (s.fetches || !s.secondary) && table.HasLargeValues(val) {
		val = bytes.Clone(val) // to fetch one may reuse its memory
	}
	if found, err = s.pass(s.stages, key, val); !found || s.discards {
		return found, err
	}
	return true, s.decoder.Decode(key, val, env.Zone, env.Slots[s.node.Base:])
}

// pass reports whether a row or an entry gets through some stages.
func (s *scan) pass(stages []scanStage, key, val []byte) (bool, error) {
	env := &s.r.Env
	for i := range stages {
		if err := stages[i].decoder.Decode(key, val, env.Zone, env.Slots[s.node.Base:]); err != nil {
			return false, err
		}
		if ok, err := allHold(stages[i].conditions, env); !ok {
			return false, err
		}
	}
	return true, nil
}

func (s *scan) Close() {
	if s.iterator != nil {
		s.iterator.Close()
		s.iterator = nil
		s.r.list(&s.tally)
	}
}

// systemScan reads a table that the server computes.
type systemScan struct {
	r    *Runtime
	node *plan.Scan
	rows [][]value.Value
}

func (s *systemScan) Open() (err error) {
	equal := make(map[int]value.Value, len(s.node.Equal))
	for _, fixed := range s.node.Equal {
		v, err := fixed.Value.Eval(&s.r.Env)
		if err != nil {
			return err
		}
		if v.Kind() == s.node.Table.Columns[fixed.Column].Type.Kind() {
			equal[fixed.Column] = v
		}
	}
	s.rows, err = s.r.Host.SystemRows(s.node.Table, s.node.Columns, equal)
	return err
}

func (s *systemScan) Next() (bool, error) {
	if len(s.rows) == 0 {
		return false, nil
	}
	for _, column := range s.node.Columns {
		s.r.Env.Slots[s.node.Base+column] = s.rows[0][column]
	}
	s.rows = s.rows[1:]
	return true, s.r.checkCancel()
}

func (s *systemScan) Close() { s.rows = nil }
