package txn

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"time"
)

// MaxServers is how many servers can share a Cluster.
const MaxServers = 256

// A Cluster is a Store that several servers share. Its named locks hold across all of them.
//
// Each server is a member under a lease, and neither reads nor commits at a timestamp
// that its lease does not cover. The others evict a member whose lease has run out,
// so whatever they do without it comes after all that it did.
type Cluster interface {
	Store
	// Self is this server, and Members are all that have not left or been evicted.
	Self() Member
	Members() ([]Member, error)
	// Departures is signalled after another member has left or been evicted.
	Departures() <-chan struct{}
	// Evicted is closed once this server has been. From then on the store refuses all work.
	Evicted() <-chan struct{}

	// A subject is stored state of which each server keeps a copy in memory. Follow
	// calls load at once, and again after each Change by another server.
	Follow(ctx context.Context, subject string, load func(context.Context) error) error
	// Change calls change, which must update both the store and this server's copy,
	// while that copy is current and nobody else changes the subject. It returns when
	// every member has loaded the result.
	Change(ctx context.Context, subject string, change func() error) error

	// CollectVersions raises the safe point, as far as all members' transactions allow,
	// and has the store drop the versions that it hides. It aborts a transaction in the
	// way that is older than maxWait. On all members but one it returns ErrNotCollector.
	CollectVersions(ctx context.Context, lifeTime, maxWait time.Duration) error
	// LastCollection describes the last CollectVersions of any member.
	LastCollection() Collection
	// RemoveSpan deletes all versions of the keys in span.
	RemoveSpan(ctx context.Context, span Span) error

	// RegionErrors counts, by kind, the requests that reached a wrong or unready region.
	RegionErrors() map[string]uint64
}

// A Member is a server of a Cluster.
type Member struct {
	// ID is never used again. Slot is below MaxServers, and no other present member has it.
	ID   uint64
	Slot int
}

// A Collection is the outcome of CollectVersions.
type Collection struct {
	SafePoint uint64
	Holder    Holder
	At        time.Time
}

// The errors that only a Cluster returns.
var (
	ErrNoLease      = errors.New("this server's lease on the cluster has run out")
	ErrNotCollector = errors.New("another server collects the cluster's garbage")
	// ErrStale asks for the statement to be undone and run again, keeping its locks.
	ErrStale = errors.New("the statement assumed what its locks did not find")
	// ErrRangeChanged fails a pessimistic commit, in place of the range locks that a cluster lacks.
	ErrRangeChanged = errors.New("another transaction has written where this one read")
)

// An Opener connects to the cluster at a URL. Of cfg it uses the limits, the logger and the observer.
type Opener func(ctx context.Context, location *url.URL, cfg Config) (Cluster, error)

var openers sync.Map

// Register makes OpenCluster accept a URL scheme.
func Register(scheme string, open Opener) { openers.Store(scheme, open) }

// OpenCluster joins the cluster at a URL, whose scheme an imported package must have registered.
func OpenCluster(ctx context.Context, location string, cfg Config) (Cluster, error) {
	parsed, err := url.Parse(location)
	if err != nil {
		return nil, fmt.Errorf("the store must be a URL such as tikv://pd1:2379,pd2:2379: %w", err)
	}
	open, known := openers.Load(parsed.Scheme)
	if !known {
		return nil, fmt.Errorf("this program knows no store like %q; sqlserver takes tikv://pd1:2379,pd2:2379", location)
	}
	cfg.memoryLimit = defaultMemoryLimit()
	return open.(Opener)(ctx, parsed, cfg)
}
