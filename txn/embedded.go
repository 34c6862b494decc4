package txn

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/percolite/percolite/kv"
	"github.com/percolite/percolite/kv/locktable"
	"github.com/percolite/percolite/kv/span"
	"github.com/percolite/percolite/txn/budget"
)

// The values that a Config's zero fields stand for. The embedded store has no default for the total.
const (
	DefaultTotalSizeLimit = 1 << 30
	DefaultEntrySizeLimit = 64 << 20
)

// maxEntrySize keeps a batch well below the 4 GiB at which Pebble gives up.
const maxEntrySize = 1 << 30

// Config configures an embedded store.
type Config struct {
	// Dir is the data directory. With InMemory it is unused, and nothing outlives Close.
	Dir      string
	InMemory bool
	// CacheSize bounds the caches and memtables, which fill on demand. Zero chooses by the machine.
	CacheSize int64
	// Budget is where transactions reserve memory. If it is nil, they share one of the default size.
	Budget *budget.Budget
	// TotalSizeLimit bounds the bytes that a transaction writes, EntrySizeLimit those
	// of one key and value, and EntryCountLimit, unless zero, the number of its keys.
	TotalSizeLimit, EntrySizeLimit, EntryCountLimit int64
	Logger                                          *slog.Logger
	// KeySizeLimit, unless zero, bounds the keys of a WriteBuffer.
	KeySizeLimit int
	// MaxOpenFiles bounds the data files that are kept open. Zero means a thousand.
	MaxOpenFiles int
	// Offline leaves an existing directory as it is: recovery and commits happen in memory.
	Offline bool
	// CopyOf, if set, makes the new store begin as a copy of that one.
	CopyOf *Embedded
	// LockPrefix, unless nil, returns the length of the part of a key that names its index. Locks
	// with different prefixes seldom share a mutex. No span that is locked may leave its prefix.
	LockPrefix func(key []byte) int
	// Transient covers the keys that need not survive a crash. A small commit that
	// only writes them, or drops ranges of them, waits for no sync.
	Transient Span
	// Observer may be nil.
	Observer Observer

	// FS and Clock stand in for the disk and the time in tests.
	FS    vfs.FS
	Clock func() time.Time

	// memoryLimit keeps a transaction that cannot spill from ending the process.
	memoryLimit int64
}

// tuning is what only this package's tests change, to reach every path with little data.
type tuning struct {
	onePhase, async, batch batchLimit
	lockTTL                time.Duration
	maxShortValue          int
	// spillWrites and spillLocks are the most memory that one transaction has for each. Zero chooses by the budget.
	spillWrites, spillLocks int64
	mergeWidth              int
	// maxRanges is how many range locks one transaction has before they are joined.
	maxRanges int
	// journalChunk is how much of a journal is kept in memory.
	journalChunk int
	// ascentsPerLook keeps the cost of gaps small where inserts ascend between many rows.
	ascentsPerLook int
	// pause, if set, is called at each step, and says whether to abandon a commit there.
	pause func(at step, startTS uint64) (abandon bool)
}

func defaultTuning() tuning {
	return tuning{
		onePhase: batchLimit{keys: 64 << 10, bytes: 4 << 20},
		async:    batchLimit{keys: 256, bytes: 4 << 20},
		batch:    batchLimit{keys: 1024, bytes: 256 << 10},
		lockTTL:  3 * time.Second,

		mergeWidth:     32,
		journalChunk:   budget.Unreserved,
		ascentsPerLook: 8,
	}
}

// Embedded is the Store that runs in this process, on package kv.
type Embedded struct {
	soleMember
	cfg    Config
	tuning tuning
	kv     *kv.Store
	locks  *locktable.Table
	// background counts the goroutines that are committing secondaries.
	background sync.WaitGroup

	// mu guards the rest, and comes before a client's.
	mu         sync.Mutex
	clients    map[*client]struct{}
	branches   map[string]*branch
	collection Collection
}

var _ Store = (*Embedded)(nil)

// Open opens or creates an embedded store, and finishes or undoes every commit that
// a crash interrupted. It changes nothing in a directory that is in use, is not a
// data directory, or has a newer format.
func Open(cfg Config) (*Embedded, error) { return open(cfg, defaultTuning()) }

