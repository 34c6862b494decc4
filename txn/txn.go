// Package txn is the transaction interface that SQL sees, and the Percolator
// coordinator that implements it on the embedded store.
//
// It knows bytes, never rows. A [Store] is safe for concurrent use. A [Client],
// its [Txn] and their iterators belong to one goroutine at a time.
//
// The package is internal to Percolite and makes no promise to other programs.
package txn

import (
	"context"
	"time"
)

// A Store is a transactional key-value store. Keys and values are never empty,
// and keys that begin with a zero byte belong to the store itself. Its named
// locks hold across all the servers that share it.
type Store interface {
	// Connect returns the handle through which one connection works. The id
	// labels it in reports; the server's own work uses 0.
	Connect(id uint64) Client
	// NewLoader fills a range that no transaction reads or writes yet.
	NewLoader(span Span) (Loader, error)
	// ApproximateSize estimates the bytes that span takes on disk.
	ApproximateSize(span Span) (uint64, error)
	// Report describes the open transactions, their waits and recent deadlocks.
	Report() Report
	// Locks lists the named locks on this server, and up to limit of the others if it has them.
	Locks(limit int) []LockReport

	Membership
	Branches
	Garbage
	Maintenance

	// Close ends background work. Every client must be closed first.
	Close() error
}

// A Client runs one transaction at a time and holds named locks. It is one node
// of the wait-for graph, so a cycle through both kinds of lock is a deadlock too.
type Client interface {
	Begin(ctx context.Context, opts Options) (Txn, error)
	// Prepare makes the open transaction a branch, and leaves the client with none. That must have claimed
	// its branch. On any error but ErrUndetermined the transaction is rolled back.
	Prepare(ctx context.Context, b Branch) error
	// SetLabel says what the client is doing, for reports of its waits.
	SetLabel(text string)
	// TakeWaits returns the lock waits that have ended since the last call.
	TakeWaits() Waits

	// LockName takes a lock that lasts until the matching UnlockName; holds are
	// counted by mode. A client never waits for itself. A negative timeout
	// waits for ever, and zero not at all; either failure is ErrLockTimeout.
	LockName(ctx context.Context, name string, mode NameMode, timeout time.Duration) error
	UnlockName(name string, mode NameMode)
	// NameHolder returns the id of a client that holds name.
	NameHolder(name string) (id uint64, held bool)

	// Count estimates the keys in span, by counting up to limit, which must be 2 or more. It looks at recent
	// commits and at the open transaction's writes, but locks nothing and takes no snapshot for it.
	Count(ctx context.Context, span Span, limit int) (int, error)

	// WaitDurable waits until every commit that this client has seen is durable. It
	// must precede each reply to the user, since a lock may be handed over
	// while the commit of its last holder is still being synced.
	WaitDurable() error
	// Close rolls back any open transaction and releases all named locks.
	Close()
}

// A Txn is one transaction. Slices passed in are copied, and slices returned
// must not be modified. A Txn is unusable after Commit or Rollback.
type Txn interface {
	// StartTS identifies the transaction.
	StartTS() uint64
	// ReadTS is the timestamp that a read with this intent sees. It fixes the
	// snapshot, or the statement's view, if that is not yet fixed.
	ReadTS(intent Intent) uint64
	// SnapshotTS is the timestamp of the snapshot, or zero if it is not yet taken.
	SnapshotTS() uint64

	// BeginStatement opens a statement. It drops the previous statement's view and,
	// at ReadCommitted, the snapshot. Until the next call, a lock wait ends after
	// lockWait with ErrLockTimeout, or with the cause of ctx.
	BeginStatement(ctx context.Context, lockWait time.Duration)
	// EnterStatement suspends the running statement. Until the matching LeaveStatement,
	// BeginStatement opens statements inside it, which see its writes and share its snapshot.
	// An error, which may be ErrStale, is the suspended statement's; nothing is then entered.
	EnterStatement() error
	// LeaveStatement resumes that statement, with the view that it had. Its reads do not see
	// the inner statements' writes, just as they do not see its own.
	LeaveStatement()

	// Get returns the value of key, or nil. Below Serializable it locks nothing.
	// The value is valid until the next call on the transaction or its iterators.
	Get(key []byte, read Read) ([]byte, error)
	// Scan iterates over span. Below Serializable it locks nothing. Writes made
	// while the iterator is open do not disturb it.
	Scan(span Span, reverse bool, read Read) (Iterator, error)

	// GetLocked locks key and then returns its newest value. The lock on an absent
	// key lasts too, but at ReadCommitted only for a Constraint. An optimistic
	// transaction notes the key, to check it at commit, and reads its snapshot.
	GetLocked(key []byte, read Read) ([]byte, error)
	// Search is to Scan what GetLocked is to Get. It locks each row before it yields
	// it and, above ReadCommitted, all the keys that it has passed, present or not.
	Search(Search) (Iterator, error)
	// Unlock says that the statement has no use for a key that it has just had from
	// GetLocked or Search. At ReadCommitted that takes back the lock.
	Unlock(key []byte)
	// Lock locks a key without reading it. With SkipLocked the caller has read it by
	// Get or Scan, and a change since the statement's view is ErrLocked too.
	Lock(key []byte, read Read) error

	RoundTrips

	// Overtaken reports whether a key that the transaction has locked has a commit
	// after its snapshot. It is false if the snapshot is not yet taken.
	Overtaken(key []byte) (bool, error)

	// Put and Delete buffer a write. The caller has locked key, or a key that
	// covers it, as a row does its entries in non-unique indexes. They can
	// still wait, for another transaction's range.
	Put(key, value []byte) error
	Delete(key []byte) error
	// AddChangedRows adds to the weight by which a deadlock's victim is chosen.
	AddChangedRows(n int)
	// Wrote reports whether an earlier statement has written key. It does not disturb an iterator.
	Wrote(key []byte) (bool, error)
	// Journal is nil unless the store is a JournalStore.
	Journal() *Journal
	// HasWrites reports whether a commit would change anything.
	HasWrites() bool

	// Mark names the present state of the write buffer, and RollbackTo returns
	// to it, any number of times. Locks are kept.
	Mark() Mark
	RollbackTo(Mark)

	// Commit returns once the writes are durable and visible to every later
	// read. On any error but ErrUndetermined the transaction is rolled back.
	Commit(ctx context.Context, protocols Protocols) error
	// Rollback cannot be interrupted.
	Rollback()
}

