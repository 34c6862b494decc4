package admin

import (
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/check"
	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/sqlerr"
)

var errInconsistent = sqlerr.Define(8223, "HY000", "data inconsistency in table %s.%s: %s")

// isCorrupt reports whether CHECK TABLE has found a bad table or view, as opposed to none.
func isCorrupt(err error) bool {
	const invalidView = 1356
	return errInconsistent.Matches(err) || sqlerr.From(err).Code == invalidView
}

// AdminCheck is ADMIN CHECK TABLE, which answers as in TiDB: with no rows, or with an error.
func (a *Tasks) AdminCheck(r *execute.Request, n *ast.AdminStmt) error {
	for _, name := range n.Tables {
		database, err := r.Stmt.Tables.DatabaseOr(name.Schema.O)
		if err == nil {
			err = withTable(r, database, name.Name.O, a.checkTable)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *Tasks) checkTable(r *execute.Request, t *catalog.Table) error {
	return a.checkFragments(r, t, nil)
}

// checkFragments checks those at some positions, or all if there are none.
func (a *Tasks) checkFragments(r *execute.Request, t *catalog.Table, positions []int) error {
	s := r.Stmt
	snapshot, err := s.Tx.Txn()
	if err != nil {
		return err
	}
	s.SetProgress("checking " + t.Name)
	checker := check.Checker{Context: s.Context(), Store: a.Store, Txn: snapshot, Schema: s.Tables.Schema()}
	result, err := checker.Fragments(t, positions)
	if err != nil || len(result.Faults) == 0 {
		return err
	}
	a.Log.Error("damaged table", "database", t.Database, "table", t.Name, "faults", result.Faults)
	return errInconsistent.New(t.Database, t.Name, strings.Join(result.Faults, "; "))
}

// checkView binds a view, which fails if what it names is gone.
func checkView(r *execute.Request, database, name string) error {
	_, err := r.Stmt.Tables.DescribeTable(database, name)
	return err
}
