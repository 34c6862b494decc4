package catalog

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"

	"github.com/percolite/percolite/txn"
)

// DropLeftovers undoes the unfinished DDL, and drops the temporary tables, of servers
// that are gone, such as this one's last run.
func (c *Catalog) DropLeftovers(ctx context.Context) error {
	var spans []txn.Span
	err := txn.Transact(ctx, c.store, func(t txn.Txn) (err error) {
		spans, err = c.leftovers(t)
		return err
	})
	if err != nil || len(spans) == 0 {
		return err
	}
	return c.Apply(ctx, func(change *Change) error {
		spans, err := c.leftovers(change.txn) // another server may have come first
		for _, span := range spans {
			change.unreserve(span)
			change.DropRange(span)
			if id, log, _, ok := CutIndexPrefix(span.Start); ok {
				change.endChangeLog(id, log)
			}
		}
		return err
	})
}

func (c *Catalog) leftovers(t txn.Txn) (spans []txn.Span, err error) {
	inUse, err := c.scratchInUse(t)
	if err != nil {
		return nil, err
	}
	err = scanRecords(t, recordScratch, func(start, end []byte) error {
		if !inUse[string(start)] {
			spans = append(spans, txn.Span{Start: slices.Clone(start), End: slices.Clone(end)})
		}
		return nil
	})
	return spans, err
}

// A scratch range lasts as long as the membership of the server that reserved it.
func ownerRecord(owner txn.Member) []byte { return binary.BigEndian.AppendUint64(nil, owner.ID) }

// scratchInUse returns the starts of the scratch ranges whose owners are still members.
func (c *Catalog) scratchInUse(t txn.Txn) (map[string]bool, error) {
	t.ReadTS(txn.Plain) // any owner that the snapshot has must have joined before the members are listed
	members, err := c.store.Members()
	if err != nil {
		return nil, err
	}
	inUse := map[string]bool{}
	return inUse, scanRecords(t, recordScratchOwner, func(start, owner []byte) error {
		inUse[string(start)] = slices.ContainsFunc(members, func(m txn.Member) bool {
			return bytes.Equal(owner, ownerRecord(m))
		})
		return nil
	})
}

func (ch *Change) endChangeLog(tableID uint64, log uint32) {
	if t := ch.Schema().TableByID(tableID); t != nil && t.ChangeLog == log {
		unlogged := new(*t)
		unlogged.ChangeLog = 0
		ch.PutTable(unlogged)
	}
}

// dropDeadChangeLog keeps a definition from naming a change log that is no longer reserved,
// as one derived from a dead server's would.
func (ch *Change) dropDeadChangeLog(t *Table) {
	if t.ChangeLog == 0 {
		return
	}
	reserved, err := ch.txn.Get(recordKey(recordScratch, IndexSpan(t.ID, t.ChangeLog).Start), txn.Read{Constraint: true})
	ch.keep(err)
	if reserved == nil {
		t.ChangeLog = 0
	}
}
