package ddl

import (
	"cmp"
	"errors"

	"github.com/percolite/percolite/executor/ddl/draft"
	"github.com/percolite/percolite/executor/transaction"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/txn"
)

var errCannotStart = sqlerr.Define(3979, "HY000", "START TRANSACTION clause cannot be used %s")

// createUnfinished is CREATE TABLE ... START TRANSACTION, which stands for CREATE TABLE ... SELECT in a
// binary log. It makes a scratch range, for the events that follow to fill, and leaves the rest to COMMIT.
func (r *Runner) createUnfinished(t *catalog.Table, autoIncrement uint64) error {
	if t.Temporary {
		return errCannotStart.New("to create temporary tables.")
	}
	if err := r.reserveNew(t, autoIncrement); err != nil {
		return err
	}
	if err := r.stmt.Tx.Begin(transaction.Choices{}, &r.stmt.Eval.Diagnostics); err != nil {
		r.editor.Abandon(table.Spans(t)...)
		return err
	}
	d := r.stmt.Log.Definition()
	d.Abandon = func() { r.editor.Abandon(table.Spans(t)...) }
	d.Publish = func() error {
		// The lock on the name has ended with the statement.
		name := draft.NameOf(t)
		err := cmp.Or(r.stmt.BeginWrite(), r.stmt.Tx.Commit(), r.editor.LockTables(name))
		if err == nil {
			err = draft.CheckFree(r.stmt.Tables.Schema(), name)
		}
		if err == nil {
			err = r.adoptNew(t)
		}
		if err != nil && !errors.Is(err, txn.ErrUndetermined) {
			d.Abandon()
		}
		return err
	}
	return nil
}

// reserveNew makes the ranges of a table that is filled before it is published.
func (r *Runner) reserveNew(t *catalog.Table, autoIncrement uint64) error {
	d := r.stmt.Log.Definition()
	d.Table, d.AutoIncrement, d.HasRows = t, autoIncrement, true
	return r.editor.ApplyTo(t, func(change *catalog.Change) error {
		for _, span := range table.Spans(t) {
			change.ReserveScratch(span)
		}
		r.prepareRange(change, t, autoIncrement)
		return nil
	})
}

// adoptNew publishes it.
func (r *Runner) adoptNew(t *catalog.Table) error {
	return r.publishNew(t, func(change *catalog.Change) {
		for _, span := range table.Spans(t) {
			change.AdoptScratch(span)
		}
	})
}
