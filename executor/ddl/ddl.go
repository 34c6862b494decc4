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
	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/wire"
	"github.com/percolite/percolite/txn"
)

// A runner runs one statement.
type runner struct {
	*session.Session
	statement *parse.Statement
	catalog   *catalog.Catalog
	// locked lists the tables that lockTables has locked.
	locked []name
	result wire.Result
}

// Handles reports whether node is a statement for Run.
func Handles(node ast.StmtNode) bool { return new(runner).handler(node) != nil }

// Run runs a statement whose privileges have been checked. The session has
// committed its transaction, unless the statement creates or drops a temporary table.
func Run(s *session.Session, stmt *parse.Statement) (wire.Result, error) {
	r := &runner{Session: s, statement: stmt, catalog: s.Server.Catalog}
	run := r.handler(stmt.Node)
	if run == nil {
		return wire.Result{}, sqlerr.Unsupported("this statement")
	}
	begin := s.BeginWrite
	if IsTemporary(stmt.Node) {
		begin = s.BeginTemporaryWrite
	}
	if err := begin(); err != nil {
		return wire.Result{}, err
	}
	err := run()
	return r.result, err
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

func (r *runner) handler(node ast.StmtNode) func() error {
	switch n := node.(type) {
	case *ast.CreateDatabaseStmt:
		return func() error { return r.createDatabase(n) }
	case *ast.AlterDatabaseStmt:
		return func() error { return r.alterDatabase(n) }
	case *ast.DropDatabaseStmt:
		return func() error { return r.dropDatabase(n) }
	case *parse.CreateTable:
		return func() error { return r.createTable(n) }
	case *parse.AlterTable:
		return func() error { return r.alterTable(n) }
	case *ast.CreateIndexStmt:
		return func() error { return r.createIndex(n) }
	case *ast.DropIndexStmt:
		return func() error { return r.dropIndex(n) }
	case *ast.DropTableStmt:
		return func() error { return r.drop(n) }
	case *ast.RenameTableStmt:
		return func() error { return r.renameTables(n) }
	case *ast.TruncateTableStmt:
		return func() error { return r.truncate(n) }
	case *ast.FlashBackTableStmt:
		return func() error { return r.flashback(n) }
	case *parse.CreateView:
		return func() error { return r.createView(n) }
	}
	return nil
}

// DropTemporaries drops all of a session's temporary tables.
func DropTemporaries(s *session.Session) error {
	var spans []txn.Span
	for _, t := range s.Temporaries() {
		spans = append(spans, table.Span(t))
		s.SetTemporary(t.Database, t.Name, nil)
	}
	return s.Server.Catalog.DropScratch(spans...)
}

func (r *runner) apply(edit func(*catalog.Change) error) error {
	return r.catalog.Apply(r.Cancel(), edit)
}

// applyTo is apply for a change to t alone. If t is temporary, the change is no business of other connections.
func (r *runner) applyTo(t *catalog.Table, edit func(*catalog.Change) error) error {
	if t.Temporary {
		return r.catalog.ApplyTemporary(r.Cancel(), edit)
	}
	return r.apply(edit)
}

// reserve makes spans of t scratch ranges, to be filled before a definition owns them.
func (r *runner) reserve(t *catalog.Table, spans ...txn.Span) error {
	return r.applyTo(t, func(change *catalog.Change) error {
		for _, span := range spans {
			change.ReserveScratch(span)
		}
		return nil
	})
}

// abandon gives up the scratch ranges of a statement that has failed. Should that fail too, the next start drops them.
func (r *runner) abandon(spans ...txn.Span) {
	if err := r.catalog.DropScratch(spans...); err != nil {
		r.Server.Log.Warn("could not drop the data of a failed DDL statement", "error", err)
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

func (r *runner) strict() bool { return r.Vars.Mode.Has(value.ModeStrict) }

// failIfStrict returns err in strict mode, and otherwise records it at the level.
func (r *runner) failIfStrict(level sqlerr.Level, err *sqlerr.Error) error {
	if r.strict() {
		return err
	}
	r.Context.Add(level, err)
	return nil
}

// failUnless returns err, or makes it a note if the statement said IF [NOT] EXISTS.
func (r *runner) failUnless(tolerated bool, err *sqlerr.Error) error {
	if !tolerated {
		return err
	}
	r.Context.Note(err)
	return nil
}

func (r *runner) switchedOn(variable string) bool { return r.Context.IsTrue(r.Vars.Named(variable)) }
