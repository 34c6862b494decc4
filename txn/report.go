package txn

import (
	"time"

	"github.com/percolite/percolite/kv/locktable"
)

// A Report is a picture of a store's transactions, for people to look at.
type Report struct {
	Transactions []TxnReport
	Waits        []WaitReport
	// Deadlocks holds the most recent ones, oldest first.
	Deadlocks []DeadlockReport
}

// A TxnReport describes one open transaction.
type TxnReport struct {
	ClientID    uint64
	StartTS     uint64
	ReadTS      uint64 // zero until the snapshot is taken
	Options     Options
	Committing  bool
	BufferKeys  int
	BufferBytes int64
	ChangedRows int
	LocksHeld   int // keys and ranges
}

// A WaitReport is one edge of the wait-for graph. A start timestamp is zero for
// a client outside a transaction.
type WaitReport struct {
	WaiterID, WaiterStartTS uint64
	HolderID, HolderStartTS uint64
	// WaiterLabel is what the waiter last passed to SetLabel.
	WaiterLabel string
	// Key is the key waited for, or with End a range; nil for a named lock.
	Key, End []byte
	Name     string
	Since    time.Time
	Mode     LockMode
}

// A DeadlockReport is a cycle of waits, and the client that was failed to end it.
type DeadlockReport struct {
	ID       uint64
	At       time.Time
	VictimID uint64
	Cycle    []WaitReport
}

// A LockReport is one lock that has been granted.
type LockReport = locktable.Held

// Waits sums up the lock waits of one client.
type Waits = locktable.Waited

// A LockMode is the strength of a lock in a report. The lock on a name has that of its NameMode.
type LockMode = locktable.Mode

// The modes of locks.
const (
	LockShared    = locktable.Shared
	LockWrite     = locktable.Write
	LockFreeze    = locktable.Freeze
	LockExclusive = locktable.Exclusive
)

// Locks implements Store.
func (e *Embedded) Locks(limit int) []LockReport { return e.locks.Held(limit) }

func (c *client) TakeWaits() Waits { return c.owner.TakeWaits() }
