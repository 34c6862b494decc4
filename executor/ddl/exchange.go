package ddl

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/ddl/draft"
	"github.com/percolite/percolite/executor/ddl/migrate"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/partition"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

var (
	errCannotOpen        = sqlerr.Define(1177, "42000", "Can't open table")
	errOtherAttribute    = sqlerr.Define(1731, "HY000", "Non matching attribute '%s' between partition and table")
	errOtherPartitioned  = sqlerr.Define(1732, "HY000", "Table to exchange with partition is partitioned: '%s'")
	errOtherTemporary    = sqlerr.Define(1733, "HY000", "Table to exchange with partition is temporary: '%s'")
	errNeedsSubpartition = sqlerr.Define(1734, "HY000", "Subpartitioned table, use subpartition instead of partition")
	errOtherDefinition   = sqlerr.Define(1736, "HY000", "Tables have different definitions")
	errRowElsewhere      = sqlerr.Define(1737, "HY000", "Found a row that does not match the partition")
	errOtherHasKeys      = sqlerr.Define(1740, "HY000",
		"Table to exchange with partition has foreign key references: '%s'")
)

// An exchange trades the range of a fragment for that of a table without partitions. No row moves,
// provided that the two store their columns and indexes under the same ids.
type exchange struct {
	runner       *Runner
	whole, other *catalog.Table
	position     int
}

// ExchangePartition is ALTER TABLE ... EXCHANGE PARTITION.
func (r *Runner) ExchangePartition(stmt *parse.ExchangePartition) error {
	x := &exchange{runner: r}
	if err := x.open(stmt); err != nil {
		return err
	}
	if err := cmp.Or(x.checkKinds(), x.findFragment(stmt.Partition)); err != nil {
		return err
	}
	if err := cmp.Or(x.checkOptions(), x.checkDefinitions()); err != nil {
		return err
	}
	if stmt.Validate {
		if err := txn.Transact(r.stmt.Context(), r.services.Store, x.validate); err != nil {
			return err
		}
	}
	if !x.hasSameIDs() {
		if err := x.rewriteOther(); err != nil {
			return err
		}
	}
	return x.publish(stmt.Validate)
}

func (x *exchange) open(stmt *parse.ExchangePartition) error {
	name, err := x.runner.editor.Resolve(stmt.Table)
	if err != nil {
		return err
	}
	otherName, err := x.runner.editor.Resolve(stmt.With)
	switch {
	case err != nil:
		return err
	case name == otherName:
		return sqlerr.NotUniqueTable.New(name.Table)
	}
	if x.whole, err = x.runner.editor.OpenForChange(name, otherName); err != nil {
		return err
	}
	x.other, err = x.runner.editor.OpenForChange(otherName)
	return err
}

func (x *exchange) checkKinds() error {
	other := x.other
	switch {
	case x.whole.View != nil || other.View != nil:
		return errCannotOpen.New()
	case x.whole.Partitioning == nil:
		return draft.ErrNotPartitioned.New()
	case other.Partitioning != nil:
		return errOtherPartitioned.New(other.Name)
	case other.Engine != x.whole.Engine:
		return draft.ErrMixedEngines.New()
	case other.Temporary:
		return errOtherTemporary.New(other.Name)
	case len(other.ForeignKeys)+len(x.runner.stmt.Tables.Schema().References(other.Database, other.Name)) > 0:
		return errOtherHasKeys.New(other.Name)
	}
	return nil
}

func (x *exchange) findFragment(name string) error {
	p := x.whole.Partitioning
	if p == nil {
		return draft.ErrNotPartitioned.New()
	}
	selected, err := x.whole.SelectFragments([]string{name})
	if err != nil {
		return err
	}
	if p.Sub != nil && p.FindPartition(name) >= 0 {
		return errNeedsSubpartition.New()
	}
	x.position = selected[0]
	return nil
}

func (x *exchange) checkOptions() error {
	options := x.whole.Partitioning.Fragments[x.position].PartitionOptions
	switch {
	case cmp.Or(x.other.Option("MAX_ROWS"), "0") != strconv.FormatUint(options.MaxRows, 10):
		return errOtherAttribute.New("MAX_ROWS")
	case cmp.Or(x.other.Option("MIN_ROWS"), "0") != strconv.FormatUint(options.MinRows, 10):
		return errOtherAttribute.New("MIN_ROWS")
	case cmp.Or(x.other.Option("ROW_FORMAT"), "DYNAMIC") != cmp.Or(x.whole.Option("ROW_FORMAT"), "DYNAMIC"):
		return errOtherAttribute.New("ROW_FORMAT")
	case x.other.Collation != x.whole.Collation:
		return errOtherAttribute.New("CHARACTER SET")
	}
	return nil
}

// twinOf returns the partitioned table's index of the same name as one of the other's, or nil.
func (x *exchange) twinOf(index *catalog.Index) *catalog.Index {
	for _, twin := range x.whole.Indexes {
		if strings.EqualFold(twin.Name, index.Name) {
			return twin
		}
	}
	return nil
}

func (x *exchange) checkDefinitions() error {
	sameColumn := func(a, b *catalog.Column) bool {
		first, second := *a.Type, *b.Type
		if first.IsInteger() {
			first.Length = second.Length // the display width
		}
		return a.Role == b.Role && (a.Role != catalog.RoleUser || strings.EqualFold(a.Name, b.Name)) &&
			a.AutoIncrement == b.AutoIncrement && a.Stored == b.Stored && a.Generated == b.Generated &&
			first.SQL() == second.SQL() && first.NotNull == second.NotNull && first.Collation == second.Collation
	}
	lacksTwin := func(index *catalog.Index) bool {
		twin := x.twinOf(index)
		return twin == nil || twin.Unique != index.Unique || twin.Kind != index.Kind ||
			!reflect.DeepEqual(twin.Parts, index.Parts)
	}
	if !slices.EqualFunc(x.whole.Columns, x.other.Columns, sameColumn) || len(x.whole.Indexes) != len(x.other.Indexes) ||
		slices.ContainsFunc(x.other.Indexes, lacksTwin) || x.twinOf(x.other.Indexes[0]) != x.whole.Indexes[0] {
		return errOtherDefinition.New()
	}
	return nil
}

