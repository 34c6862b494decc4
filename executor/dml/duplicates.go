package dml

import (
	"slices"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/write"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var errHiddenByView = sqlerr.Define(3059, "HY000",
	"REPLACE cannot be executed as it requires deleting rows that are not in the view")

// replaceRow deletes the rows that stand in the way, one by one.
func (in *insert) replaceRow() error {
	t := in.target
	for {
		found, err := t.writer.InsertOrFind(t.row, t.old)
		if err != nil || !found {
			return err
		}
		if err := in.checkReplaceable(); err != nil {
			return err
		}
		// MySQL does not count the deletion of a row that it replaces with itself.
		if t.rowID >= 0 {
			t.row[t.rowID] = t.old[t.rowID]
		}
		if !slices.EqualFunc(t.old, t.row, value.Identical) || !in.replacesInPlace() {
			in.counts.deleted++
		}
		if err := t.deleteReplaced(); err != nil {
			return err
		}
	}
}

// replacesInPlace reports whether MySQL would turn the replacement of a row into an update of it.
func (in *insert) replacesInPlace() bool {
	// A row meets itself in the first key that it has a value for, which must be the table's last unique one.
	keys := slices.DeleteFunc(in.Table.DeclaredIndexes(), func(index *catalog.Index) bool { return !index.Unique })
	met := slices.IndexFunc(keys, func(index *catalog.Index) bool {
		isNull := func(part catalog.IndexPart) bool { return in.target.row[part.Column].IsNull() }
		return !slices.ContainsFunc(index.Parts, isNull)
	})
	return met == len(keys)-1 && in.Table.Engine == "" &&
		!in.Table.HasTrigger(parse.BeforeDelete) && !in.Table.HasTrigger(parse.AfterDelete) &&
		len(in.stmt.Tables.Schema().References(in.Table.Database, in.Table.Name)) == 0
}

// checkReplaceable refuses to delete the row that was met if the statement did not ask for its key, or cannot see it.
func (in *insert) checkReplaceable() error {
	t := in.target
	// A generated id is taken only once the column's range has run out.
	if index := t.writer.Clashed(); in.ids.generated && index.Has(t.autoIncrement) {
		return write.DuplicateError(t.Table, index, t.row)
	}
	shown, err := in.showsDuplicate()
	if err == nil && !shown {
		return errHiddenByView.New()
	}
	return err
}

// checkUpdatable treats a row that the view hides as a plain duplicate, unless the account could read and change it
// in the table. MySQL lets anyone update it, and so bring it into the view.
func (in *insert) checkUpdatable() error {
	t := in.target
	const direct = account.Select | account.Update
	if in.ViewFilter == nil || in.stmt.Access.Rights().RequireOn(t.Table.Database, t.Table.Name, direct) == nil {
		return nil
	}
	shown, err := in.showsDuplicate()
	if err == nil && !shown {
		return write.DuplicateError(t.Table, t.writer.Clashed(), t.row)
	}
	return err
}

// showsDuplicate reports whether the row that was met can be seen through the view that is written, if there is one.
func (in *insert) showsDuplicate() (bool, error) {
	if in.ViewFilter == nil {
		return true, nil
	}
	t := in.target
	proposed := slices.Clone(t.row)
	defer copy(t.row, proposed)
	copy(t.row, t.old)
	return expr.Holds(in.ViewFilter, t.env)
}
