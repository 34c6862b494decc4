package write

import (
	"fmt"
	"slices"

	"github.com/percolite/percolite/sql/bind"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/format"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/partition"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

// A child holds a shared lock on its parent's key until it commits, and whoever
// frees that key holds it exclusively. So a parent's deleter, which looks for
// children only once it has the lock, sees every child that will ever commit.

// maxCascadeDepth is InnoDB's.
const maxCascadeDepth = 15

var (
	errHasChildren = sqlerr.Define(1451, "23000",
		"Cannot delete or update a parent row: a foreign key constraint fails (%s)")
	errNoParent = sqlerr.Define(1452, "23000",
		"Cannot add or update a child row: a foreign key constraint fails (%s)")
	errChildDuplicate = sqlerr.Define(1761, "23000",
		"Foreign key constraint for table '%s', record '%s' would lead to a duplicate entry in table '%s', key '%s'")
	errTooDeep = sqlerr.Define(3008, "HY000", "Foreign key cascade delete/update exceeds max depth of %d.")
)

// IsConstraintError reports whether err is one that IGNORE turns into a warning, skipping the row.
func IsConstraintError(err error) bool {
	return sqlerr.DuplicateEntry.Matches(err) || sqlerr.CheckViolated.Matches(err) ||
		errHasChildren.Matches(err) || errNoParent.Matches(err) || errChildDuplicate.Matches(err) ||
		partition.ErrNoPartition.Matches(err) || errOutsideSelection.Matches(err)
}

// A writerSet is a statement's writer with those that its cascades have needed.
type writerSet struct {
	root    *Writer
	related map[*catalog.Table]*Writer
	// updating lists the tables whose updates are cascading now; depth counts deletes too.
	updating []*catalog.Table
	depth    int
}

func (f *writerSet) writerOf(t *catalog.Table) (*Writer, error) {
	if t == f.root.table {
		return f.root, nil
	}
	w := f.related[t]
	if w == nil {
		rules, err := bind.CompileRules(t, f.root.stmt.ExprSettings())
		if err != nil {
			return nil, err
		}
		w = &Writer{stmt: f.root.stmt, table: t, rules: rules, large: largeColumns(t), writerSet: f}
		if f.related == nil {
			f.related = map[*catalog.Table]*Writer{}
		}
		f.related[t] = w
	}
	w.Begin(f.root.txn)
	return w, nil
}

func enforcesForeignKeys(w *Writer) bool {
	return w.stmt.Vars.ForeignKeyChecks && !w.table.Temporary && w.table.Engine == ""
}

// openRelated locks the metadata of a parent or child. It returns nil for a table that does not exist.
func (w *Writer) openRelated(database, name string, write bool) (*catalog.Table, error) {
	t, err := w.stmt.Tables.OpenStored(database, name, write)
	if t == nil || err != nil || t.View != nil || t.Engine != "" {
		return nil, err
	}
	return t, w.stmt.Tx.CheckVisibleToWrites(t)
}

// checkParents checks each foreign key whose columns row has set or changed.
func (w *Writer) checkParents(old, row []value.Value) error {
	if len(w.table.ForeignKeys) == 0 || !enforcesForeignKeys(w) {
		return nil
	}
	for _, key := range w.table.ForeignKeys {
		if old == nil || columnsDiffer(key.Columns, old, row) {
			if err := w.checkParent(key, row); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkParent fails with error 1452 unless row has a parent under key, which it locks for share.
func (w *Writer) checkParent(key *catalog.ForeignKey, row []value.Value) error {
	values := valuesAt(key.Columns, row)
	if slices.ContainsFunc(values, value.Value.IsNull) {
		return nil
	}
	parent, err := w.openRelated(key.ParentDatabase, key.ParentTable, false)
	if err != nil {
		return err
	}
	found := false
	if parent != nil {
		found, err = w.holdParent(parent, key.ParentIndex(parent), values)
	}
	if err == nil && !found {
		return NoParentError(w.table, key)
	}
	return err
}

// NoParentError is error 1452 for a row of child.
func NoParentError(child *catalog.Table, key *catalog.ForeignKey) error {
	return errNoParent.New(describe(child, key))
}

func (w *Writer) holdParent(parent *catalog.Table, index *catalog.Index, values []value.Value) (found bool, err error) {
	if index == nil {
		return false, nil
	}
	prefix := entryPrefix(parent, index, values)
	if index.Unique && len(index.Parts) == len(values) {
		stored, err := w.txn.GetLocked(prefix, guardParent)
		return stored != nil, err
	}
	parents, err := w.writerSet.writerOf(parent)
	if err != nil {
		return false, err
	}
	err = parents.eachMatch(index, values, guard, func([]value.Value) (bool, error) {
		found = true
		return false, nil
	})
	return found, err
}

// eachMatch locks and visits the rows whose first parts in index are values, until visit returns false.
func (w *Writer) eachMatch(
	index *catalog.Index, values []value.Value, read txn.Read, visit func([]value.Value) (bool, error),
) error {
	prefix := entryPrefix(w.table, index, values)
	entries, err := w.txn.Scan(txn.Span{Start: prefix, End: table.AppendPrefixEnd(nil, prefix)}, false, read)
	if err != nil {
		return err
	}
	defer entries.Close()
	if w.keyDecoder == nil {
		w.keyDecoder = w.newDecoder(unreadByKeys(w.table))
	}
	row := make([]value.Value, len(w.table.Columns))
	for more := true; more && entries.Next(); {
		rowKey := entries.Key()
		if index != w.table.Indexes[0] {
			if rowKey, err = table.AppendRowKeyOfEntry(nil, w.table, entries.Key(), entries.Value()); err != nil {
				return err
			}
		}
		// The row may have gone or moved while we waited for its lock.
		exists, err := w.lockRow(w.keyDecoder, rowKey, read, row)
		if err == nil && exists && w.matches(index, values, row) {
			more, err = visit(row)
		}
		if err != nil {
			return err
		}
	}
	return entries.Err()
}

func (w *Writer) matches(index *catalog.Index, values, row []value.Value) bool {
	for i, v := range values {
		position := index.Parts[i].Column
		if value.Compare(v, row[position], w.table.Columns[position].Type) != 0 {
			return false
		}
	}
	return true
}

// followChildren applies the action of each foreign key that refers to a row that
// was changed, or deleted if row is nil.
func (w *Writer) followChildren(old, row []value.Value) error {
	if !enforcesForeignKeys(w) {
		return nil
	}
	// DDL on a child locks its parent too, so these cannot change under us.
	for _, ref := range w.stmt.Tables.Schema().References(w.table.Database, w.table.Name) {
		columns := ref.Key.ParentPositions(w.table)
		if columns == nil || row != nil && !columnsDiffer(columns, old, row) {
			continue
		}
		change := parentChange{parent: w.table, key: ref.Key, action: ref.Key.OnDelete, from: valuesAt(columns, old)}
		if row != nil {
			change.action, change.to = ref.Key.OnUpdate, valuesAt(columns, row)
		}
		if slices.ContainsFunc(change.from, value.Value.IsNull) {
			continue
		}
		// A row that is its own child restrains itself, as in InnoDB, though we have by now changed it.
		if ref.Child == w.table && !change.acts() && w.refersTo(ref.Key, old, change.from) {
			return errHasChildren.New(describe(w.table, ref.Key))
		}
		if err := w.follow(ref.Child, &change); err != nil {
			return err
		}
	}
	return nil
}

// A parentChange is a referenced key going from one value to another, or away if to is nil.
type parentChange struct {
	parent   *catalog.Table
	key      *catalog.ForeignKey
	action   catalog.ReferentialAction
	from, to []value.Value
}

// acts reports whether children follow the change, rather than forbid it.
func (c *parentChange) acts() bool { return c.action == catalog.Cascade || c.action == catalog.SetNull }

func (w *Writer) refersTo(key *catalog.ForeignKey, row, parent []value.Value) bool {
	index := w.table.IndexOn(key.Columns)
	return index != nil && !slices.ContainsFunc(valuesAt(key.Columns, row), value.Value.IsNull) &&
		w.matches(index, parent, row)
}

func (w *Writer) follow(child *catalog.Table, change *parentChange) error {
	f := w.writerSet
	if change.to != nil {
		f.updating = append(f.updating, w.table)
		defer func() { f.updating = f.updating[:len(f.updating)-1] }()
	}
	// As in InnoDB, an update that would cascade back into a table that is being updated is refused.
	acts := change.acts() && (change.to == nil || !slices.Contains(f.updating, child))

	child, err := w.openRelated(child.Database, child.Name, acts)
	if child == nil || err != nil {
		return err
	}
	children, err := f.writerOf(child)
	if err != nil {
		return err
	}
	index := child.IndexOn(change.key.Columns)
	if index == nil {
		return errHasChildren.New(describe(child, change.key))
	}
	if !acts {
		return children.eachMatch(index, change.from, guard, func([]value.Value) (bool, error) {
			return false, errHasChildren.New(describe(child, change.key))
		})
	}
	f.depth++
	defer func() { f.depth-- }()
	return children.eachMatch(index, change.from, claim, func(row []value.Value) (bool, error) {
		return true, children.cascade(row, change)
	})
}

// cascade makes one child follow its parent.
func (w *Writer) cascade(old []value.Value, change *parentChange) error {
	if w.writerSet.depth >= maxCascadeDepth {
		return errTooDeep.New(maxCascadeDepth)
	}
	if err := w.stmt.Tables.CheckWritable(w.table.Database); err != nil {
		return err
	}
	w.disturbed = true
	w.stmt.Programs.NoteCascade()
	if change.action == catalog.Cascade && change.to == nil {
		return w.Delete(old)
	}
	if len(w.rules.Generated) == 0 { // a DELETE comes without rules, but SET NULL may lead back to its table
		rules, err := bind.CompileRules(w.table, w.stmt.ExprSettings())
		if err != nil {
			return err
		}
		w.rules = rules
	}
	row := slices.Clone(old)
	parentColumns := change.key.ParentPositions(change.parent)
	for i, position := range change.key.Columns {
		row[position] = value.Null
		if change.action == catalog.Cascade {
			var fits bool
			from := change.parent.Columns[parentColumns[i]].Type
			row[position], fits = fitExactly(w, change.to[i], from, position)
			if !fits {
				return errHasChildren.New(describe(w.table, change.key))
			}
		}
	}
	if err := w.Regenerate(old, row); err != nil {
		return err
	}
	err := w.Update(old, row)
	if sqlerr.DuplicateEntry.Matches(err) && change.to != nil {
		return errChildDuplicate.New(change.parent.Name, printable(change.to[0], 0), w.table.Name, w.clashed.Name)
	}
	return err
}

// fitExactly converts a parent's value to a child's column, which may be shorter or NOT NULL.
func fitExactly(w *Writer, v value.Value, from *value.Type, position int) (value.Value, bool) {
	to := w.table.Columns[position].Type
	trial := value.Context{Zone: w.env.Zone}
	v, err := trial.Store(v, from, to, "", 0)
	return v, err == nil && trial.Count() == 0 && (!v.IsNull() || !to.NotNull)
}

func entryPrefix(t *catalog.Table, index *catalog.Index, values []value.Value) []byte {
	prefix := table.AppendIndexPrefix(nil, t, index)
	for i, v := range values {
		prefix = table.AppendKeyPart(prefix, t, index.Parts[i], v)
	}
	return prefix
}

func valuesAt(columns []int, row []value.Value) []value.Value {
	values := make([]value.Value, len(columns))
	for i, position := range columns {
		values[i] = row[position]
	}
	return values
}

func columnsDiffer(columns []int, a, b []value.Value) bool {
	return slices.ContainsFunc(columns, func(i int) bool { return !value.Identical(a[i], b[i]) })
}

// describe spells a foreign key as InnoDB's messages do.
func describe(child *catalog.Table, key *catalog.ForeignKey) string {
	return fmt.Sprintf("%s.%s, %s", parse.QuoteName(child.Database), parse.QuoteName(child.Name),
		format.Style{}.ForeignKey(child, key))
}
