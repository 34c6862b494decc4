package draft

import (
	"slices"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/partition"
	"github.com/percolite/percolite/sql/sqlerr"
)

// The errors of all statements that name partitions.
var (
	ErrNotPartitioned = sqlerr.Define(1505, "HY000", "Partition management on a not partitioned table is not possible")
	ErrPartitionList  = sqlerr.Define(1507, "HY000", "Error in list of partitions to %s")
)

var (
	errOtherWidth = sqlerr.Define(1485, "HY000",
		"Wrong number of subpartitions defined, mismatch with previous setting")
	errDropAll      = sqlerr.Define(1508, "HY000", "Cannot remove all partitions, use DROP TABLE instead")
	errCoalesceKind = sqlerr.Define(1509, "HY000", "COALESCE PARTITION can only be used on HASH/KEY partitions")
	errOtherCount   = sqlerr.Define(1510, "HY000",
		"REORGANIZE PARTITION can only be used to reorganize partitions not to change their numbers")
	errReorganizeKind = sqlerr.Define(1511, "HY000",
		"REORGANIZE PARTITION without parameters can only be used on auto-partitioned tables using HASH PARTITIONs")
	errDropKind       = sqlerr.Define(1512, "HY000", "DROP PARTITION can only be used on RANGE/LIST partitions")
	errAddedWidth     = sqlerr.Define(1513, "HY000", "Trying to Add partition(s) with wrong number of subpartitions")
	errAddsNone       = sqlerr.Define(1514, "HY000", "At least one partition must be added")
	errCoalescesNone  = sqlerr.Define(1515, "HY000", "At least one partition must be coalesced")
	errReorganizeMore = sqlerr.Define(1516, "HY000", "More partitions to reorganize than there are partitions")
	errNotConsecutive = sqlerr.Define(1519, "HY000",
		"When reorganizing a set of partitions they must be in consecutive order")
	errOtherRange = sqlerr.Define(1520, "HY000", "Reorganize of range partitions cannot change total ranges "+
		"except for last partition where it can extend the range")
)

// A fragment of the old table that the draft lacks has its rows placed anew, unless it is in Alteration.Discarded.

func (a *alterer) repartition(clause *parse.Repartition) error {
	if clause.By == nil && a.Draft.Partitioning == nil {
		return ErrNotPartitioned.New()
	}
	a.Repartitions = true
	return a.builder.setPartitioning(a.Draft, clause.By)
}

func (a *alterer) changePartitions(c *parse.ChangePartitions) error {
	p := a.Draft.Partitioning
	if p == nil {
		return ErrNotPartitioned.New()
	}
	a.PartitionOperation, a.Discarded = c.Operation, map[uint64]bool{}
	switch c.Operation {
	case "ADD":
		return a.addPartitions(p, c)
	case "DROP":
		return a.dropPartitions(p, c.Names)
	case "TRUNCATE":
		return a.truncatePartitions(p, c.Names)
	case "COALESCE":
		return coalescePartitions(p, c.Count)
	case "REORGANIZE":
		return a.reorganizePartitions(p, c)
	}
	return rebuildPartitions(p, c.Names)
}

// findPartitions returns the positions of the named partitions in order, or of all if names is nil.
func findPartitions(p *catalog.Partitioning, names []string, operation string) (positions []int, err error) {
	for i := 0; names == nil && i < len(p.Partitions); i++ {
		positions = append(positions, i)
	}
	for _, name := range names {
		position := p.FindPartition(name)
		if position < 0 || slices.Contains(positions, position) {
			return nil, ErrPartitionList.New(operation)
		}
		positions = append(positions, position)
	}
	slices.Sort(positions)
	return positions, nil
}

func fragmentsOf(p *catalog.Partitioning, position int) []catalog.Fragment {
	return p.Fragments[position*p.Width():][:p.Width()]
}

// renew gives fragments new ranges.
func renew(fragments []catalog.Fragment) {
	for i := range fragments {
		fragments[i].ID = 0
	}
}

func deletePartitions(p *catalog.Partitioning, from, to int) {
	p.Fragments = slices.Delete(p.Fragments, from*p.Width(), to*p.Width())
	p.Partitions = slices.Delete(p.Partitions, from, to)
}

