package tikv

import (
	"context"
	"maps"
	"math"
	"reflect"
	"slices"
	"sync"

	"github.com/percolite/percolite/kv/locktable"
)

// A follower does what the board asks of this server, and then answers. It has a
// goroutine of its own, so that a slow load never delays a renewal of the lease.
type follower struct {
	store      *store
	departures chan struct{}

	// Only its goroutine uses these.
	members []uint64
	proxies map[claimID]*proxy
	answer  answer

	mu       sync.Mutex
	subjects map[string]*subject
}

// A proxy holds, or waits for, the lock of another server's claim in this server's table.
type proxy struct {
	claim
	// owner is shared by all of a client's proxies, since a client never waits for itself.
	owner *locktable.Owner
	// ended is closed when the wait is over, and err then says how it ended.
	ended  chan struct{}
	err    error
	cancel context.CancelFunc
}

func newFollower(s *store) *follower {
	return &follower{store: s, departures: make(chan struct{}, 1), proxies: map[claimID]*proxy{},
		subjects: map[string]*subject{}}
}

func (f *follower) run() {
	m, failing := f.store.member, false
	_ = m.watch(m.ctx, func(s *sight) (bool, error) { // it ends with the membership
		err := f.follow(s.board)
		if err != nil && !failing && m.ctx.Err() == nil {
			f.store.cfg.Logger.Warn("cannot load another server's change; trying again", "error", err)
		}
		failing = err != nil
		return false, nil
	})
}

// follow loads before it unlocks: whoever waited for a change must find it made.
func (f *follower) follow(b *board) error {
	m := f.store.member
	f.mu.Lock()
	subjects := maps.Clone(f.subjects)
	f.mu.Unlock()
	for name, s := range subjects {
		if err := s.catchUp(m.ctx, b.Subjects[name]); err != nil {
			return err
		}
	}
	f.releaseEnded(b)
	next := answer{Seen: b.Revision, Blocked: f.lockActive(b)}
	next.Floor, next.Holder = f.store.setFloor(b)
	if !reflect.DeepEqual(next, f.answer) {
		f.answer = next
		m.want(func() { m.answer = next })
	}
	f.noteDepartures(b)
	return nil
}

func (f *follower) releaseEnded(b *board) {
	for id, p := range f.proxies {
		if b.claim(id) != nil {
			continue
		}
		p.cancel()
		if <-p.ended; p.err == nil {
			p.owner.UnlockName(string(p.Name), tableModes[p.Mode])
		}
		delete(f.proxies, id)
	}
}

// lockActive sees that each active claim of another server has a proxy, and returns those that must wait.
func (f *follower) lockActive(b *board) (blocked []claimID) {
	for _, c := range b.Claims {
		if _, isTurn := c.subject(); isTurn || c.Since == 0 || c.Owner.member() == f.store.member.self.ID {
			continue
		}
		if p := f.proxies[c.ID]; p == nil || p.hasEnded() && p.err != nil {
			f.proxies[c.ID] = f.newProxy(c)
		}
		if p := f.proxies[c.ID]; !p.hasEnded() || p.err != nil {
			blocked = append(blocked, c.ID)
		}
	}
	return blocked
}

func (f *follower) newProxy(c claim) *proxy {
	m := f.store.member
	ctx, cancel := context.WithCancel(m.ctx)
	p := &proxy{claim: c, owner: f.ownerFor(c.Owner), ended: make(chan struct{}), cancel: cancel}
	name, mode := string(c.Name), tableModes[c.Mode]
	if p.owner.LockName(name, mode, locktable.Wait{Context: ctx}) == nil {
		close(p.ended)
		return p
	}
	m.work.Go(func() {
		p.err = p.owner.LockName(name, mode, locktable.Wait{Context: ctx, Timeout: -1})
		close(p.ended)
		signal(m.wake)
	})
	return p
}

func (f *follower) ownerFor(id ownerID) *locktable.Owner {
	for _, p := range f.proxies {
		if p.Owner == id {
			return p.owner
		}
	}
	owner := f.store.names.NewOwner(uint64(id))
	owner.ChangedRows.Store(math.MaxInt64) // a deadlock's victim must be a client that can be told
	return owner
}

func (p *proxy) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

func (f *follower) noteDepartures(b *board) {
	if slices.ContainsFunc(f.members, func(id uint64) bool { return b.seat(id) == nil }) {
		signal(f.departures)
	}
	f.members = f.members[:0]
	for _, s := range b.Seats {
		f.members = append(f.members, s.ID)
	}
}
