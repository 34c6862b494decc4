package migrate

import (
	"bytes"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/ddl/draft"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/partition"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

// A migration reads some fragments of the old table, and writes to fragments of the new one. A table without
// partitions is its own only fragment. If the rows stay, each fragment gets the entries of its own. If they are
// rewritten, each goes to the fragment that the new definition gives it.

// comparePartitions decides which fragments are read. It follows the other comparisons.
func (m *Migration) comparePartitions() error {
	if m.Repartitions {
		m.rebuildFor(ast.AlgorithmTypeCopy, "")
	}
	if m.Repartitions && m.Lock == ast.LockTypeNone {
		return refusal("LOCK=NONE", "COPY algorithm requires a lock", "LOCK=SHARED")
	}
	m.rebuild = m.rebuild || slices.ContainsFunc(m.Draft.ColumnDrafts, m.movesRows) || m.reordersKey()
	regroups := m.PartitionOperation != "" && !m.rebuild
	kept := idSet(m.to.RangeIDs())
	for position, fragment := range m.from.Fragments() {
		if m.Discarded[fragment.ID] || regroups && kept[fragment.ID] {
			continue
		}
		m.sources = append(m.sources, fragment)
		if p := m.from.Partitioning; p != nil && p.Fragments[position].ForeignRowIDs {
			m.renewsRowIDs = true
		}
	}
	m.partial = regroups && len(m.sources) > 0
	m.renewsRowIDs = m.renewsRowIDs && (m.rebuild || m.partial) && m.to.HasRowID()
	m.unrepeatable = m.unrepeatable || m.renewsRowIDs
	if regroups && m.PartitionOperation != "TRUNCATE" {
		m.needs.raise(ast.AlgorithmTypeInplace, "")
	}
	if m.partial && m.Lock == ast.LockTypeNone {
		return refusal("LOCK=NONE", "", "LOCK=SHARED")
	}
	return nil
}

// reordersKey reports whether the columns that KEY hashes change their order in the table.
func (m *Migration) reordersKey() bool {
	if m.from.Partitioning == nil || m.to.Partitioning == nil {
		return false
	}
	return slices.ContainsFunc(m.to.Partitioning.Schemes(), func(scheme *catalog.Scheme) bool {
		var was []int
		for _, c := range m.Draft.ColumnDrafts {
			hashed := slices.ContainsFunc(scheme.Columns, func(name string) bool { return strings.EqualFold(name, c.Name) })
			if scheme.Method == catalog.ByKey && hashed && c.Old != nil {
				was = append(was, m.from.FindColumn(c.Old.Name))
			}
		}
		return !slices.IsSorted(was)
	})
}

// movesRows reports whether a change that leaves a column's stored values alone may still change the place of a row.
func (m *Migration) movesRows(c *draft.Column) bool {
	return c.Old != nil && m.to.Partitioning.Reads(c.Name) &&
		(!changesInPlace(c.Old.Type, c.Type) || len(c.Old.Type.Members) != len(c.Type.Members))
}

func idSet(ids []uint64) map[uint64]bool {
	set := make(map[uint64]bool, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return set
}

// numberPartitions gives ranges to the new fragments of a table that keeps its id.
func (m *Migration) numberPartitions() {
	m.editor.NumberFragments(m.to)
	if m.partial {
		m.rebuild, m.indexes = true, m.to.Indexes
	}
	if m.partial || m.PartitionOperation == "TRUNCATE" {
		m.to.BuiltAt = 0 // an older snapshot would find the wrong rows in the new ranges
	}
}

// spansToFill returns the ranges that must be reserved before entries are loaded.
func (m *Migration) spansToFill() (spans []txn.Span) {
	old := idSet(m.from.RangeIDs())
	for _, fragment := range m.to.Fragments() {
		if m.rebuild && !old[fragment.ID] {
			spans = append(spans, table.Span(fragment))
		}
		for i := 0; !m.rebuild && i < len(m.indexes); i++ {
			spans = append(spans, catalog.IndexSpan(fragment.ID, m.indexes[i].ID))
		}
	}
	return spans
}

// dropReplacedFragments hands to GC the fragments that a table which keeps its id no longer has.
func (m *Migration) dropReplacedFragments(change *catalog.Change) {
	kept := idSet(m.to.RangeIDs())
	for _, id := range m.from.RangeIDs() {
		if !kept[id] {
			change.DropRange(catalog.TableSpan(id))
		}
	}
}

// recordChanges tells the keeper of statistics what became of the rows. It takes fragments to be of one size.
func (m *Migration) recordChanges() {
	if m.rebuild && !m.partial {
		m.stmt.Tables.RecordChanges(m.to, int64(m.rows), int64(m.rows))
	} else if len(m.Discarded) > 0 {
		gone := int64(m.stmt.Tables.Statistics(m.to).Rows) * int64(len(m.Discarded)) / int64(m.from.FragmentCount())
		m.stmt.Tables.RecordChanges(m.to, gone, -gone)
	}
}

// A fragmentLoader loads sorted entries, with a loader for each fragment in turn.
type fragmentLoader struct {
	m      *Migration
	loader txn.Loader
	end    []byte
}

func (l *fragmentLoader) add(entry record) error {
	if bytes.Compare(entry.key, l.end) >= 0 {
		if err := l.begin(entry.key); err != nil {
			return err
		}
	}
	return l.loader.Add(entry.key, entry.value)
}

func (l *fragmentLoader) begin(key []byte) error {
	if err := l.finish(); err != nil {
		return err
	}
	id, _, _, _ := catalog.CutIndexPrefix(key)
	span := catalog.TableSpan(id)
	if indexes := l.m.indexes; !l.m.rebuild {
		// New indexes have ascending ids, above those of all the table's others.
		span.Start = catalog.IndexSpan(id, indexes[0].ID).Start
		span.End = catalog.IndexSpan(id, indexes[len(indexes)-1].ID).End
	}
	loader, err := l.m.editor.Services.Store.NewLoader(span)
	if err == nil {
		l.loader, l.end = loader, span.End
	}
	return err
}

func (l *fragmentLoader) finish() error {
	loader := l.loader
	if loader == nil {
		return nil
	}
	l.loader = nil
	return loader.Finish()
}

func (l *fragmentLoader) abort() {
	if l.loader != nil {
		l.loader.Abort()
	}
}

// A placer finds the fragments of the new table that converted rows go to.
type placer struct {
	// locator is nil unless rows are rewritten to a partitioned table.
	locator   *partition.Locator
	fragments []*catalog.Table
	// old has the ids of the old table's ranges.
	old map[uint64]bool
}

func (m *Migration) newPlacer() (p placer, err error) {
	for _, fragment := range m.to.Fragments() {
		p.fragments = append(p.fragments, fragment)
	}
	if m.rebuild && m.to.Partitioning != nil {
		p.old = idSet(m.from.RangeIDs())
		p.locator, err = partition.NewLocator(m.to)
	}
	return p, err
}

// enter prepares to convert rows of a fragment of the old table.
func (c *converter) enter(source *catalog.Table) {
	c.decoder = table.NewDecoder(source, source.Indexes[0], c.read)
	c.destination = c.placer.fragments[0]
	for _, fragment := range c.placer.fragments {
		if fragment.ID == source.ID {
			c.destination = fragment
		}
	}
}

// place sets c.destination for a rewritten c.row. As in MySQL, REORGANIZE PARTITION
// removes a row whose value it leaves out of every list: the destination is then nil.
func (c *converter) place() error {
	if c.migration.renewsRowIDs {
		id, err := c.migration.editor.Services.Catalog.RowIDs(c.migration.from).Take(1, 1, 1)
		if err != nil {
			return err
		}
		c.row[c.migration.to.Indexes[0].Parts[0].Column] = value.Int(int64(id))
	}
	if c.placer.locator == nil {
		return nil
	}
	position, err := c.placer.locator.Locate(c.row, c.migration.stmt.Eval.Zone)
	switch {
	case c.migration.PartitionOperation == "REORGANIZE" && c.migration.to.Partitioning.By.Method == catalog.ByList &&
		partition.ErrNoPartition.Matches(err):
		c.destination = nil
		return nil
	case err != nil:
		return err
	case c.placer.old[c.placer.fragments[position].ID]:
		return partition.ErrMisplaced.New("of table '" + c.migration.to.Name + "'. REPAIR TABLE moves it.")
	}
	c.destination = c.placer.fragments[position]
	return nil
}
