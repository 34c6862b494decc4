package kv

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
)

const (
	usualCompactions, maxCompactions = 1, 16
	schedulerTick                    = 100 * time.Millisecond
)

// compactionRange is how many may run at once: usually, and when Pebble is far behind.
func compactionRange() (usual, most int) {
	return usualCompactions, min(max(3, runtime.GOMAXPROCS(0)/2), maxCompactions)
}

// A scheduler starts as many compactions as Pebble asks for, as Pebble's own does, but none while paused.
type scheduler struct {
	store   *Store
	db      pebble.DBForCompaction
	running atomic.Int64
	// behind is set while Pebble asks for more than the usual number.
	behind     atomic.Bool
	wake, stop chan struct{}
	stopped    sync.WaitGroup
}

func newScheduler(store *Store) *scheduler {
	return &scheduler{store: store, wake: make(chan struct{}, 1), stop: make(chan struct{})}
}

func (s *scheduler) Register(_ int, db pebble.DBForCompaction) {
	s.db = db
	s.stopped.Go(s.run)
}

func (s *scheduler) Unregister() {
	close(s.stop)
	s.stopped.Wait()
}

// run starts the compactions that TrySchedule turned away.
func (s *scheduler) run() {
	ticker := time.NewTicker(schedulerTick)
	defer ticker.Stop()
	for {
		select {
		case <-s.stop:
			return
		case <-s.wake:
		case <-ticker.C:
		}
		for s.startWaiting() {
		}
	}
}

func (s *scheduler) startWaiting() bool {
	if waiting, _ := s.db.GetWaitingCompaction(); !waiting || !s.reserve() {
		return false
	}
	started := s.db.Schedule(&grant{scheduler: s})
	if !started {
		s.running.Add(-1)
	}
	return started
}

func (s *scheduler) reserve() bool {
	allowed := s.db.GetAllowedWithoutPermission()
	s.behind.Store(allowed > usualCompactions)
	if s.running.Add(1) > int64(allowed) || s.store.background.compactionsPaused() {
		s.running.Add(-1)
		return false
	}
	return true
}

func (s *scheduler) TrySchedule() (bool, pebble.CompactionGrantHandle) {
	select {
	case <-s.stop:
		return false, nil
	default:
		return s.reserve(), &grant{scheduler: s}
	}
}

func (s *scheduler) UpdateGetAllowedWithoutPermission() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// A grant lets one compaction run.
type grant struct {
	scheduler *scheduler
	pacer     Pacer
}

func (g *grant) Done() {
	g.scheduler.running.Add(-1)
	g.scheduler.UpdateGetAllowedWithoutPermission()
}

// MeasureCPU is called by the compaction after each thousand keys or so.
func (g *grant) MeasureCPU(kind pebble.CompactionGoroutineKind) {
	if kind == pebble.CompactionGoroutinePrimary && !g.scheduler.behind.Load() {
		g.pacer.look(g.scheduler.store)
	}
}

func (*grant) Started()                                          {}
func (*grant) CumulativeStats(pebble.CompactionGrantHandleStats) {}
