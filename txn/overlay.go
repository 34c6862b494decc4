package txn

import (
	"bytes"

	"github.com/percolite/percolite/kv"
	"github.com/percolite/percolite/kv/span"
)

// An overlay lays the transaction's own writes over a scan of the store.
type overlay struct {
	span     span.Span
	reverse  bool
	own      writeCursor
	store    storeScan
	hasOwn   bool // own is at an entry
	hasStore bool // store is at an entry
	// These say which sides next must move, because their entries have been used.
	moveOwn, moveStore bool

	key, value []byte
	err        error
	bounds     [64]byte // holds span, if that is short
}

// maxSpareOverlays is about how many scans a join has open. Each of its probes would otherwise allocate one.
const maxSpareOverlays = 8

func (t *transaction) openOverlay(sp span.Span, reverse bool, read Read, readTS uint64) (o *overlay) {
	if last := len(t.spareOverlays) - 1; last >= 0 {
		o, t.spareOverlays = t.spareOverlays[last], t.spareOverlays[:last]
	} else {
		o = new(overlay)
	}
	bounds := append(append(o.bounds[:0], sp.Start...), sp.End...)
	o.span = span.Span{Start: bounds[:len(sp.Start)], End: bounds[len(sp.Start):]}
	o.reverse, o.moveOwn, o.moveStore = reverse, true, true
	if length := t.visibleWrites(read); length > 0 {
		o.own = t.writes.cursor(o.span, reverse, length)
		t.writes.visits += seekVisits * len(t.writes.runs)
	} else {
		o.moveOwn = false
	}
	o.store.txn, o.store.rest, o.store.reverse, o.store.readTS = t, o.span, reverse, readTS
	return o
}

// closeOverlay ends the use of o and of its memory.
func (t *transaction) closeOverlay(o *overlay) {
	o.store.scanner.Close()
	if len(t.spareOverlays) < maxSpareOverlays {
		*o = overlay{}
		t.spareOverlays = append(t.spareOverlays, o)
	}
}

// next moves to the first or the following key. After false, check err.
func (o *overlay) next() bool {
	for {
		if o.moveOwn {
			o.hasOwn = o.own.next()
			o.err = o.own.err
		}
		if o.moveStore && o.err == nil {
			o.hasStore, o.err = o.store.next()
		}
		if o.err != nil || !o.hasOwn && !o.hasStore {
			o.moveOwn, o.moveStore = false, false
			return false
		}
		order := o.order()
		o.moveOwn, o.moveStore = order <= 0, order >= 0
		switch {
		case order > 0:
			o.key, o.value = o.store.scanner.Key(), o.store.scanner.Value()
			return true
		case o.own.value != nil:
			o.key, o.value = o.own.key, o.own.value
			return true
		}
	}
}

// order is negative if the transaction's own entry comes first, positive if the
// store's does, and zero if they have the same key.
func (o *overlay) order() int {
	switch {
	case !o.hasOwn:
		return 1
	case !o.hasStore:
		return -1
	case o.reverse:
		return bytes.Compare(o.store.scanner.Key(), o.own.key)
	}
	return bytes.Compare(o.own.key, o.store.scanner.Key())
}

// A storeScan reads committed data in segments. Before it reads one, it resolves
// the prewrite locks there. Where there are none, the whole span is one segment.
type storeScan struct {
	txn     *transaction
	rest    span.Span // what lies beyond the current segment
	reverse bool
	readTS  uint64
	watched bool // is set for a search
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
	if s.watched {
		err = s.scanner.OpenSearch(store.kv, segment, s.reverse)
	} else {
		err = s.scanner.Open(store.kv, segment, s.reverse, s.readTS)
	}
	if err != nil {
		return err
	}
	return s.txn.usable()
}
