package plan

// ScannedRows estimates the rows that an optimized plan reads from tables, if it opens each scan once.
func (p *Plan) ScannedRows() (rows float64) {
	root := *p.Statement.Source()
	if root == nil {
		return 0
	}
	EachNode(root, func(n Node) {
		if scan, ok := n.(*Scan); ok {
			rows += scan.Rows
		}
	})
	return rows
}
