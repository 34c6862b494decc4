package session

import (
	"slices"

	"github.com/percolite/percolite/executor/locks"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/optimize"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
)

var errTableInUse = sqlerr.Define(1442, "HY000", "Can't update table '%s' in stored function/trigger "+
	"because it is already used by statement which invoked this stored function/trigger.")

// A Footprint is what a plan asks of the session that runs it, worked out once.
type Footprint struct {
	uses      []plan.Use
	lockNames []string
	// Writes is set if the plan changes or exclusively locks a stored table, and Locks if it takes any row lock.
	Writes, Locks bool
	// Stored is set if it uses any table that is not computed.
	Stored bool

	functions []calledFunction
	// runsPrograms is set if it may run a stored function or a trigger.
	runsPrograms bool
}

// footprintOf summarizes the tables that a plan uses.
func footprintOf(p *plan.Plan) *Footprint {
	f := &Footprint{uses: p.Uses, lockNames: make([]string, len(p.Uses))}
	for i, use := range p.Uses {
		t := use.Table
		f.Stored = f.Stored || !t.System
		f.runsPrograms = f.runsPrograms || len(t.Triggers) > 0 && use.Actions.Writes()
		f.Locks = f.Locks || use.Actions&^plan.Reads != 0
		if !t.System && !t.Temporary {
			f.lockNames[i] = locks.TableName(t.Database, t.Name)
			f.Writes = f.Writes || use.Actions.Writes()
		}
	}
	f.addFunctions(p.Functions)
	return f
}

// Admit decides whether the session may run a plan now, and takes the metadata
// locks for it. Every plan passes through here before each execution. It returns
// false if a table's definition is no longer the one that was bound.
func (s *Statement) Admit(f *Footprint) (current bool, err error) {
	if err := s.Access.Authorize(f.uses); err != nil {
		return false, err
	}
	if f.Writes {
		if err := s.BeginWrite(); err != nil {
			return false, err
		}
	}
	if err := s.Tables.loadPastSchema(); err != nil {
		return false, err
	}
	for i := range f.uses {
		use := &f.uses[i]
		if name := f.lockNames[i]; name != "" {
			if err := s.Tx.UseTable(name, use.Actions.Writes()); err != nil {
				return false, err
			}
		}
		if !s.isCurrent(use) {
			return false, nil
		}
		if err := s.checkUse(use); err != nil {
			return false, err
		}
	}
	if f.functions != nil {
		if current, err := admitFunctions(s, f.functions); !current {
			return false, err
		}
	}
	s.footprint = f
	return true, nil
}

func (s *Statement) isCurrent(use *plan.Use) bool {
	t := use.Table
	if len(s.session.temporaries) > 0 && !use.InView || t.Temporary {
		if temporary := s.Tables.Temporary(t.Database, t.Name); temporary != nil || t.Temporary {
			return temporary == t
		}
	}
	return t.System || s.Tables.Schema().Table(t.Database, t.Name) == t
}

func (s *Statement) checkUse(use *plan.Use) error {
	t := use.Table
	if err := checkTableLocks(s, use); err != nil {
		return err
	}
	if t.Temporary {
		if err := s.Tx.UseTemporary(); err != nil {
			return err
		}
	}
	if use.Actions == plan.Reads {
		return s.Tx.CheckVisible(t)
	}
	if s.enclosed && use.Actions.Writes() && isUsing(s.parent, t, s.program != nil) {
		return errTableInUse.New(t.Name)
	}
	if use.Actions.Writes() && !t.Temporary {
		if err := s.Tables.CheckWritable(t.Database); err != nil {
			return err
		}
	}
	return s.Tx.CheckVisibleToWrites(t)
}

// Ready admits and optimizes a plan that has just been bound in this statement.
func (s *Statement) Ready(p *plan.Plan) (*Footprint, error) {
	f := footprintOf(p)
	current, err := s.Admit(f)
	if err != nil {
		return nil, err
	}
	if !current {
		return nil, errMixedTimes.New()
	}
	optimize.Plan(p, circumstances{s})
	return f, nil
}

// isUsing reports whether the statement, or one outside it, is in the middle of changing t. It
// would not see an inner statement's change of a row, and so would leave wrong index entries.
// With orReading any use counts, as it does in MySQL for a stored program.
func isUsing(s *Statement, t *catalog.Table, orReading bool) bool {
	uses := func(use plan.Use) bool { return use.Table.ID == t.ID && (orReading || use.Actions.Writes()) }
	for ; s != nil; s = s.parent {
		if s.working && s.footprint != nil && slices.ContainsFunc(s.footprint.uses, uses) {
			return true
		}
	}
	return false
}
