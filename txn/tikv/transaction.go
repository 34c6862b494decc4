package tikv

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/tikv/client-go/v2/txnkv"

	"github.com/percolite/percolite/kv/span"
	"github.com/percolite/percolite/txn"
)

// The states of a transaction. The collector may move it from running to aborted.
const (
	running uint32 = iota
	committing
	aborted
	ended
)

// defaultLockWait holds until the first BeginStatement.
const defaultLockWait = 50 * time.Second

// A transaction keeps its writes in our own buffer, which can show a statement the state
// at its start. client-go's transaction holds the locks, and gets the writes at the commit.
type transaction struct {
	store   *store
	client  *client
	opts    txn.Options
	startTS uint64

	// Reports read these.
	state                              atomic.Uint32
	snapshot                           atomic.Uint64 // zero until taken
	bufferKeys, bufferBytes, locksHeld atomic.Int64
	waiting                            atomic.Pointer[txn.WaitReport]

	// recent, unless zero, is a timestamp that can stand for a fresh one.
	recent uint64
	// broken is set if a timestamp was not to be had where no error could be returned.
	broken error

	// remote must be made at startTS, not at the first lock: client-go gives a lock its own
	// age plus 20 seconds to live, and TiKV counts that from startTS.
	remote *txnkv.KVTxn
	// prewritten is set by Prepare, after which the locks are not remote's to remove.
	prewritten bool
	// lockTS is the for-update timestamp. It must rise before the next lock if mustRaise is set.
	lockTS    uint64
	mustRaise bool
	// known holds the keys that are locked or, in optimistic mode, were read in place of that.
	known map[string]*version

	buffer    txn.WriteBuffer
	intents   []intent
	reads     span.Set // all that was read of the snapshot at Serializable
	statement statement
	// suspended are the statements outside it, outermost first.
	suspended []statement
}

// A version is the value that a key has had since some time, or nil.
type version struct {
	value []byte
	since uint64
	// overtaken is set once the value has been found to differ from the snapshot's, and matched if not.
	overtaken, matched bool
}

// A statement is what BeginStatement resets.
type statement struct {
	ctx      context.Context
	lockWait time.Duration
	// writes and intents are the lengths of the buffer and of the intents at its start.
	writes, intents int
	// view is what its locking reads see, and is zero until one needs it.
	view uint64
	// These hold what was read ahead.
	fetched map[readKey][]byte
	pages   map[pageKey]*[]entry
	deferral
}

var _ txn.Txn = (*transaction)(nil)

func newTransaction(ctx context.Context, c *client, opts txn.Options, remote *txnkv.KVTxn) *transaction {
	startTS := remote.StartTS()
	t := &transaction{
		store: c.store, client: c, opts: opts, startTS: startTS, lockTS: startTS, remote: remote,
		known: map[string]*version{}, buffer: txn.NewWriteBuffer(&c.store.cfg),
		statement: statement{ctx: ctx, lockWait: defaultLockWait},
	}
	if !t.pessimistic() {
		t.snapshot.Store(t.floor())
	} else if opts.OneStatement {
		t.recent = startTS
	}
	return t
}

// floor is the lowest timestamp at which the transaction reads.
func (t *transaction) floor() uint64 { return cmp.Or(t.opts.AsOf, t.startTS) }

func (t *transaction) pessimistic() bool { return !t.opts.Optimistic && t.opts.AsOf == 0 }

func (t *transaction) StartTS() uint64 { return t.startTS }

func (t *transaction) SnapshotTS() uint64 { return t.snapshot.Load() }

func (t *transaction) ReadTS(intent txn.Intent) uint64 {
	ts, err := t.readTS(intent)
	if err != nil {
		t.broken = err
		return t.startTS
	}
	return ts
}

func (t *transaction) readTS(intent txn.Intent) (ts uint64, err error) {
	if t.pessimistic() && intent != txn.Plain {
		if t.statement.view == 0 {
			t.statement.view, err = t.now()
		}
		return t.statement.view, err
	}
	if ts = t.snapshot.Load(); ts == 0 {
		ts, err = t.now()
		t.snapshot.Store(ts)
	}
	return ts, err
}

// now returns a timestamp that sees every commit acknowledged before the statement
// arrived, and all that the transaction has seen. It is zero after an error.
func (t *transaction) now() (uint64, error) {
	if t.recent != 0 {
		return t.recent, nil
	}
	ts, err := t.store.leasedTimestamp(t.statement.ctx)
	if err != nil {
		return 0, err
	}
	return ts, nil
}

