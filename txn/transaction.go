package txn

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/percolite/percolite/kv"
)

// The states of a transaction. Only its own goroutine moves it between them, except
// that the collector may move it from running to aborted.
const (
	idle uint32 = iota
	running
	committing
	aborted
)

// defaultLockWait holds until the first BeginStatement.
const defaultLockWait = 50 * time.Second

// A transaction is the embedded Txn. Until it commits, nothing of it is on disk: its
// writes are in its buffer, and its locks in the lock table.
type transaction struct {
	store  *Embedded
	client *client

	// These are set under the store's mutex, for the safe point and for reports.
	opts    Options
	startTS uint64
	floorTS uint64 // no read of the transaction is below it

	state                   atomic.Uint32
	snapshot                atomic.Uint64 // zero until taken
	bufferKeys, bufferBytes atomic.Int64

	// bufferMu is held to change the buffer, and by other transactions to read it.
	bufferMu sync.Mutex
	buffer   *buffer

	statement statement
	marks     []savedState
	readSet   readSet
	iterators []Iterator // those still open
	// lastLocked is a key known to be locked exclusively. A write usually follows its lock.
	lastLocked []byte
	// unused counts the latest key locks on which nothing relies yet, so that they can be taken back.
	unused int
	// values are lent to callers in turn, so that one read's value can be the next one's key.
	values [2][]byte
	batch  []kv.Mutation // scratch space for a commit
}

// A statement is what BeginStatement resets.
type statement struct {
	ctx      context.Context
	lockWait time.Duration
	// writes and intents are the lengths of the buffer and of the read set at its start.
	writes, intents int

	// view is what it reads with an intent but without a lock, and is zero until it does.
	view uint64
}

type savedState struct {
	writes, intents int
	changedRows     int64
}

func (t *transaction) begin(ctx context.Context, opts Options) error {
	if opts.AsOf != 0 {
		opts = Options{AsOf: opts.AsOf}
	}
	if err := t.store.register(t, opts); err != nil {
		return err
	}
	t.client.owner.StartTS.Store(t.startTS)
	t.statement = statement{ctx: ctx, lockWait: defaultLockWait}
	if t.buffer == nil {
		t.buffer = newBuffer()
	}
	t.client.saw(opts.AsOf)
	if opts.Optimistic || opts.AsOf != 0 {
		if err := t.client.Settle(); err != nil {
			t.Rollback()
			return err
		}
		t.ReadTS(Plain)
	}
	return nil
}

func (t *transaction) StartTS() uint64 { return t.startTS }

func (t *transaction) SnapshotTS() uint64 { return t.snapshot.Load() }

// pessimistic reports whether the transaction locks as it goes.
func (t *transaction) pessimistic() bool { return !t.opts.Optimistic && t.opts.AsOf == 0 }

func (t *transaction) ReadTS(intent Intent) uint64 {
	if t.pessimistic() && (intent != Plain || t.opts.Isolation == Serializable) {
		return t.view()
	}
	ts := t.snapshot.Load()
	if ts == 0 {
		if ts = t.opts.AsOf; ts == 0 {
			ts = t.newestDurable()
		}
		t.snapshot.Store(ts)
	}
	return ts
}

func (t *transaction) view() uint64 {
	if t.statement.view == 0 {
		t.statement.view = t.newestDurable()
	}
	return t.statement.view
}

// newestDurable returns the watermark, once that covers all that the client has seen.
func (t *transaction) newestDurable() uint64 {
	// After a failure of the log the watermark is still safe to read at, and the
	// Settle before the reply reports the error.
	_ = t.client.Settle()
	ts := t.store.kv.Watermark()
	t.client.settled = ts
	return ts
}

func (t *transaction) BeginStatement(ctx context.Context, lockWait time.Duration) {
	if t.buffer.len() == t.statement.writes {
		t.readSet.keepFrom(t.statement.intents)
	}
	t.statement = statement{ctx: ctx, lockWait: lockWait, writes: t.buffer.len(), intents: len(t.readSet.intents)}
	if t.pessimistic() && t.opts.Isolation == ReadCommitted {
		t.snapshot.Store(0)
	}
}

