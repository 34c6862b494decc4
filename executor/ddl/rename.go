package ddl

import (
	"cmp"
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/ddl/draft"
	"github.com/percolite/percolite/sql/catalog"
)

// RenameTables is RENAME TABLE, whose pairs apply from left to right, all or none.
func (r *Runner) RenameTables(stmt *ast.RenameTableStmt) error {
	var names []draft.Name
	for _, pair := range stmt.TableToTables {
		from, fromErr := r.editor.Resolve(pair.OldTable)
		to, toErr := r.editor.Resolve(pair.NewTable)
		if err := cmp.Or(fromErr, toErr); err != nil {
			return err
		}
		// A name that an earlier pair gave is as good as locked.
		if err := r.stmt.Locks.CheckListed(from.Database, from.Table); err != nil && !slices.Contains(names, from) {
			return err
		}
		names = append(names, from, to)
	}
	if err := r.editor.LockTables(names...); err != nil {
		return err
	}
	err := r.editor.Apply(func(change *catalog.Change) error {
		for pair := range slices.Chunk(names, 2) {
			if err := r.editor.Rename(change, pair[0], pair[1]); err != nil {
				return err
			}
		}
		return nil
	})
	for i := 0; i < len(names) && err == nil; i += 2 {
		err = r.followRename(names[i], names[i+1])
	}
	return err
}

func (r *Runner) followRename(from, to draft.Name) error {
	return r.stmt.Locks.FollowRename(from.Database, from.Table, to.Database, to.Table)
}