func (t *transaction) BeginStatement(ctx context.Context, lockWait time.Duration) {
	t.endStatement()
	last := &t.statement
	next := statement{ctx: ctx, lockWait: lockWait, writes: t.buffer.Len(), intents: len(t.intents)}
	if last.stale {
		next.reruns, t.recent = last.reruns+1, 0
	}
	t.statement = next
	if t.pessimistic() && t.opts.Isolation == txn.ReadCommitted && len(t.suspended) == 0 {
		t.snapshot.Store(0)
	}
}

// endStatement keeps the intents of a statement that only read.
func (t *transaction) endStatement() {
	if t.buffer.Len() == t.statement.writes {
		keepLockingReads(t.intents[t.statement.intents:])
	}
}

// EnterStatement first checks the outer statement's assumptions, so that the inner one builds on facts.
func (t *transaction) EnterStatement() error {
	deferring := t.statement.deferring
	err := t.Confirm(nil)
	t.statement.deferring = deferring
	if err != nil {
		return err
	}
	outer := t.statement
	t.suspended = append(t.suspended, outer)
	t.statement = statement{ctx: outer.ctx, lockWait: outer.lockWait, writes: t.buffer.Len(), intents: len(t.intents)}
	t.recent = 0
	return nil
}

func (t *transaction) LeaveStatement() {
	t.endStatement()
	last := len(t.suspended) - 1
	t.statement, t.suspended = t.suspended[last], t.suspended[:last]
	t.statement.writes = min(t.statement.writes, t.buffer.Len())
	t.statement.intents = min(t.statement.intents, len(t.intents))
}

// usable returns the error with which every call on the transaction must fail, if any.
func (t *transaction) usable() error {
	switch t.state.Load() {
	case aborted:
		return txn.ErrSnapshotTooOld
	case ended:
		return errEnded
	}
	return t.broken
}

func (t *transaction) writable() error {
	if t.opts.AsOf != 0 {
		return txn.ErrReadOnly
	}
	return t.usable()
}

func (t *transaction) Put(key, value []byte) error {
	if len(value) == 0 {
		return errEmpty
	}
	return t.write(key, value)
}

func (t *transaction) Delete(key []byte) error { return t.write(key, nil) }

func (t *transaction) write(key, value []byte) error {
	if err := t.writable(); err != nil {
		return err
	}
	defer t.publishSize()
	return t.buffer.Write(key, value)
}

func (t *transaction) publishSize() {
	keys, bytes := t.buffer.Size()
	t.bufferKeys.Store(int64(keys))
	t.bufferBytes.Store(bytes)
}

func (t *transaction) AddChangedRows(n int) { t.client.owner.ChangedRows.Add(int64(n)) }

func (t *transaction) Journal() *txn.Journal { return nil }

func (t *transaction) HasWrites() bool { return t.buffer.Len() > 0 }

func (t *transaction) Mark() txn.Mark {
	return txn.Mark{Writes: t.buffer.Len(), Intents: len(t.intents), ChangedRows: t.client.owner.ChangedRows.Load()}
}

func (t *transaction) RollbackTo(mark txn.Mark) {
	if mark.Writes > t.buffer.Len() || mark.Intents > len(t.intents) || t.state.Load() == ended {
		return // an earlier rollback, or the end of the transaction, has gone further back
	}
	t.buffer.Truncate(mark.Writes)
	t.intents = truncateIntents(t.intents, mark.Intents)
	t.client.owner.ChangedRows.Store(mark.ChangedRows)
	t.statement.writes = min(t.statement.writes, mark.Writes)
	t.statement.intents = min(t.statement.intents, len(t.intents))
	t.publishSize()
}

func (t *transaction) Rollback() {
	if t.state.Swap(ended) == ended {
		return
	}
	if t.remote.Valid() && !t.prewritten {
		_ = t.remote.Rollback() // locks that it cannot remove expire
	}
	t.client.owner.ChangedRows.Store(0)
	t.client.owner.StartTS.Store(0)
	t.client.txn.Store(nil)
}

// explain words an error of client-go as the interface does.
func (t *transaction) explain(err error) error {
	if cause := context.Cause(t.statement.ctx); err != nil && cause != nil && !errors.Is(err, txn.ErrDeadlock) {
		return cause
	}
	return translate(err)
}
