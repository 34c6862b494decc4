package plan

import "github.com/percolite/percolite/sql/builtin"

// Partitioned stands over every Scan of a partitioned table in an optimized plan. It runs Input once for each
// fragment that can hold the rows wanted, with that fragment in the place of the table.
type Partitioned struct {
	// Input is the Scan, or a Filter on it.
	Input Node
	// Test is what the conditions say of the columns that place a row, or nil.
	Test *KeyTest
	// Order, unless nil, is the order in which each fragment yields its rows, and in which they must be merged.
	Order []builtin.SortKey
}

// Inputs implements Node.
func (n *Partitioned) Inputs() []*Node { return []*Node{&n.Input} }

// Scan returns the scan beneath n.
func (n *Partitioned) Scan() (scan *Scan) {
	EachNode(n.Input, func(n Node) {
		if s, ok := n.(*Scan); ok {
			scan = s
		}
	})
	return scan
}
