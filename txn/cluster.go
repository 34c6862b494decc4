package txn

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync"
)

// The errors that only a cluster returns.
var (
	ErrNoLease = errors.New("this server's lease on the cluster has run out")
	// ErrEvicted is the Err of a store whose server the others have evicted.
	ErrEvicted = errors.New("the server was evicted from its cluster")
	// ErrStale asks for the statement to be undone and run again, keeping its locks.
	ErrStale = errors.New("the statement assumed what its locks did not find")
	// ErrRangeChanged fails a pessimistic commit, in place of the range locks that a cluster lacks.
	ErrRangeChanged = errors.New("another transaction has written where this one read")
)

// An Opener connects to the cluster at a URL. Of cfg it uses the limits, the logger and the observer.
type Opener func(ctx context.Context, location *url.URL, cfg Config) (Store, error)

var openers sync.Map

// Register makes OpenCluster accept a URL scheme.
func Register(scheme string, open Opener) { openers.Store(scheme, open) }

// OpenCluster joins the cluster at a URL, whose scheme an imported package must have registered.
func OpenCluster(ctx context.Context, location string, cfg Config) (Store, error) {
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
