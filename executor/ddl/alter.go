package ddl

import (
	"fmt"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/ddl/draft"
	"github.com/percolite/percolite/executor/ddl/edit"
	"github.com/percolite/percolite/executor/ddl/migrate"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
)

// AlterTable is ALTER TABLE.
func (r *Runner) AlterTable(stmt *parse.AlterTable) error {
	old, newName, err := r.openAltered(stmt)
	if err != nil {
		return err
	}
	if old.Partitioning != nil && truncatesAll(stmt) {
		return r.Truncate(&ast.TruncateTableStmt{Table: stmt.Table})
	}
	if old.View != nil {
		return sqlerr.WrongObject.New(old.Database, old.Name, "BASE TABLE")
	}
	if r.stmt.Tables.Schema().Database(old.Database) == nil { // a temporary table outlives its database
		return sqlerr.UnknownDatabase.New(old.Database)
	}
	a, err := r.builder.Alter(old, newName, stmt)
	if err != nil {
		return err
	}
	t, err := r.builder.Build(a.Draft)
	if err != nil {
		return err
	}
	m, err := migrate.Plan(r.editor, r.builder, a, t)
	if err != nil {
		return err
	}
	if err := m.Run(); err != nil {
		return err
	}
	r.result.AffectedRows = m.RowsCopied()
	r.result.Info = fmt.Sprintf("Records: %d  Duplicates: 0  Warnings: %d", r.result.AffectedRows, r.stmt.Eval.Count())
	if old.Temporary || a.NewName == draft.NameOf(old) {
		return nil
	}
	return r.followRename(draft.NameOf(old), a.NewName)
}

// openAltered locks the table, its new name and its new parents.
func (r *Runner) openAltered(stmt *parse.AlterTable) (old *catalog.Table, newName draft.Name, err error) {
	n, err := r.editor.Resolve(stmt.Table)
	if err != nil {
		return nil, n, err
	}
	newName = n
	var others []draft.Name
	for _, clause := range stmt.Alterations {
		switch c := clause.(type) {
		case *parse.Add:
			others = append(others, draft.DeclaredParents(n.Database, c.Constraints...)...)
		case *parse.RenameTable:
			if newName, err = r.editor.Resolve(c.NewName); err != nil {
				return nil, n, err
			}
		}
	}
	old, err = r.editor.OpenForChange(n, append(others, newName)...)
	switch {
	case err != nil || newName == n:
		return old, newName, err
	case old.Temporary:
		return old, newName, r.claimName(&draft.Draft{Table: *edit.Renamed(old, newName)}, nil)
	}
	return old, newName, draft.CheckFree(r.stmt.Tables.Schema(), newName)
}

// CreateIndex is CREATE INDEX.
func (r *Runner) CreateIndex(stmt *ast.CreateIndexStmt) error {
	c := &parse.Constraint{Constraint: ast.Constraint{
		Tp: ast.ConstraintIndex, Name: stmt.IndexName, IsEmptyIndex: stmt.IndexName == "",
		Keys: stmt.IndexPartSpecifications, Option: stmt.IndexOption,
	}}
	switch stmt.KeyType {
	case ast.IndexKeyTypeUnique:
		c.Tp = ast.ConstraintUniq
	case ast.IndexKeyTypeFulltext:
		c.Tp = ast.ConstraintFulltext
	}
	add := &parse.Add{Elements: parse.Elements{Constraints: []*parse.Constraint{c}}}
	return r.alterIndex(stmt.Table, add, stmt.LockAlg)
}

// DropIndex is DROP INDEX.
func (r *Runner) DropIndex(stmt *ast.DropIndexStmt) error {
	return r.alterIndex(stmt.Table, &parse.DropIndex{Name: stmt.IndexName}, stmt.LockAlg)
}

// alterIndex runs CREATE or DROP INDEX as the ALTER TABLE that it stands for.
func (r *Runner) alterIndex(t *ast.TableName, clause parse.Alteration, how *ast.IndexLockAndAlgorithm) error {
	return r.AlterTable(&parse.AlterTable{
		Table: t, Alterations: []parse.Alteration{clause}, Algorithm: how.AlgorithmTp, Lock: how.LockTp,
	})
}
