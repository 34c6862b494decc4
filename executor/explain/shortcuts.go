package explain

import "github.com/percolite/percolite/sql/plan"

// indexMethodOf is what the Extra column says of how a scan uses its index, in MySQL's words.
func indexMethodOf(n *plan.Scan) string {
	switch {
	case n.Loose != nil:
		return "Using index for group-by"
	case n.Skip != nil:
		return "Using index for skip scan"
	case n.TestsEntries:
		return "Using index condition"
	case n.Index != n.Table.Indexes[0] && n.IsCovering():
		return "Using index"
	}
	return ""
}

func mergeMethodOf(n *plan.Scan) string {
	if n.Intersects {
		return "intersect"
	}
	return "sort_union"
}

// describeShortcuts continues the line of a scan in a tree.
func describeShortcuts(n plan.Node) (text string) {
	scan, ok := n.(*plan.Scan)
	if !ok {
		return ""
	}
	if scan.Skip != nil {
		text += ", skipping to " + describeExprs(scan.Skip.Keys.Conditions(), " and ")
	}
	if scan.Loose != nil {
		text += ", leaping between groups"
	}
	if scan.TestsEntries {
		text += ", testing entries first"
	}
	if scan.Rivals != nil {
		text += ", racing " + joinStrings(scan.Rivals, " and ", (*plan.Scan).IndexNames)
	}
	return text
}
