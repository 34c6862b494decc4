package plan

import "github.com/percolite/percolite/sql/expr"

// JSONTable yields, into Slots, the rows that Table makes of Document.
type JSONTable struct {
	Alias    string
	Document expr.Expr
	Table    *expr.JSONTable
	Slots    []int
}

// Inputs implements Node.
func (n *JSONTable) Inputs() []*Node { return nil }
