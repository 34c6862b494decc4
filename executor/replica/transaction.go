package replica

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/percolite/percolite/executor/source"
	"github.com/percolite/percolite/sql/binlog"
)

// keptBytes is the size up to which a transaction is held in memory. A larger one is read again as it is applied.
const keptBytes = 1 << 20

// A transaction is a whole one of the source's.
type transaction struct {
	origin    source.Origin
	committed time.Time
	// start is where it begins in the source's log, and end where it ends there and in the relay log.
	start binlog.Position
	end   Progress
	size  int64
	count int

	// rows has its table maps and events of rows. If it is large or has anything else to do, it is applied alone from
	// a second reading instead, which lasts until the scanner goes on.
	rows   []binlog.Event
	reread *binlog.Reader
	// xid is set if it only prepares an XA transaction.
	xid string
	// passed is set if it is not even to be logged.
	passed bool
}

// A scanner finds the transactions of one file.
type scanner struct {
	*binlog.Reader
	// at is the end of the last transaction or rotation.
	at Progress
	// skims is set if the transactions will not be applied.
	skims bool
}

// errUnfinished says that the file ends within a transaction.
var errUnfinished = errors.New("the last transaction is unfinished")

// next returns io.EOF at the reader's limit, if that lies between transactions.
func (s *scanner) next() (*transaction, error) {
	var boundary binlog.Boundary
	var t *transaction
	var alone bool
	for begins := s.Offset(); ; {
		e, err := s.Next()
		if errors.Is(err, binlog.ErrCutShort) || errors.Is(err, io.EOF) && t != nil {
			return nil, errUnfinished
		} else if err != nil {
			return nil, err
		}
		ends := boundary.Pass(e)
		if t == nil && !ends && !boundary.Inside() && isBetweenTransactions(e) {
			if err := s.pass(e); err != nil {
				return nil, err
			}
			begins = s.Offset()
			continue
		}
		if t == nil {
			if t, err = s.begin(e); err != nil {
				return nil, err
			}
		}
		t.size, t.count = s.Offset()-begins, t.count+1
		alone = alone || t.size > keptBytes || !t.add(e, s.skims)
		if ends {
			s.at.Source.Offset, s.at.At.Offset = int64(e.End), s.Offset()
			t.end = s.at
			if alone {
				t.rows, t.reread = nil, s.At(begins)
				t.reread.Limit = s.Offset()
			}
			return t, t.noteXA(e)
		}
	}
}

func isBetweenTransactions(e binlog.Event) bool {
	switch e.Type {
	case binlog.TypeFormat, binlog.TypeRotate, binlog.TypePreviousGTIDs, binlog.TypeStop:
		return true
	}
	return e.Flags&binlog.FlagIgnorable != 0
}

func (s *scanner) pass(e binlog.Event) (err error) {
	if e.Type == binlog.TypeRotate {
		s.at.Source, err = binlog.DecodeRotate(e.Body)
	}
	return err
}

func (s *scanner) begin(e binlog.Event) (*transaction, error) {
	t := &transaction{
		origin: source.Origin{ServerID: e.ServerID, Time: e.Time}, committed: time.Unix(int64(e.Time), 0),
		start: binlog.Position{File: s.at.Source.File, Offset: int64(e.End) - int64(len(e.Raw))},
	}
	if e.Type != binlog.TypeGTID && e.Type != binlog.TypeAnonymousGTID {
		return t, nil
	}
	start, err := binlog.DecodeStart(e.Body)
	t.origin.GTID, t.origin.FirstCommitted = start.GTID, start.FirstCommitted
	if start.Committed != 0 {
		t.committed = time.UnixMicro(start.Committed)
	}
	return t, err
}

// add keeps an event if it has to do with rows, and reports false if the transaction must be applied alone.
func (t *transaction) add(e binlog.Event, skims bool) bool {
	switch {
	case e.Type == binlog.TypeTableMap, e.Type.HasRows():
		if !skims {
			t.rows = append(t.rows, e.Clone())
		}
		return true
	case e.Type == binlog.TypeQuery:
		// A savepoint matters only with a ROLLBACK TO.
		text := binlog.QueryText(e.Body)
		return string(text) == "BEGIN" || string(text) == "COMMIT" || bytes.HasPrefix(text, []byte("SAVEPOINT "))
	case e.Type == binlog.TypeGTID, e.Type == binlog.TypeAnonymousGTID:
		return t.count == 1
	}
	return e.Type == binlog.TypeXid || e.Flags&binlog.FlagIgnorable != 0
}

func (t *transaction) noteXA(last binlog.Event) error {
	if last.Type != binlog.TypeXAPrepare {
		return nil
	}
	xid, onePhase, err := binlog.DecodeXAPrepare(last.Body)
	if !onePhase {
		t.xid = xid
	}
	return err
}

func (t *transaction) String() string {
	name := "ANONYMOUS"
	if !t.origin.GTID.IsZero() {
		name = t.origin.GTID.String()
	}
	return fmt.Sprintf("'%s' at source log %s, end_log_pos %d", name, t.start.File, t.end.Source.Offset)
}
