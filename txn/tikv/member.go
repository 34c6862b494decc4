package tikv

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pingcap/kvproto/pkg/kvrpcpb"
	tikverr "github.com/tikv/client-go/v2/error"
	clientgo "github.com/tikv/client-go/v2/tikv"
	"github.com/tikv/client-go/v2/txnkv"

	"github.com/percolite/percolite/tso"
	"github.com/percolite/percolite/txn"
)

const (
	// The board is read often just after news, since more tends to follow, and then less and less.
	shortestPoll, longestPoll = 2 * time.Millisecond, 100 * time.Millisecond
	// leavingTime bounds the attempt to give up the seat.
	leavingTime = 10 * time.Second
	// steadyRenewals is how many timely renewals a member makes before it evicts anybody.
	// After an outage of the store, that gives the others time to renew too.
	steadyRenewals = 4
)

// A member keeps this server's seat on the board. Callers say what the seat and the
// claims should be, and wait to see it: each exchange writes all that differs, so a
// failed one loses nothing.
type member struct {
	store *store
	self  txn.Member
	// ctx ends when the member leaves or is evicted, and so does work.
	ctx     context.Context
	stop    context.CancelCauseFunc
	work    sync.WaitGroup
	wake    chan struct{}
	evicted chan struct{}
	sight   atomic.Pointer[sight]

	// exchanging lets one exchange run at a time, and guards steady.
	exchanging sync.Mutex
	steady     int

	mu        sync.Mutex
	claims    []claim
	lastClaim uint32
	answer    answer
}

// A sight is the outcome of an exchange. After a failure it has the last board that was read.
type sight struct {
	*board
	err error
	// expiry is that of this member's lease.
	expiry uint64
	// outdated is closed when there is a newer sight.
	outdated chan struct{}
}

func newMember(s *store) *member {
	m := &member{store: s, wake: make(chan struct{}, 1), evicted: make(chan struct{})}
	m.ctx, m.stop = context.WithCancelCause(context.Background())
	return m
}

func (m *member) latest() *board { return m.sight.Load().board }

func (m *member) leaseFrom(now uint64) uint64 {
	return tso.FromTime(tso.Physical(now).Add(m.store.timing.Lease))
}

