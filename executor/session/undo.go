package session

import (
	"strings"

	"github.com/percolite/percolite/executor/variables"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/txn"
)

// An undo records the changes of a statement that its transaction does not hold.
type undo struct {
	variables variables.Undo
	// holds is, for each lock of GET_LOCK, the holds that it took less those that it gave up.
	holds map[string]int
}

func (u *undo) addHolds(name string, n int) {
	if u.holds == nil {
		u.holds = map[string]int{}
	}
	u.holds[strings.ToLower(name)] += n
}

// include adds changes that came later.
func (u *undo) include(later *undo) {
	u.variables.Include(&later.variables)
	for name, n := range later.holds {
		u.addHolds(name, n)
	}
}

// A checkpoint is, with the frame's undo, the state from which work is run again.
type checkpoint struct {
	lastInsertID uint64
	diagnostics  sqlerr.Diagnostics
}

func (s *Statement) checkpoint() checkpoint {
	if s.sealed { // in one that may yet be run again
		s.earlier.include(&s.undo)
	}
	s.undo = undo{}
	return checkpoint{s.session.results.lastInsertID, s.Eval.Diagnostics}
}

func (s *Statement) restore(c *checkpoint) {
	s.session.variables.Restore(&s.undo.variables)
	for name, n := range s.undo.holds {
		for range n {
			s.Locks.ReleaseUserLock(name)
		}
	}
	s.undo = undo{}
	s.memory.Restart()
	s.session.results.lastInsertID, s.insertIDSet = c.lastInsertID, false
	s.Eval.Diagnostics = c.diagnostics
}

// markStart notes the first work that a statement, or one inside it, does in a transaction.
func (s *Statement) markStart(t txn.Txn, mark txn.Mark) {
	for id := t.StartTS(); s != nil && s.markedIn != id; s = s.parent {
		s.mark, s.markedIn = mark, id
		if !s.sealed {
			return
		}
	}
}

// undoInnerWrites takes back what inner statements wrote for one that has failed, even outside Run.
func (s *Statement) undoInnerWrites() {
	if t := s.Tx.Current(); s.nested && t != nil && t.StartTS() == s.markedIn {
		t.RollbackTo(s.mark)
	}
}
