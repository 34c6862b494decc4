package account

import "github.com/percolite/percolite/sql/parse"

// ForHandlerOpen checks HANDLER ... OPEN. Each read is checked as a SELECT is.
func ForHandlerOpen(c *Checker, n *parse.HandlerOpen) { c.tables(Select, n.Table) }

// ForHistograms checks ANALYZE TABLE with UPDATE HISTOGRAM or DROP HISTOGRAM.
func ForHistograms(c *Checker, n *parse.Histograms) { c.tables(Select|Insert, n.Tables...) }

// ForResetPersist checks RESET PERSIST.
func ForResetPersist(c *Checker, _ *parse.ResetPersist) { c.global(Super | SystemVariablesAdmin) }

// ForFlushAll checks FLUSH with several options.
func ForFlushAll(c *Checker, n *parse.FlushAll) {
	for _, option := range n.Options {
		ForFlush(c, option)
	}
}
