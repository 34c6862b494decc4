// Package control runs the statements that act on the session itself: those of
// transactions, SET, USE and LOCK TABLES.
//
// The package is internal to Percolite and makes no promise to other programs.
package control

import (
	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/transaction"
	"github.com/percolite/percolite/sql/parse"
)

// Begin is BEGIN and START TRANSACTION.
func Begin(r *execute.Request, n *parse.Begin) error {
	choices := transaction.Choices{
		ReadOnly: n.Access == parse.AccessReadOnly, ReadWrite: n.Access == parse.AccessReadWrite,
		Optimistic: n.Mode == ast.Optimistic, Pessimistic: n.Mode == ast.Pessimistic,
		ConsistentSnapshot: n.ConsistentSnapshot,
	}
	if n.AsOf != nil {
		when, _, err := r.Evaluate(n.AsOf)
		if err != nil {
			return err
		}
		if choices.AsOf, err = r.Stmt.TimestampOf(when[0]); err != nil {
			return err
		}
	}
	return r.Stmt.Tx.Begin(choices, &r.Stmt.Eval.Diagnostics)
}

// finish is COMMIT or ROLLBACK.
func finish(r *execute.Request, commit bool, completion ast.CompletionType) error {
	s := r.Stmt
	chain, release := completion == ast.CompletionTypeChain, completion == ast.CompletionTypeRelease
	if completion == ast.CompletionTypeDefault {
		chain, release = s.Vars.ChainTransactions, s.Vars.ReleaseAfterTransaction
	}
	err := s.Tx.End(commit, chain, &s.Eval.Diagnostics)
	if err == nil && release {
		s.CloseAfterReply()
	}
	return err
}

// Commit is COMMIT.
func Commit(r *execute.Request, n *ast.CommitStmt) error { return finish(r, true, n.CompletionType) }

// Rollback is ROLLBACK, and ROLLBACK TO a savepoint.
func Rollback(r *execute.Request, n *ast.RollbackStmt) error {
	if n.SavepointName != "" {
		return r.Stmt.Tx.RollbackTo(n.SavepointName)
	}
	return finish(r, false, n.CompletionType)
}

// Savepoint is SAVEPOINT.
func Savepoint(r *execute.Request, n *ast.SavepointStmt) error { return r.Stmt.Tx.Savepoint(n.Name) }

// ReleaseSavepoint is RELEASE SAVEPOINT.
func ReleaseSavepoint(r *execute.Request, n *ast.ReleaseSavepointStmt) error {
	return r.Stmt.Tx.ReleaseSavepoint(n.Name)
}

// Use is USE.
func Use(r *execute.Request, n *ast.UseStmt) error { return r.Stmt.Tables.UseDatabase(n.DBName) }

// Do is DO.
func Do(r *execute.Request, n *ast.DoStmt) error {
	_, _, err := r.Evaluate(n.Exprs...)
	return err
}

// Nothing runs a statement that is only a comment.
func Nothing(*execute.Request, *parse.Empty) error { return nil }
