package tikv

import (
	"bytes"
	"errors"

	"github.com/percolite/percolite/txn"
)

// A statement that locked row by row would make a round trip for each. So it runs on
// assumptions instead, and they are checked together, under their locks, before its
// result or its error counts. If one was wrong the statement is run again, and by then
// has the locks and what they found. Either way its outcome is that of locking first.

const (
	// maxAssumptions is how many are checked at once.
	maxAssumptions = 4096
	// maxGuessingRuns ends the reruns of a statement that makes up new keys each time.
	maxGuessingRuns = 3
)

// A deferral is a statement's unchecked assumptions, and the fate of the checked ones.
type deferral struct {
	deferring   bool
	assumptions []assumption
	stale       bool
	// failure is why some assumptions could not be checked.
	failure error
	// reruns counts the stale runs before this one.
	reruns int
}

// An assumption is that a key is locked, and what its newest value is like.
type assumption struct {
	key   string
	guess txn.Guess
	// sameAt, unless zero, is a timestamp at which the key had the same value.
	sameAt uint64
	// ifLocked makes it void for a key that nothing else locks. Such a key is covered by its row.
	ifLocked bool
}

// somethingPresent answers GuessPresent.
var somethingPresent = []byte{1}

func (t *transaction) IsRemote() bool { return true }

func (t *transaction) Defer() { t.statement.deferring = true }

func (t *transaction) Confirm(outcome error) error {
	s := &t.statement
	s.deferring = false
	if errors.Is(outcome, txn.ErrDeadlock) {
		return outcome
	}
	if err := t.lockDeferred(); err != nil {
		return err
	}
	switch {
	case s.failure != nil:
		return s.failure
	case s.stale:
		return txn.ErrStale
	}
	return outcome
}

func (t *transaction) assume(a assumption) {
	t.statement.assumptions = append(t.statement.assumptions, a)
}

// assumeValue answers GetLocked without a round trip, if it has something to go by.
func (t *transaction) assumeValue(key string, read txn.Read) (value []byte, assumed bool) {
	s := &t.statement
	if t.known[key] != nil {
		return nil, false
	}
	if t.opts.Optimistic {
		if value, found := t.inHand(key, t.startTS); found {
			return value, true
		}
	}
	if !s.deferring || read.Wait != txn.WaitInLine {
		return nil, false
	}
	if value, found := s.fetched[readKey{key, s.view}]; found && !read.Constraint {
		t.assume(assumption{key: key, sameAt: s.view})
		return value, true
	}
	if read.Guess == txn.NoGuess || s.reruns >= maxGuessingRuns {
		return nil, false
	}
	t.assume(assumption{key: key, guess: read.Guess})
	if read.Guess == txn.GuessPresent {
		return somethingPresent, true
	}
	return nil, true
}

func (t *transaction) Overtaken(key []byte) (bool, error) {
	snapshot, name := t.snapshot.Load(), string(key)
	if snapshot == 0 || !t.pessimistic() {
		return false, nil
	}
	if v := t.known[name]; v != nil && (v.overtaken || v.matched || v.since <= snapshot) {
		return v.overtaken, nil
	}
	s := &t.statement
	if s.deferring && s.reruns < maxGuessingRuns {
		t.assume(assumption{key: name, sameAt: snapshot, ifLocked: true})
		return false, t.limitDeferred()
	}
	if err := t.lockDeferred(); err != nil || t.known[name] == nil {
		return false, err
	}
	same, err := t.unchangedSince(snapshot, []string{name})
	return !same, err
}

// limitDeferred checks the assumptions, unless the statement may run ahead of more.
func (t *transaction) limitDeferred() error {
	if s := &t.statement; s.deferring && len(s.assumptions) < maxAssumptions {
		return nil
	}
	return t.lockDeferred()
}

// lockDeferred takes the deferred locks, and marks the statement stale if it assumed wrongly.
func (t *transaction) lockDeferred() error {
	s := &t.statement
	assumptions := s.assumptions
	s.assumptions = nil
	right, err := t.check(assumptions)
	if err != nil {
		s.failure = err
		return err
	}
	s.stale = s.stale || !right
	return nil
}

func (t *transaction) check(assumptions []assumption) (right bool, err error) {
	var keys []string
	for _, a := range assumptions {
		if !a.ifLocked {
			keys = append(keys, a.key)
		}
	}
	if err := t.learn(keys, locking{}); err != nil {
		return false, err
	}
	right = true
	compared := map[uint64][]string{}
	for _, a := range assumptions {
		if a.guess != txn.NoGuess && (a.guess == txn.GuessPresent) != (t.known[a.key].value != nil) {
			right = false
		}
		if a.sameAt != 0 && t.known[a.key] != nil {
			compared[a.sameAt] = append(compared[a.sameAt], a.key)
		}
	}
	for ts, keys := range compared {
		same, err := t.unchangedSince(ts, keys)
		if err != nil {
			return false, err
		}
		right = right && same
	}
	return right, nil
}

// unchangedSince reports whether known keys all had their present values at ts.
// That takes no round trip for those that were locked at or before ts.
func (t *transaction) unchangedSince(ts uint64, keys []string) (same bool, err error) {
	values, err := t.getAll(keys, ts)
	same = true
	for key, value := range values {
		v := t.known[key]
		equal := bytes.Equal(value, v.value)
		if ts == t.snapshot.Load() {
			v.matched, v.overtaken = equal, !equal
		}
		same = same && equal
	}
	return same, err
}
