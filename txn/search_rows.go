package txn

import (
	"bytes"
	"errors"
	"slices"

	"github.com/percolite/percolite/kv/locktable"
	"github.com/percolite/percolite/kv/span"
)

// At ReadCommitted a search keeps no gaps, and waits only for rows that its statement
// may want. To tell, it looks at a locked row as it was committed and as its holder
// has written it. Nothing else ever reads another transaction's buffer.

// lockRowAlone locks the row that step ends with, once no write that matters is pending in step.
func (s *search) lockRowAlone(step span.Span, rowKey []byte) (verdict, error) {
	secured, contended := s.isSecured(step), false
	if !secured {
		writers := s.txn.client.owner.Writers(step)
		if key := s.firstPendingWrite(writers, step, s.wantsEntry); key != nil {
			s.unlockAwaited()
			s.secured = s.secured[:0]
			return seekAgain, s.await(key)
		}
		contended = len(writers) > 0 // one of them may have committed since the seek
	}
	outcome := takeEntry
	if rowKey != nil && !bytes.Equal(rowKey, s.awaited) {
		wanted, err := s.lockIfWanted(rowKey)
		if err != nil {
			return seekAgain, err
		}
		secured = secured && !wanted
		if !wanted {
			outcome = passEntry
		}
	}
	if secured || !contended && !s.mayHaveMissed(step) {
		return outcome, nil
	}
	s.secure(step.FarEdge(s.Reverse))
	return seekAgain, nil
}

// lockIfWanted locks a row, unless that means waiting for one that the statement does not want.
func (s *search) lockIfWanted(rowKey []byte) (locked bool, err error) {
	t := s.txn
	err = t.lockKey(rowKey, s.Read.Intent, NoWait)
	if !errors.Is(err, ErrLocked) {
		s.awaited = append(s.awaited[:0], rowKey...)
		return true, err
	}
	// The pending write comes first: if it is gone, the commit has it.
	row := span.Span{Start: rowKey, End: span.After(rowKey)}
	if s.firstPendingWrite(t.client.owner.Writers(row), row, s.wantsPending) == nil {
		committed, err := t.getNewest(rowKey, s.Read)
		if err != nil || committed == nil || s.Wants != nil && !s.Wants(rowKey, committed, true) {
			return false, err
		}
	}
	return true, s.await(rowKey)
}

func (s *search) wantsPending(key, value []byte) bool {
	return s.Wants == nil || s.Wants(key, value, false)
}

// wantsEntry takes every new entry of an index, since the row that it leads to may not be written yet.
func (s *search) wantsEntry(key, value []byte) bool {
	return s.LeadsTo != nil || s.wantsPending(key, value)
}

// firstPendingWrite returns the first key in sp to which one of writers has given a wanted value, or nil.
func (s *search) firstPendingWrite(
	writers []*locktable.Owner, sp span.Span, wanted func(key, value []byte) bool,
) []byte {
	var first []byte
	for _, writer := range writers {
		other := writer.Transaction.(*transaction)
		for rest := sp; ; {
			key, value := other.pendingWrite(rest, s.Reverse)
			if key == nil {
				break
			}
			if wanted(key, value) && s.isLockedBy(writer, key) {
				first, sp = key, sp.Through(key, s.Reverse)
				break
			}
			rest = rest.Past(rest.Through(key, s.Reverse), s.Reverse)
		}
	}
	return first
}

// isLockedBy is false for a write that is not yet locked, as in an optimistic commit, or that has been
// handed over. A wait for its key would end at once, and the search would find it again for ever.
func (s *search) isLockedBy(writer *locktable.Owner, key []byte) bool {
	return slices.Contains(s.txn.client.owner.Writers(span.Span{Start: key, End: span.After(key)}), writer)
}

// pendingWrite copies the first key in sp that t has given a value. Any goroutine may call it.
// Writes that cannot be read count for nothing, since they cannot be committed either.
func (t *transaction) pendingWrite(sp span.Span, reverse bool) (key, value []byte) {
	t.writes.mu.Lock()
	defer t.writes.mu.Unlock()
	for c := t.writes.cursor(sp, reverse, t.writes.len()); c.next(); {
		if c.value != nil {
			return bytes.Clone(c.key), bytes.Clone(c.value)
		}
	}
	return nil, nil
}
