package replica

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/percolite/percolite/executor/replay"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/binlog"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

var (
	errIncident = sqlerr.Define(13119, "HY000",
		"The source reports an incident: changes may be missing from its binary log")
	errUnsupportedEvent = sqlerr.Define(1235, "42000", "Percolite cannot apply the event %s%s")
)

// remedies name the source's settings that lead to an event which cannot be applied.
var remedies = map[string]string{
	"Transaction_payload":   "binlog_transaction_compression = OFF",
	"Update_rows_partial":   "binlog_row_value_options = ''",
	"Gtid_tagged_log_event": "GTIDs without tags",
	"RAND":                  "binlog_format = ROW",
	"User var":              "binlog_format = ROW",
	"Begin_load_query":      "binlog_format = ROW",
}

// A Session is one of the server's own. It has every privilege, and writes even under super_read_only.
type Session interface {
	// Do runs work as one statement, and returns its outcome as a client would see it.
	Do(work func(*session.Statement) error) error
	// Exec runs a statement from text in the session's character set.
	Exec(sql string) error
	// Kill fails the running statement and all later ones. Any goroutine may call it.
	Kill()
	Close()
}

// A worker applies transactions on a session of its own.
type worker struct {
	*applier
	session Session
	rows    replay.Rows
}

func (a *applier) newWorker(ctx context.Context) (*worker, error) {
	own, err := a.cfg.NewSession(func() { a.fail(sqlerr.Interrupted.New()) })
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, own.Kill)
	w := &worker{applier: a, session: own, rows: replay.Rows{Filter: a.filter}}
	err = own.Do(func(s *session.Statement) error {
		w.rows.Stmt = s
		// Rows are found by key, so there is no call to lock ranges.
		return setVariables(s, []variable{
			{"transaction_isolation", value.Text(sysvar.ReadCommitted)}, {"tidb_txn_mode", value.Text("pessimistic")},
			{"autocommit", value.Int(1)}, {"transaction_read_only", value.Int(0)}, {"completion_type", value.Int(0)},
			{"sql_safe_updates", value.Int(0)}, {"sql_log_bin", a.cfg.Globals.Named("log_replica_updates")},
		})
	})
	if err != nil {
		own.Close()
	}
	return w, err
}

func (w *worker) commitWith(s *session.Statement, progress Progress) {
	s.Log.CommitWith(func(t txn.Txn) error {
		if w.save == nil {
			return nil
		}
		return w.save(progress, t)
	})
}

func (w *worker) report(last *transaction, count int) {
	if w.committed != nil {
		w.committed(last, count)
	}
}

// temporaryErrors are a timeout, a deadlock and a conflict with the server's other sessions.
var temporaryErrors = []uint16{1205, 1213, 9007}

// retry applies one transaction, again if its failure may pass, and says which one has failed.
func (w *worker) retry(ctx context.Context, t *transaction, apply func() error) error {
	for attempt := uint64(0); ; attempt++ {
		err := apply()
		if err == nil || ctx.Err() != nil {
			return errors.Join(err, context.Cause(ctx))
		}
		failure := *sqlerr.From(err)
		if !slices.Contains(temporaryErrors, failure.Code) ||
			attempt >= w.cfg.Globals.Named("replica_transaction_retries").Uint() {
			failure.Message = fmt.Sprintf("Failed executing transaction %s; %s", t, failure.Message)
			return &failure
		}
		if err := sleep(ctx, time.Duration(min(attempt, 50))*100*time.Millisecond); err != nil {
			return err
		}
	}
}

// applyAlone applies a transaction as its events are read.
func (w *worker) applyAlone(ctx context.Context, t *transaction) error {
	return w.retry(ctx, t, func() error {
		err := w.session.Do(func(s *session.Statement) error {
			s.Log.Assign(t.origin)
			w.commitWith(s, t.end)
			return nil
		})
		if err == nil {
			err = w.applyEvents(t)
		}
		if err == nil {
			err = w.finish()
		}
		if err != nil {
			_ = w.session.Exec("ROLLBACK") // the session's end does the same
		} else {
			w.report(t, 1)
		}
		w.rows.Stmt.Log.Forget()
		return err
	})
}

func (w *worker) applyEvents(t *transaction) error {
	events := t.reread.At(t.reread.Offset())
	if t.xid != "" {
		return w.hold(t.xid, events)
	}
	for {
		e, err := events.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = w.applyEvent(e)
		}
		if err != nil {
			return err
		}
	}
}

// finish commits the transaction, or an empty one if that is all that is left to execute its GTID.
func (w *worker) finish() error {
	s := w.rows.Stmt
	if !s.Log.IsAssigned() {
		return nil
	}
	if !s.Tx.IsOpen() && s.Log.Unfinished() == nil {
		if err := w.session.Exec("BEGIN"); err != nil {
			return err
		}
	}
	return w.session.Exec("COMMIT")
}

func (w *worker) applyEvent(e binlog.Event) error {
	switch {
	case e.Type == binlog.TypeTableMap, e.Type.HasRows():
		return w.session.Do(func(*session.Statement) error { return w.rows.ApplyEvent(e) })
	case e.Type == binlog.TypeQuery:
		return w.applyQuery(e)
	case e.Type == binlog.TypeIntvar:
		name, n, err := binlog.DecodeIntvar(e.Body)
		if err != nil {
			return err
		}
		return w.session.Do(func(s *session.Statement) error { return setVariables(s, []variable{{name, value.Uint(n)}}) })
	case e.Type == binlog.TypeIncident:
		return errIncident.New()
	case e.Type == binlog.TypeGTID, e.Type == binlog.TypeAnonymousGTID, e.Type == binlog.TypeXid,
		e.Type == binlog.TypeXAPrepare, e.Flags&binlog.FlagIgnorable != 0:
		return nil
	}
	if remedy, known := remedies[e.Type.String()]; known {
		return errUnsupportedEvent.New(e.Type, ". The source needs "+remedy)
	}
	return errUnsupportedEvent.New(e.Type, "")
}

func (w *worker) applyQuery(e binlog.Event) error {
	q, err := binlog.DecodeQuery(e.Body)
	if err != nil {
		return err
	}
	if verb, isXA := strings.CutPrefix(q.Text, "XA "); isXA {
		return w.applyXA(verb)
	}
	if q.Text == "COMMIT" {
		return nil
	}
	if q.Text == "BEGIN" || q.Text == "ROLLBACK" {
		return w.session.Exec(q.Text)
	}
	return w.applyStatement(e.Header, q)
}
