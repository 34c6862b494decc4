package txn

import (
	"bytes"
	"slices"

	"github.com/percolite/percolite/kv"
	"github.com/percolite/percolite/kv/span"
)

// An iterator lays the transaction's own writes over a scan of the store. It locks nothing.
type iterator struct {
	txn      *transaction // nil once closed
	span     span.Span
	reverse  bool
	guarded  bool
	read     Read
	own      writeCursor
	store    storeScan
	hasOwn   bool // own is at an entry
	hasStore bool // store is at an entry
	// These say which sides Next must move, because their entries have been used.
	moveOwn, moveStore bool

	key, value []byte
	exhausted  bool
	err        error
	bounds     [64]byte // holds span, if that is short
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
	it := t.newIterator(sp, reverse, read, t.timestampFor(read))
	it.guarded = t.guardsReads(read) || t.opts.Optimistic && read.LocksRanges()
	t.iterators = append(t.iterators, it)
	return it
}

func (t *transaction) newIterator(sp Span, reverse bool, read Read, readTS uint64) *iterator {
	it := &iterator{txn: t, reverse: reverse, read: read, moveOwn: true, moveStore: true}
	bounds := append(append(it.bounds[:0], sp.Start...), sp.End...)
	it.span = span.Span{Start: bounds[:len(sp.Start)], End: bounds[len(sp.Start):]}
	it.own = t.writes.cursor(it.span, reverse, t.visibleWrites(read))
	it.store = storeScan{txn: t, rest: it.span, reverse: reverse, readTS: readTS}
	return it
}

func (it *iterator) Next() bool {
	for it.txn != nil && !it.exhausted {
		if it.moveOwn {
			it.hasOwn = it.own.next()
			it.err = it.own.err
		}
		if it.moveStore && it.err == nil {
			it.hasStore, it.err = it.store.next()
		}
		if it.err != nil {
			it.key, it.exhausted, it.guarded = nil, true, false
			return false
		}
		order := it.order()
		it.moveOwn, it.moveStore = order <= 0, order >= 0
		switch {
		case !it.hasOwn && !it.hasStore:
			it.exhausted = true
		case order > 0:
			it.key, it.value = it.store.scanner.Key(), it.store.scanner.Value()
			return true
		case it.own.value != nil:
			it.key, it.value = it.own.key, it.own.value
			return true
		}
	}
	return false
}

// order is negative if the transaction's own entry comes first, positive if the
// store's does, and zero if they have the same key.
func (it *iterator) order() int {
	switch {
	case !it.hasOwn:
		return 1
	case !it.hasStore:
		return -1
	case it.reverse:
		return bytes.Compare(it.store.scanner.Key(), it.own.key)
	}
	return bytes.Compare(it.own.key, it.store.scanner.Key())
}

func (it *iterator) Key() []byte   { return it.key }
func (it *iterator) Value() []byte { return it.value }
func (it *iterator) Err() error    { return it.err }

func (it *iterator) Close() {
	t := it.txn
	if t == nil {
		return
	}
	switch {
	case it.guarded && it.exhausted:
		t.noteSpan(it.span, it.read)
	case it.guarded && it.key != nil:
		t.noteSpan(it.span.Through(it.key, it.reverse), it.read)
	}
	it.store.scanner.Close()
	it.txn = nil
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

// A storeScan reads committed data in segments. Before it reads one, it resolves
// the prewrite locks there. Where there are none, the whole span is one segment.
type storeScan struct {
	txn     *transaction
	rest    span.Span // what lies beyond the current segment
	reverse bool
	readTS  uint64
	scanner kv.Scanner
	// undecided is the first key whose prewrite lock a scan of the newest commits has read past, or nil.
	undecided []byte
}

func (s *storeScan) next() (bool, error) {
	for {
		found := s.scanner.Next()
		s.txn.client.saw(s.scanner.Newest())
		if found {
			return true, nil
		}
		s.scanner.Close()
		if err := s.scanner.Err(); err != nil || s.rest.Empty() {
			return false, err
		}
		if err := s.openSegment(); err != nil {
			return false, err
		}
	}
}

func (s *storeScan) openSegment() error {
	store := s.txn.store
	segment, undecided, err := store.resolveAhead(s.rest, s.reverse, s.readTS)
	if err != nil {
		return err
	}
	if s.undecided == nil {
		s.undecided = undecided
	}
	s.rest = s.rest.Past(segment, s.reverse)
	if err := s.scanner.Open(store.kv, segment, s.reverse, s.readTS); err != nil {
		return err
	}
	if s.readTS == kv.Latest {
		s.scanner.ReadAhead()
	}
	return s.txn.usable()
}
