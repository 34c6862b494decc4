package stats

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"
)

const (
	// refreshDelay lets a burst of changes end, and a short-lived table go, before anything is sampled.
	refreshDelay = time.Second
	// restFactor is how many times longer than a round of sampling the rest after it lasts.
	restFactor = 4
	// maxTables is how many tables are tracked before temporary ones are forgotten.
	maxTables = 4096
)

// staleAfter is how many changed rows make a new sample worth taking.
func (s *tableState) staleAfter() int64 { return max(fewChanges, s.sampled.Load()/10) }

func (k *Keeper) wakeUp() {
	select {
	case k.wake <- struct{}{}:
	default:
	}
}

// refreshWhenWoken does nothing at all while no table is stale.
func (k *Keeper) refreshWhenWoken(ctx context.Context) {
	defer close(k.done)
	for delay := refreshDelay; ; {
		select {
		case <-ctx.Done():
			return
		case <-k.wake:
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(delay):
		}
		start := time.Now()
		k.refreshAll(ctx)
		delay = max(refreshDelay, restFactor*time.Since(start))
	}
}

func (k *Keeper) refreshAll(ctx context.Context) {
	for id, encoded := range k.unread.Range {
		if !k.schemas.Schema().HasTable(id.(uint64)) {
			k.unread.Delete(id)
			k.takeUp(id.(uint64), encoded.([]byte))
		}
	}
	seen := 0
	for id, state := range k.tables.Range {
		seen++
		err := k.refresh(ctx, id.(uint64), state.(*tableState), seen > maxTables)
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			k.log.Warn("cannot refresh statistics", "table", id, "error", err)
		}
	}
}

func (k *Keeper) refresh(ctx context.Context, id uint64, state *tableState, crowded bool) (err error) {
	// Sampling decodes users' rows. As in a statement, a fault there must not end the process.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	t := k.schemas.Schema().TableByID(id)
	if t == nil && !crowded {
		t = state.temporary
	}
	if t == nil {
		k.tables.Delete(id)
		if state.stored.Load() {
			return k.forget(ctx, id)
		}
		return nil
	}
	changed := state.changed.Load()
	busy := changed != state.changedBefore
	state.changedBefore = changed
	if state.counted.Load() && changed < state.staleAfter() {
		return nil
	}
	// A table under load waits until it has had four changes for each row, which bounds the cost per change.
	if !busy || changed >= 4*state.sampled.Load() {
		if err := k.analyze(ctx, t, state, smallTable); err != nil {
			return err
		}
	}
	if state.changed.Load() >= state.staleAfter() {
		k.wakeUp()
	}
	return nil
}
