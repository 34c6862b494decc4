package infoschema

import (
	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/stats"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/value"
)

// addHistograms lists them only for an account that may read the table, since they hold its values.
func addHistograms(l *Lister, t *catalog.Table) error {
	mayRead := l.Stmt.Access.Rights().RequireOn(t.Database, t.Name, account.Select) == nil
	for _, c := range t.Columns {
		if c.Histogram != nil && mayRead {
			l.Add(t.Database, t.Name, c.Name, value.JSON(stats.HistogramJSON(c.Histogram, c.Type)))
		}
	}
	return nil
}
