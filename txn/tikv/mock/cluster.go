// Package mock runs client-go's in-process TiKV for tests, with faults on demand.
//
// That cluster has regions, locks and two-phase commit, but no Raft, no network, no
// one-phase or async commit, and never drops a version.
//
// The package is internal to Percolite and makes no promise to other programs.
package mock

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pingcap/failpoint"
	"github.com/tikv/client-go/v2/testutils"
	clientgo "github.com/tikv/client-go/v2/tikv"
	"github.com/tikv/client-go/v2/util"
	"github.com/tikv/client-go/v2/util/codec"
	pd "github.com/tikv/pd/client"

	"github.com/percolite/percolite/txn"
	"github.com/percolite/percolite/txn/tikv"
)

// Leases are so long that only Advance ends one, and a slow test machine never does.
var timing = tikv.Timing{Lease: 10 * time.Minute, Heartbeat: 100 * time.Millisecond}

// Lease is how far to Advance for the lease of a server that is cut off to run out.
var Lease = timing.Lease + time.Second

const stores = 3

// A Cluster is safe for concurrent use.
type Cluster struct {
	rpc     *testutils.MockClient
	regions *testutils.MockCluster
	clock   *clock
	// mu is held alone to change regions or to hide versions, and shared by other requests.
	mu sync.RWMutex
	// written is a key of a recent write.
	written atomic.Pointer[[]byte]
}

// prepareClient silences client-go, and keeps it from dialling a store to check on it after a failed request.
var prepareClient = sync.OnceValue(func() error {
	tikv.LogTo(nil)
	util.EnableFailpoints()
	return failpoint.Enable("tikvclient/injectLiveness", `return("reachable")`)
})

// New starts an empty cluster of three stores and one region.
func New() (*Cluster, error) {
	if err := prepareClient(); err != nil {
		return nil, err
	}
	rpc, regions, placement, err := testutils.NewMockTiKV("", nil)
	if err != nil {
		return nil, err
	}
	testutils.BootstrapWithMultiStores(regions, stores)
	return &Cluster{rpc: rpc, regions: regions, clock: &clock{Client: placement}}, nil
}

// Close frees the cluster, whose servers must have been closed.
func (c *Cluster) Close() error { return c.rpc.Close() }

// Advance moves PD's clock forward, which ends leases and the lives of locks.
func (c *Cluster) Advance(by time.Duration) {
	c.clock.mu.Lock()
	defer c.clock.mu.Unlock()
	c.clock.offset += by
}

// Split cuts a region at a key that was written lately, and moves the new half's leader.
func (c *Cluster) Split() {
	key := c.written.Load()
	if key == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	encoded := codec.EncodeBytes(nil, *key)
	if region, _, _, _ := c.regions.GetRegionByKey(encoded); !bytes.Equal(region.StartKey, encoded) {
		peers := c.regions.AllocIDs(stores)
		c.regions.Split(region.Id, c.regions.AllocID(), *key, peers, peers[rand.N(stores)])
	}
}

// Regions counts the regions.
func (c *Cluster) Regions() int {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return len(c.regions.GetAllRegions())
}

var (
	links    sync.Map
	lastLink atomic.Int64
)

func init() {
	txn.Register("mocktikv", func(ctx context.Context, location *url.URL, cfg txn.Config) (txn.Store, error) {
		link, found := links.Load(location.Host)
		if !found {
			return nil, fmt.Errorf("no mock cluster has the link %q", location.Host)
		}
		kv, err := link.(*Link).Dial()
		if err != nil {
			return nil, err
		}
		return tikv.Join(ctx, kv, cfg, timing)
	})
}

// NewLink returns a way into the cluster for one server.
func (c *Cluster) NewLink() *Link {
	l := &Link{MockClient: c.rpc, cluster: c, name: fmt.Sprint("link", lastLink.Add(1))}
	links.Store(l.name, l)
	return l
}

// URL is the store that a server names to join through l.
func (l *Link) URL() string { return "mocktikv://" + l.name }

// Dial returns a bare client of the cluster.
func (l *Link) Dial() (*clientgo.KVStore, error) {
	return clientgo.NewTestTiKVStore(l, &placement{l.cluster.clock, l}, nil, nil, 0)
}

// A clock is PD with a time that tests can move.
type clock struct {
	pd.Client
	mu     sync.Mutex
	offset time.Duration
}

func (c *clock) GetTS(ctx context.Context) (physical, logical int64, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	physical, logical, err = c.Client.GetTS(ctx)
	return physical + c.offset.Milliseconds(), logical, err
}
