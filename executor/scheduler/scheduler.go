// Package scheduler runs events when they are due.
//
// Every server of a store has a scheduler. Before one runs an occurrence it claims it, in a transaction that records
// when the event last began. So no occurrence runs twice, whatever the servers, crashes and clocks, and one whose
// server crashes after the claim may not run at all.
//
// As in MySQL, the occurrences of a recurring event that pass while no scheduler is on are skipped,
// an event that runs once is run late, and a run does not wait for the one before it.
//
// The package is internal to Percolite and makes no promise to other programs.
package scheduler

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/txn"
)

const (
	// maxRunning bounds the runs in progress. An event that is due waits for one of them to end.
	maxRunning = 64
	// abandonedAfter is when an event whose last run another server began is taken to be over.
	abandonedAfter = time.Minute
)

// A Scheduler is made by setting its exported fields. Only one goroutine may use it.
type Scheduler struct {
	Catalog *catalog.Catalog
	Store   txn.Store
	Log     *slog.Logger
	// IsOn reports whether events may run now.
	IsOn func() bool
	// Run runs the body of an event, and must end with ctx. Many goroutines call it.
	Run func(ctx context.Context, event *catalog.Program) error
	// WitnessDrop, unless nil, returns who must see the transaction that drops an event which is over.
	WitnessDrop func(event *catalog.Program) txn.Witness

	// since is when the scheduler was last turned on, and zero while it is off.
	since time.Time
	// wakes has, for each enabled event of schema, when to look at it again.
	schema *catalog.Schema
	wakes  map[*catalog.Program]time.Time

	runs sync.WaitGroup
	mu   sync.Mutex
	// running counts the runs in progress by the event's id, and total all of them.
	running map[uint64]int
	total   int
}

// Serve ticks at each second of the system's clock until ctx ends, and then waits for the runs.
func (s *Scheduler) Serve(ctx context.Context) {
	defer s.Wait()
	for {
		now := time.Now()
		s.Tick(ctx, now)
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Until(now.Truncate(time.Second).Add(time.Second))):
		}
	}
}

// Wait returns once the runs that have begun are over.
func (s *Scheduler) Wait() { s.runs.Wait() }

// Tick begins the events that are due at the given time.
func (s *Scheduler) Tick(ctx context.Context, now time.Time) {
	now = now.Truncate(time.Second)
	if !s.IsOn() {
		s.since, s.schema, s.wakes = time.Time{}, nil, nil
		return
	}
	if s.since.IsZero() {
		s.since = now
	}
	s.follow(s.Catalog.Schema())
	for event, wake := range s.wakes {
		if _, total := s.count(event, 0); now.Before(wake) || total >= maxRunning {
			continue
		}
		next, err := s.attend(ctx, event, now)
		if err != nil {
			s.logFailure(ctx, "could not start an event; trying again", event, err)
			continue
		}
		s.wakes[event] = next
	}
}

func (s *Scheduler) follow(schema *catalog.Schema) {
	if schema == s.schema {
		return
	}
	wakes := map[*catalog.Program]time.Time{}
	for _, database := range schema.Databases() {
		for _, p := range schema.Programs(database.Name) {
			if p.Schedule != nil && p.Schedule.Status == parse.EventEnabled {
				wakes[p] = s.wakes[p]
			}
		}
	}
	s.schema, s.wakes = schema, wakes
}

// attend runs an event if it is due, and returns when to look at it again.
func (s *Scheduler) attend(ctx context.Context, event *catalog.Program, now time.Time) (time.Time, error) {
	last, next := event.Schedule.Around(now)
	missed := event.Schedule.Unit != "" && (last.Before(s.since) || last.Before(event.Altered))
	claimed := false
	if !last.IsZero() && !missed {
		err := txn.Transact(ctx, s.Store, func(t txn.Txn) (err error) {
			claimed, err = catalog.ClaimRun(t, event, last, now)
			return err
		})
		if err != nil {
			return now, err
		}
	}
	if claimed {
		s.start(ctx, event, next.IsZero())
	}
	if !next.IsZero() {
		return next, nil
	}
	if claimed {
		return now.Add(abandonedAfter), nil
	}
	return now.Add(abandonedAfter), s.completeIfAbandoned(ctx, event, now)
}

func (s *Scheduler) start(ctx context.Context, event *catalog.Program, final bool) {
	s.count(event, 1)
	s.runs.Go(func() {
		defer s.count(event, -1)
		if err := s.Run(ctx, event); err != nil {
			s.Log.Error("event failed", "event", event.FullName(), "definer", event.Definer(), "error", err)
		}
		if !final {
			return
		}
		if err := s.complete(ctx, event); err != nil {
			s.logFailure(ctx, "could not drop or disable an event that is over", event, err)
		}
	})
}

// count adds to the runs of an event, and returns how many it has and how many all have.
func (s *Scheduler) count(event *catalog.Program, n int) (own, total int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running == nil {
		s.running = map[uint64]int{}
	}
	id := event.Schedule.ID
	s.running[id] += n
	s.total += n
	own = s.running[id]
	if own == 0 {
		delete(s.running, id)
	}
	return own, s.total
}

// completeIfAbandoned completes an event that has no occurrence left, unless whoever is running it will.
func (s *Scheduler) completeIfAbandoned(ctx context.Context, event *catalog.Program, now time.Time) error {
	var lastRun time.Time
	err := txn.Transact(ctx, s.Store, func(t txn.Txn) (err error) {
		lastRun, err = catalog.LastRun(t, event)
		return err
	})
	mayBeRunning := !lastRun.Before(s.since) && now.Sub(lastRun) < abandonedAfter
	if own, _ := s.count(event, 0); err != nil || own > 0 || mayBeRunning {
		return err
	}
	return s.complete(ctx, event)
}

// complete drops an event that is over, or disables it if it is to be preserved. One that was altered meanwhile stays.
func (s *Scheduler) complete(ctx context.Context, event *catalog.Program) error {
	if s.WitnessDrop != nil && !event.Schedule.Preserve {
		ctx = txn.WithWitness(ctx, s.WitnessDrop(event))
	}
	return s.Catalog.Apply(ctx, func(change *catalog.Change) error {
		switch {
		case change.Schema().Program(event.Kind, event.Database, event.Name) != event:
		case event.Schedule.Preserve:
			disabled := *event
			disabled.Schedule = new(*event.Schedule)
			disabled.Schedule.Status = parse.EventDisabled
			change.PutProgram(&disabled)
		default:
			change.DropProgram(event)
		}
		return nil
	})
}

func (s *Scheduler) logFailure(ctx context.Context, message string, event *catalog.Program, err error) {
	if ctx.Err() == nil {
		s.Log.Warn(message, "event", event.FullName(), "error", err)
	}
}
