package session

import (
	"github.com/percolite/percolite/executor/query"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

// ExprSettings returns the settings under which expressions are bound now.
func (s *Session) ExprSettings() expr.Settings {
	return expr.Settings{
		Mode: s.Vars.Mode, Collation: s.Vars.Connection, Client: s.Vars.Client,
		DivPrecisionIncrement: s.Vars.DivPrecisionIncrement,
	}
}

// PlanSettings returns the settings under which statements are bound now.
func (s *Session) PlanSettings() plan.Settings {
	return plan.Settings{
		Settings: s.ExprSettings(),
		Database: s.database,
		Locking:  s.Locking(),
	}
}

// Locking implements plan.Circumstances.
func (s *Session) Locking() plan.Locking {
	switch traits := s.traits(); {
	case traits.optimistic:
		return plan.LockAtCommit
	case traits.isolation == txn.ReadCommitted:
		return plan.LockTargets
	case traits.isolation == txn.Serializable && (s.tx.open || !s.Vars.Autocommit):
		return plan.LockReads
	}
	return plan.LockSources
}

// Table implements plan.Environment.
func (s *Session) Table(name plan.TableName) (*catalog.Table, error) {
	if name.AsOf != nil {
		if err := s.travelForStatement(name.AsOf); err != nil {
			return nil, err
		}
	} else if s.past.statement != 0 {
		return nil, errMixedTimes.New()
	}
	return s.resolve(name, func(database, table string) (*catalog.Table, error) {
		// A writer that waited for its lock while it held a reader's would deadlock with DDL that has frozen the table.
		write := name.Written && s.Temporary(database, table) == nil
		if write {
			if err := s.BeginWrite(); err != nil {
				return nil, err
			}
		}
		return s.OpenTable(database, table, write)
	})
}

// Statistics implements plan.Circumstances.
func (s *Session) Statistics(t *catalog.Table) *plan.TableStatistics { return s.Server.Stats.Of(t) }

// CanRead implements plan.Circumstances.
func (s *Session) CanRead(index *catalog.Index) bool { return s.sees(index.BuiltAt) }

// sees reports whether the transaction's snapshot is, or will be, no older than ts.
func (s *Session) sees(ts uint64) bool {
	if s.tx.current == nil || s.asOf() != 0 {
		return true
	}
	snapshot := s.tx.current.SnapshotTS()
	return snapshot == 0 || snapshot >= ts || s.tx.traits.isolation == txn.ReadCommitted && !s.tx.traits.optimistic
}

// checkVisible refuses a table that was built after the transaction's snapshot.
func (s *Session) checkVisible(t *catalog.Table) error {
	if t.View == nil && !t.Temporary && !s.sees(t.BuiltAt) {
		return sqlerr.TableDefinitionChanged.New()
	}
	return nil
}

// CheckVisibleToWrites refuses a table whose constraints the transaction cannot
// check. A pessimistic one checks the newest commit. An optimistic one checks its
// snapshot, which must hold the table and all its unique indexes.
func (s *Session) CheckVisibleToWrites(t *catalog.Table) error {
	if !s.tx.traits.optimistic {
		return nil
	}
	for _, index := range t.Indexes {
		if index.Unique && !t.Temporary && !s.sees(index.BuiltAt) {
			return sqlerr.TableDefinitionChanged.New()
		}
	}
	return s.checkVisible(t)
}

// A Footprint is what a plan asks of the session that runs it, worked out once.
type Footprint struct {
	uses      []plan.Use
	lockNames []string
	// Writes is set if the plan changes or exclusively locks a stored table, and Locks if it takes any row lock.
	Writes, Locks bool
	// Stored is set if it uses any table that is not computed.
	Stored bool
}

// footprintOf summarizes the tables that a plan uses.
func footprintOf(p *plan.Plan) *Footprint {
	f := &Footprint{uses: p.Uses, lockNames: make([]string, len(p.Uses))}
	for i, use := range p.Uses {
		t := use.Table
		f.Stored = f.Stored || !t.System
		f.Locks = f.Locks || use.Actions&^plan.Reads != 0
		if !t.System && !t.Temporary {
			f.lockNames[i] = lockNameOf(t)
			f.Writes = f.Writes || use.Actions.Writes()
		}
	}
	return f
}

// Admit decides whether the session may run a plan now, and takes the metadata
// locks for it. Every plan passes through here before each execution. It returns
// false if a table's definition is no longer the one that was bound.
func (s *Session) Admit(f *Footprint) (current bool, err error) {
	if err := s.Authorize(f.uses); err != nil {
		return false, err
	}
	if f.Writes {
		if err := s.BeginWrite(); err != nil {
			return false, err
		}
	}
	if err := s.loadPastSchema(); err != nil {
		return false, err
	}
	for i := range f.uses {
		use := &f.uses[i]
		if name := f.lockNames[i]; name != "" {
			if err := s.lockForUse(name, use.Actions.Writes()); err != nil {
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
	return true, nil
}

func (s *Session) isCurrent(use *plan.Use) bool {
	t := use.Table
	if len(s.temporaries) > 0 && !use.InView || t.Temporary {
		if temporary := s.Temporary(t.Database, t.Name); temporary != nil || t.Temporary {
			return temporary == t
		}
	}
	return t.System || s.Schema().Table(t.Database, t.Name) == t
}

func (s *Session) checkUse(use *plan.Use) error {
	t := use.Table
	if err := s.checkLocked(use); err != nil {
		return err
	}
	if use.Actions == plan.Reads {
		return s.checkVisible(t)
	}
	return s.CheckVisibleToWrites(t)
}

// Ready admits and optimizes a plan that has just been bound in this statement.
func (s *Session) Ready(p *plan.Plan) (*Footprint, error) {
	f := footprintOf(p)
	current, err := s.Admit(f)
	if err != nil {
		return nil, err
	}
	if !current {
		return nil, errMixedTimes.New()
	}
	plan.Optimize(p, s)
	return f, nil
}

// Attach points a runtime at the running statement, and at t unless it reads no stored table.
func (s *Session) Attach(r *query.Runtime, t txn.Txn, params []value.Value) {
	if t != nil && t == s.tx.current {
		t = s.tx.overtaken.Reader(t)
	}
	r.Txn, r.Memory, r.Host = t, &s.memory, s
	s.AttachEnv(&r.Env)
	r.Env.Params = params
}

// NoteWrite must precede a write to key, for row or for none: a row of t, or a unique entry of index.
func (s *Session) NoteWrite(t *catalog.Table, index *catalog.Index, key []byte, row []value.Value) error {
	traits := &s.tx.traits
	if len(t.Indexes) == 1 || s.tx.current == nil || traits.optimistic || traits.isolation == txn.ReadCommitted {
		return nil
	}
	return s.tx.overtaken.NoteWrite(s.tx.current, t, index, key, row)
}

// AttachEnv points an environment at the running statement.
func (s *Session) AttachEnv(env *expr.Env) {
	env.Context, env.Cancel, env.Connection = &s.Context, s.Cancel(), s
}

// SystemRows implements query.Host.
func (s *Session) SystemRows(t *catalog.Table, columns []int, equal map[int]value.Value) ([][]value.Value, error) {
	if t == s.supplied.table {
		return s.supplied.rows, nil
	}
	return s.Server.System.Rows(s, t, columns, equal)
}

// suppliedTable is a system table whose rows the running statement has already computed.
type suppliedTable struct {
	table *catalog.Table
	rows  [][]value.Value
}

// Supply makes rows the contents of a system table until withdraw is called.
func (s *Session) Supply(t *catalog.Table, rows [][]value.Value) (withdraw func()) {
	s.supplied = suppliedTable{t, rows}
	return func() { s.supplied = suppliedTable{} }
}

// SpillDirectory implements query.Host.
func (s *Session) SpillDirectory() string { return s.Server.TempDirectory }
