package tikv

import (
	"context"
	"errors"
	"sync/atomic"

	clientgo "github.com/tikv/client-go/v2/tikv"

	"github.com/percolite/percolite/kv/locktable"
	"github.com/percolite/percolite/txn"
)

// These errors are mistakes of the caller.
var (
	errStillOpen = errors.New("the client already has an open transaction")
	errEnded     = errors.New("the transaction has ended")
	errEmpty     = errors.New("keys, values and the ends of spans must not be empty")
)

type client struct {
	store   *store
	id      uint64
	ownerID ownerID
	owner   *locktable.Owner
	label   string
	// txn is the open transaction, or nil. Reports and the collector read it.
	txn atomic.Pointer[transaction]

	claims map[nameLock]*heldClaim
	// withdrew is set if the board may still show a claim that the client has given up.
	withdrew bool
}

func (s *store) newOwnerID() ownerID {
	return ownerID(s.member.self.ID<<32 | uint64(s.lastClient.Add(1)))
}

func (s *store) Connect(id uint64) txn.Client {
	c := &client{store: s, id: id, claims: map[nameLock]*heldClaim{}}
	s.mu.Lock()
	defer s.mu.Unlock()
	for c.ownerID == 0 || s.clients[c.ownerID] != nil { // the count wraps
		c.ownerID = s.newOwnerID()
	}
	c.owner = s.names.NewOwner(uint64(c.ownerID))
	c.owner.KeepNamesLocally()
	s.clients[c.ownerID] = c
	return c
}

func (c *client) SetLabel(text string) { c.label = text }

func (c *client) Begin(ctx context.Context, opts txn.Options) (txn.Txn, error) {
	switch {
	case c.txn.Load() != nil:
		return nil, errStillOpen
	case opts.AsOf != 0:
		opts = txn.Options{AsOf: opts.AsOf}
	}
	for {
		startTS, err := c.store.leasedTimestamp(ctx)
		if err != nil {
			return nil, err
		}
		if opts.AsOf > startTS {
			return nil, txn.ErrFutureRead
		}
		remote, err := c.store.kv.Begin(clientgo.WithStartTS(startTS))
		if err != nil {
			return nil, translate(err)
		}
		remote.SetPessimistic(true)
		if t := newTransaction(ctx, c, opts, remote); c.store.register(t) {
			return t, nil
		}
		if opts.AsOf != 0 {
			return nil, txn.ErrSnapshotTooOld
		}
	}
}

func (c *client) Close() {
	if t := c.txn.Load(); t != nil {
		t.Rollback()
	}
	c.owner.ReleaseNames()
	for _, held := range c.claims {
		c.store.member.withdraw(held.id)
	}
	clear(c.claims)
	c.store.mu.Lock()
	defer c.store.mu.Unlock()
	delete(c.store.clients, c.ownerID)
}
