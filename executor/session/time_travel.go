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
	errMixedTimes  = sqlerr.Define(8135, "HY000", "invalid as of timestamp: all tables of a statement must be read at one time")
	errWriteInPast = sqlerr.Define(1105, "HY000", "can not execute write statement when reading the past with 'tidb_snapshot' or AS OF TIMESTAMP")
)

// timeTravel is the state of reads in the past. They take no metadata locks:
// the snapshot holds back GC, which alone removes what DDL has dropped.
type timeTravel struct {
	// session is tidb_snapshot, and statement the running statement's AS OF; zero means now.
	session, statement uint64
	// now is the timestamp that the running statement's NOW(6) stands for, once it has asked.
	now uint64
	// schema and accounts are those at schemaTS.
	schema   *catalog.Schema
	accounts *account.Past
	schemaTS uint64
}

func (p *timeTravel) endStatement() { p.statement, p.now = 0, 0 }

// asOf returns the timestamp at which the running statement reads, or zero for the present.
func (s *Session) asOf() uint64 {
	switch {
	case s.past.statement != 0:
		return s.past.statement
	case s.tx.decided:
		return s.tx.traits.asOf
	}
	return s.past.session
}

// InPast reports whether the running statement reads the past.
func (s *Session) InPast() bool { return s.asOf() != 0 }

func (s *Session) travelForStatement(when expr.Expr) error {
	if s.tx.open && s.past.statement == 0 {
		return errInvalidAsOf.New("as of timestamp can't be set in transaction")
	}
	var env expr.Env
	s.AttachEnv(&env)
	env.Params = s.BoundParams
	v, err := when.Eval(&env)
	if err != nil {
		return err
	}
	ts, err := s.TimestampOf(v)
	if err != nil {
		return err
	}
	if s.past.statement != 0 && s.past.statement != ts {
		return errMixedTimes.New()
	}
	// The read is a transaction of its own, even without autocommit.
	s.past.statement, s.tx.decided, s.tx.traits = ts, true, traits{readOnly: true, asOf: ts}
	return nil
}

// smallestRawTimestamp is above every date written as a number, and below every timestamp since 1971.
const smallestRawTimestamp = 1e15

// TimestampOf reads a time in the session's zone, or a timestamp as @@tidb_current_ts gives it.
func (s *Session) TimestampOf(v value.Value) (uint64, error) {
	if ts, err := strconv.ParseUint(v.String(), 10, 64); err == nil && ts >= smallestRawTimestamp {
		return ts, nil
	}
	if !v.IsNull() {
		if when := s.Context.ToDateTime(v); !when.IsNull() {
			if instant := when.Instant(s.Vars.Zone); instant.Unix() > 0 {
				return s.timestampAt(instant)
			}
		}
	}
	return 0, errInvalidAsOf.New("'" + v.String() + "' is not a time")
}

// timestampAt gives the start of an instant's millisecond. The statement's own instant is
// more exact: it sees every commit that was acknowledged before it, a GRANT included.
func (s *Session) timestampAt(instant time.Time) (uint64, error) {
	if instant.Sub(s.Context.Now).Abs() >= time.Microsecond || !s.results.fixedTime.IsZero() {
		return tso.FromTime(instant), nil
	}
	if s.past.now != 0 {
		return s.past.now, nil
	}
	err := txn.Transact(s.Cancel(), s.Server.Store, func(t txn.Txn) error {
		s.past.now = t.StartTS()
		return nil
	})
	return s.past.now, err
}

// loadPastSchema makes Schema return the schema of the time being read.
func (s *Session) loadPastSchema() error {
	if ts := s.asOf(); ts != 0 && ts != s.past.schemaTS {
		return s.loadSchemaAt(ts)
	}
	return nil
}

func (s *Session) loadSchemaAt(ts uint64) error {
	return s.ReadAt(s.Cancel(), ts, func(t txn.Txn) error {
		schema, err := catalog.Load(t)
		if err != nil {
			return err
		}
		accounts, err := account.LoadPast(t)
		if err == nil {
			s.past.schema, s.past.accounts, s.past.schemaTS = schema, accounts, ts
		}
		return err
	})
}

// pastAccounts returns the accounts of the time being read, or nil in the present.
func (s *Session) pastAccounts() (*account.Past, error) {
	if !s.InPast() {
		return nil, nil
	}
	err := s.loadPastSchema()
	return s.past.accounts, err
}

// setSnapshot is SET tidb_snapshot.
func (s *Session) setSnapshot(v value.Value) error {
	if s.tx.open {
		return errInTransaction.New()
	}
	if v.IsNull() || v.Str() == "" {
		s.past = timeTravel{}
		return nil
	}
	ts, err := s.TimestampOf(v)
	if err == nil {
		err = s.loadSchemaAt(ts)
	}
	if err == nil {
		s.past.session = ts
	}
	return err
}
