package session

import (
	"strconv"
	"time"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/tso"
	"github.com/percolite/percolite/txn"
)

var (
	errInvalidAsOf = sqlerr.Define(8135, "HY000", "invalid as of timestamp: %s")
	errMixedTimes  = sqlerr.Define(8135, "HY000",
		"invalid as of timestamp: all tables of a statement must be read at one time")
)

// pastSchema is the schema and the accounts at the time that the session last read in the past.
type pastSchema struct {
	ts       uint64
	schema   *catalog.Schema
	accounts *account.Past
}

// InPast reports whether the statement reads the past.
func (s *Statement) InPast() bool { return s.Tx.AsOf() != 0 }

// readAsOf makes the statement read at the time of its AS OF TIMESTAMP.
func (s *Statement) readAsOf(when expr.Expr) error {
	if (s.Tx.IsOpen() || s.sealed) && s.asOf == 0 {
		return errInvalidAsOf.New("as of timestamp can't be set in transaction")
	}
	env := expr.Env{Params: s.Params}
	s.AttachEnv(&env)
	v, err := when.Eval(&env)
	if err != nil {
		return err
	}
	ts, err := s.TimestampOf(v)
	if err != nil {
		return err
	}
	if s.asOf != 0 && s.asOf != ts {
		return errMixedTimes.New()
	}
	s.asOf = ts
	s.Tx.ReadOnceAt(ts)
	return nil
}

// smallestRawTimestamp is above every date written as a number, and below every timestamp since 1971.
const smallestRawTimestamp = 1e15

// TimestampOf reads a time in the session's zone, or a timestamp as @@tidb_current_ts gives it.
func (s *Statement) TimestampOf(v value.Value) (uint64, error) {
	if ts, err := strconv.ParseUint(v.String(), 10, 64); err == nil && ts >= smallestRawTimestamp {
		return ts, nil
	}
	if !v.IsNull() {
		if when := s.Eval.ToDateTime(v); !when.IsNull() {
			if instant := when.Instant(s.Vars.Zone); instant.Unix() > 0 {
				return timestampAt(s, instant)
			}
		}
	}
	return 0, errInvalidAsOf.New("'" + v.String() + "' is not a time")
}

// timestampAt gives the start of an instant's millisecond. The statement's own instant is
// more exact: it sees every commit that was acknowledged before it, a GRANT included.
func timestampAt(s *Statement, instant time.Time) (uint64, error) {
	if instant.Sub(s.Eval.Now).Abs() >= time.Microsecond || !s.session.results.fixedTime.IsZero() {
		return tso.FromTime(instant), nil
	}
	if s.now != 0 {
		return s.now, nil
	}
	err := txn.Transact(s.Context(), s.session.server.Store, func(t txn.Txn) error {
		s.now = t.StartTS()
		return nil
	})
	return s.now, err
}

// loadPastSchema makes Schema return the schema of the time being read.
func (t Tables) loadPastSchema() error {
	if ts := t.s.Tx.AsOf(); ts != 0 && ts != t.s.session.past.ts {
		return t.loadSchemaAt(ts)
	}
	return nil
}

func (t Tables) loadSchemaAt(ts uint64) error {
	return t.s.ReadAt(t.s.Context(), ts, func(snapshot txn.Txn) error {
		schema, err := catalog.Load(snapshot)
		if err != nil {
			return err
		}
		accounts, err := account.LoadPast(snapshot)
		if err == nil {
			t.s.session.past = pastSchema{ts, schema, accounts}
		}
		return err
	})
}

// pastAccounts returns the accounts of the time being read, or nil in the present.
func (t Tables) pastAccounts() (*account.Past, error) {
	if !t.s.InPast() {
		return nil, nil
	}
	err := t.loadPastSchema()
	return t.s.session.past.accounts, err
}

// setSnapshot is SET tidb_snapshot.
func (s *Statement) setSnapshot(v value.Value) error {
	if err := s.Tx.CheckNotOpen(); err != nil {
		return err
	}
	if v.IsNull() || v.Str() == "" {
		s.Tx.SetSnapshot(0)
		s.session.past = pastSchema{}
		return nil
	}
	ts, err := s.TimestampOf(v)
	if err == nil {
		err = s.Tables.loadSchemaAt(ts)
	}
	if err == nil {
		s.Tx.SetSnapshot(ts)
	}
	return err
}
