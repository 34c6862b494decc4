package tikv

import (
	"context"
	"errors"
	"time"

	"github.com/percolite/percolite/kv/locktable"
	"github.com/percolite/percolite/txn"
)

var tableModes = [...]locktable.Mode{
	txn.NameUse: locktable.Shared, txn.NameWrite: locktable.Write,
	txn.NameFreeze: locktable.Freeze, txn.NameExclusive: locktable.Exclusive,
}

const (
	// longWait is the age at which a wait in a server's table is put on the board.
	longWait = 200 * time.Millisecond
	// deadlockAge is how long a cycle on the board must last, since its waits were posted at different times.
	deadlockAge = time.Second
)

type nameLock struct {
	name string
	mode txn.NameMode
}

// A heldClaim is one that has been granted everywhere.
type heldClaim struct {
	id    claimID
	holds int
}

// A deadline ends a wait for other clients, unless it is zero. It never ends a wait for
// other servers to answer, so a lock that is free is granted however short the timeout.
type deadline struct{ time.Time }

func deadlineAfter(timeout time.Duration) deadline {
	if timeout < 0 {
		return deadline{}
	}
	return deadline{time.Now().Add(timeout)}
}

func (d deadline) timeout() time.Duration {
	if d.IsZero() {
		return -1
	}
	return max(time.Until(d.Time), 0)
}

func (d deadline) check() error {
	if d.timeout() == 0 {
		return txn.ErrLockTimeout
	}
	return nil
}

func (c *client) LockName(ctx context.Context, name string, mode txn.NameMode, timeout time.Duration) error {
	if t := c.txn.Load(); t != nil {
		t.recent = 0 // the lock may be on a table that is newer
	}
	l := nameLock{name, mode}
	held := c.claims[l]
	if held == nil && (mode == txn.NameFreeze || mode == txn.NameExclusive) {
		return c.lockEverywhere(ctx, l, deadlineAfter(timeout))
	}
	err := c.lockHere(ctx, l, 0)
	if errors.Is(err, txn.ErrLockTimeout) && timeout != 0 {
		ctx, stop := c.untilDeadlock(ctx)
		defer stop()
		err = c.lockHere(ctx, l, timeout)
	}
	if err == nil && held != nil {
		held.holds++
	}
	return err
}

func (c *client) lockHere(ctx context.Context, l nameLock, timeout time.Duration) error {
	return c.owner.LockName(l.name, tableModes[l.mode], locktable.Wait{Context: ctx, Timeout: timeout, Label: c.label})
}

func (c *client) lockEverywhere(ctx context.Context, l nameLock, until deadline) (err error) {
	m := c.store.member
	ctx, stop := c.untilDeadlock(ctx)
	defer stop()
	id := m.stake(claim{Owner: c.ownerID, Client: c.id, Name: []byte(l.name), Mode: l.mode, Asked: time.Now().UnixMilli()})
	defer func() {
		if err != nil {
			m.withdraw(id)
		}
	}()
	if err := c.awaitActive(ctx, id, until); err != nil {
		return err
	}
	if err := c.lockHere(ctx, l, until.timeout()); err != nil {
		return err
	}
	err = m.await(ctx, func(b *board) (bool, error) {
		if b.blocked(id) {
			return false, until.check()
		}
		return b.answered(b.claim(id).Since), nil
	})
	if err == nil {
		err = c.store.awaitBranches(ctx, l, until)
	}
	if err != nil {
		c.owner.UnlockName(l.name, tableModes[l.mode])
		return err
	}
	c.claims[l] = &heldClaim{id: id, holds: 1}
	return nil
}

// awaitActive waits until a claim is active, and this server has released the proxies of those before it.
func (c *client) awaitActive(ctx context.Context, id claimID, until deadline) error {
	m, isNew := c.store.member, true
	return m.await(ctx, func(b *board) (bool, error) {
		switch staked := b.claim(id); {
		case staked == nil:
			return false, nil
		case staked.Since != 0:
			return b.seat(m.self.ID).Seen >= staked.Since, nil
		case isNew && until.check() == nil && inCycle(b.queueWaits(), c.ownerID):
			return false, txn.ErrDeadlock
		}
		isNew = false
		return false, until.check()
	})
}

// untilDeadlock returns a context that ends with ErrDeadlock if the client is the
// victim of a cycle that passes through several servers.
func (c *client) untilDeadlock(ctx context.Context) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		lastClear := time.Now()
		cancel(c.store.member.watch(ctx, func(s *sight) (bool, error) {
			if s.err != nil || !s.isVictim(c.ownerID) {
				lastClear = time.Now()
			} else if time.Since(lastClear) > deadlockAge {
				return false, txn.ErrDeadlock
			}
			return false, nil
		}))
	}()
	return ctx, func() { cancel(nil) }
}

func (s *store) longNameWaits() (waits []wait) {
	for _, edge := range s.names.Edges() {
		if time.Since(edge.Since) > longWait {
			waits = append(waits, wait{ownerID(edge.WaiterID), ownerID(edge.HolderID)})
		}
	}
	return waits
}

func (c *client) UnlockName(name string, mode txn.NameMode) {
	c.owner.UnlockName(name, tableModes[mode])
	l := nameLock{name, mode}
	if held := c.claims[l]; held != nil {
		if held.holds--; held.holds == 0 {
			delete(c.claims, l)
			c.store.member.withdraw(held.id)
			c.withdrew = true
		}
	}
}

// WaitDurable puts the client's unlocking on the board, so that whoever hears of it finds the lock free.
// If that fails it is tried again in the background.
func (c *client) WaitDurable() error {
	if c.withdrew {
		c.withdrew = false
		_, _ = c.store.member.exchange(nil)
	}
	return nil
}

func (c *client) NameHolder(name string) (id uint64, held bool) {
	m := c.store.member
	_, _ = m.exchange(nil) // failing that, the last board must do
	for _, staked := range m.latest().Claims {
		if staked.Since != 0 && string(staked.Name) == name {
			return staked.Client, true
		}
	}
	owner, held := c.store.names.NameHolder(name)
	if !held || ownerID(owner).member() != m.self.ID {
		return 0, false // a proxy whose claim has ended
	}
	return c.store.identify(ownerID(owner)), true
}
