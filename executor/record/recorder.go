// Package record writes what a session changes into the journals of its transactions, from which package source
// makes the binary log. It also commits each GTID that a transaction was given together with that transaction.
//
// A [Recorder] belongs to its session's goroutine. With no log and no such GTID it does nothing.
//
// The package is internal to Percolite and makes no promise to other programs.
package record

import (
	"context"

	"github.com/percolite/percolite/executor/source"
	"github.com/percolite/percolite/sql/gtid"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/txn"
)

var errGTIDSpent = sqlerr.Define(1837, "HY000", "When @@SESSION.GTID_NEXT is set to a GTID, you must explicitly "+
	"set it to a different value after a COMMIT or ROLLBACK. Please check GTID_NEXT variable manual page for "+
	"detailed explanation. Current @@SESSION.GTID_NEXT is '%s'.")

// ErrStatementFormat refuses binlog_format = STATEMENT on a server with a log.
var ErrStatementFormat = sqlerr.Unsupported("binlog_format = STATEMENT")

// A turn is how the session's next transaction gets its GTID.
type turn uint8

const (
	automatic turn = iota // from the log
	assigned              // it has been given one
	skipping              // it has been given one that was executed before, and must do nothing
	spent                 // the one that was given has been used
)

// A Recorder records the changes of one session.
type Recorder struct {
	history  *History
	vars     *sysvar.Session
	globals  *sysvar.Globals
	threadID uint32

	turn turn
	// origin is that of the next transaction of the log, unless the turn is automatic.
	origin source.Origin
	// owed are the GTIDs that the next commit executes, and also, unless nil, adds a replica's progress to it.
	owed gtid.Set
	also func(txn.Txn) error

	// definition, unless nil, is the statement that is being logged in place of its rows.
	definition *Definition
	// statement is the text of the client's statement, until a row has been logged.
	statement string
	rows      rowState
	// committed is set once the statement has committed a journal.
	committed bool
	buf       []byte
}

// NewRecorder returns the recorder of the session with this id.
func (h *History) NewRecorder(vars *sysvar.Session, globals *sysvar.Globals, id uint32) *Recorder {
	return &Recorder{history: h, vars: vars, globals: globals, threadID: id}
}

// Logs reports whether the session's changes go to a log.
func (r *Recorder) Logs() bool { return r.history.Log != nil && r.vars.Replication.LogsSession }

// BeginStatement notes the text of a statement of the client's.
func (r *Recorder) BeginStatement(text string) { r.statement = text }

// EndStatement waits until replicas have what the statement has committed, if they must.
func (r *Recorder) EndStatement(ctx context.Context) error {
	r.statement = ""
	if !r.committed {
		return nil
	}
	r.committed = false
	return r.history.Log.AwaitReplicas(ctx)
}

// SetNext is SET gtid_next.
func (r *Recorder) SetNext(ctx context.Context, g gtid.GTID) error {
	r.Forget()
	executed, err := r.history.Executed(ctx)
	if err != nil {
		return err
	}
	r.Assign(source.Origin{
		GTID: g, ServerID: r.globals.Settings().Replication.ServerID, ThreadID: r.threadID,
		FirstCommitted: r.vars.Replication.FirstCommitted,
	})
	if executed.Contains(g) {
		r.turn = skipping
	}
	return nil
}

// Assign makes the next changes those of a transaction from elsewhere. The next commit executes it.
func (r *Recorder) Assign(origin source.Origin) {
	r.turn, r.origin = assigned, origin
	if origin.GTID.IsZero() {
		return
	}
	if r.owed == nil {
		r.owed = gtid.Set{}
	}
	r.owed.Add(origin.GTID)
}

// AssignNext is Assign for one of several that t commits together.
func (r *Recorder) AssignNext(t txn.Txn, origin source.Origin) error {
	r.Assign(origin)
	if !r.Logs() {
		return nil
	}
	r.rows.layout = nil
	return r.write(t.Journal(), r.appendOrigin(r.buf[:0], false))
}

// CommitWith has the next commit, which may have nothing else to do, make some writes of a replica's too.
func (r *Recorder) CommitWith(writes func(txn.Txn) error) { r.turn, r.also = assigned, writes }

// Forget takes back what was assigned.
func (r *Recorder) Forget() { r.turn, r.origin, r.owed, r.also = automatic, source.Origin{}, nil, nil }

// IsAssigned reports whether a commit is yet to execute what was assigned.
func (r *Recorder) IsAssigned() bool { return r.turn == assigned }

// Replicates returns the id of the server whose transaction a replica is applying in this session, if one is.
func (r *Recorder) Replicates() (serverID uint32, applying bool) {
	return r.origin.ServerID, r.also != nil
}

// Diverts reports whether the transaction's statements must do nothing, since its GTID
// was executed before, or whether they belong to an unfinished table.
func (r *Recorder) Diverts() bool { return r.turn == skipping || r.Unfinished() != nil }

// EndSkip follows the last statement of a transaction that was executed before.
func (r *Recorder) EndSkip() { r.turn = spent }

// Commit commits t for the session. If it does not count, it is only a statement that read, and uses up no GTID.
func (r *Recorder) Commit(ctx context.Context, t txn.Txn, protocols txn.Protocols, counts bool) error {
	if r.turn == automatic || !counts || r.definition != nil {
		return r.commit(ctx, t, protocols)
	}
	var err error
	switch {
	case r.turn == skipping:
		r.EndSkip()
	case r.turn == spent && t.HasWrites():
		err = errGTIDSpent.New(r.origin.GTID)
	case r.turn == assigned:
		t.BeginStatement(ctx, r.vars.RowLockWait)
		if err = r.settle(t); err == nil {
			return r.spend(r.commit(ctx, t, protocols))
		}
	}
	t.Rollback()
	return err
}

func (r *Recorder) commit(ctx context.Context, t txn.Txn, protocols txn.Protocols) error {
	logged := r.history.Log != nil && t.Journal().Size() > 0
	err := t.Commit(ctx, protocols)
	if logged && err == nil {
		r.NoteCommit()
	}
	return err
}

// NoteCommit follows a commit that may have had a journal.
func (r *Recorder) NoteCommit() {
	if r.history.Log != nil {
		r.committed = true
		r.history.Log.Wake()
	}
}

// settle adds to t what was assigned. A GTID that changes nothing is logged as an empty transaction.
func (r *Recorder) settle(t txn.Txn) error {
	if len(r.owed) > 0 {
		if err := markExecuted(t, r.owed); err != nil {
			return err
		}
		if r.Logs() && t.Journal().Size() == 0 {
			if err := r.write(t.Journal(), r.appendOrigin(r.buf[:0], false)); err != nil {
				return err
			}
		}
	}
	if r.also != nil {
		return r.also(t)
	}
	return nil
}

// spend passes on the outcome of the commit that settle prepared.
func (r *Recorder) spend(outcome error) error {
	if outcome == nil {
		r.turn, r.owed, r.also = spent, nil, nil
		r.history.notify()
	}
	return outcome
}

func (r *Recorder) appendOrigin(buf []byte, alone bool) []byte {
	origin := r.origin
	if r.turn == automatic {
		origin = source.Origin{ServerID: r.globals.Settings().Replication.ServerID, ThreadID: r.threadID}
	}
	origin.Alone = alone
	return source.AppendOrigin(buf, &origin)
}

// write adds records to a journal, and keeps their memory for the next if there is not too much of it.
func (r *Recorder) write(journal *txn.Journal, records []byte) error {
	const maxKept = 16 << 10
	if cap(records) <= maxKept {
		r.buf = records
	}
	return journal.Append(records)
}
