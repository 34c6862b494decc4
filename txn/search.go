package txn

import (
	"bytes"
	"errors"

	"github.com/percolite/percolite/kv"
	"github.com/percolite/percolite/kv/locktable"
	"github.com/percolite/percolite/kv/span"
)

// A search is a pessimistic scan that locks as it reads. It goes in steps, each from
// the last entry through the next:
//
//	        done            step
//	[-----o------o)[---------------o)-------o----)
//	               ^ rest.Start     ^ the step's far edge
//
// It peeks at the next entry to learn where the step ends, locks the step, and then
// asks its watch whether a commit can have come in between. If one can, it seeks to
// the same place again, where nothing can change any more. So it never goes back, and
// after a wait it sees all that the holder committed.
//
// From RepeatableRead up the steps add up to one range lock. ReadCommitted locks rows alone: see search_rows.go.
type search struct {
	Search
	txn  *transaction // nil once closed
	rest span.Span
	lock *locktable.Range // nil at ReadCommitted

	// entries reads the newest commits in rest, and is nil when a seek is due.
	entries *overlay
	watch   locktable.Watch
	// secured, unless empty, is how far rest was locked before the seek.
	secured []byte
	// awaited, unless empty, is a key that was locked before the seek.
	awaited []byte
	// endings counts the times that the search has come to the end of its span.
	endings int

	edge, rowKey, row []byte // scratch space
	key, value        []byte
	done              bool
	err               error
}

// maxEndings is how often a search follows new entries at the end of its span. After
// that it locks the whole rest, so that inserters queue behind it and cannot starve it.
const maxEndings = 8

func (t *transaction) Search(q Search) (Iterator, error) {
	if err := t.writable(); err != nil {
		return nil, err
	}
	if len(q.Span.End) == 0 {
		return nil, errEmpty
	}
	if q.Covering {
		q.LeadsTo = nil
	}
	if t.opts.Optimistic {
		return FollowEntries(t, t.openIterator(q.Span, q.Reverse, q.Read), q), nil
	}
	// Each bound has memory of its own, since one of them moves.
	s := &search{Search: q, txn: t, rest: span.Span{Start: bytes.Clone(q.Span.Start), End: bytes.Clone(q.Span.End)}}
	if t.opts.Isolation != ReadCommitted {
		s.lock = t.client.owner.NewRange(s.rest, q.Reverse, q.Read.Intent.inTable())
	}
	t.iterators = append(t.iterators, s)
	return s, nil
}

func (s *search) Key() []byte   { return s.key }
func (s *search) Value() []byte { return s.value }
func (s *search) Err() error    { return s.err }

func (s *search) Next() bool {
	found := false
	for s.txn != nil && !s.done && s.err == nil && !found {
		found, s.err = s.step()
	}
	if found && s.err == nil {
		s.err = s.txn.usable() // an abort may have cost the transaction its locks
	}
	return found && s.err == nil
}

// A verdict is the outcome of one attempt at a step.
type verdict uint8

const (
	seekAgain verdict = iota // what was read may be out of date
	passEntry
	takeEntry
)

func (s *search) step() (found bool, err error) {
	if s.entries == nil {
		s.watch = s.txn.store.locks.Watch(s.rest.Start)
		s.entries = s.txn.openOverlay(s.rest, s.Reverse, s.Read, kv.Latest)
		s.entries.store.watched = true
	}
	step, rowKey, err := s.peek()
	if err != nil {
		return false, err
	}
	if !bytes.Equal(rowKey, s.awaited) {
		s.unlockAwaited()
	}
	var outcome verdict
	if s.lock != nil {
		outcome, err = s.lockRange(step, rowKey)
	} else {
		outcome, err = s.lockRowAlone(step, rowKey)
	}
	switch {
	case err != nil:
		return false, err
	case outcome == seekAgain:
		s.closeEntries()
		return false, nil
	case rowKey == nil:
		s.done = true
		return false, s.txn.usable()
	}
	s.advance(step)
	if outcome == passEntry {
		return false, nil
	}
	return s.readRow(rowKey)
}

