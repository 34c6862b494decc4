package txn

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/percolite/percolite/kv"
	"github.com/percolite/percolite/kv/run"
	"github.com/percolite/percolite/kv/span"
	"github.com/percolite/percolite/txn/budget"
)

// The states of a transaction. Only its own goroutine moves it between them, except
// that the collector may move it from running to aborted.
const (
	idle uint32 = iota
	running
	committing
	aborted
	prepared
)

// defaultLockWait holds until the first BeginStatement.
const defaultLockWait = 50 * time.Second

// A transaction is the embedded Txn. Until it commits, nothing of it can outlast
// a crash: its writes are its own, and its locks in the lock table.
type transaction struct {
	store  *Embedded
	client *client

	// These are set under the client's mutex, for the safe point and for reports.
	opts    Options
	startTS uint64
	floorTS uint64 // no read of the transaction is below it

	state                   atomic.Uint32
	snapshot                atomic.Uint64 // zero until taken
	bufferKeys, bufferBytes atomic.Int64

	writes      writeSet
	writeMemory budget.Account
	journal     Journal
	pacer       kv.Pacer
	// lockBytes is about what its key locks take in memory. lockFile, unless nil, has the others.
	lockBytes  int64
	lockMemory budget.Account
	lockFile   *run.File
	newRanges  int // see limitRanges

	statement statement
	// suspended are the statements outside it, outermost first.
	suspended     []statement
	readSet       readSet
	iterators     []Iterator // those still open
	spareOverlays []*overlay
	// lastLocked is a key known to be locked exclusively. A write usually follows its lock.
	lastLocked []byte
	// unused counts the latest key locks on which nothing relies yet, so that they can be taken back.
	unused  int
	gaps    [4]gap
	lastGap int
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

func (t *transaction) begin(ctx context.Context, opts Options) error {
	if opts.AsOf != 0 {
		opts = Options{AsOf: opts.AsOf}
	}
	if err := t.store.register(t, opts); err != nil {
		return err
	}
	t.client.owner.StartTS.Store(t.startTS)
	t.statement = statement{ctx: ctx, lockWait: defaultLockWait}
	if t.writes.recent == nil {
		t.writes.takeRecent()
	}
	t.client.saw(opts.AsOf)
	if opts.Optimistic || opts.AsOf != 0 {
		if err := t.client.WaitDurable(); err != nil {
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
	// WaitDurable before the reply reports the error.
	_ = t.client.WaitDurable()
	ts := t.store.kv.Watermark()
	t.client.durable = ts
	return ts
}

func (t *transaction) BeginStatement(ctx context.Context, lockWait time.Duration) {
	t.endStatement()
	t.statement = statement{ctx: ctx, lockWait: lockWait, writes: t.writes.len(), intents: t.readSet.len()}
	t.readSet.marked = t.readSet.len()
	if t.pessimistic() && t.opts.Isolation == ReadCommitted && len(t.suspended) == 0 {
		t.snapshot.Store(0)
	}
}

// endStatement keeps the intents of a statement that only read.
func (t *transaction) endStatement() {
	if t.writes.len() == t.statement.writes {
		t.readSet.keepFrom(t.statement.intents)
	}
}

func (t *transaction) EnterStatement() error {
	t.suspended = append(t.suspended, t.statement)
	t.statement.writes, t.statement.intents, t.statement.view = t.writes.len(), t.readSet.len(), 0
	return nil
}

func (t *transaction) LeaveStatement() {
	last := len(t.suspended) - 1
	if last < 0 {
		return // the transaction has ended
	}
	t.endStatement()
	t.statement, t.suspended = t.suspended[last], t.suspended[:last]
	t.statement.writes = min(t.statement.writes, t.writes.len())
	t.statement.intents = min(t.statement.intents, t.readSet.len())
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
	keys, bytes := t.writes.size()
	if err := t.store.cfg.checkLimits(keys, bytes, t.writes.recent, key, value); err != nil {
		return err
	}
	if err := t.makeRoomForWrite(len(key) + len(value)); err != nil {
		return err
	}
	// Even a key that another lock covers is locked, so that range locks meet it.
	if t.pessimistic() {
		if err := t.keepInTable(key, WaitInLine); err != nil {
			return err
		}
	} else {
		t.readSet.forgetWritten(key)
	}
	t.unused = 0
	t.writes.put(key, value)
	t.publishSize()
	t.pacer.Step(t.store.kv)
	return nil
}

// keyOverhead is about what a key costs beside its bytes: where it cannot spill.
const keyOverhead = 160

// checkLimits judges one more write by a transaction that has written this much, lately into b.
func (cfg *Config) checkLimits(keys int, bytes int64, b *buffer, key, value []byte) error {
	size := int64(len(key) + len(value))
	switch total, count := bytes+size, int64(keys)+1; {
	case !allKeys.Contains(key) || len(key) == 0:
		return errEmpty
	case size > cfg.EntrySizeLimit:
		return &LimitError{EntrySizeLimit, size, cfg.EntrySizeLimit}
	case cfg.TotalSizeLimit > 0 && total > cfg.TotalSizeLimit:
		return &LimitError{TotalSizeLimit, total, cfg.TotalSizeLimit}
	case cfg.memoryLimit > 0 && total+count*keyOverhead > cfg.memoryLimit:
		return &LimitError{MemoryLimit, total + count*keyOverhead, cfg.memoryLimit}
	case cfg.EntryCountLimit > 0 && count > cfg.EntryCountLimit && !b.has(key):
		return &LimitError{EntryCountLimit, count, cfg.EntryCountLimit}
	}
	return nil
}

func (t *transaction) publishSize() {
	keys, bytes := t.writes.size()
	t.bufferKeys.Store(int64(keys))
	t.bufferBytes.Store(bytes)
}

func (t *transaction) AddChangedRows(n int) { t.client.owner.ChangedRows.Add(int64(n)) }

func (t *transaction) HasWrites() bool { return t.writes.len() > 0 || !t.journal.entry.IsEmpty() }

func (t *transaction) Mark() Mark {
	t.readSet.marked = t.readSet.len()
	return Mark{t.writes.len(), t.readSet.len(), t.client.owner.ChangedRows.Load(), t.journal.Size()}
}

func (t *transaction) RollbackTo(mark Mark) {
	if t.state.Load() == idle || mark.Writes > t.writes.len() || mark.Intents > t.readSet.len() {
		return // an earlier rollback, or the end of the transaction, has gone further back
	}
	t.writes.truncate(mark.Writes)
	t.journal.truncate(mark.Journal)
	t.readSet.truncate(mark.Intents)
	t.client.owner.ChangedRows.Store(mark.ChangedRows)
	t.statement.writes = min(t.statement.writes, mark.Writes)
	t.statement.intents = min(t.statement.intents, t.readSet.len())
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

	t.releaseMemory()
	t.journal.reset()
	t.publishSize()
	for i := range t.gaps {
		t.gaps[i].Span = span.Span{} // a load can fill one behind the back of its watch
	}
	t.readSet.reset()
	t.newRanges, t.pacer = 0, kv.Pacer{}
	t.statement, t.suspended, t.unused = statement{}, nil, 0
	t.lastLocked = reuse(t.lastLocked)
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
