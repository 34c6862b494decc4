// Package ddl runs the statements that define databases, tables, indexes, views and stored programs.
//
// Each statement locks the names that it touches (package edit), works out and checks the
// new definitions (package draft), does what they ask of existing rows (package migrate),
// and hands them to the catalog as one change, so that it happens wholly or not at all.
//
// The package is internal to Percolite and makes no promise to other programs.
package ddl

import (
	"cmp"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/ddl/draft"
	"github.com/percolite/percolite/executor/ddl/edit"
	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// A Runner runs one statement.
type Runner struct {
	stmt     *session.Statement
	parsed   *parse.Statement
	services *edit.Services
	editor   *edit.Editor
	builder  *draft.Builder
	result   value.Result
	// evaluate computes expressions that stand outside any query.
	evaluate func(...ast.ExprNode) ([]value.Value, []value.ResultColumn, error)
}

// Handler makes a statement's handler of a method of [Runner]. Before it is called the session
// must have committed its transaction, unless the statement creates or drops a temporary table.
func Handler[N ast.StmtNode](services *edit.Services, run func(*Runner, N) error) func(*execute.Request, N) error {
	return func(request *execute.Request, node N) error {
		s := request.Stmt
		begin := s.BeginWrite
		if IsTemporary(node) {
			begin = func() error { return cmp.Or(s.Tx.CheckWritable(), s.Tx.UseTemporary()) } // read_only allows these
		}
		if err := begin(); err != nil {
			return err
		}
		s.Params = request.Args.Values
		r := &Runner{
			stmt: s, parsed: request.Parsed, services: services, editor: edit.New(s, services),
			builder: draft.NewBuilder(s), evaluate: request.Evaluate,
		}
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

// failUnless returns err, or makes it a note if the statement said IF [NOT] EXISTS.
func (r *Runner) failUnless(tolerated bool, err *sqlerr.Error) error {
	if !tolerated {
		return err
	}
	r.stmt.Note(err)
	return nil
}
