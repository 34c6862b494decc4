package session

import (
	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
)

var errNotExplainable = sqlerr.Define(3012, "HY000",
	"EXPLAIN FOR CONNECTION command is supported only for SELECT/UPDATE/INSERT/DELETE/REPLACE")

// ShowPlan lets other connections see the plan that the statement runs, until the client's statement ends.
func (s *Statement) ShowPlan(p *plan.Plan) {
	if !s.sealed {
		s.session.activity.plan.Store(p)
	}
}

// PlanOf returns the plan that a connection of this server is running, or nil if it is idle.
func (s *Statement) PlanOf(id uint64) (*plan.Plan, error) {
	other := s.session.server.Session(id)
	if other == nil {
		return nil, sqlerr.UnknownThread.New(id)
	}
	if other.Login.User != s.Access.Name().User {
		if err := s.Access.Rights().Require(account.Process); err != nil {
			return nil, err
		}
	}
	if p := other.activity.plan.Load(); p != nil {
		return p, s.Access.Authorize(p.Uses)
	}
	if other.unredactedProcess().Statement != "" {
		return nil, errNotExplainable.New()
	}
	return nil, nil
}