func (m *member) join(ctx context.Context) error {
	joined, err := m.store.timestamp(ctx)
	if err != nil {
		return err
	}
	b, err := m.transact(ctx, func(b *board, now uint64) error {
		if len(b.Seats) == maxServers {
			m.evictExpired(b, now)
		}
		seat, err := b.admit(joined)
		if err == nil {
			m.self, seat.Expiry = seat.Member, m.leaseFrom(now)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("joining the cluster: %w", err)
	}
	m.sight.Store(&sight{board: b, expiry: b.seat(m.self.ID).Expiry, outdated: make(chan struct{})})
	return nil
}

func (m *member) leave() error {
	m.stop(txn.ErrNoLease)
	m.work.Wait()
	select {
	case <-m.evicted:
		return txn.ErrNoLease
	default:
	}
	ctx, cancel := context.WithTimeout(context.Background(), leavingTime)
	defer cancel()
	_, err := m.transact(ctx, func(b *board, _ uint64) error {
		b.remove(m.self.ID)
		return nil
	})
	if err != nil {
		return fmt.Errorf("leaving the cluster, which will evict this server instead: %w", err)
	}
	return nil
}

// keep exchanges with the board until the membership ends.
func (m *member) keep() {
	for news := time.Now(); ; {
		select {
		case <-m.ctx.Done():
			return
		case <-m.wake:
			news = time.Now()
		case <-time.After(min(max(time.Since(news)/8, shortestPoll), longestPoll, m.store.timing.Heartbeat)):
		}
		before := m.sight.Load()
		b, err := m.exchange(nil)
		switch {
		case err == nil && (b.Revision != before.Revision || len(b.Claims) != len(before.Claims)):
			news = time.Now()
		case err != nil && before.err == nil && m.ctx.Err() == nil:
			m.store.cfg.Logger.Warn("cannot reach the cluster to renew this server's lease", "error", err)
		}
	}
}

// want changes what the member writes to the board, and has that written soon.
func (m *member) want(change func()) {
	m.mu.Lock()
	change()
	m.mu.Unlock()
	signal(m.wake)
}

func signal(to chan struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

// exchange reads the board, brings this member's part up to date, and applies edit unless that is nil.
func (m *member) exchange(edit func(*board) error) (*board, error) {
	m.exchanging.Lock()
	defer m.exchanging.Unlock()
	if err := context.Cause(m.ctx); err != nil {
		return nil, err
	}
	var steady int
	var editErr error
	b, err := m.transact(m.ctx, func(b *board, now uint64) error {
		if b.seat(m.self.ID) == nil {
			return txn.ErrNoLease
		}
		steady = m.renew(b, now)
		m.post(b)
		if edit != nil {
			editErr = edit(b)
		}
		return nil
	})
	last := m.sight.Load()
	next := &sight{board: last.board, err: err, expiry: last.expiry, outdated: make(chan struct{})}
	if err == nil {
		m.steady, next.board, next.expiry = steady, b, b.seat(m.self.ID).Expiry
	} else if errors.Is(err, txn.ErrNoLease) {
		m.store.cfg.Logger.Error("the other servers have evicted this one, whose lease ran out")
		m.stop(err)
		close(m.evicted)
	}
	m.sight.Store(next)
	close(last.outdated)
	return next.board, errors.Join(err, editErr)
}

// renew extends the lease if that is due, and returns what steady will then be.
// A lease that has run out can be renewed too: until the eviction, nothing was done without its holder.
func (m *member) renew(b *board, now uint64) (steady int) {
	seat, timing := b.seat(m.self.ID), m.store.timing
	age := tso.Physical(m.leaseFrom(now)).Sub(tso.Physical(seat.Expiry))
	if age < timing.Heartbeat {
		return m.steady
	}
	seat.Expiry = m.leaseFrom(now)
	if age > timing.Lease/2 {
		return 0
	}
	if m.steady >= steadyRenewals {
		m.evictExpired(b, now)
	}
	return m.steady + 1
}

func (m *member) evictExpired(b *board, now uint64) {
	for _, id := range b.expired(now) {
		m.store.cfg.Logger.Warn("evicting a server whose lease has run out", "member", id)
		b.remove(id)
	}
}

func (m *member) post(b *board) {
	seat := b.seat(m.self.ID)
	seat.Waits = m.store.longNameWaits()
	m.mu.Lock()
	defer m.mu.Unlock()
	seat.answer = m.answer
	b.setClaims(m.self.ID, m.claims)
}

// transact applies edit to the newest board, and stores any change. It may do so twice, if it cannot tell that it has.
// Its transactions are optimistic, so that a server that dies in one holds up the others only briefly.
func (m *member) transact(ctx context.Context, edit func(b *board, now uint64) error) (*board, error) {
	for attempt := 0; ; attempt++ {
		now, err := m.store.timestamp(ctx)
		if err != nil {
			return nil, err
		}
		t, err := m.store.kv.Begin(clientgo.WithStartTS(now))
		if err != nil {
			return nil, err
		}
		// A store that is busy or nearly full must not cost a healthy server its lease.
		t.SetPriority(txnkv.PriorityHigh)
		t.SetDiskFullOpt(kvrpcpb.DiskFullOpt_AllowedOnAlmostFull)
		b, err := editBoard(ctx, t, edit)
		if !tikverr.IsErrWriteConflict(err) && !tikverr.IsErrorUndetermined(err) {
			return b, err
		}
		time.Sleep(rand.N(time.Millisecond << min(attempt, 6)))
	}
}

func editBoard(ctx context.Context, t *txnkv.KVTxn, edit func(b *board, now uint64) error) (*board, error) {
	b := newBoard()
	stored, err := t.Get(ctx, []byte(boardKey))
	if err == nil {
		err = json.Unmarshal(stored.Value, b)
	}
	if err := b.accept(t.StartTS()); err != nil {
		return nil, err
	}
	if err != nil && !tikverr.IsErrNotFound(err) {
		return nil, err
	}
	if err := edit(b, t.StartTS()); err != nil {
		return nil, err
	}
	edited, err := json.Marshal(b)
	if err != nil || bytes.Equal(edited, stored.Value) {
		return b, err
	}
	if err := t.Set([]byte(boardKey), edited); err != nil {
		return nil, err
	}
	t.SetEnable1PC(true)
	return b, t.Commit(ctx)
}

// watch calls done with each sight, from the latest on, until it returns true or an error.
func (m *member) watch(ctx context.Context, done func(*sight) (bool, error)) error {
	for {
		s := m.sight.Load()
		if finished, err := done(s); finished || err != nil {
			return err
		}
		select {
		case <-s.outdated:
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-m.ctx.Done():
			return context.Cause(m.ctx)
		}
	}
}

// await is watch for the board alone. It fails if an exchange does.
func (m *member) await(ctx context.Context, done func(*board) (bool, error)) error {
	first := m.sight.Load()
	return m.watch(ctx, func(s *sight) (bool, error) {
		if s.err != nil && s != first {
			return false, s.err
		}
		return done(s.board)
	})
}

// cover returns once the lease covers ts. If the renewal is late it waits, for one term at most.
func (m *member) cover(ctx context.Context, ts uint64) error {
	if ts <= m.sight.Load().expiry {
		return nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, m.store.timing.Lease, txn.ErrNoLease)
	defer cancel()
	return m.watch(ctx, func(s *sight) (bool, error) { return ts <= s.expiry, nil })
}

// stake adds a claim, which lasts until withdraw.
func (m *member) stake(c claim) claimID {
	m.want(func() {
		m.lastClaim++
		c.ID = claimID(m.self.ID<<32 | uint64(m.lastClaim))
		m.claims = append(m.claims, c)
	})
	return c.ID
}

func (m *member) withdraw(id claimID) {
	m.want(func() { m.claims = slices.DeleteFunc(m.claims, func(c claim) bool { return c.ID == id }) })
}
