package tikv

import (
	"bytes"
	"context"
	"sync/atomic"

	"github.com/tikv/client-go/v2/kv"
	"github.com/tikv/client-go/v2/txnkv/txnsnapshot"

	"github.com/percolite/percolite/kv/span"
	"github.com/percolite/percolite/txn"
)

// A scan's pages grow, so that a small LIMIT reads little and a long scan makes few round trips.
const (
	firstPage, largestPage = 128, 8192
	pageGrowth             = 4
	// A page stops growing at about pageBytes.
	pageBytes = 4 << 20
)

type entry struct{ key, value []byte }

// scan returns the first limit entries of sp at ts, or all if there are fewer.
// client-go's scanner takes no context, so it is left behind if ctx ends, and stops at its next retry.
func (s *store) scan(ctx context.Context, ts uint64, sp txn.Span, reverse bool, limit int) ([]entry, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	var killed uint32
	snapshot := s.kv.GetSnapshot(ts)
	snapshot.SetVars(kv.NewVariables(&killed))
	sp = txn.Span(span.Span(sp).Clone())
	var page []entry
	outcome := make(chan error, 1)
	go func() {
		var err error
		page, err = scanSnapshot(snapshot, sp, reverse, limit)
		outcome <- err
	}()
	select {
	case err := <-outcome:
		return page, err
	case <-ctx.Done():
		atomic.StoreUint32(&killed, 1)
		return nil, context.Cause(ctx)
	}
}

func scanSnapshot(snapshot *txnsnapshot.KVSnapshot, sp txn.Span, reverse bool, limit int) ([]entry, error) {
	if span.Span(sp).Empty() {
		return nil, nil
	}
	snapshot.SetScanBatchSize(limit)
	from, to, iterate := storedKey(sp.Start), storedKey(sp.End), snapshot.Iter
	if reverse {
		from, to, iterate = to, from, snapshot.IterReverse
	}
	var page []entry
	it, err := iterate(from, to)
	for ; err == nil && it.Valid(); err = it.Next() {
		if page = append(page, entry{plainKey(it.Key()), it.Value()}); len(page) == limit {
			break
		}
	}
	return page, translate(err)
}

// An iterator lays the transaction's own writes over pages of committed entries.
type iterator struct {
	txn     *transaction // nil once closed
	span    span.Span
	reverse bool
	read    txn.Read
	ts      uint64
	leadsTo txn.LeadsTo
	// locks is set if the row of each entry is to be locked.
	locks bool

	// page holds the committed entries not yet used, and rest lies beyond them.
	page     []entry
	rest     span.Span
	pageSize int
	// own is the next of the transaction's writes; its key is nil after the last.
	own     entry
	nextOwn func() (key, value []byte)

	current   entry
	exhausted bool
	err       error
}

func (t *transaction) Scan(sp txn.Span, reverse bool, read txn.Read) (txn.Iterator, error) {
	return t.ScanIndex(sp, reverse, read, nil)
}

func (t *transaction) ScanIndex(sp txn.Span, reverse bool, read txn.Read, leadsTo txn.LeadsTo) (txn.Iterator, error) {
	if err := t.usable(); err != nil {
		return nil, err
	}
	if len(sp.End) == 0 {
		return nil, errEmpty
	}
	ts, err := t.timestampFor(read)
	if err != nil {
		return nil, err
	}
	whole := span.Span(sp).Clone()
	it := &iterator{txn: t, span: whole, reverse: reverse, read: read, ts: ts, leadsTo: leadsTo, rest: whole,
		pageSize: firstPage}
	it.nextOwn = t.buffer.Walk(txn.Span(whole), reverse, t.visibleWrites(read))
	it.own.key, it.own.value = it.nextOwn()
	return it, nil
}

// Search reads the statement's view, and locks each row on the assumption that it is still the same.
func (t *transaction) Search(q txn.Search) (txn.Iterator, error) {
	if err := t.writable(); err != nil {
		return nil, err
	}
	entries, err := t.ScanIndex(q.Span, q.Reverse, q.Read, q.LeadsTo)
	if err != nil {
		return nil, err
	}
	if q.LeadsTo != nil && !q.Covering {
		return txn.FollowEntries(t, entries, q), nil
	}
	entries.(*iterator).locks = true
	return entries, nil
}

func (it *iterator) lockRow() (err error) {
	key := it.current.key
	if it.leadsTo != nil {
		if key, err = it.leadsTo(nil, key, it.current.value); err != nil {
			return err
		}
	}
	return it.txn.Lock(key, it.read)
}

func (it *iterator) Next() bool {
	for it.txn != nil && it.err == nil && !it.exhausted {
		if len(it.page) == 0 && !it.rest.Empty() {
			it.err = it.turnPage()
			continue
		}
		if it.exhausted = len(it.page) == 0 && it.own.key == nil; it.exhausted {
			break
		}
		order := it.order()
		if order >= 0 {
			it.current, it.page = it.page[0], it.page[1:]
		}
		if order <= 0 {
			it.current = it.own
			it.own.key, it.own.value = it.nextOwn()
		}
		if it.current.value != nil {
			if it.locks {
				it.err = it.lockRow()
			}
			return it.err == nil
		}
	}
	return false
}

// order is negative if the transaction's own entry comes first, positive if the
// committed one does, and zero if they have the same key.
func (it *iterator) order() int {
	switch {
	case it.own.key == nil:
		return 1
	case len(it.page) == 0:
		return -1
	case it.reverse:
		return bytes.Compare(it.page[0].key, it.own.key)
	}
	return bytes.Compare(it.own.key, it.page[0].key)
}

func (it *iterator) turnPage() (err error) {
	t := it.txn
	if page := t.statement.pages[pageKey{string(it.rest.Start), string(it.rest.End), it.reverse, it.ts}]; page != nil {
		it.page, it.pageSize = *page, prefetchedPage
	} else if it.page, err = t.store.scan(t.statement.ctx, it.ts, txn.Span(it.rest), it.reverse, it.pageSize); err != nil {
		return err
	}
	if err := t.usable(); err != nil {
		return err
	}
	if len(it.page) < it.pageSize {
		it.rest = span.Span{}
		return it.prefetch()
	}
	last := it.page[len(it.page)-1]
	it.rest = it.rest.Past(it.rest.Through(last.key, it.reverse), it.reverse)
	it.pageSize = nextPageSize(it.pageSize, last)
	return it.prefetch()
}

func nextPageSize(size int, last entry) int {
	return max(firstPage, min(size*pageGrowth, largestPage, pageBytes/(len(last.key)+len(last.value))))
}

func (it *iterator) prefetch() error {
	if it.leadsTo == nil {
		return nil
	}
	return it.txn.fetchTargets(it.page, it.leadsTo, it.ts)
}

func (it *iterator) Key() []byte   { return it.current.key }
func (it *iterator) Value() []byte { return it.current.value }
func (it *iterator) Err() error    { return it.err }

func (it *iterator) Close() {
	if t := it.txn; t != nil {
		if it.exhausted {
			t.noteSpan(it.span, it.read, it.ts)
		} else if it.current.key != nil {
			t.noteSpan(it.span.Through(it.current.key, it.reverse), it.read, it.ts)
		}
	}
	it.txn = nil
}
