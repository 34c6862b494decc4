package catalog

import (
	"context"
	"slices"

	"github.com/percolite/percolite/txn"
)

// DropLeftovers undoes the unfinished DDL, and drops the temporary tables, of servers
// that are gone. Outside a cluster that means this one's last run, so only Open calls it.
func (c *Catalog) DropLeftovers(ctx context.Context) error {
	var spans []txn.Span
	err := c.read(ctx, func(t txn.Txn) (err error) {
		spans, err = c.leftovers(t)
		return err
	})
	if err != nil || len(spans) == 0 {
		return err
	}
	return c.Apply(ctx, func(change *Change) error {
		spans, err := c.leftovers(change.txn) // another server may have come first
		for _, span := range spans {
			change.DropScratch(span)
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
	if ch.keep(err); reserved == nil {
		t.ChangeLog = 0
	}
}