func hasOtherWidth(p *catalog.Partitioning, defs []*parse.PartitionDef) bool {
	return p.Sub != nil && defs != nil && defs[0].Subpartitions != nil && len(defs[0].Subpartitions) != p.Width()
}

func (a *alterer) addPartitions(p *catalog.Partitioning, c *parse.ChangePartitions) error {
	switch {
	case c.Definitions == nil && c.Count == 0:
		return errAddsNone.New()
	case hasOtherWidth(p, c.Definitions):
		return errAddedWidth.New()
	case !p.By.HasValues():
		p.By.Counted = true
		renew(p.Fragments)
	}
	return a.builder.insertPartitions(p, len(p.Partitions), p.Width(), c.Definitions, c.Count)
}

func (a *alterer) dropPartitions(p *catalog.Partitioning, names []string) error {
	switch {
	case !p.By.HasValues():
		return errDropKind.New()
	case len(names) >= len(p.Partitions):
		return errDropAll.New()
	}
	positions, err := findPartitions(p, names, "DROP")
	for _, position := range slices.Backward(positions) {
		for _, fragment := range fragmentsOf(p, position) {
			a.Discarded[fragment.ID] = true
		}
		deletePartitions(p, position, position+1)
	}
	return err
}

func (a *alterer) truncatePartitions(p *catalog.Partitioning, names []string) error {
	selected, err := a.Draft.SelectFragments(names)
	for _, position := range selected {
		a.Discarded[p.Fragments[position].ID] = true
		renew(p.Fragments[position : position+1])
	}
	return err
}

func coalescePartitions(p *catalog.Partitioning, count int) error {
	switch {
	case p.By.HasValues():
		return errCoalesceKind.New()
	case count == 0:
		return errCoalescesNone.New()
	case count >= len(p.Partitions):
		return errDropAll.New()
	}
	deletePartitions(p, len(p.Partitions)-count, len(p.Partitions))
	renew(p.Fragments)
	return nil
}

func rebuildPartitions(p *catalog.Partitioning, names []string) error {
	positions, err := findPartitions(p, names, "REBUILD")
	for _, position := range positions {
		renew(fragmentsOf(p, position))
	}
	return err
}

func (a *alterer) reorganizePartitions(p *catalog.Partitioning, c *parse.ChangePartitions) error {
	switch {
	case c.Names == nil && p.By.HasValues():
		return errReorganizeKind.New()
	case c.Names == nil && len(p.Partitions) > 1:
		return coalescePartitions(p, len(p.Partitions)-1)
	case c.Names == nil:
		return nil
	case len(c.Names) > len(p.Partitions):
		return errReorganizeMore.New()
	case !p.By.HasValues() && len(c.Definitions) != len(c.Names):
		return errOtherCount.New()
	case hasOtherWidth(p, c.Definitions):
		return errOtherWidth.New()
	}
	positions, err := findPartitions(p, c.Names, "REORGANIZE")
	if err != nil {
		return err
	}
	first, last, width := positions[0], positions[len(positions)-1], p.Width()
	if last-first >= len(positions) {
		return errNotConsecutive.New()
	}
	deletePartitions(p, first, last+1)
	if err := a.builder.insertPartitions(p, first, width, c.Definitions, 0); err != nil || p.By.Method != catalog.ByRange {
		return err
	}
	return checkSameEnd(a.Draft.Old, last, p, first+len(c.Definitions)-1)
}

// checkSameEnd requires that reorganized RANGE partitions end where they did, or later if they are the last.
func checkSameEnd(old *catalog.Table, oldLast int, p *catalog.Partitioning, last int) error {
	before, err := partition.Of(old)
	if err != nil {
		return err
	}
	trial := *old
	trial.Partitioning = &catalog.Partitioning{By: p.By, Partitions: p.Partitions[last : last+1]}
	after, err := partition.Compile(&trial)
	if err != nil {
		return err
	}
	if order := after.CompareEnds(0, before, oldLast); order < 0 || order > 0 && last < len(p.Partitions)-1 {
		return errOtherRange.New()
	}
	return nil
}
