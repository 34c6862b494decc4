package executor

import (
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/admin"
	"github.com/percolite/percolite/executor/batch"
	"github.com/percolite/percolite/executor/control"
	"github.com/percolite/percolite/executor/ddl"
	"github.com/percolite/percolite/executor/ddl/edit"
	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/explain"
	"github.com/percolite/percolite/executor/handler"
	"github.com/percolite/percolite/executor/perfschema"
	"github.com/percolite/percolite/executor/program"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/executor/show"
	"github.com/percolite/percolite/executor/transfer"
	"github.com/percolite/percolite/executor/xa"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/value"
)

// listKinds is the table of all statements. One that is not here is refused with error 1235.
func (e *Engine) listKinds(system show.Statements) kinds {
	srv, d := e.server, e.definitions
	variables := control.Variables{SetGlobal: e.replication.GuardGlobals(srv.Globals, e.globals.Set)}
	branches := xa.Statements{Store: srv.Store}
	tasks := &admin.Tasks{Store: srv.Store, Stats: srv.Stats, DDL: d, Log: srv.Log}
	engines := perfschema.Engines{Sources: system.System.Sources}
	return indexKinds(append(slices.Concat(e.replicationKinds(), accountKinds()),
		// Rows.
		withPlan[*ast.SelectStmt](),
		withPlan[*ast.SetOprStmt](),
		withPlan[*ast.InsertStmt](),
		withPlan[*ast.UpdateStmt](),
		withPlan[*ast.DeleteStmt](),
		&entry[*ast.NonTransactionalDMLStmt]{run: batch.Run, flags: public},
		&entry[*ast.LoadDataStmt]{run: transfer.LoadData, privileges: account.ForLoadData},
		&entry[*parse.SelectInto]{
			run: transfer.SelectInto, privileges: account.ForSelectInto,
			query: func(n *parse.SelectInto) ast.Node { return n.Query },
		},
		onHandlers((*handler.Set).Open, account.ForHandlerOpen, 0),
		onHandlers((*handler.Set).Read, nil, public),
		onHandlers((*handler.Set).Close, nil, public),

		// The session.
		&entry[*parse.Begin]{run: control.Begin, flags: public | repeated},
		&entry[*ast.CommitStmt]{run: control.Commit, flags: public | repeated},
		&entry[*ast.RollbackStmt]{run: control.Rollback, flags: public | repeated},
		&entry[*ast.SavepointStmt]{run: control.Savepoint, flags: public},
		&entry[*ast.ReleaseSavepointStmt]{run: control.ReleaseSavepoint, flags: public},
		&entry[*parse.XA]{run: branches.Run, flags: public | notPreparable},
		&entry[*parse.XARecover]{run: branches.Recover, privileges: account.ForXARecover, flags: notPreparable},
		&entry[*parse.LockTables]{run: control.LockTables, privileges: account.ForLockTables, flags: commits},
		&entry[*ast.UnlockTablesStmt]{run: control.UnlockTables, flags: public},
		&entry[*parse.Set]{run: variables.Set, privileges: account.ForSet, flags: repeated},
		&entry[*parse.SetTransaction]{
			run: variables.SetTransaction, privileges: account.ForSetTransaction, flags: repeated,
		},
		&entry[*ast.UseStmt]{run: control.Use, flags: public}, // see RequireSightOf
		&entry[*ast.DoStmt]{run: control.Do, flags: public},
		&entry[*parse.Empty]{run: control.Nothing, flags: public},
		&entry[*ast.PrepareStmt]{onConnection: (*connection).prepareNamed, flags: public | notPreparable},
		&entry[*ast.ExecuteStmt]{onConnection: (*connection).executeNamed, flags: public | notPreparable},
		&entry[*ast.DeallocateStmt]{onConnection: (*connection).deallocate, flags: public | notPreparable},

		// Definitions.
		definition(d, (*ddl.Runner).CreateDatabase, account.ForCreateDatabase),
		definition(d, (*ddl.Runner).AlterDatabase, account.ForAlterDatabase),
		definition(d, (*ddl.Runner).DropDatabase, account.ForDropDatabase),
		definition(d, (*ddl.Runner).CreateTable, account.ForCreateTable),
		definition(d, (*ddl.Runner).AlterTable, account.ForAlterTable),
		definition(d, (*ddl.Runner).ExchangePartition, account.ForExchangePartition),
		definition(d, (*ddl.Runner).CreateIndex, account.ForCreateIndex),
		definition(d, (*ddl.Runner).DropIndex, account.ForDropIndex),
		definition(d, (*ddl.Runner).DropTables, account.ForDropTables),
		definition(d, (*ddl.Runner).RenameTables, account.ForRenameTables),
		&entry[*ast.TruncateTableStmt]{
			run:        perfschema.Truncating(&srv.Usage, ddl.Handler(d, (*ddl.Runner).Truncate)),
			privileges: account.ForTruncate, flags: defines,
		},
		definition(d, (*ddl.Runner).Flashback, account.ForFlashback),
		definition(d, (*ddl.Runner).CreateView, account.ForCreateView),

		// Stored programs.
		programDefinition(d, (*ddl.Runner).CreateRoutine, account.ForCreateRoutine),
		programDefinition(d, (*ddl.Runner).AlterRoutine, account.ForAlterRoutine),
		programDefinition(d, (*ddl.Runner).CreateTrigger, account.ForCreateTrigger),
		programDefinition(d, (*ddl.Runner).DefineEvent, account.ForDefineEvent),
		programDefinition(d, (*ddl.Runner).DropStoredProgram, account.ForDropStoredProgram),
		// These two check their privileges as they find the program.
		&entry[*parse.Call]{onConnection: (*connection).call, columns: program.DescribeCall, flags: public | repeated},
		&entry[*parse.ShowCreateProgram]{run: system.CreateProgram, columns: system.DescribeProgram, flags: public},
		&entry[*parse.Signal]{onConnection: (*connection).signal, flags: public | notPreparable},
		&entry[*parse.GetDiagnostics]{onConnection: (*connection).getDiagnostics, flags: public | notPreparable},

		// Inspection.
		&entry[*ast.ShowStmt]{run: system.Show, privileges: account.ForShow, columns: system.Describe},
		&entry[*parse.ShowEngine]{run: engines.Show, privileges: account.ForShowEngine, columns: engines.Describe},
		describeTable(system),
		&entry[*parse.Explain]{run: explain.Run, flags: public},
		&entry[*ast.ExplainForStmt]{run: explain.ForConnection, flags: public | notPreparable}, // see PlanOf
		&entry[*ast.HelpStmt]{run: show.Help, flags: public | notPreparable},

		// Administration.
		&entry[*ast.AnalyzeTableStmt]{run: tasks.Analyze, privileges: account.ForAnalyze, flags: commits},
		&entry[*parse.Histograms]{run: tasks.Histograms, privileges: account.ForHistograms, flags: commits},
		&entry[*ast.OptimizeTableStmt]{run: tasks.Optimize, privileges: account.ForOptimize, flags: commits},
		&entry[*parse.TableMaintenance]{
			run: tasks.TableMaintenance, privileges: account.ForTableMaintenance, flags: commits,
		},
		&entry[*parse.PartitionMaintenance]{
			run: tasks.PartitionMaintenance, privileges: account.ForPartitionMaintenance, flags: commits,
		},
		&entry[*ast.AdminStmt]{run: tasks.AdminCheck, privileges: account.ForAdmin, flags: commits},
		&entry[*ast.BRIEStmt]{run: tasks.Backup, privileges: account.ForBackup},
		&entry[*ast.FlushStmt]{run: e.flush, privileges: account.ForFlush, flags: commits},
		&entry[*parse.FlushAll]{run: e.flushAll, privileges: account.ForFlushAll, flags: commits},
		&entry[*parse.ResetPersist]{run: e.resetPersist, privileges: account.ForResetPersist},
		&entry[*ast.KillStmt]{run: e.kills.Kill, flags: public}, // see CheckKill
		&entry[*ast.ShutdownStmt]{run: e.shutDown, privileges: account.ForShutdown},
	)...)
}