// An Iterator yields keys in order. Key and Value are valid until its next call.
type Iterator interface {
	// Next moves to the first or the following entry. After false, check Err.
	Next() bool
	Key() []byte
	Value() []byte
	Err() error
	Close()
}

// A Search is a scan for a statement that locks. Its Read has an intent, and does not skip.
type Search struct {
	Span    Span
	Reverse bool
	Read    Read
	// LeadsTo is nil if the span holds the rows. Otherwise the search yields the rows that its
	// entries lead to or, if Covering is set, the entries themselves, and may leave the rows unlocked.
	LeadsTo  LeadsTo
	Covering bool
	// Wants, unless nil, reports whether the statement may want a version of a row that another
	// transaction has locked. At ReadCommitted a search waits for no other row. The version may
	// be uncommitted, so Wants must leave no trace of it.
	Wants func(key, value []byte, committed bool) bool
}

// A LeadsTo appends to buf the key that an entry refers to, as that of an index does to its row.
type LeadsTo func(buf, key, value []byte) ([]byte, error)

// A Loader writes entries in ascending key order, outside any transaction and in
// bounded memory. They are durable, and visible to new snapshots, after Finish.
// After Abort or a crash some may remain, so the caller must drop the range.
type Loader interface {
	Add(key, value []byte) error
	Finish() error
	Abort()
}

// A Span is the keys from Start up to, but not including, End, which must not be empty.
type Span struct{ Start, End []byte }

// A Mark is a state of a transaction's writes. Its fields are the store's business.
type Mark struct {
	Writes, Intents      int
	ChangedRows, Journal int64
}

// Options configure a transaction.
type Options struct {
	Optimistic bool
	Isolation  Isolation
	// AsOf, unless zero, makes a read-only transaction at that timestamp.
	AsOf uint64
	// OneStatement promises that the only statement follows at once, so it may read at the start timestamp.
	OneStatement bool
}

// Isolation is an isolation level.
type Isolation uint8

// The isolation levels. At Serializable, Get and Scan protect all that they
// read: by key and range locks, or in optimistic mode by a check at commit.
const (
	RepeatableRead Isolation = iota
	ReadCommitted
	Serializable
)

// Protocols says which shortcuts a commit may take; two-phase needs none.
type Protocols struct{ OnePhase, Async bool }

// A Read says what a read sees and how it meets the locks of others. The zero
// Read is a plain read of the snapshot.
//
// A read sees the writes of the transaction's earlier statements but not those
// of the current one, so that a statement can write what it is scanning.
type Read struct {
	Intent Intent
	Wait   Wait
	// Constraint marks a check of a unique or foreign key. It sees the current
	// statement's writes too, and the newest commit at the time of the call. An
	// optimistic transaction reads its snapshot and checks the read at commit.
	Constraint bool
	// ShareIfPresent makes GetLocked take only a shared lock on a key that has a
	// value, as the duplicate check of an INSERT does.
	ShareIfPresent bool
	Guess          Guess
}

// Intent is the lock that a reader means to take on what it finds.
type Intent uint8

// Plain reads see the snapshot. With another intent, Get is for a key that the lock on another
// covers, and sees what that one's read did. With SkipLocked, Get and Scan see the statement's
// view: the newest commit when the statement first needed one, or in optimistic mode the snapshot.
const (
	Plain Intent = iota
	ForShare
	ForUpdate
)

// Wait says what to do about a lock that another transaction holds.
type Wait uint8

// Both NoWait and SkipLocked fail with ErrLocked. A statement that skips locks no
// ranges: it finds its rows by Get and Scan, and takes them by Lock.
const (
	WaitInLine Wait = iota
	NoWait
	SkipLocked
)

// NameMode is the mode of a named lock.
type NameMode uint8

// NameUse conflicts only with NameExclusive. NameWrite and NameFreeze also
// conflict with each other, but not with themselves.
const (
	NameUse       NameMode = iota // reads the object
	NameWrite                     // changes its contents
	NameFreeze                    // keeps its contents from changing
	NameExclusive                 // redefines it, or owns it alone
)