// validate requires that every row of the other table belong in the fragment.
func (x *exchange) validate(snapshot txn.Txn) error {
	locator, err := partition.NewLocator(x.whole)
	if err != nil {
		return err
	}
	var placing []int
	for position, column := range x.other.Columns {
		if x.whole.Partitioning.Reads(column.Name) {
			placing = append(placing, position)
		}
	}
	clustered, zone := x.other.Indexes[0], x.runner.stmt.Eval.Zone
	rows, err := snapshot.Scan(catalog.IndexSpan(x.other.ID, clustered.ID), false, txn.Read{})
	if err != nil {
		return err
	}
	defer rows.Close()
	decoder, row := table.NewDecoder(x.other, clustered, placing), make([]value.Value, len(x.other.Columns))
	for rows.Next() {
		err := cmp.Or(context.Cause(x.runner.stmt.Context()), decoder.Decode(rows.Key(), rows.Value(), zone, row))
		if err != nil {
			return err
		}
		if position, err := locator.Locate(row, zone); err != nil || position != x.position {
			return errRowElsewhere.New()
		}
	}
	return rows.Err()
}

func (x *exchange) hasSameIDs() bool {
	sameColumn := func(a, b *catalog.Column) bool { return a.ID == b.ID && reflect.DeepEqual(a.Fill, b.Fill) }
	differs := func(index *catalog.Index) bool { return x.twinOf(index).ID != index.ID }
	return slices.EqualFunc(x.whole.Columns, x.other.Columns, sameColumn) && !slices.ContainsFunc(x.other.Indexes, differs)
}

// rewriteOther rebuilds the other table under the ids of the partitioned one. That changes nothing that users see.
func (x *exchange) rewriteOther() error {
	force := &parse.AlterTable{Alterations: []parse.Alteration{&parse.Rebuild{}}, Lock: ast.LockTypeExclusive}
	a, err := x.runner.builder.Alter(x.other, draft.NameOf(x.other), force)
	if err != nil {
		return err
	}
	t, err := x.runner.builder.Build(a.Draft)
	if err != nil {
		return err
	}
	m, err := migrate.Plan(x.runner.editor, x.runner.builder, a, t)
	if err != nil {
		return err
	}
	x.other = t
	if err := x.checkDefinitions(); err != nil {
		return err
	}
	t.NextColumnID = x.whole.NextColumnID
	for position, column := range t.Columns {
		column.ID, column.Fill = x.whole.Columns[position].ID, x.whole.Columns[position].Fill
	}
	for _, index := range t.Indexes {
		index.ID = x.twinOf(index).ID
	}
	return m.Run()
}

func (x *exchange) publish(validated bool) error {
	whole, other := x.whole.Clone(), x.other.Clone()
	fragment := &whole.Partitioning.Fragments[x.position]
	fragment.ID, other.ID = other.ID, fragment.ID
	fragment.Unvalidated, fragment.ForeignRowIDs = !validated, whole.HasRowID()
	// Either range may have fields under the ids of columns that its last table dropped.
	whole.NextColumnID = max(whole.NextColumnID, other.NextColumnID)
	other.NextColumnID, whole.BuiltAt, other.BuiltAt = whole.NextColumnID, 0, 0

	counters, err := x.nextValues(whole, other)
	if err != nil {
		return err
	}
	err = x.runner.editor.Apply(func(change *catalog.Change) error {
		for counter, next := range counters {
			change.SetCounter(counter, next)
		}
		change.PutTable(whole)
		change.MoveTable(x.other, other)
		return nil
	})
	if err == nil {
		const everyRow = 1 << 40
		x.runner.stmt.Tables.RecordChanges(whole, everyRow, 0)
		x.runner.stmt.Tables.RecordChanges(other, everyRow, 0)
	}
	return err
}

// nextValues returns where the counters of the two new definitions go on.
func (x *exchange) nextValues(whole, other *catalog.Table) (map[catalog.Counter]uint64, error) {
	schemas, next := x.runner.services.Catalog, map[catalog.Counter]uint64{}
	if whole.HasRowID() {
		ours, err := schemas.RowIDs(x.whole).Peek()
		theirs, otherErr := schemas.RowIDs(x.other).Peek()
		if err := cmp.Or(err, otherErr); err != nil {
			return nil, err
		}
		next[schemas.RowIDs(whole)], next[schemas.RowIDs(other)] = max(ours, theirs), max(ours, theirs)
	}
	if whole.AutoIncrementColumn() < 0 {
		return next, nil
	}
	return next, txn.Transact(x.runner.stmt.Context(), x.runner.services.Store, func(snapshot txn.Txn) error {
		for _, t := range []*catalog.Table{whole, other} {
			highest, err := migrate.HighestID(snapshot, t)
			if err != nil {
				return err
			}
			next[schemas.AutoIncrement(t)] = catalog.After(highest)
		}
		return nil
	})
}

// truncatesAll reports whether a statement is TRUNCATE PARTITION ALL, which is TRUNCATE TABLE by another name.
func truncatesAll(stmt *parse.AlterTable) bool {
	if len(stmt.Alterations) != 1 {
		return false
	}
	change, ok := stmt.Alterations[0].(*parse.ChangePartitions)
	return ok && change.Operation == "TRUNCATE" && change.Names == nil
}
