package executor

import (
	"context"
	"math"
	"sync"
	"time"

	"github.com/percolite/percolite/executor/show"
	"github.com/percolite/percolite/txn"
)

// cleanUpRetry is the time between attempts to undo a departed server's DDL.
const cleanUpRetry = 5 * time.Second

// A membership is the engine's work as one of a cluster's servers.
type membership struct {
	cluster txn.Cluster
	stop    context.CancelFunc
	work    sync.WaitGroup
}

func (e *Engine) startMembership(ctx context.Context) error {
	m := e.membership
	if err := show.ShareTransactions(ctx, m.cluster, e.server); err != nil {
		return err
	}
	if err := m.cluster.Follow(ctx, killSubject, e.answerKills); err != nil {
		return err
	}
	ctx, m.stop = context.WithCancel(context.Background())
	m.work.Go(func() { e.outlive(ctx, m.cluster) })
	return nil
}

func (m *membership) end() {
	if m != nil && m.stop != nil {
		m.stop()
		m.work.Wait()
	}
}

// outlive cleans up after the servers that depart, and shuts this one down if it is evicted:
// its connections believe that they hold locks which are gone.
func (e *Engine) outlive(ctx context.Context, cluster txn.Cluster) {
	var retry <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-cluster.Evicted():
			e.shutdown()
			return
		case <-cluster.Departures():
		case <-retry:
		}
		retry = nil
		if err := e.server.Catalog.DropLeftovers(ctx); err != nil && ctx.Err() == nil {
			e.server.Log.Warn("could not undo the DDL of a server that is gone; trying again", "error", err)
			retry = time.After(cleanUpRetry)
		}
	}
}

// A connection id has its server's slot above a count. Some drivers take it for signed.
const idsPerServer = (math.MaxInt32 + 1) / txn.MaxServers

// ConnectionIDs returns nil outside a cluster. In one, it returns a source of ids that no other server gives.
func (e *Engine) ConnectionIDs() func() uint32 {
	if e.membership == nil {
		return nil
	}
	first := uint32(e.membership.cluster.Self().Slot) * idsPerServer
	var mu sync.Mutex
	var last uint32
	return func() uint32 {
		mu.Lock()
		defer mu.Unlock()
		for {
			if last = last%(idsPerServer-1) + 1; e.server.Session(uint64(first+last)) == nil {
				return first + last
			}
		}
	}
}
