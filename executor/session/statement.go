package session

import (
	"context"
	"errors"
	"time"

	"github.com/percolite/percolite/executor/locks"
	"github.com/percolite/percolite/executor/query"
	"github.com/percolite/percolite/executor/record"
	"github.com/percolite/percolite/executor/transaction"
	"github.com/percolite/percolite/executor/usage"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/wire"
	"github.com/percolite/percolite/txn"
	"github.com/percolite/percolite/txn/budget"
)

// maxDepth bounds the frames inside one another, and maxSeals those of Nest, which may be deep in an expression.
const maxDepth, maxSeals = 1024, 128

var errTooDeep = sqlerr.Define(1436, "HY000", "Thread stack overrun: statements are nested more than %d deep")

// A Statement is the frame of one running statement. It is an inner one if it has a parent.
//
// An inner statement starts with its parent's default database, account and time, and changes to
// those end with it. It has its own parameters, diagnostics, memory and locks. It works in the same
// transaction, which it cannot end if it is sealed; see [Programs].
//
// A session has one frame for each depth, and uses it for every statement at that depth. So what
// was built on a frame can be kept, and is never in use when a deeper statement begins.
type Statement struct {
	// Eval is the mode, zone and time of the statement, and collects its warnings.
	Eval value.Context
	// Params are the values of its parameters, for what reads them while it is bound.
	Params []value.Value
	Locks  locks.Scope

	// These are its views of the session.
	Client *wire.Client
	Vars   *sysvar.Session
	Tx     *transaction.Control
	Log    *record.Recorder
	Conn   Connection
	Tables Tables
	Access Access
	// Meter counts for the client's statement, and for all inside it.
	Meter    *usage.Meter
	Programs Programs

	session       *Session
	parent, inner *Statement
	depth         int
	memory        query.Quota
	frameState
}

// frameState is what each statement starts afresh.
type frameState struct {
	database string
	identity *identity
	// footprint is that of the plan that it last admitted.
	footprint *Footprint
	supplied  suppliedTable
	// asOf is the time of its AS OF TIMESTAMP, and now the timestamp that NOW(6) stands for. Both may be zero.
	asOf, now uint64
	// undo has its changes outside the transaction since Run began, and earlier those before.
	undo, earlier undo
	// mark is where its writes begin in the transaction that started at markedIn, unless that is zero.
	mark     txn.Mark
	markedIn uint64
	// sealed is set inside Nest, and seals counts those calls.
	sealed bool
	seals  int
	// program is the innermost stored program that it is a part of, or nil.
	program *catalog.Program
	// disturbed is set once a statement inside it has changed rows by a cascade.
	disturbed bool
	// nested is set once a statement has run inside it.
	nested bool

	// working is set inside Run, and enclosed if that is so of a statement outside it.
	working, enclosed bool
	// rerunning is set while it is run again after txn.ErrStale.
	rerunning bool
	// fatal is the error of an inner statement that has ended the transaction.
	fatal error

	// insertIDSet records that it called LAST_INSERT_ID(x).
	insertIDSet bool
	returnsRows bool
	// keepConditions is set by a statement that reports them, and both by one that is only prepared.
	keepConditions, keepRowCount bool
}

func (s *Statement) init(session *Session, parent *Statement) {
	s.session, s.parent = session, parent
	s.Client, s.Vars, s.Tx = &session.Client, &session.Vars, session.tx
	s.Conn, s.Tables, s.Access = Connection{s}, Tables{s}, Access{s}
	s.Programs, s.Log = Programs{s}, session.log
	s.Locks.Manager, s.Meter = session.locks, &session.counting.meter
	s.memory = query.NewQuota(session.server.Budget)
	s.identity = &session.identity
	if parent != nil {
		s.depth = parent.depth + 1
	}
}

// BeginStatement starts the client's statement in the outermost frame, and returns the time.
func (s *Session) BeginStatement(text string) time.Time {
	started := time.Now()
	s.activity.begin(text, started)
	s.store.SetLabel(text)
	s.log.BeginStatement(text)
	now := started
	if !s.results.fixedTime.IsZero() {
		now = s.results.fixedTime
	}
	frame := &s.outermost
	frame.frameState = frameState{database: s.database, identity: &s.identity}
	frame.Eval.Reset()
	frame.Eval.Mode, frame.Eval.Zone, frame.Eval.Now = s.Vars.Mode, s.Vars.Zone, now
	frame.memory.Reset(s.Vars.MemoryQuota)
	return started
}

