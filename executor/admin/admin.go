// Package admin runs the statements that look after stored data: ANALYZE, OPTIMIZE,
// CHECK, CHECKSUM and REPAIR TABLE, and BACKUP.
//
// The package is internal to Percolite and makes no promise to other programs.
package admin

import (
	"log/slog"

	"github.com/percolite/percolite/executor/ddl/edit"
	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/stats"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/txn"
)

// Tasks has the parts of the server that these statements work on.
type Tasks struct {
	Store txn.Store
	Stats *stats.Keeper
	DDL   *edit.Services
	Log   *slog.Logger
}

// A task is the work of a statement on one table.
type task func(*execute.Request, *catalog.Table) error
