package txn

import (
	"slices"

	"github.com/percolite/percolite/kv/span"
)

// An iterator is a scan that locks nothing.
type iterator struct {
	txn     *transaction // nil once closed
	entries *overlay
	read    Read
	guarded bool

	key, value []byte
	exhausted  bool
	err        error
}

func (t *transaction) Scan(sp Span, reverse bool, read Read) (Iterator, error) {
	if err := t.usable(); err != nil {
		return nil, err
	}
	if len(sp.End) == 0 {
		return nil, errEmpty
	}
	if t.locksReads(read) {
		return t.Search(Search{Span: sp, Reverse: reverse, Read: read})
	}
	return t.openIterator(sp, reverse, read), nil
}

func (t *transaction) openIterator(sp Span, reverse bool, read Read) *iterator {
	it := &iterator{txn: t, read: read, entries: t.openOverlay(span.Span(sp), reverse, read, t.timestampFor(read))}
	it.guarded = t.guardsReads(read) || t.opts.Optimistic && read.LocksRanges()
	t.iterators = append(t.iterators, it)
	return it
}

func (it *iterator) Next() bool {
	if it.txn == nil || it.exhausted {
		return false
	}
	if it.entries.next() {
		it.key, it.value = it.entries.key, it.entries.value
		return true
	}
	it.exhausted, it.err = true, it.entries.err
	return false
}

func (it *iterator) Key() []byte   { return it.key }
func (it *iterator) Value() []byte { return it.value }
func (it *iterator) Err() error    { return it.err }

func (it *iterator) Close() {
	t := it.txn
	if t == nil {
		return
	}
	switch o := it.entries; {
	case !it.guarded || it.err != nil:
	case it.exhausted:
		t.noteSpan(o.span, it.read)
	case it.key != nil:
		t.noteSpan(o.span.Through(it.key, o.reverse), it.read)
	}
	t.closeOverlay(it.entries)
	it.txn, it.entries = nil, nil
	t.forgetIterator(it)
}

func (t *transaction) forgetIterator(it Iterator) {
	i := slices.Index(t.iterators, it)
	t.iterators = slices.Delete(t.iterators, i, i+1)
}

func (t *transaction) closeIterators() {
	for len(t.iterators) > 0 {
		t.iterators[len(t.iterators)-1].Close()
	}
}