// EndStatement commits or rolls back an autocommit statement, frees its
// locks, and returns its outcome as the client must see it.
func (s *Session) EndStatement(result value.Result, err error) error {
	frame := &s.outermost
	err = frame.conclude(err)
	frame.release()
	s.trees.Shrink(0)
	if syncErr := s.store.WaitDurable(); syncErr != nil {
		err = syncErr
	}
	if waitErr := s.log.EndStatement(frame.Context()); waitErr != nil {
		err = waitErr
	}
	s.activity.end()
	s.store.SetLabel("")
	return frame.record(result, err)
}

// conclude undoes a statement that has failed. Unless it is sealed, it ends a transaction that is the statement's own.
func (s *Statement) conclude(err error) error {
	if s.fatal != nil {
		err = s.fatal
	}
	if err != nil {
		s.undoInnerWrites()
	}
	if s.sealed {
		return err
	}
	if err == nil && !s.Tx.IsOpen() {
		err = s.Tx.Commit()
	}
	if errors.Is(err, txn.ErrDeadlock) {
		s.session.server.noteDeadlock(s.session.ConnectionID())
	}
	if err != nil && (!s.Tx.IsOpen() || endsTransaction(err)) {
		s.Tx.Rollback()
	}
	return err
}

// record keeps the statement's outcome for the next to ask about, and returns it as the client must see it.
func (s *Statement) record(result value.Result, err error) error {
	if err != nil {
		failure := s.ClientError(err)
		s.Eval.Add(sqlerr.LevelError, failure)
		err = failure
	}
	s.session.results.record(s, result, err)
	return err
}

// owner returns the frame that would commit the statement's work under autocommit.
func (s *Statement) owner() *Statement {
	for s.sealed {
		s = s.parent
	}
	return s
}

func (s *Statement) release() {
	s.Locks.EndStatement()
	s.memory.Reset(0)
	s.Params, s.supplied = nil, suppliedTable{}
}

// AdmitTree implements parse.Gate. The memory is held until the client's statement ends.
func (s *Statement) AdmitTree(size int64) error {
	err := s.session.trees.Admit(s.Context(), size, s.Tx.IsOpen() || s.parent != nil)
	if errors.Is(err, budget.ErrNoRoom) {
		return sqlerr.ServerMemory.New()
	}
	return err
}

// Nest runs a statement inside s, in the next frame. The inner statement sees all that the transaction
// has written, while reads that s has yet to make see nothing of it. If s fails, both are undone.
// Its conditions stay in its own frame, for run to pass on.
func (s *Statement) Nest(run func(inner *Statement) error) error {
	if s.seals == maxSeals {
		return errTooDeep.New(maxSeals)
	}
	s.nested = true
	s.Tx.EnterInner()
	defer s.Tx.LeaveInner()
	err := s.descend(func(inner *Statement) error {
		inner.sealed, inner.seals = true, s.seals+1
		return inner.conclude(run(inner))
	})
	if endsTransaction(err) {
		s.fatal = err
	}
	return err
}

// descend runs something in the next frame.
func (s *Statement) descend(run func(inner *Statement) error) error {
	if s.depth == maxDepth {
		return errTooDeep.New(maxDepth)
	}
	if s.inner == nil {
		s.inner = new(Statement)
		s.inner.init(s.session, s)
	}
	inner := s.inner
	inner.frameState = frameState{
		database: s.database, identity: s.identity, asOf: s.asOf, now: s.now, enclosed: s.working || s.enclosed,
		sealed: s.sealed, seals: s.seals, program: s.program,
	}
	inner.Eval.Reset()
	inner.Eval.Mode, inner.Eval.Zone, inner.Eval.Now = s.Eval.Mode, s.Eval.Zone, s.Eval.Now
	inner.memory.Reset(s.memory.Remaining())
	defer func() {
		inner.release()
		if inner.sealed {
			s.undo.include(&inner.earlier)
			s.undo.include(&inner.undo)
		}
	}()
	return run(inner)
}

// Context ends when the statement is killed or times out. Its cause is the error to report.
func (s *Statement) Context() context.Context { return s.session.activity.ctx }

// Warn raises a warning.
func (s *Statement) Warn(err *sqlerr.Error) { s.Eval.Warn(err) }

// Note raises a note.
func (s *Statement) Note(err *sqlerr.Error) { s.Eval.Note(err) }

// RaiseWarnings raises the warnings that binding a plan found.
func (s *Statement) RaiseWarnings(p *plan.Plan) {
	for _, warning := range p.Warnings {
		s.Eval.Warn(sqlerr.From(warning))
	}
}

// WaitDurable must be called before a locking read sends a row; see txn.Client.
func (s *Statement) WaitDurable() error { return s.session.store.WaitDurable() }

// CloseAfterReply ends the connection once the outermost statement is answered.
func (s *Statement) CloseAfterReply() { s.session.closing = true }
