package query

import (
	"slices"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/txn"
)

// lockingScan is a scan that locks each row before it reads it. It checks the
// conditions itself, so that it can tell the transaction which rows it has no use for.
type lockingScan struct {
	*scan
	// conditions are those that no stage checks. Of them, quiet are those that can be tried unnoticed.
	conditions, quiet []expr.Expr
	search            txn.Search
}

func (r *Runtime) newLockingScan(n *plan.Scan, conditions []expr.Expr) *lockingScan {
	s := &lockingScan{conditions: conditions}
	s.quiet = slices.DeleteFunc(slices.Clone(conditions), func(e expr.Expr) bool { return !isQuietExpr(e) })
	var staged []expr.Expr
	if len(s.quiet) == len(conditions) && isWorthStaging(n, conditions) {
		staged, s.conditions, s.quiet = conditions, nil, nil
	}
	s.scan = r.newStagedScan(n, staged)
	s.search = txn.Search{Reverse: n.Reverse, Read: n.Read, Covering: s.secondary && !s.fetches, Wants: s.wants}
	if s.secondary {
		s.search.LeadsTo = rowOfEntry(n)
	}
	return s
}

func (s *lockingScan) Next() (found bool, err error) {
	for !found && err == nil {
		if err = s.r.checkCancel(); err != nil {
			break
		}
		switch {
		case s.iterator == nil && len(s.ranges) == 0:
			return false, nil
		case s.iterator == nil:
			found, err = s.beginRange()
		case !s.iterator.Next():
			err = s.iterator.Err()
			s.Close()
		default:
			s.tally.entries++
			found, err = s.accept(s.iterator.Key(), s.iterator.Value())
		}
	}
	return found && err == nil, err
}

func (s *lockingScan) beginRange() (found bool, err error) {
	next, err := s.nextRange()
	if err != nil {
		return false, err
	}
	if !next.Whole {
		s.search.Span = next.Span
		iterator, err := s.r.Txn.Search(s.search)
		if err == nil {
			s.iterator = iterator
		}
		return false, err
	}
	if !s.fetches {
		return s.lockKey(next.Start)
	}
	entry, err := s.r.Txn.GetLocked(next.Start, s.node.Read)
	if entry == nil || err != nil {
		return false, err
	}
	if s.rowKey, err = s.search.LeadsTo(s.rowKey[:0], next.Start, entry); err != nil {
		return false, err
	}
	if found, err = s.lockKey(s.rowKey); !found {
		s.r.Txn.Unlock(next.Start)
	}
	return found, err
}

// lockKey reads one row, or one entry that covers the scan.
func (s *lockingScan) lockKey(key []byte) (found bool, err error) {
	val, err := s.r.Txn.GetLocked(key, s.node.Read)
	if val == nil || err != nil {
		return false, err
	}
	if s.node.Union == nil {
		s.tally.points++
	}
	return s.accept(key, val)
}

func (s *lockingScan) accept(key, val []byte) (found bool, err error) {
	found, err = s.matches(key, val, s.conditions)
	if err == nil && (!found || s.node.KeysOnly) {
		s.r.Txn.Unlock(key)
	}
	return found, err
}

// matches sets the slots from a row or a covering entry, and checks conditions.
func (s *lockingScan) matches(key, val []byte, conditions []expr.Expr) (found bool, err error) {
	if s.search.Covering {
		found, err = s.load(key, val)
	} else {
		found, err = s.decode(key, val, key)
	}
	if !found || err != nil {
		return false, err
	}
	return allHold(conditions, &s.r.Env)
}

// wants implements txn.Search.Wants. A failure counts as a match, and recurs once the row is locked.
func (s *lockingScan) wants(key, val []byte, committed bool) bool {
	if !committed && s.node.SemiConsistent && !s.secondary {
		return false
	}
	env := &s.r.Env
	diagnostics := env.Diagnostics
	found, err := s.matches(key, val, s.quiet)
	env.Diagnostics = diagnostics
	return found || err != nil
}
