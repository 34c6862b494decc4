package session

import (
	"context"

	"github.com/percolite/percolite/executor/pipeline"
	"github.com/percolite/percolite/executor/query"
	"github.com/percolite/percolite/executor/usage"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
	"github.com/percolite/percolite/txn/budget"
)

// Attach points a runtime at the statement, and at t unless it reads no stored table.
func (s *Statement) Attach(r *query.Runtime, t txn.Txn, params []value.Value) {
	r.Txn, r.Memory, r.Host = s.Tx.Reader(t), &s.memory, host{s}
	r.Meter = s.Meter
	s.AttachEnv(&r.Env)
	r.Env.Params = params
}

// AttachEnv points an environment at the statement.
func (s *Statement) AttachEnv(env *expr.Env) {
	env.Context, env.Cancel, env.Connection = &s.Eval, s.Context(), s.Conn
}

// suppliedTable is a system table whose rows the running statement has already computed.
type suppliedTable struct {
	table *catalog.Table
	rows  [][]value.Value
}

// Supply makes rows the contents of a system table for the rest of the statement.
func (s *Statement) Supply(t *catalog.Table, rows [][]value.Value) {
	s.supplied = suppliedTable{t, rows}
}

// OpenAccount returns an account on the server's budget.
func (s *Statement) OpenAccount(use budget.Use) budget.Account {
	return s.session.server.Budget.Open(use)
}

// SpillDirectory is where temporary files go.
func (s *Statement) SpillDirectory() string { return s.session.server.TempDirectory }

// ReadAt runs read in a transaction of its own that sees a snapshot. Any goroutine may call it.
func (s *Statement) ReadAt(ctx context.Context, ts uint64, read func(txn.Txn) error) error {
	client := s.session.server.Store.Connect(0)
	defer client.Close()
	t, err := client.Begin(ctx, txn.Options{AsOf: ts})
	if err != nil {
		return err
	}
	t.BeginStatement(ctx, 0)
	return read(t)
}

// host implements query.Host.
type host struct{ s *Statement }

func (h host) SystemRows(t *catalog.Table, columns []int, equal map[int]value.Value) ([][]value.Value, error) {
	if t == h.s.supplied.table {
		return h.s.supplied.rows, nil
	}
	return h.s.session.server.System.Rows(h.s, t, columns, equal)
}

func (h host) ReadAt(ctx context.Context, ts uint64, read func(txn.Txn) error) error {
	return h.s.ReadAt(ctx, ts, read)
}

func (h host) RowCount(t *catalog.Table) uint64    { return h.s.session.server.Stats.RowCount(t) }
func (h host) Pipelines() *pipeline.Engine         { return h.s.session.server.Pipelines }
func (h host) SharesSnapshot(t txn.Txn) bool       { return h.s.Tx.SharesSnapshot(t) }
func (h host) Usage(t *catalog.Table) *usage.Table { return h.s.Tables.Usage(t) }
func (h host) SpillDirectory() string              { return h.s.SpillDirectory() }
