package check

import (
	"time"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/partition"
)

// Fragments checks those of a table at these positions, or all if there are none.
func (c *Checker) Fragments(t *catalog.Table, positions []int) (Result, error) {
	return c.eachFragment(t, positions, c.Table)
}

func (c *Checker) eachFragment(
	t *catalog.Table, positions []int, check func(*catalog.Table) (Result, error),
) (total Result, err error) {
	if len(positions) == 0 {
		for position := range t.FragmentCount() {
			positions = append(positions, position)
		}
	}
	for _, position := range positions {
		result, err := check(t.Fragment(position))
		total.Rows, total.Faults = total.Rows+result.Rows, append(total.Faults, result.Faults...)
		if err != nil || len(total.Faults) >= maxFaults {
			return total, err
		}
	}
	return total, nil
}

// checkPlace requires that r.row, if it was read from a fragment, belong there.
func (r *run) checkPlace(key []byte) (err error) {
	whole := r.table.Whole()
	if whole.Partitioning == nil {
		return nil
	}
	if r.locator == nil {
		if r.locator, err = partition.NewLocator(whole); err != nil {
			return err
		}
	}
	position, err := r.locator.Locate(r.row, time.UTC)
	if err != nil || whole.Partitioning.Fragments[position].ID != r.table.ID {
		return r.report("row %s is in the wrong partition", r.describe(key))
	}
	return nil
}
