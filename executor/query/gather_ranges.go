package query

import (
	"bytes"
	"slices"

	"github.com/percolite/percolite/executor/colcache"
	"github.com/percolite/percolite/sql/partition"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/txn"
)

// maxGatheredRanges leaves long lists of short ranges to the row operators.
const maxGatheredRanges = 64

// isLong reports whether the scan's ranges hold about two parts or more.
func (g *gather) isLong() (bool, error) {
	const leastBounds = 3
	found, err := g.builder.Ranges(g.node.Scan, &g.r.Env)
	within := 0
	for _, keys := range found {
		from, _ := slices.BinarySearchFunc(g.node.Bounds, keys.Start, bytes.Compare)
		for _, bound := range g.node.Bounds[from:min(from+leastBounds, len(g.node.Bounds))] {
			if bytes.Compare(bound, keys.End) > 0 {
				break
			}
			within++
		}
	}
	return within >= leastBounds, err
}

// ranges returns what the scan reads, and the keys at which to cut that. There are none if it is best read by rows.
func (g *gather) ranges() (ranges []colcache.Range, bounds [][]byte, err error) {
	scans, err := g.scans()
	if err != nil {
		return nil, nil, err
	}
	for _, n := range scans {
		found, err := g.builder.Ranges(n, &g.r.Env)
		if len(found) > maxGatheredRanges || err != nil {
			return nil, nil, err
		}
		for _, keys := range found {
			span := txn.Span{Start: bytes.Clone(keys.Start), End: bytes.Clone(keys.End)}
			ranges = append(ranges, colcache.Range{Span: span, Table: n.Table})
		}
		bounds = g.appendBounds(bounds, n)
	}
	slices.SortFunc(bounds, bytes.Compare)
	return ranges, bounds, nil
}

// scans returns the scan itself, or a copy for each fragment that pruning leaves.
func (g *gather) scans() (scans []*plan.Scan, err error) {
	n := g.node.Scan
	if g.node.Partitioned == nil {
		return []*plan.Scan{n}, nil
	}
	if g.pruner == nil {
		if g.pruner, err = partition.NewPruner(n.Table); err != nil {
			return nil, err
		}
	}
	positions, err := g.pruner.Fragments(g.node.Partitioned.Test, n.Fragments, &g.r.Env)
	for _, position := range positions {
		scans = append(scans, n.OfFragment(position))
	}
	return scans, err
}

// appendBounds gives a fragment its share of the table's bounds, as keys of its own.
func (g *gather) appendBounds(bounds [][]byte, n *plan.Scan) [][]byte {
	all, step := g.node.Bounds, g.node.Scan.Table.FragmentCount()
	for i := step; i < len(all)-1; i += step {
		bounds = append(bounds, append(table.AppendIndexPrefix(nil, n.Table, n.Index), all[i][len(all[0]):]...))
	}
	return bounds
}
