package session

import (
	"strconv"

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
	// schema is the schema at schemaTS.
	schema   *catalog.Schema
	schemaTS uint64
}

func (p *timeTravel) endStatement() { p.statement = 0 }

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
				return tso.FromTime(instant), nil
			}
		}
	}
	return 0, errInvalidAsOf.New("'" + v.String() + "' is not a time")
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
		if err == nil {
			s.past.schema, s.past.schemaTS = schema, ts
		}
		return err
	})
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
