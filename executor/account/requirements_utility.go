package account

import "github.com/percolite/percolite/sql/parse"

// HandlerOpen checks HANDLER ... OPEN. Each read is checked as a SELECT is.
func (c *Checker) HandlerOpen(n *parse.HandlerOpen) { c.tables(Select, n.Table) }

// Histograms checks ANALYZE TABLE with UPDATE HISTOGRAM or DROP HISTOGRAM.
func (c *Checker) Histograms(n *parse.Histograms) { c.tables(Select|Insert, n.Tables...) }

// ResetPersist checks RESET PERSIST.
func (c *Checker) ResetPersist(*parse.ResetPersist) { c.global(Super | SystemVariablesAdmin) }

// FlushAll checks FLUSH with several options.
func (c *Checker) FlushAll(n *parse.FlushAll) {
	for _, option := range n.Options {
		c.Flush(option)
	}
}
