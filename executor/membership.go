package executor

import (
	"context"
	"time"

	"github.com/percolite/percolite/executor/infoschema"
)

// cleanUpRetry is the time between attempts to undo a departed server's DDL.
const cleanUpRetry = 5 * time.Second

// servePeers starts the work that the engine does for the other servers of its store. It lasts until ctx ends.
func (e *Engine) servePeers(ctx context.Context, sources *infoschema.Sources) error {
	if err := infoschema.ShareTransactions(ctx, sources); err != nil {
		return err
	}
	if err := e.kills.Serve(ctx); err != nil {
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

// ConnectionIDs returns a source of ids that no other server gives.
func (e *Engine) ConnectionIDs() func() uint32 { return e.nextConnectionID }
