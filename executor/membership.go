package executor

import (
	"context"
	"math"
	"sync"
	"time"

	"github.com/percolite/percolite/executor/show"
)

// cleanUpRetry is the time between attempts to undo a departed server's DDL.
const cleanUpRetry = 5 * time.Second

// servePeers starts the work that the engine does for the other servers of its store. It lasts until ctx ends.
func (e *Engine) servePeers(ctx context.Context, sources *show.Sources) error {
	if err := show.ShareTransactions(ctx, sources); err != nil {
		return err
	}
	if err := e.server.Store.Follow(ctx, killSubject, e.answerKills); err != nil {
		return err
	}
	e.background.Go(func() { e.cleanUpAfterPeers(ctx) })
	return nil
}

func (e *Engine) cleanUpAfterPeers(ctx context.Context) {
	var retry <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-e.server.Store.Departures():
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
func (e *Engine) idsPerServer() uint64 { return (math.MaxInt32 + 1) / uint64(e.server.Store.Slots()) }

// ConnectionIDs returns a source of ids that no other server gives.
func (e *Engine) ConnectionIDs() func() uint32 {
	count := e.idsPerServer()
	first := uint64(e.server.Store.Self().Slot) * count
	var mu sync.Mutex
	var last uint64
	return func() uint32 {
		mu.Lock()
		defer mu.Unlock()
		for {
			last = last%(count-1) + 1
			if e.server.Session(first+last) == nil {
				return uint32(first + last)
			}
		}
	}
}
