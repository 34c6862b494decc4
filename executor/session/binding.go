package session

import (
	"strings"

	"github.com/percolite/percolite/sql/bind"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/sql/value"
)

// ExprSettings returns the settings under which expressions are bound now.
func (s *Statement) ExprSettings() expr.Settings {
	return expr.Settings{
		Mode: s.Vars.Mode, Collation: s.Vars.Connection, Client: s.Vars.Client,
		DivPrecisionIncrement: s.Vars.DivPrecisionIncrement,
	}
}

// PlanSettings returns the settings under which statements are bound now.
func (s *Statement) PlanSettings() bind.Settings {
	return bind.Settings{
		Settings:      s.ExprSettings(),
		Database:      s.database,
		Locking:       s.Tx.Locking(),
		LeastGathered: s.Vars.LeastGathered,
	}
}

// Environment returns what the statement is bound in. It locks each table that it finds.
func (s *Statement) Environment() bind.Environment { return environment{s} }

// Describer is Environment for learning a statement's columns. It takes no lock and begins no transaction.
func (s *Statement) Describer() bind.Environment { return describer{environment{s}} }

type environment struct{ s *Statement }

func (e environment) Table(name bind.TableName) (*catalog.Table, error) {
	s := e.s
	if name.AsOf != nil {
		if err := s.readAsOf(name.AsOf); err != nil {
			return nil, err
		}
	} else if s.asOf != 0 {
		return nil, errMixedTimes.New()
	}
	database, t, err := e.resolve(name)
	if t != nil || err != nil {
		return t, err
	}
	// A writer that waited for its lock while it held a reader's would deadlock with DDL that has frozen the table.
	if name.Written {
		if err := s.BeginWrite(); err != nil {
			return nil, err
		}
	}
	return s.Tables.openPermanent(database, name.Name, name.Written)
}

// resolve returns the database of a name, and the temporary table if it means one. It refuses a
// name that the account may not know of, so that no later error tells whether the table exists.
// A view's tables need not be known to its user, and are never temporary ones.
func (e environment) resolve(name bind.TableName) (database string, temporary *catalog.Table, err error) {
	database, err = e.s.Tables.DatabaseOr(name.Database)
	if err != nil || name.InView {
		return database, nil, err
	}
	return database, e.s.Tables.Temporary(database, name.Name), e.s.Access.RequireSightOf(database, name.Name)
}

func (e environment) UserVariableType(name string) *value.Type {
	_, t := e.s.Conn.UserVariable(strings.ToLower(name))
	return t
}

func (environment) SystemVariableType(name string, scope bind.VariableScope) (*value.Type, bool, error) {
	v, err := sysvar.Lookup(name)
	if err != nil {
		return nil, false, err
	}
	switch scope {
	case bind.GlobalScope:
		return v.Type(), true, v.CheckRead(sysvar.GlobalScope)
	case bind.SessionScope:
		return v.Type(), false, v.CheckRead(sysvar.SessionScope)
	}
	return v.Type(), v.Scope == sysvar.GlobalScope, nil
}

type describer struct{ environment }

func (d describer) Table(name bind.TableName) (*catalog.Table, error) {
	database, t, err := d.resolve(name)
	if t != nil || err != nil {
		return t, err
	}
	return d.s.Tables.findPermanent(database, name.Name)
}