func withPlan[N ast.StmtNode]() kind { return &entry[N]{run: execute.Run[N], flags: public | planned} }

func definition[N ast.StmtNode](
	d *edit.Services, run func(*ddl.Runner, N) error, privileges func(*account.Checker, N),
) kind {
	return &entry[N]{run: ddl.Handler(d, run), privileges: privileges, flags: defines}
}

func programDefinition[N ast.StmtNode](
	d *edit.Services, run func(*ddl.Runner, N) error, checks func(*account.Checker, N),
) kind {
	return &entry[N]{run: ddl.Handler(d, run), privileges: checks, flags: defines | notPreparable}
}

// describeTable is DESCRIBE, whose node holds a SHOW.
func describeTable(system show.Statements) kind {
	return &entry[*ast.ExplainStmt]{
		privileges: func(c *account.Checker, n *ast.ExplainStmt) { account.ForShow(c, n.Stmt.(*ast.ShowStmt)) },
		run:        func(r *execute.Request, n *ast.ExplainStmt) error { return system.Show(r, n.Stmt.(*ast.ShowStmt)) },
		columns: func(s *session.Statement, n *ast.ExplainStmt) ([]value.ResultColumn, error) {
			return system.Describe(s, n.Stmt.(*ast.ShowStmt))
		},
	}
}

func onHandlers[N ast.StmtNode](
	run func(*handler.Set, *execute.Request, N) error, needed func(*account.Checker, N), f flags,
) kind {
	onConnection := func(c *connection, r *execute.Request, node N) error { return run(&c.handlers, r, node) }
	return &entry[N]{onConnection: onConnection, privileges: needed, flags: f | notPreparable}
}
