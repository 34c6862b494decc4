package txn

import (
	"bytes"
	"slices"

	"github.com/percolite/percolite/kv"
	"github.com/percolite/percolite/kv/span"
)

// An iterator lays the transaction's own writes over a scan of the store. Neither
// side moves before it must, so that a scan that stops early locks no further.
type iterator struct {
	txn      *transaction // nil once closed
	span     span.Span
	reverse  bool
	guarded  bool
	read     Read
	own      bufferCursor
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
	it := &iterator{txn: t, reverse: reverse, read: read, guarded: t.guardsReads(read), moveOwn: true, moveStore: true}
	bounds := append(append(it.bounds[:0], sp.Start...), sp.End...)
	it.span = span.Span{Start: bounds[:len(sp.Start)], End: bounds[len(sp.Start):]}
	it.own = t.buffer.cursor(it.span, reverse, t.visibleWrites(read))
	it.store = storeScan{txn: t, rest: it.span, reverse: reverse, read: read, readTS: kv.Latest, locking: t.locksReads(read)}
	if !it.store.locking {
		it.store.readTS = t.timestampFor(read)
	}
	if s := &t.statement; s.scanView == 0 && it.store.readTS == s.view {
		s.scanView = s.view
	}
	t.iterators = append(t.iterators, it)
	return it, nil
}

func (it *iterator) Next() bool {
	for it.txn != nil && !it.exhausted {
		if it.moveOwn {
			it.hasOwn = it.own.next()
		}
		if it.moveStore {
			if it.hasStore, it.err = it.store.next(); it.err != nil {
				it.key, it.exhausted, it.guarded = nil, true, false
				return false
			}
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
		t.guardSpan(it.span)
	case it.guarded && it.key != nil:
		t.guardSpan(it.span.Through(it.key, it.reverse))
	}
	it.store.scanner.Close()
	it.txn = nil
	i := slices.Index(t.iterators, it)
	t.iterators = slices.Delete(t.iterators, i, i+1)
}

func (t *transaction) closeIterators() {
	for len(t.iterators) > 0 {
		t.iterators[len(t.iterators)-1].Close()
	}
}

// A storeScan reads committed data in segments. Before it reads one, it takes the
// range lock that Serializable needs, and deals with the prewrite locks there. With
// neither to do, the whole span is one segment.
type storeScan struct {
	txn     *transaction
	rest    span.Span // what lies beyond the current segment
	reverse bool
	read    Read
	readTS  uint64
	locking bool
	locked  int // the keys that range locks have covered so far
	scanner kv.Scanner
}

// A locking scan locks key by key at first, so that a small LIMIT locks nothing it
// does not read. After this many it takes half as many again each time.
const keysLockedSingly = 64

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

func (s *storeScan) openSegment() (err error) {
	t, segment := s.txn, s.rest
	if s.locking {
		if segment, err = s.lockAhead(); err != nil {
			return err
		}
		err = t.clearSpan(segment, s.read.Wait)
	} else {
		segment, err = t.store.resolveAhead(segment, s.reverse, s.readTS)
	}
	if err != nil {
		return err
	}
	s.rest = s.rest.Past(segment, s.reverse)
	if err := s.scanner.Open(t.store.kv, segment, s.reverse, s.readTS); err != nil {
		return err
	}
	return t.usable() // an abort may have cost the transaction its range lock
}

// lockAhead locks the next few keys and the gaps before them, like InnoDB's next-key
// locks, and returns the span that they cover.
func (s *storeScan) lockAhead() (span.Span, error) {
	t := s.txn
	keys, segment, err := s.lookAhead()
	if err != nil {
		return segment, err
	}
	// Two updaters that both began with shared locks would deadlock on the upgrade.
	if s.read.Intent == ForUpdate {
		for _, key := range keys {
			if err := t.lockInTable(key, ForUpdate, s.read.Wait); err != nil {
				return segment, err
			}
		}
	}
	s.locked += len(keys)
	return segment, t.afterWait(t.client.owner.LockRange(segment, t.tableWait(s.read.Wait)), s.read.Wait)
}

// lookAhead finds the next few keys without a lock. They only choose where the
// segment ends: it is read again once it is locked.
func (s *storeScan) lookAhead() (keys [][]byte, segment span.Span, err error) {
	const maxKeys = 4096
	want := 1
	if s.locked >= keysLockedSingly {
		want = min(s.locked/2, maxKeys)
	}
	var probe kv.Scanner
	if err := probe.Open(s.txn.store.kv, s.rest, s.reverse, kv.Latest); err != nil {
		return nil, s.rest, err
	}
	defer probe.Close()
	for probe.Next() {
		if keys = append(keys, bytes.Clone(probe.Key())); len(keys) == want {
			return keys, s.rest.Through(probe.Key(), s.reverse), nil
		}
	}
	return keys, s.rest, probe.Err()
}
