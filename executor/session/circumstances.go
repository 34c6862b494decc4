package session

import (
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/optimize"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

// Suits reports whether the assumptions of a cached plan hold for these parameters.
func (s *Statement) Suits(p *plan.Plan, params []value.Value) bool {
	s.Params = params
	return optimize.Suits(p, circumstances{s})
}

// circumstances implements optimize.Environment.
type circumstances struct{ s *Statement }

func (c circumstances) CanRead(index *catalog.Index) bool { return c.s.Tx.CanRead(index) }
func (c circumstances) Locking() plan.Locking             { return c.s.Tx.Locking() }
func (c circumstances) LeastGathered() float64            { return float64(c.s.Vars.LeastGathered) }

func (c circumstances) Statistics(t *catalog.Table) *optimize.TableStatistics {
	return c.s.Tables.Statistics(t)
}

func (c circumstances) Sampled(t *catalog.Table) *optimize.TableStatistics {
	return c.s.session.server.Stats.Sampled(c.s.Context(), t)
}

func (c circumstances) Count(span txn.Span, limit int) (int, error) {
	return c.s.session.store.Count(c.s.Context(), span, limit)
}

func (c circumstances) Values() *expr.Env {
	env := &expr.Env{Params: c.s.Params}
	c.s.AttachEnv(env)
	env.Context = new(*env.Context)
	env.Diagnostics = sqlerr.Diagnostics{}
	return env
}