// peek returns the next step, and the key of the row that it ends with. The last step has none.
func (s *search) peek() (step span.Span, rowKey []byte, err error) {
	if !s.entries.next() {
		s.endings++
		return s.rest, nil, s.entries.err
	}
	rowKey = s.entries.key
	s.edge = append(s.edge[:0], rowKey...)
	if !s.Reverse {
		s.edge = append(s.edge, 0)
	}
	if s.LeadsTo != nil {
		s.rowKey, err = s.LeadsTo(s.rowKey[:0], rowKey, s.entries.value)
		rowKey = s.rowKey
	}
	return s.rest.UpTo(s.edge, s.Reverse), rowKey, err
}

func (s *search) advance(step span.Span) {
	if s.Reverse {
		s.rest.End = append(s.rest.End[:0], step.Start...)
	} else {
		s.rest.Start = append(s.rest.Start[:0], step.End...)
	}
	s.awaited = s.awaited[:0]
}

func (s *search) readRow(rowKey []byte) (found bool, err error) {
	s.key, s.value = rowKey, s.entries.value
	if s.LeadsTo == nil {
		return true, nil
	}
	row, err := s.txn.getNewest(rowKey, s.Read)
	s.row = append(s.row[:0], row...)
	s.value = s.row
	return row != nil, err
}

// isSecured reports whether step was locked, or checked, before the seek.
func (s *search) isSecured(step span.Span) bool {
	return len(s.secured) > 0 && s.rest.UpTo(s.secured, s.Reverse).Covers(step)
}

func (s *search) secure(edge []byte) { s.secured = append(s.secured[:0], edge...) }

// mayHaveMissed reports whether a commit in step can be newer than the seek.
func (s *search) mayHaveMissed(step span.Span) bool {
	undecided := s.entries.store.undecided
	return s.watch.Changed() || undecided != nil && step.Contains(undecided)
}

// lockRange locks step, and then the row that its entry leads to.
func (s *search) lockRange(step span.Span, rowKey []byte) (verdict, error) {
	switch {
	case !s.isSecured(step):
		if current, err := s.extendOver(step); !current || err != nil {
			return seekAgain, err
		}
	case s.endings <= maxEndings:
		s.retractTo(step.FarEdge(s.Reverse)) // the caller may stop at this entry
	}
	if s.LeadsTo == nil || rowKey == nil || bytes.Equal(rowKey, s.awaited) {
		return takeEntry, nil
	}
	err := s.txn.keepKey(rowKey, s.Read.Intent, NoWait)
	if !errors.Is(err, ErrLocked) {
		return takeEntry, err
	}
	// The row's holder may be about to change this entry, so the wait must not hold it.
	if s.endings <= maxEndings {
		s.retractTo(step.FarEdge(!s.Reverse))
	}
	return seekAgain, s.await(rowKey)
}

// extendOver locks step, or a part of it after a wait, and reports whether what was read there is current.
func (s *search) extendOver(step span.Span) (current bool, err error) {
	t, edge := s.txn, step.FarEdge(s.Reverse)
	err = s.lock.Extend(edge, t.tableWait(NoWait))
	if err == nil && !s.mayHaveMissed(step) {
		return true, nil
	}
	if err != nil {
		s.unlockAwaited()
		if s.endings <= maxEndings {
			edge = s.lock.NearestWait(edge)
		}
		if err := t.afterWait(s.lock.Extend(edge, t.tableWait(s.Read.Wait)), s.Read.Wait); err != nil {
			return false, err
		}
	}
	s.secure(edge)
	return false, t.clearSpan(s.rest.UpTo(edge, s.Reverse), s.Read.Wait)
}

func (s *search) retractTo(edge []byte) {
	s.lock.Retract(edge)
	s.secured = s.secured[:0]
}

// await waits for key, and holds it until the next peek shows whether it is wanted.
func (s *search) await(key []byte) error {
	if err := s.txn.lockFound(key, s.Read); err != nil {
		return err
	}
	s.awaited = append(s.awaited[:0], key...)
	return nil
}

func (s *search) unlockAwaited() {
	if len(s.awaited) > 0 {
		s.txn.unlockUnused(s.awaited)
		s.awaited = s.awaited[:0]
	}
}

func (s *search) closeEntries() {
	if s.entries != nil {
		s.txn.closeOverlay(s.entries)
		s.entries = nil
	}
}

func (s *search) Close() {
	if s.txn == nil {
		return
	}
	s.closeEntries()
	if s.lock != nil {
		s.lock.Close()
		s.txn.limitRanges()
	}
	s.txn.forgetIterator(s)
	s.txn = nil
}
