package txn_test

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/percolite/percolite/kv"
	"github.com/percolite/percolite/txn"
)

// A session runs one random transaction as the SQL layer would, and records what its
// user is told.
type session struct {
	*actor
	client txn.Client
	tx     txn.Txn
	record *record
	branch string // the id under which it is to be prepared, if any

	// The snapshot, once it is known, and the step at which it was asked for.
	snapshotTS uint64
	snapshotAt int64

	// These belong to the current statement.
	calledAt int64
	wait     txn.Wait
	reads    []observation
	writes   map[int]string
	journal  string
}

func (s *session) begin() bool {
	opts, calledAt := s.randomOptions(), s.now.Load()
	tx, err := s.client.Begin(s.ctx, opts)
	if err != nil || s.dead() {
		if opts.AsOf == 0 {
			s.expect("begin", err)
		}
		s.expect("begin", err, txn.ErrSnapshotTooOld)
		return false
	}
	s.tx, s.snapshotTS, s.snapshotAt = tx, tx.SnapshotTS(), calledAt
	if opts.AsOf != 0 {
		s.snapshotTS, s.snapshotAt = opts.AsOf, 0
	}
	s.record = &record{
		opts: opts, startTS: tx.StartTS(), begunAt: calledAt, readTS: s.snapshotTS, writes: map[int]string{},
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.history, s.open[tx.StartTS()] = append(s.history, s.record), s.record
	return true
}

func (s *session) run() {
	defer func() {
		if s.tx != nil {
			s.tx.Rollback()
		}
	}()
	if !s.claimBranch() {
		return
	}
	for range 1 + s.rng.IntN(4) {
		if !s.turn() || !s.statement() {
			return
		}
	}
	switch {
	case !s.turn() || s.oneIn(12):
	case s.branch != "":
		s.prepare()
	default:
		s.commit()
	}
}

// statement runs one, and reports whether the transaction can go on.
func (s *session) statement() bool {
	body := s.pickStatement()
	s.calledAt, s.wait = s.now.Load(), txn.WaitInLine
	if s.oneIn(10) {
		s.wait = txn.NoWait
	}
	mark := s.tx.Mark()
	// No two timeouts fall at the same instant, where their order would be open.
	s.tx.BeginStatement(s.ctx, 200*time.Millisecond+time.Duration(s.rng.Int64N(int64(5*time.Second))))
	s.reads, s.writes, s.journal = nil, map[int]string{}, ""
	err := body()
	if settleErr := s.client.WaitDurable(); settleErr != nil || s.dead() {
		return false
	}
	s.log(fmt.Sprint(s.record.startTS, " read ", s.reads, " wrote ", s.writes, ": ", err))
	s.expectInTransaction("statement", err, txn.ErrDeadlock, txn.ErrLocked)
	if errors.Is(err, txn.ErrDeadlock) {
		s.record.outcome = deadlocked
	}
	if err != nil || s.oneIn(10) {
		s.tx.RollbackTo(mark)
		return err == nil || errors.Is(err, txn.ErrLocked) || errors.Is(err, txn.ErrLockTimeout)
	}
	s.record.reads = append(s.record.reads, s.reads...)
	maps.Copy(s.record.writes, s.writes)
	s.record.journal += s.journal
	return true
}

func (s *session) expectInTransaction(what string, err error, allowed ...error) {
	if s.maxWait < time.Hour {
		allowed = append(allowed, txn.ErrSnapshotTooOld)
	}
	s.expect(what, err, append(allowed, txn.ErrLockTimeout)...)
}

func (s *session) pickStatement() func() error {
	key, other := s.rng.IntN(keyCount), s.rng.IntN(keyCount)
	from, to, reverse, limit := min(key, other), max(key, other)+1, s.oneIn(3), 1+s.rng.IntN(keyCount)
	statements := []func() error{
		func() error { return s.get(key) },
		func() error { return s.scan(from, to, reverse, limit, txn.Plain) },
		func() error { return s.scan(from, to, reverse, limit, txn.ForShare) },
		func() error { return s.scan(from, to, reverse, limit, txn.ForUpdate) },
		func() error { return s.skipLocked(from, to, reverse) },
		func() error { return s.insert(key) },
		func() error { return s.insert(key) },
		func() error { return s.update(key) },
		func() error { return s.update(key) },
	}
	if s.record.opts.AsOf != 0 {
		statements = statements[:2]
	}
	return statements[s.rng.IntN(len(statements))]
}

func (s *session) get(key int) error {
	value, err := s.tx.Get(keyBytes(key), txn.Read{Wait: s.wait})
	if err == nil {
		s.observePlain(state{}.with(key, string(value)), key, key+1)
	}
	return err
}

func (s *session) update(key int) error {
	value, err := s.tx.GetLocked(keyBytes(key), txn.Read{Intent: txn.ForUpdate, Wait: s.wait})
	if err != nil {
		return err
	}
	if value == nil && !s.keepsRanges() {
		return nil // the key is not locked, so only an insert may write it
	}
	s.observeLocked(key, string(value))
	return s.write(key)
}

// keepsRanges reports whether the holder's promise covers the transaction.
func (s *session) keepsRanges() bool {
	return s.record.opts.Optimistic || s.record.opts.Isolation != txn.ReadCommitted
}

func (s *session) insert(key int) error {
	value, err := s.tx.GetLocked(keyBytes(key),
		txn.Read{Intent: txn.ForUpdate, Wait: s.wait, Constraint: true, ShareIfPresent: true})
	if err != nil {
		return err
	}
	s.observeLocked(key, string(value))
	if value != nil {
		return nil
	}
	return s.write(key)
}

// scan reads up to limit keys. With an intent it locks as it goes, and ForUpdate changes most of what it finds.
func (s *session) scan(from, to int, reverse bool, limit int, intent txn.Intent) error {
	it, err := s.openScan(txn.Span{Start: keyBytes(from), End: keyBytes(to)}, reverse,
		txn.Read{Intent: intent, Wait: s.wait})
	if err != nil {
		return err
	}
	defer it.Close()
	var found state
	for ; limit > 0 && it.Next(); limit-- {
		key := int(it.Key()[0] - 'a')
		found[key] = string(it.Value())
		if limit == 1 && reverse {
			from = key
		} else if limit == 1 {
			to = key + 1
		}
		if err := s.use(key, found[key], intent); err != nil {
			return err
		}
		if s.oneIn(3) && !s.turn() {
			return s.ctx.Err()
		}
	}
	if s.dropsRanges && intent == txn.ForShare {
		txn.UnlockRange(it)
	}
	switch {
	case it.Err() != nil:
	case intent == txn.Plain:
		s.observePlain(found, from, to)
	case s.keepsRanges():
		s.observeKept(found, from, to)
	}
	return it.Err()
}

func (s *session) openScan(span txn.Span, reverse bool, read txn.Read) (txn.Iterator, error) {
	if read.Intent == txn.Plain {
		return s.tx.Scan(span, reverse, read)
	}
	return s.tx.Search(txn.Search{Span: span, Reverse: reverse, Read: read})
}

// use does with a row what a statement of this intent might.
func (s *session) use(key int, value string, intent txn.Intent) error {
	switch {
	case intent == txn.Plain:
		return nil
	case s.oneIn(4):
		s.tx.Unlock(keyBytes(key))
		return nil
	}
	s.observeLocked(key, value)
	if intent == txn.ForShare {
		return nil
	}
	return s.write(key)
}

// skipLocked changes the first row that nobody holds.
func (s *session) skipLocked(from, to int, reverse bool) error {
	read := txn.Read{Intent: txn.ForUpdate, Wait: txn.SkipLocked}
	it, err := s.tx.Scan(txn.Span{Start: keyBytes(from), End: keyBytes(to)}, reverse, read)
	if err != nil {
		return err
	}
	defer it.Close()
	for it.Next() && s.turn() {
		switch err := s.tx.Lock(it.Key(), read); {
		case err == nil:
			return s.use(int(it.Key()[0]-'a'), string(it.Value()), txn.ForUpdate)
		case !errors.Is(err, txn.ErrLocked):
			return err
		}
	}
	return it.Err()
}

// write gives key a value that no other write has, short or long, or deletes it.
func (s *session) write(key int) error {
	s.tx.AddChangedRows(1)
	if err := s.noteInJournal(key); err != nil {
		return err
	}
	if s.oneIn(4) {
		s.writes[key] = ""
		return s.tx.Delete(keyBytes(key))
	}
	s.writes[key] = fmt.Sprintf("%07x", s.rng.Uint32()>>4) + strings.Repeat("+", 5*s.rng.IntN(2))
	return s.tx.Put(keyBytes(key), []byte(s.writes[key]))
}

func (s *session) observePlain(found state, from, to int) {
	opts := s.record.opts
	o := observation{found: found, askedAt: s.calledAt, protected: opts.Isolation == txn.Serializable}
	if opts.Optimistic || opts.Isolation != txn.Serializable {
		if s.snapshotTS == 0 || (opts.Isolation == txn.ReadCommitted && !opts.Optimistic) {
			s.snapshotTS, s.snapshotAt = s.tx.SnapshotTS(), s.calledAt
		}
		o.ts, o.askedAt = s.snapshotTS, s.snapshotAt
	}
	s.observe(o, from, to)
}

func (s *session) observeLocked(key int, value string) {
	s.observeKept(state{}.with(key, value), key, key+1)
}

// observeKept records the holder's promise: these keys stay as found, present or not, until the transaction ends.
func (s *session) observeKept(found state, from, to int) {
	o := observation{found: found, askedAt: s.calledAt, protected: true}
	if s.record.opts.Optimistic {
		o.ts, o.askedAt = s.snapshotTS, s.snapshotAt
	}
	s.observe(o, from, to)
}

// observe checks the keys that the transaction wrote itself, and leaves the rest to the model.
func (s *session) observe(o observation, from, to int) {
	for key := from; key < to; key++ {
		own, written := s.record.writes[key]
		o.covers[key] = !written
		if written && o.found[key] != own {
			s.failf("transaction %d wrote %q to key %d, and read back %q", s.record.startTS, own, key, o.found[key])
		}
	}
	s.reads = append(s.reads, o)
}

func (s *session) commit() {
	r := s.record
	if len(r.writes) > 0 {
		if err := s.tx.Put(r.markerKey(), []byte("x")); err != nil {
			s.expectInTransaction("marking", err)
			return
		}
	}
	r.outcome, r.committingAt = unknown, s.now.Load()
	protocols := []txn.Protocols{{OnePhase: true}, {Async: true}, {}}[s.rng.IntN(3)]
	err := s.tx.Commit(s.ctx, protocols)
	if s.dead() {
		return
	}
	s.log(fmt.Sprint(r.startTS, " commit ", r.opts, protocols, ": ", err))
	switch {
	case err == nil:
		r.outcome, r.ackedAt = acknowledged, s.now.Load()
	case errors.Is(err, txn.ErrUndetermined):
	case errors.As(err, new(*txn.ConflictError)) && r.opts.Optimistic:
		r.outcome = conflicted
	default:
		r.outcome = rolledBack
		if !errors.As(err, new(*kv.LockedError)) { // a late prewrite can slip in before ours
			s.expectInTransaction("commit", err)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.lock != nil {
		s.ended = append(s.ended, r)
	}
}
