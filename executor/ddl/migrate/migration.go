// Package migrate takes a table from one definition to the next. It compares the two to find what
// must be done to the rows, and does that while writers go on, if it can.
//
// The package is internal to Percolite and makes no promise to other programs.
package migrate

import (
	"cmp"
	"errors"
	"math"
	"time"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/ddl/draft"
	"github.com/percolite/percolite/executor/ddl/edit"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

// smallTableRows is the size up to which a table is migrated without letting go of its exclusive lock.
const smallTableRows = 1000

// A Migration takes a table from one definition to the next. It reads the rows,
// if it must, and writes only where nobody looks until the new definition is published.
type Migration struct {
	*draft.Alteration
	stmt    *session.Statement
	editor  *edit.Editor
	builder *draft.Builder

	from, to *catalog.Table
	rules    *plan.Rules
	needs    requirement

	// rebuild is set if the rows move to a new range. indexes are those to fill, and obsolete those to drop.
	rebuild           bool
	indexes, obsolete []*catalog.Index
	// sources are the fragments of from that are read. partial is set if they are rebuilt, but the others stay.
	sources []*catalog.Table
	partial bool
	// renewsRowIDs is set if rows that are rewritten could not all keep their hidden ids.
	renewsRowIDs bool
	// order, unless nil, is that in which the rows are rewritten, by the columns of from.
	order []catalog.IndexPart
	// verify is set if the rows must be checked even though nothing is made of them.
	verify        bool
	uncheckedKeys []*catalog.ForeignKey
	// unrepeatable is set if converting a row twice may give two results, as when it gets a new id.
	unrepeatable bool

	converter *converter
	rows      int
	// pending holds the entries that are few enough to be written with the definition.
	pending []record
	// scratch are the ranges that have been reserved for the others.
	scratch []txn.Span
	// changeLog is set once writers have been told to note their changes.
	changeLog *catalog.Table
}

// RowsCopied is the count that MySQL reports: that of all rows if it would have copied them, and otherwise none.
func (m *Migration) RowsCopied() uint64 {
	if m.needs.algorithm == ast.AlgorithmTypeCopy {
		return uint64(m.rows)
	}
	return 0
}

// Run does what the rows need, and publishes the new definition.
func (m *Migration) Run() (err error) {
	adopted := false
	defer func() {
		if !adopted {
			m.stopLogging()
			m.editor.Abandon(m.scratch...)
		}
	}()
	if err := m.checkRepeatable(); err != nil {
		return err
	}
	if m.rebuild || m.verify || len(m.indexes)+len(m.uncheckedKeys) > 0 {
		m.stmt.Eval.Strict = m.builder.Strict()
		if m.converter, err = m.newConverter(); err != nil {
			return err
		}
		if err := m.migrateRows(); err != nil {
			return err
		}
	}
	err = m.publish()
	// A commit of unknown outcome may have adopted the ranges; if not, the next start drops them.
	adopted = err == nil || errors.Is(err, txn.ErrUndetermined)
	return err
}

// migrateRows does the work on the rows, holding as weak a lock meanwhile as it
// can. It begins and, if it succeeds, ends with the exclusive one.
func (m *Migration) migrateRows() error {
	small, err := m.isSmall()
	switch {
	case err != nil:
		return err
	case small || m.from.Temporary || m.Lock == ast.LockTypeExclusive:
		return m.withSnapshot(m.copyRows)
	case m.rebuild && m.Algorithm == ast.AlgorithmTypeInstant:
		return refusal("ALGORITHM=INSTANT", "The rows must be rewritten", "ALGORITHM=COPY/INPLACE")
	case !m.unrepeatable && len(m.uncheckedKeys) == 0 && m.Lock != ast.LockTypeShared:
		return m.migrateOnline()
	case m.Lock == ast.LockTypeNone:
		return refusal("LOCK=NONE", "Adding an auto-increment column requires a lock", "LOCK=SHARED")
	}
	if err := m.editor.LockAll(m.editor.Locked, txn.NameFreeze); err != nil {
		return err
	}
	m.unlockTables()
	if err := m.withSnapshot(m.copyRows); err != nil {
		return err
	}
	return m.relockTables()
}

func (m *Migration) isSmall() (small bool, err error) {
	count := 0
	err = m.withSnapshot(func(snapshot txn.Txn) error {
		for i := 0; i < len(m.sources) && count <= smallTableRows; i++ {
			rows, err := snapshot.Scan(catalog.IndexSpan(m.sources[i].ID, m.from.Indexes[0].ID), false, txn.Read{})
			if err != nil {
				return err
			}
			for count <= smallTableRows && rows.Next() {
				count++
			}
			err = rows.Err()
			rows.Close()
			if err != nil {
				return err
			}
		}
		return nil
	})
	return count <= smallTableRows, err
}

// unlockTables gives up the exclusive locks on the tables, but not those on their definitions.
func (m *Migration) unlockTables() {
	for _, n := range m.editor.Locked {
		m.stmt.Locks.UnlockTable(n.Database, n.Table, txn.NameExclusive)
	}
}

// relockTables takes the exclusive locks again. It waits as if it had changed
// many rows, so that a deadlock undoes the other party rather than all this work.
func (m *Migration) relockTables() error {
	m.stmt.SetProgress("Waiting for table metadata lock")
	return m.stmt.Transact(func(t txn.Txn) error {
		t.AddChangedRows(math.MaxInt32)
		return m.editor.LockAll(m.editor.Locked, txn.NameExclusive)
	})
}

// A sideTxn is a transaction on a client of its own, so that several can be open
// at once. Its snapshot is fixed when it begins.
type sideTxn struct {
	txn.Txn
	client txn.Client
}

func (m *Migration) beginSideTxn() (*sideTxn, error) { return m.beginSideTxnAt(0) }

// beginSideTxnAt begins one that reads at a timestamp, unless that is zero.
func (m *Migration) beginSideTxnAt(ts uint64) (*sideTxn, error) {
	client := m.editor.Services.Store.Connect(0)
	t, err := client.Begin(m.stmt.Context(), txn.Options{AsOf: ts})
	if err != nil {
		client.Close()
		return nil, err
	}
	t.BeginStatement(m.stmt.Context(), m.stmt.Vars.RowLockWait)
	t.ReadTS(txn.Plain)
	return &sideTxn{t, client}, nil
}

func (s *sideTxn) fetch(key []byte) ([]byte, error) { return s.Get(key, txn.Read{}) }

func (s *sideTxn) release() { s.client.Close() }

func (m *Migration) withSnapshot(read func(txn.Txn) error) error {
	s, err := m.beginSideTxn()
	if err != nil {
		return err
	}
	defer s.release()
	return read(s)
}

// publish switches to the new definition, in one change with the last of the data.
func (m *Migration) publish() error {
	nextID, err := m.nextAutoIncrement()
	if err != nil {
		return err
	}
	nextRowID, err := m.nextRowID()
	if err != nil {
		return err
	}
	t := m.to
	err = m.editor.ApplyTo(t, func(change *catalog.Change) error {
		for _, entry := range m.pending {
			if err := change.Txn().Put(entry.key, entry.value); err != nil {
				return err
			}
		}
		if nextID != 0 {
			change.SetCounter(m.editor.Services.Catalog.AutoIncrement(t), nextID)
		}
		if nextRowID != 0 {
			change.SetCounter(m.editor.Services.Catalog.RowIDs(t), nextRowID)
		}
		m.exchangeRanges(change)
		if t.Temporary {
			return nil
		}
		return m.exchangeDefinitions(change)
	})
	if err == nil && t.Temporary {
		m.stmt.Tables.SetTemporary(t.Database, t.Name, nil)
		m.stmt.Tables.SetTemporary(m.NewName.Database, m.NewName.Table, edit.Renamed(t, m.NewName))
	}
	if err == nil {
		m.recordChanges()
	}
	return err
}

// exchangeRanges adopts the ranges that were filled, and drops those that they replace.
func (m *Migration) exchangeRanges(change *catalog.Change) {
	for _, span := range m.scratch {
		change.AdoptScratch(span)
	}
	if m.changeLog != nil {
		m.dropChangeLog(change)
	}
	switch {
	case m.to.ID == m.from.ID:
		m.dropReplacedFragments(change)
		for _, fragment := range m.sources {
			m.dropObsolete(change, fragment)
		}
	case m.from.Temporary:
		change.DropScratch(table.Span(m.from))
	default:
		change.DiscardTable(change.Schema().TableByID(m.from.ID))
	}
}

// dropObsolete drops what a fragment holds for the indexes and columns that are gone.
func (m *Migration) dropObsolete(change *catalog.Change, fragment *catalog.Table) {
	for _, index := range m.obsolete {
		change.DropRange(catalog.IndexSpan(fragment.ID, index.ID))
	}
	for _, column := range m.from.Columns {
		if table.MayLieApart(column) && m.Draft.Successor(column) < 0 {
			change.DropRange(table.LargeSpan(fragment, column))
		}
	}
}

func (m *Migration) exchangeDefinitions(change *catalog.Change) error {
	own := draft.NameOf(m.from)
	// The table's own keys have followed its columns already, so the others go first.
	edit.RedirectChildren(change, own, own, m.RenamedColumns)
	if err := edit.PutTable(change, m.to); err != nil || m.NewName == own {
		return err
	}
	return m.editor.Rename(change, own, m.NewName)
}

// nextRowID returns where the new range's hidden row ids go on, or 0 if the counter needs no setting.
func (m *Migration) nextRowID() (uint64, error) {
	switch {
	case m.to.ID == m.from.ID || !m.to.HasRowID():
		return 0, nil
	case !m.from.HasRowID():
		return uint64(m.rows) + 1, nil
	}
	next, err := m.editor.Services.Catalog.RowIDs(m.from).Peek()
	return max(next, uint64(m.rows)+1), err
}

// nextAutoIncrement returns the next value for the table's counter, or 0 if it needs no setting.
func (m *Migration) nextAutoIncrement() (uint64, error) {
	position, asked := m.to.AutoIncrementColumn(), m.Draft.AutoIncrement
	if position < 0 || m.to.ID == m.from.ID && asked == 0 {
		return 0, nil
	}
	old := m.Draft.ColumnDrafts[position].Old
	switch {
	case old == nil || !old.AutoIncrement:
		return m.converter.nextID, nil
	case asked == 0 || m.from.GroupedAutoIncrement() != nil:
		next, err := m.editor.Services.Catalog.AutoIncrement(m.from).Peek()
		return max(asked, next), err
	}
	var highest value.Value
	err := m.withSnapshot(func(snapshot txn.Txn) (err error) {
		highest, err = HighestID(snapshot, m.from)
		return err
	})
	return max(asked, catalog.After(highest)), err
}

// HighestID reads the largest value of a table's AUTO_INCREMENT column, from the index that begins with it.
func HighestID(snapshot txn.Txn, t *catalog.Table) (highest value.Value, err error) {
	for _, fragment := range t.Fragments() {
		id, err := highestIn(snapshot, fragment)
		if err != nil {
			return highest, err
		}
		if catalog.After(id) >= catalog.After(highest) {
			highest = id
		}
	}
	return highest, nil
}

func highestIn(snapshot txn.Txn, t *catalog.Table) (value.Value, error) {
	position, row := t.AutoIncrementColumn(), make([]value.Value, len(t.Columns))
	index := t.IndexOn([]int{position})
	entries, err := snapshot.Scan(catalog.IndexSpan(t.ID, index.ID), !index.Parts[0].Descending, txn.Read{})
	if err != nil {
		return value.Null, err
	}
	defer entries.Close()
	if entries.Next() {
		err = table.NewDecoder(t, index, []int{position}).Decode(entries.Key(), entries.Value(), time.UTC, row)
	}
	return row[position], cmp.Or(err, entries.Err())
}
