package write

import (
	"slices"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/partition"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
)

var errOutsideSelection = sqlerr.Define(1748, "HY000", "Found a row not matching the given partition set")

// A router points the writer of a partitioned table at one fragment after another. While it
// writes a row, the writer takes that row's fragment for its table.
type router struct {
	whole   *catalog.Table
	locator *partition.Locator
	// selected is nil unless the statement may write only to some fragments.
	selected    []int
	unvalidated bool
	visited     map[int]*visitedFragment
	current     *visitedFragment
}

type visitedFragment struct {
	table   *catalog.Table
	decoder *table.Decoder
}

func newRouter(t *catalog.Table) *router {
	if t.Partitioning == nil {
		return nil
	}
	return &router{whole: t, unvalidated: t.Partitioning.IsUnvalidated(), visited: map[int]*visitedFragment{}}
}

// Restrict refuses new rows outside the fragments at these positions, which are in order. Nil allows all.
func (w *Writer) Restrict(fragments []int) {
	if w.router != nil {
		w.router.selected = fragments
	}
}

// enter makes the fragment that row belongs in the writer's table.
func (w *Writer) enter(row []value.Value) (err error) {
	r := w.router
	if r.locator == nil {
		if r.locator, err = partition.NewLocator(r.whole); err != nil {
			return err
		}
	}
	position, err := r.locator.Locate(row, w.env.Zone)
	if err != nil {
		return err
	}
	if _, named := slices.BinarySearch(r.selected, position); !named && r.selected != nil {
		return errOutsideSelection.New()
	}
	if r.current != nil {
		r.current.decoder = w.decoder
	}
	if r.visited[position] == nil {
		r.visited[position] = &visitedFragment{table: r.whole.Fragment(position)}
	}
	r.current = r.visited[position]
	w.table, w.decoder = r.current.table, r.current.decoder
	return nil
}

// enterNew is enter for a row that is to be written.
func (w *Writer) enterNew(row []value.Value) error {
	if err := w.enter(row); err != nil {
		return err
	}
	if w.router.locator.DividedByZero() && w.env.Mode.Has(value.ModeErrorForDivisionByZero) {
		w.env.BadData(sqlerr.DivisionByZero.New())
	}
	return w.env.Escalated()
}

// enterStored is enter for a row that was read from the table. If that may have been in
// another fragment than its own, where the writer cannot find it, it makes sure that it was not.
func (w *Writer) enterStored(row []value.Value) error {
	err := w.enter(row)
	if !w.router.unvalidated || err != nil && !IsConstraintError(err) {
		return err
	}
	if err == nil {
		stored := make([]value.Value, len(row))
		exists, err := w.lockRow(w.statementDecoder(), table.AppendRowKey(nil, w.table, row), claim, stored)
		if err != nil || exists && slices.EqualFunc(row, stored, value.Identical) {
			return err
		}
	}
	return partition.ErrMisplaced.New("of table '" + w.table.Name + "'. REPAIR TABLE moves it.")
}

// updateAcross makes an update that takes a row to another fragment. For any other it only enters the row's fragment.
func (w *Writer) updateAcross(old, row []value.Value) (moved bool, err error) {
	if err := w.enterNew(row); err != nil {
		return false, err
	}
	destination := w.table
	if err := w.enterStored(old); err != nil || w.table == destination {
		return false, err
	}
	if slices.ContainsFunc(row, isUnread) {
		if err := readUnread(w, old, row); err != nil {
			return false, err
		}
	}
	if err := w.Delete(old); err != nil {
		return false, err
	}
	// After EXCHANGE PARTITION, another row may have its hidden id there.
	if err := w.AssignRowID(row); err != nil {
		return false, err
	}
	return true, w.Insert(row)
}

func isUnread(v value.Value) bool { return v.Kind() == value.KindUnread }

// readUnread gives row the large values that the statement had left unread in old.
func readUnread(w *Writer, old, row []value.Value) error {
	whole := make([]value.Value, len(old))
	if _, err := w.lockRow(w.newDecoder(nil), table.AppendRowKey(nil, w.table, old), claim, whole); err != nil {
		return err
	}
	for position, v := range row {
		if isUnread(v) {
			row[position] = whole[position]
		}
	}
	return nil
}