func open(cfg Config, tuning tuning) (*Embedded, error) {
	cfg, err := cfg.withDefaults()
	if err != nil {
		return nil, err
	}
	tuning.spillWrites = cmp.Or(tuning.spillWrites, min(max(cfg.Budget.Limit()/8, 64<<20), 256<<20))
	tuning.spillLocks = cmp.Or(tuning.spillLocks, tuning.spillWrites/2)
	tuning.maxRanges = cmp.Or(tuning.maxRanges, int(tuning.spillLocks/rangeOverhead))
	opts := kv.Options{
		Dir: cfg.Dir, FS: cfg.FS, Clock: cfg.Clock, Logger: cfg.Logger, CacheSize: cfg.CacheSize,
		MaxShortValue: tuning.maxShortValue, MaxOpenFiles: cfg.MaxOpenFiles, Offline: cfg.Offline,
	}
	if cfg.CopyOf != nil {
		opts.CopyOf, cfg.CopyOf = cfg.CopyOf.kv, nil
	}
	if cfg.Observer != nil {
		opts.LatchWaited = cfg.Observer.WaitedForLatch
	}
	store, err := kv.Open(opts)
	if err != nil {
		return nil, err
	}
	e := &Embedded{cfg: cfg, tuning: tuning, kv: store, locks: locktable.New(cfg.Clock), clients: map[*client]struct{}{}}
	e.self.ID = store.Watermark() // any run that has stored something has moved it
	e.locks.Observer = cfg.Observer
	if cfg.LockPrefix != nil {
		e.locks.Prefix = cfg.LockPrefix
	}
	// The crash ended every coordinator, so no lock needs time to expire.
	if err := e.ResolveLocksBefore(kv.Latest); err != nil {
		return nil, errors.Join(fmt.Errorf("recovering data directory %s: %w", cfg.Dir, err), store.Close())
	}
	if err := e.restoreBranches(); err != nil {
		return nil, errors.Join(fmt.Errorf("recovering data directory %s: %w", cfg.Dir, err), e.Close())
	}
	return e, nil
}

func (cfg Config) withDefaults() (Config, error) {
	if cfg.InMemory {
		cfg.Dir, cfg.FS = "memory", vfs.NewMem()
	}
	if cfg.Dir == "" {
		return cfg, errors.New("no data directory was given")
	}
	if min(cfg.CacheSize, cfg.TotalSizeLimit, cfg.EntrySizeLimit, cfg.EntryCountLimit) < 0 {
		return cfg, errors.New("the cache size and the transaction limits must not be negative")
	}
	if cfg.EntrySizeLimit > maxEntrySize {
		return cfg, fmt.Errorf("the entry size limit must not be over %d", maxEntrySize)
	}
	if cfg.Clock == nil {
		cfg.Clock = time.Now
	}
	cfg.FS = cmp.Or(cfg.FS, vfs.Default)
	cfg.Logger = cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler))
	cfg.CacheSize = cmp.Or(cfg.CacheSize, defaultCacheSize(cfg.InMemory))
	cfg.Budget = cmp.Or(cfg.Budget, NewBudget(cfg.CacheSize))
	cfg.EntrySizeLimit = cmp.Or(cfg.EntrySizeLimit, DefaultEntrySizeLimit)
	return cfg, nil
}

// Close implements Store.
func (e *Embedded) Close() error {
	e.closeBranches()
	e.background.Wait()
	return e.kv.Close()
}

// KV returns the store underneath, for the collector and the offline tools.
func (e *Embedded) KV() *kv.Store { return e.kv }

// NewLoader implements Store. The entries are older than any commit, so a snapshot
// sees them whenever it was taken.
func (e *Embedded) NewLoader(sp Span) (Loader, error) {
	if len(sp.End) == 0 {
		return nil, errEmpty
	}
	loader := e.kv.NewLoader(span.Span(sp))
	loader.Transient = span.Span(e.cfg.Transient).Covers(span.Span(sp))
	return loader, nil
}

// ApproximateSize implements Store.
func (e *Embedded) ApproximateSize(sp Span) (uint64, error) {
	return e.kv.ApproximateSize(span.Span(sp))
}

// Report implements Store.
func (e *Embedded) Report() Report {
	r := Report{Transactions: e.reportTransactions(), Waits: waitReports(e.locks.Edges())}
	for _, d := range e.locks.Deadlocks() {
		r.Deadlocks = append(r.Deadlocks, DeadlockReport{d.ID, d.At, d.VictimID, waitReports(d.Cycle)})
	}
	return r
}

func (e *Embedded) reportTransactions() []TxnReport {
	defer e.holdClients()()
	var reports []TxnReport
	for c := range e.clients {
		t := &c.txn
		if state := t.state.Load(); state != idle {
			reports = append(reports, TxnReport{
				ClientID: c.id, StartTS: t.startTS, ReadTS: t.snapshot.Load(), Options: t.opts,
				Committing: state == committing,
				BufferKeys: int(t.bufferKeys.Load()), BufferBytes: t.bufferBytes.Load(),
				ChangedRows: int(c.owner.ChangedRows.Load()), LocksHeld: c.owner.LocksHeld(),
			})
		}
	}
	slices.SortFunc(reports, func(a, b TxnReport) int { return cmp.Compare(a.StartTS, b.StartTS) })
	return reports
}

func waitReports(edges []locktable.Edge) []WaitReport {
	var waits []WaitReport
	for _, edge := range edges {
		waits = append(waits, WaitReport(edge))
	}
	return waits
}
