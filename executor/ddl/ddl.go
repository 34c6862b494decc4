// Package ddl runs the statements that define databases, tables, indexes and views.
//
// Each statement locks the names that it touches, works out and checks the new
// definitions, and hands them to the catalog as one change, so that it happens
// wholly or not at all. CREATE and ALTER TABLE both go through a draft, from
// which one function builds and checks the definition; ALTER then compares it
// with the old one to find what must be done to the rows. A statement runs on its
// session's goroutine.
//
// The package is internal to Percolite and makes no promise to other programs.
package ddl

import (
	"log/slog"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

// Services are the parts of the server that definitions are made with.
type Services struct {
	Catalog *catalog.Catalog
	Store   txn.Store
	Log     *slog.Logger
}

// A Runner runs one statement.
type Runner struct {
	stmt     *session.Statement
	parsed   *parse.Statement
	services *Services
	// locked lists the tables that lockTables has locked.
	locked []name
	result value.Result
}

// Handler makes a statement's handler of a method of [Runner]. Before it is called the session
// must have committed its transaction, unless the statement creates or drops a temporary table.
func Handler[N ast.StmtNode](services *Services, run func(*Runner, N) error) func(*execute.Request, N) error {
	return func(request *execute.Request, node N) error {
		s := request.Stmt
		begin := s.BeginWrite
		if IsTemporary(node) {
			begin = s.Tx.CheckWritable // read_only allows these
		}
		if err := begin(); err != nil {
			return err
		}
		s.Params = request.Args.Values
		r := &Runner{stmt: s, parsed: request.Parsed, services: services}
		err := run(r, node)
		request.Result = r.result
		return err
	}
}

// IsTemporary reports whether node says that it creates or drops a temporary table.
func IsTemporary(node ast.Node) bool {
	switch n := node.(type) {
	case *parse.CreateTable:
		return n.Temporary
	case *ast.DropTableStmt:
		return n.TemporaryKeyword != ast.TemporaryNone
	}
	return false
}

// DropTemporaries drops all of a session's temporary tables.
func (services *Services) DropTemporaries(s *session.Statement) error {
	var spans []txn.Span
	for _, t := range s.Tables.Temporaries() {
		spans = append(spans, table.Span(t))
		s.Tables.SetTemporary(t.Database, t.Name, nil)
	}
	return services.Catalog.DropScratch(spans...)
}

func (r *Runner) apply(edit func(*catalog.Change) error) error {
	return r.services.Catalog.Apply(r.stmt.Context(), edit)
}

// applyTo is apply for a change to t alone. If t is temporary, the change is no business of other connections.
func (r *Runner) applyTo(t *catalog.Table, edit func(*catalog.Change) error) error {
	if t.Temporary {
		return r.services.Catalog.ApplyTemporary(r.stmt.Context(), edit)
	}
	return r.apply(edit)
}

// reserve makes spans of t scratch ranges, to be filled before a definition owns them.
func (r *Runner) reserve(t *catalog.Table, spans ...txn.Span) error {
	return r.applyTo(t, func(change *catalog.Change) error {
		for _, span := range spans {
			change.ReserveScratch(span)
		}
		return nil
	})
}

// abandon gives up the scratch ranges of a statement that has failed. Should that fail too, the next start drops them.
func (r *Runner) abandon(spans ...txn.Span) {
	if err := r.services.Catalog.DropScratch(spans...); err != nil {
		r.services.Log.Warn("could not drop the data of a failed DDL statement", "error", err)
	}
}

// unsupported is error 1235 for a clause, which it quotes.
func unsupported(clause ast.Node) error {
	text, err := parse.Restore(clause)
	if err != nil {
		return err
	}
	return sqlerr.Unsupported(text)
}

func (r *Runner) strict() bool { return r.stmt.Vars.Mode.Has(value.ModeStrict) }

// failIfStrict returns err in strict mode, and otherwise records it at the level.
func (r *Runner) failIfStrict(level sqlerr.Level, err *sqlerr.Error) error {
	if r.strict() {
		return err
	}
	r.stmt.Eval.Add(level, err)
	return nil
}

// failUnless returns err, or makes it a note if the statement said IF [NOT] EXISTS.
func (r *Runner) failUnless(tolerated bool, err *sqlerr.Error) error {
	if !tolerated {
		return err
	}
	r.stmt.Note(err)
	return nil
}

func (r *Runner) switchedOn(variable string) bool {
	return r.stmt.Eval.IsTrue(r.stmt.Vars.Named(variable))
}
