package plan

import (
	"slices"

	"github.com/percolite/percolite/sql/builtin"
)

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

// OfFragment copies the scan of a partitioned table, for one fragment.
func (n *Scan) OfFragment(position int) *Scan {
	ref := new(*n.TableRef)
	ref.Table, ref.Fragments = ref.Table.Fragment(position), nil
	return n.of(ref)
}

func (n *Scan) of(ref *TableRef) *Scan {
	scan := new(*n)
	scan.TableRef, scan.Union, scan.Rivals = ref, slices.Clone(n.Union), slices.Clone(n.Rivals)
	for _, others := range [...][]*Scan{scan.Union, scan.Rivals} {
		for i, other := range others {
			others[i] = other.of(ref)
		}
	}
	return scan
}
