package query

import (
	"bytes"
	"math"
	"slices"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/keyrange"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
)

// entriesPerLook is how many entries a scan reads between two looks at its rivals. A short scan never looks.
const entriesPerLook = 64

// A racingScan counts the entries of its rivals as it goes, which is far cheaper than reading rows. When it
// has spent more than one of them costs in all, that one finds the rows that come after the last entry read.
// If the order is relied on, only the entries that gave no row count as spent, and the rival's rows are sorted.
type racingScan struct {
	*scan
	conditions []expr.Expr
	rivals     []rival
	// top is the node's, if no other filter comes between.
	top *plan.Limit
	// yielded counts the rows so far, and lookAt is the spending at which to look next.
	yielded, lookAt int

	// winner is nil until a rival has won, and running is set once it is open.
	winner  *rival
	running bool
	// last is the key of the last entry that the scan itself read.
	last, key []byte
	slots     []int
	row       []value.Value
	sorter    sorter
}

type rival struct {
	node    *plan.Scan
	builder keyrange.Builder
	// entries is in the range before those that are left, if begun is set.
	entries seeker
	left    []keyrange.Range
	begun   bool
	counted int
	rows    Operator
}

func (r *Runtime) newRacingScan(n *plan.Scan, conditions []expr.Expr) *racingScan {
	s := &racingScan{scan: r.newStagedScan(n, conditions), conditions: conditions, sorter: sorter{runtime: r}}
	for _, node := range n.Rivals {
		s.rivals = append(s.rivals, rival{node: node})
	}
	s.slots, _ = slotsOfScans(n)
	return s
}

func (s *racingScan) Open() error {
	s.Close()
	s.yielded, s.lookAt = 0, entriesPerLook
	return s.scan.Open()
}

func (s *racingScan) Next() (found bool, err error) {
	for s.winner == nil {
		if s.isDone() {
			return false, nil
		}
		if found, err = s.step(); err != nil {
			return false, err
		}
		if found && s.node.Ordered {
			s.yielded++
		}
		if s.entries-s.yielded >= s.lookAt && s.iterator != nil {
			err = s.look()
		}
		if found || err != nil {
			return err == nil, err
		}
	}
	return s.nextOfWinner()
}

// look ends the race if a rival's entries are all counted within what has been spent. It sets no slot.
func (s *racingScan) look() error {
	spent := float64(s.lookAt) * s.node.EntryCost
	s.lookAt += entriesPerLook
	for i := range s.rivals {
		rival := &s.rivals[i]
		won, err := rival.hasAtMost(s.r, spent/rival.node.EntryCost)
		if err != nil {
			return err
		}
		if won {
			s.last = append(s.last[:0], s.iterator.Key()...)
			s.Close()
			s.winner = rival
			if outrun := s.node.Outrun; outrun != nil {
				outrun.Store(true)
			}
			break
		}
	}
	return nil
}

// hasAtMost counts on until it knows whether the rival has no more than so many entries.
func (v *rival) hasAtMost(r *Runtime, entries float64) (_ bool, err error) {
	if v.node.Keys == nil && v.node.Union == nil {
		return v.node.Rows <= entries, nil
	}
	if !v.begun {
		if v.left, err = v.ranges(r); len(v.left) == 0 {
			return err == nil, err
		}
		v.begun, v.counted = true, 0
		v.nextRange(r)
	}
	for float64(v.counted) <= entries {
		v.counted++ // a range costs as an entry does
		switch {
		case v.entries.Next():
		case v.entries.err != nil || len(v.left) == 0:
			return v.entries.err == nil, v.entries.err
		default:
			v.nextRange(r)
		}
	}
	return false, nil
}

// ranges returns those of the rival's index, or of all the indexes of a union.
func (v *rival) ranges(r *Runtime) (all []keyrange.Range, err error) {
	if v.node.Union == nil {
		return v.builder.Ranges(v.node, &r.Env)
	}
	for _, source := range v.node.Union {
		found, err := new(keyrange.Builder).Ranges(source, &r.Env)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

func (v *rival) nextRange(r *Runtime) {
	v.entries.open(r, v.node.Read, v.left[0].Span)
	v.left = v.left[1:]
}

func (s *racingScan) nextOfWinner() (bool, error) {
	if !s.running {
		s.running = true
		if err := s.startWinner(); err != nil {
			return false, err
		}
	}
	if !s.node.Ordered {
		return s.nextUnseen()
	}
	ok, err := s.sorter.next()
	if ok {
		s.r.setSlots(s.slots, s.sorter.row)
	}
	return ok, err
}

func (s *racingScan) startWinner() error {
	if s.winner.rows == nil {
		// The winner also reads what the key of the scan's own entry is made of.
		node := *s.winner.node
		node.Columns, node.NeedsKey = slices.Clone(s.node.Columns), true
		for _, part := range s.node.Index.Parts {
			if s.secondary && !slices.Contains(node.Columns, part.Column) {
				node.Columns = append(node.Columns, part.Column)
			}
		}
		if node.Union == nil {
			s.winner.rows = s.r.newStagedScan(&node, s.conditions)
		} else {
			s.winner.rows = &filter{Operator: s.r.newUnionScan(&node, nil), env: &s.r.Env, conditions: s.conditions}
		}
	}
	if err := s.winner.rows.Open(); err != nil || !s.node.Ordered {
		return err
	}
	if s.top != nil {
		_, end, err := s.r.limitBounds(s.top)
		if err != nil {
			return err
		}
		s.sorter.top = int(min(end, math.MaxInt))
	}
	for {
		ok, err := s.nextUnseen()
		if err != nil {
			return err
		}
		if !ok {
			return s.sorter.finish()
		}
		if s.node.Reverse {
			for i := range s.key {
				s.key[i] = ^s.key[i] // no key is the start of another
			}
		}
		if !s.sorter.wants(s.key) {
			continue
		}
		s.row = s.r.appendSlots(s.row[:0], s.slots)
		if err := s.sorter.add(s.key, s.row); err != nil {
			return err
		}
	}
}

// nextUnseen finds the winner's next row that the scan had not come to, and sets key to that of its entry.
func (s *racingScan) nextUnseen() (bool, error) {
	n, slots := s.node, s.r.Env.Slots
	for {
		if ok, err := s.winner.rows.Next(); !ok {
			return false, err
		}
		s.rowKey = append(s.rowKey[:0], slots[n.KeySlot].Str()...)
		if s.secondary {
			s.key, _ = table.AppendIndexKey(s.key[:0], n.Table, n.Index, slots[n.Base:], s.rowKey)
		} else {
			s.key = append(s.key[:0], s.rowKey...)
		}
		if order := bytes.Compare(s.key, s.last); order != 0 && (order < 0) == n.Reverse {
			return true, nil
		}
	}
}

func (s *racingScan) Close() {
	s.scan.Close()
	if s.lookAt <= entriesPerLook {
		return
	}
	for i := range s.rivals {
		s.rivals[i].entries.Close()
		s.rivals[i].begun = false
	}
	if s.running {
		s.winner.rows.Close()
		s.sorter.reset()
	}
	s.winner, s.running, s.row = nil, false, nil
}