// usable returns the error with which every call on the transaction must fail, if any.
func (t *transaction) usable() error {
	switch t.state.Load() {
	case running:
		return nil
	case aborted:
		return ErrSnapshotTooOld
	}
	return errEnded
}

func (t *transaction) writable() error {
	if t.opts.AsOf != 0 {
		return ErrReadOnly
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
	if err := t.buffer.checkLimits(&t.store.cfg, key, value); err != nil {
		return err
	}
	// Even a key that another lock settles is locked, so that range locks meet it.
	if t.pessimistic() {
		if err := t.lockInTable(key, ForUpdate, WaitInLine); err != nil {
			return err
		}
	}
	t.unused = 0
	t.bufferMu.Lock()
	t.buffer.put(key, value)
	t.bufferMu.Unlock()
	t.publishSize()
	return nil
}

// keyOverhead is about what a key costs beside its bytes: in the buffer, the lock table and the mirror of locks.
const keyOverhead = 160

func (b *buffer) checkLimits(cfg *Config, key, value []byte) error {
	size := int64(len(key) + len(value))
	switch total, count := b.bytes+size, int64(b.keys)+1; {
	case len(key) == 0:
		return errEmpty
	case size > cfg.EntrySizeLimit:
		return &LimitError{EntrySizeLimit, size, cfg.EntrySizeLimit}
	case total > cfg.TotalSizeLimit:
		return &LimitError{TotalSizeLimit, total, cfg.TotalSizeLimit}
	case cfg.memoryLimit > 0 && total+count*keyOverhead > cfg.memoryLimit:
		return &LimitError{MemoryLimit, total + count*keyOverhead, cfg.memoryLimit}
	case cfg.EntryCountLimit > 0 && count > cfg.EntryCountLimit && !b.has(key):
		return &LimitError{EntryCountLimit, count, cfg.EntryCountLimit}
	}
	return nil
}

func (t *transaction) publishSize() {
	t.bufferKeys.Store(int64(t.buffer.keys))
	t.bufferBytes.Store(t.buffer.bytes)
}

func (t *transaction) AddChangedRows(n int) { t.client.owner.ChangedRows.Add(int64(n)) }

func (t *transaction) HasWrites() bool { return t.buffer.keys > 0 }

func (t *transaction) Mark() Mark {
	now := savedState{t.buffer.len(), len(t.readSet.intents), t.client.owner.ChangedRows.Load()}
	if n := len(t.marks); n == 0 || t.marks[n-1] != now {
		t.marks = append(t.marks, now)
	}
	return Mark(len(t.marks) - 1)
}

func (t *transaction) RollbackTo(mark Mark) {
	if int(mark) >= len(t.marks) {
		return // an earlier rollback, or the end of the transaction, has gone further back
	}
	saved := t.marks[mark]
	t.marks = t.marks[:mark+1]
	t.bufferMu.Lock()
	t.buffer.truncate(saved.writes)
	t.bufferMu.Unlock()
	t.readSet.truncate(saved.intents)
	t.client.owner.ChangedRows.Store(saved.changedRows)
	t.statement.writes = min(t.statement.writes, saved.writes)
	t.statement.intents = min(t.statement.intents, len(t.readSet.intents))
	t.publishSize()
}

func (t *transaction) Rollback() {
	if t.state.Load() != idle {
		t.end()
	}
}

// end releases all that the transaction holds, and readies it for the next Begin.
func (t *transaction) end() {
	t.closeIterators()
	owner := t.client.owner
	owner.Release()
	owner.StartTS.Store(0)
	owner.ChangedRows.Store(0)
	t.state.Store(idle)
	t.snapshot.Store(0)

	t.bufferMu.Lock()
	t.buffer.reset()
	t.bufferMu.Unlock()
	t.publishSize()
	t.readSet = readSet{}
	t.statement, t.unused = statement{}, 0
	t.marks, t.lastLocked = reuse(t.marks), reuse(t.lastLocked)
	t.values = [2][]byte{reuse(t.values[0]), reuse(t.values[1])}
	clear(t.batch)
	t.batch = reuse(t.batch)
}

// reuse empties s, but lets go of it if it is too large for an idle client to keep.
func reuse[T any](s []T) []T {
	const maxKept = 2048
	if cap(s) > maxKept {
		return nil
	}
	return s[:0]
}
