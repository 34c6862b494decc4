package txn

import (
	"context"
	"sync"
	"time"

	"github.com/percolite/percolite/kv/locktable"
	"github.com/percolite/percolite/txn/budget"
)

// A client does the work of a connection. It has one transaction, which Begin uses again.
type client struct {
	store *Embedded
	id    uint64
	label string
	owner *locktable.Owner
	txn   transaction
	// mu makes its transaction's start atomic with the publishing of a safe point, which holds that of every client.
	mu sync.Mutex

	// seen is the newest commit that the client has read or lost to. It may be above
	// the watermark; durable is known not to be.
	seen, durable uint64
}

// Connect implements Store.
func (e *Embedded) Connect(id uint64) Client { return &connection{e.newClient(id)} }

func (e *Embedded) newClient(id uint64) *client {
	c := &client{store: e, id: id, owner: e.locks.NewOwner(id)}
	c.txn.store, c.txn.client, c.owner.Transaction = e, c, &c.txn
	c.owner.KeepNamesLocally()
	c.txn.writeMemory, c.txn.lockMemory = e.cfg.Budget.Open(budget.Writes), e.cfg.Budget.Open(budget.Locks)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.clients[c] = struct{}{}
	return c
}

func (c *client) Begin(ctx context.Context, opts Options) (Txn, error) {
	t := &c.txn
	if t.state.Load() != idle {
		return nil, errStillOpen
	}
	if err := t.begin(ctx, opts); err != nil {
		return nil, err
	}
	return t, nil
}

func (c *client) SetLabel(text string) { c.label = text }

func (c *client) LockName(ctx context.Context, name string, mode NameMode, timeout time.Duration) error {
	return c.owner.LockName(name, mode.inTable(), locktable.Wait{Context: ctx, Timeout: timeout, Label: c.label})
}

func (c *client) UnlockName(name string, mode NameMode) { c.owner.UnlockName(name, mode.inTable()) }

func (m NameMode) inTable() locktable.Mode {
	return [...]locktable.Mode{
		NameUse: locktable.Shared, NameWrite: locktable.Write,
		NameFreeze: locktable.Freeze, NameExclusive: locktable.Exclusive,
	}[m]
}

func (c *client) NameHolder(name string) (uint64, bool) { return c.store.locks.NameHolder(name) }

// saw notes that the client has learned of the commit at ts.
func (c *client) saw(ts uint64) { c.seen = max(c.seen, ts) }

func (c *client) WaitDurable() error {
	if c.seen > c.durable {
		if err := c.store.kv.AwaitWatermark(c.seen); err != nil {
			return err
		}
		c.durable = c.seen
		c.txn.resumed()
	}
	return nil
}

func (c *client) Close() {
	c.txn.Rollback()
	c.owner.ReleaseNames()
	c.store.mu.Lock()
	defer c.store.mu.Unlock()
	delete(c.store.clients, c)
}
