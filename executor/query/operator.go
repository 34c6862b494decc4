// Package query runs the nodes of a plan as streaming operators.
//
// An operator tree belongs to one connection, which may run it many times.
// Operators check for cancellation, and charge what they hold to a [Quota].
//
// The package is internal to Percolite and makes no promise to other programs.
package query

import (
	"context"

	"github.com/percolite/percolite/executor/pipeline"
	"github.com/percolite/percolite/executor/usage"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

// An Operator yields the rows of one node, by setting slots. Whoever changes a
// slot that an operator has set must put it back before calling Next again.
type Operator interface {
	// Open starts from the first row. It may follow Close, to run again.
	Open() error
	Next() (bool, error)
	// Close releases iterators, memory and files. It is safe at any time, and to repeat.
	Close()
}

// A Runtime is what the operators of one plan share. Its fields may be replaced between executions.
type Runtime struct {
	Env expr.Env
	// Txn is nil if the statement reads no stored table.
	Txn    txn.Txn
	Memory *Quota
	Host   Host
	// Meter may be nil.
	Meter *usage.Meter
	// FoundRows is set to the rows that the statement's own Limit read.
	FoundRows uint64

	runtimeState
}

// Host is what operators may ask of the server.
type Host interface {
	// SystemRows computes at least these columns of a system table. equal holds, by column
	// position, the values that conditions fix; rows that differ may be left out, and need not be.
	SystemRows(t *catalog.Table, columns []int, equal map[int]value.Value) ([][]value.Value, error)
	// SharesSnapshot reports whether t's plain reads are those of any transaction with its snapshot.
	SharesSnapshot(t txn.Txn) bool
	// ReadAt runs read in a transaction of its own that sees a snapshot. Any goroutine may call it.
	ReadAt(ctx context.Context, ts uint64, read func(txn.Txn) error) error
	// RowCount estimates the rows of a table.
	RowCount(t *catalog.Table) uint64
	// Pipelines is what the server's batched queries share.
	Pipelines() *pipeline.Engine
	// SpillDirectory is where temporary files go.
	SpillDirectory() string
	// Usage returns the counters of a table, or nil if it has none.
	Usage(t *catalog.Table) *usage.Table
}
