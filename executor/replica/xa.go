package replica

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/binlog"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/txn"
)

// MySQL logs an XA transaction when it is prepared, and its outcome later, each with a GTID. The replica stores the
// events with the first and applies them with the second. The source has held their locks in between.

var errUnknownXID = sqlerr.Define(1397, "XAE04", "XAER_NOTA: Unknown XID %s")

var lockHeld = txn.Read{Intent: txn.ForUpdate, Constraint: true}

func heldKey(xid string, number uint32) []byte {
	return binary.BigEndian.AppendUint32(slices.Concat(heldPrefix, []byte(strings.ToLower(xid)), []byte{0}), number)
}

// inTransaction runs work as a statement of the session's open transaction.
func (w *worker) inTransaction(work func(txn.Txn) error) error {
	return w.session.Do(func(s *session.Statement) error {
		t := s.Tx.Current()
		t.BeginStatement(s.Context(), s.Vars.RowLockWait)
		return work(t)
	})
}

// hold stores the events, without their checksums.
func (w *worker) hold(xid string, events *binlog.Reader) error {
	if err := w.session.Exec("BEGIN"); err != nil {
		return err
	}
	return w.inTransaction(func(t txn.Txn) error {
		for number := uint32(0); ; number++ {
			e, err := events.Next()
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err == nil {
				err = t.Lock(heldKey(xid, number), lockHeld)
			}
			if err == nil {
				err = t.Put(heldKey(xid, number), e.Build(e.Body, false))
			}
			if err != nil {
				return err
			}
		}
	})
}

// applyXA takes what follows the word XA in a statement.
func (w *worker) applyXA(statement string) error {
	verb, xid, _ := strings.Cut(statement, " ")
	if !w.rows.Stmt.Tx.IsOpen() {
		if err := w.session.Exec("BEGIN"); err != nil {
			return err
		}
	}
	if verb != "COMMIT" && verb != "ROLLBACK" {
		return nil
	}
	for number := uint32(0); ; number++ {
		raw, err := w.takeHeld(heldKey(xid, number))
		switch {
		case err != nil:
			return err
		case raw == nil && number == 0 && verb == "COMMIT":
			return errUnknownXID.New(xid)
		case raw == nil:
			return nil
		case verb == "COMMIT":
			e, err := new(binlog.Decoder).Decode(raw)
			if err == nil {
				err = w.applyEvent(e)
			}
			if err != nil {
				return err
			}
		}
	}
}

func (w *worker) takeHeld(key []byte) (raw []byte, err error) {
	err = w.inTransaction(func(t txn.Txn) error {
		stored, err := t.GetLocked(key, lockHeld)
		if stored == nil || err != nil {
			return err
		}
		raw = slices.Clone(stored)
		return t.Delete(key)
	})
	return raw, err
}
