package catalog

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/percolite/percolite/txn"
)

// A Change is a schema change in the making. Its methods write to one
// transaction and keep the first error, which [Catalog.Apply] returns.
type Change struct {
	catalog *Catalog
	txn     txn.Txn
	draft   *Schema
	err     error
	// unstamped are the BuiltAt fields that wait for the time of the commit.
	unstamped []*uint64
	// committed is run after the commit, before the schema is published.
	committed []func()
	// preliminary is set if it reserves a range, which a later change of the same statement will publish.
	preliminary bool
}

// Apply runs edit, commits what it did and publishes the new schema. After any error but
// [txn.ErrUndetermined], nothing has changed. Other changes wait meanwhile, so edit should be brief.
func (c *Catalog) Apply(ctx context.Context, edit func(*Change) error) error {
	// The subject's turn protects the keys of the schema, in place of locks.
	return c.store.Change(ctx, schemaSubject, func() error {
		return c.apply(ctx, func(change *Change) error {
			err := edit(change)
			change.putJSON(recordKey(recordNextIDs, nil), c.nextIDs())
			if err != nil || change.draft == nil || change.preliminary {
				return err
			}
			return txn.Announce(ctx, change.txn)
		})
	})
}

func (c *Catalog) apply(ctx context.Context, edit func(*Change) error) error {
	change := &Change{catalog: c}
	err := txn.Transact(ctx, c.store, func(t txn.Txn) error {
		change.txn = t
		if err := edit(change); err != nil {
			return err
		}
		return change.err
	})
	if err != nil {
		return err
	}
	if err = change.stamp(); err != nil {
		// The commit stands, so the caller must not drop the ranges that it adopted.
		err = errors.Join(txn.ErrUndetermined, err)
	}
	for _, action := range change.committed {
		action()
	}
	if change.draft != nil {
		c.schema.Store(change.draft)
	}
	return err
}

// stamp moves BuiltAt up from the change's start to a snapshot that includes its commit:
// one taken in between lacks the rows and entries that the change wrote. The stored
// definition may keep the earlier time, since only snapshots that include the commit read it.
func (ch *Change) stamp() error {
	if len(ch.unstamped) == 0 {
		return nil
	}
	return txn.Transact(context.Background(), ch.catalog.store, func(t txn.Txn) error {
		for _, builtAt := range ch.unstamped {
			*builtAt = t.ReadTS(txn.Plain)
		}
		return nil
	})
}

// Schema returns the schema with the edits made so far.
func (ch *Change) Schema() *Schema {
	if ch.draft == nil {
		ch.draft = ch.catalog.Schema().draft()
	}
	return ch.draft
}

// Txn returns the change's transaction, for data that must appear with it.
func (ch *Change) Txn() txn.Txn { return ch.txn }

// PutDatabase adds or redefines a database.
func (ch *Change) PutDatabase(database *Database) {
	ch.Schema().putDatabase(database)
	ch.putJSON(recordKey(recordDatabase, []byte(database.Name)), database)
}

// DropDatabase drops a database with all that it holds.
func (ch *Change) DropDatabase(name string) {
	for _, t := range ch.Schema().Tables(name) {
		ch.DropTable(t)
	}
	for _, p := range ch.Schema().Programs(name) {
		ch.DropProgram(p)
	}
	ch.Schema().databases.delete(name)
	ch.keep(ch.txn.Delete(recordKey(recordDatabase, []byte(name))))
}

// PutTable adds a table or view to a database that exists, in place of any with
// the same id. Its name must be free. A BuiltAt of zero, in it or in an index,
// becomes the time of this change.
func (ch *Change) PutTable(t *Table) {
	schema := ch.Schema()
	schema.remove(t.ID)
	if schema.Database(t.Database) == nil || schema.Table(t.Database, t.Name) != nil {
		ch.keep(errors.New("the table's name is taken, or its database is missing"))
		return
	}
	ch.dropDeadChangeLog(t)
	ch.stampIfZero(&t.BuiltAt)
	for _, index := range t.Indexes {
		ch.stampIfZero(&index.BuiltAt)
	}
	ch.add(t)
}

func (ch *Change) add(t *Table) {
	e, err := encodeEntry(t)
	if err != nil {
		ch.keep(err)
		return
	}
	ch.Schema().add(e)
	ch.put(tableKey(t.ID), e.record)
}

func (ch *Change) stampIfZero(builtAt *uint64) {
	if *builtAt == 0 || *builtAt == ch.txn.StartTS() {
		*builtAt = ch.txn.StartTS()
		ch.unstamped = append(ch.unstamped, builtAt)
	}
}

// DropTable removes a table or view. Until GC takes its rows, [Change.RestoreTable] can bring a table back.
func (ch *Change) DropTable(t *Table) {
	if t.View == nil {
		ch.putJSON(noteKey(t.ID, noteDropped), droppedTable{Table: t, At: ch.txn.StartTS()})
	}
	ch.DiscardTable(t)
}

// DiscardTable removes a table or view for good.
func (ch *Change) DiscardTable(t *Table) {
	ch.Schema().remove(t.ID)
	ch.keep(ch.txn.Delete(tableKey(t.ID)))
	if t.View != nil {
		return
	}
	for _, id := range t.RangeIDs() {
		ch.DropRange(TableSpan(id))
	}
}

// DropRange hands the span of a table or an index to GC.
func (ch *Change) DropRange(span txn.Span) {
	ch.keep(txn.DropRange(ch.txn, span))
	if id, rest, ok := cutID(span.Start[1:]); ok && len(rest) == 0 {
		ch.committed = append(ch.committed, func() { ch.catalog.forgetCounters(id) })
	}
}

// ReserveScratch notes a range that is about to get data which no published
// definition owns. It is dropped once this server is gone, unless a change adopts it.
// A temporary table's is so already.
func (ch *Change) ReserveScratch(span txn.Span) {
	ch.preliminary = true
	if !isTemporary(span) {
		ch.reserve(span)
	}
}

func (ch *Change) reserve(span txn.Span) {
	ch.put(recordKey(recordScratch, span.Start), span.End)
	ch.put(recordKey(recordScratchOwner, span.Start), ownerRecord(ch.catalog.store.Self()))
}

// AdoptScratch keeps a range from being dropped: a definition now owns it.
func (ch *Change) AdoptScratch(span txn.Span) {
	if !isTemporary(span) {
		ch.unreserve(span)
	}
}

func (ch *Change) unreserve(span txn.Span) {
	ch.keep(ch.txn.Delete(recordKey(recordScratch, span.Start)))
	ch.keep(ch.txn.Delete(recordKey(recordScratchOwner, span.Start)))
}

// DropScratch hands a scratch range to GC.
func (ch *Change) DropScratch(span txn.Span) {
	ch.AdoptScratch(span)
	ch.DropRange(span)
}

// SetCounter makes next the next value of one of the catalog's counters, which nobody may be taking from.
func (ch *Change) SetCounter(counter Counter, next uint64) { counter.restart(ch, next) }

func (ch *Change) put(key, val []byte) { ch.keep(ch.txn.Put(key, val)) }

func (ch *Change) putJSON(key []byte, record any) {
	val, err := json.Marshal(record)
	ch.keep(err)
	if err == nil {
		ch.put(key, val)
	}
}

func (ch *Change) keep(err error) {
	if ch.err == nil {
		ch.err = err
	}
}
