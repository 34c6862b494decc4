package transaction

import (
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

// CanRead is false for an index that is newer than the snapshot.
func (c *Control) CanRead(index *catalog.Index) bool { return c.sees(index.BuiltAt) }

// sees reports whether the transaction's snapshot is, or will be, no older than ts.
func (c *Control) sees(ts uint64) bool {
	if c.current == nil || c.AsOf() != 0 {
		return true
	}
	snapshot := c.current.SnapshotTS()
	return snapshot == 0 || snapshot >= ts || c.traits.isolation == txn.ReadCommitted && !c.traits.optimistic
}

// CheckVisible refuses a table that was built after the transaction's snapshot.
func (c *Control) CheckVisible(t *catalog.Table) error {
	if t.View == nil && !t.Temporary && !c.sees(t.BuiltAt) {
		return sqlerr.TableDefinitionChanged.New()
	}
	return nil
}

// CheckVisibleToWrites refuses a table whose constraints the transaction cannot
// check. A pessimistic one checks the newest commit. An optimistic one checks its
// snapshot, which must hold the table and all its unique indexes.
func (c *Control) CheckVisibleToWrites(t *catalog.Table) error {
	if !c.traits.optimistic {
		return nil
	}
	for _, index := range t.Indexes {
		if index.Unique && !t.Temporary && !c.sees(index.BuiltAt) {
			return sqlerr.TableDefinitionChanged.New()
		}
	}
	return c.CheckVisible(t)
}

// NoteWrite must precede a write to key, for row or for none: a row of t, or a unique entry of index.
func (c *Control) NoteWrite(t *catalog.Table, index *catalog.Index, key []byte, row []value.Value) error {
	traits := &c.traits
	if len(t.Indexes) == 1 || c.current == nil || traits.optimistic || traits.isolation == txn.ReadCommitted {
		return nil
	}
	return c.overtaken.NoteWrite(c.current, t, index, key, row)
}

// SharesSnapshot reports whether t's plain reads are those of any transaction with its snapshot.
// Buffered writes, and the locks of SERIALIZABLE, belong to one transaction.
func (c *Control) SharesSnapshot(t txn.Txn) bool {
	return t == c.current && !c.wrote && (!c.open || c.traits.isolation != txn.Serializable)
}

// Reader returns what a statement must read t through; see package overtaken.
func (c *Control) Reader(t txn.Txn) txn.Txn {
	if t != nil && t == c.current {
		return c.overtaken.Reader(t)
	}
	return t
}
