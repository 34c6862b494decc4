package executor

import (
	"cmp"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/record"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
)

var errUnfinishedTable = sqlerr.Define(3977, "HY000", "Only BINLOG INSERT, COMMIT and ROLLBACK statements are "+
	"allowed after CREATE TABLE with START TRANSACTION statement.")

// logAsText runs a statement that the binary log has as text: any whose kind defines something.
func logAsText(r *execute.Request, run func() error) (err error) {
	s := r.Stmt
	d := &record.Definition{Database: s.Tables.Database(), Text: r.Parsed.Text, Time: s.Eval.Now}
	if s.Log.Logs() {
		name := s.Access.Name()
		d.Text = parse.NameCurrentUser(d.Text, s.Vars.Mode, name.User, name.Host)
	}
	if database, definesOne := definedDatabase(r.Parsed.Node); definesOne {
		d.Database, d.OfDatabase = cmp.Or(database, d.Database), true
	}
	if err := s.Log.BeginDefinition(d); err != nil {
		return err
	}
	err = errPanicked
	defer func() {
		if err != nil || s.Log.Unfinished() == nil {
			err = s.Log.EndDefinition(s.Context(), err)
		}
	}()
	return run()
}

// errPanicked is the outcome of a statement that does not return.
var errPanicked = sqlerr.Unknown.New("the statement did not finish")

func definedDatabase(node ast.StmtNode) (name string, definesOne bool) {
	switch n := node.(type) {
	case *ast.CreateDatabaseStmt:
		return n.Name.O, true
	case *ast.AlterDatabaseStmt:
		return n.Name.O, true
	case *ast.DropDatabaseStmt:
		return n.Name.O, true
	}
	return "", false
}

// divert serves a session that is replaying a log, in the two states in which statements do not do what they say.
func (c *connection) divert(k kind, r *execute.Request) (diverted bool, err error) {
	switch r.Parsed.Node.(type) {
	case *parse.Set, *parse.SetTransaction, *parse.Empty, *ast.UseStmt:
		return false, nil
	}
	if d := r.Stmt.Log.Unfinished(); d != nil {
		return finishTable(r, d)
	}
	return skipExecuted(k, r), nil
}

// finishTable ends CREATE TABLE ... START TRANSACTION. The rows commit first, where nobody can see them yet.
func finishTable(r *execute.Request, d *record.Definition) (diverted bool, err error) {
	s := r.Stmt
	switch r.Parsed.Node.(type) {
	case *parse.Binlog:
		return false, nil
	case *ast.CommitStmt:
		return true, s.Log.EndDefinition(s.Context(), d.Publish())
	case *ast.RollbackStmt:
		s.Tx.Rollback()
		s.Log.AbandonDefinition()
		return true, nil
	}
	return true, errUnfinishedTable.New()
}

// skipExecuted passes over the statements of a transaction whose GTID has been executed before.
func skipExecuted(k kind, r *execute.Request) (skipped bool) {
	s := r.Stmt
	switch n := r.Parsed.Node.(type) {
	case *parse.Begin, *ast.CommitStmt, *ast.SelectStmt, *ast.SetOprStmt, *ast.ShowStmt, *parse.ShowReplication:
		return false
	case *ast.RollbackStmt:
		return n.SavepointName != ""
	}
	if !s.Tx.IsOpen() && s.Vars.Autocommit && k.has(defines|commits|planned) {
		s.Log.EndSkip()
	}
	return true
}
