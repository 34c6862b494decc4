package kv

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
)

const (
	maxCompactions = 16
	schedulerTick  = 100 * time.Millisecond
)

// compactionRange is how many may run at once: usually, and when Pebble is far behind.
func compactionRange() (usual, most int) {
	return 1, min(max(3, runtime.GOMAXPROCS(0)/2), maxCompactions)
}

// A scheduler starts as many compactions as Pebble asks for, as Pebble's own does, but none while paused.
// It is also the handle that each compaction gives back.
type scheduler struct {
	paused     func() bool
	db         pebble.DBForCompaction
	running    atomic.Int64
	wake, stop chan struct{}
	stopped    sync.WaitGroup
}

func newScheduler(paused func() bool) *scheduler {
	return &scheduler{paused: paused, wake: make(chan struct{}, 1), stop: make(chan struct{})}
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
	started := s.db.Schedule(s)
	if !started {
		s.running.Add(-1)
	}
	return started
}

func (s *scheduler) reserve() bool {
	if s.running.Add(1) > int64(s.db.GetAllowedWithoutPermission()) || s.paused() {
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
		return s.reserve(), s
	}
}

func (s *scheduler) UpdateGetAllowedWithoutPermission() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (s *scheduler) Done() {
	s.running.Add(-1)
	s.UpdateGetAllowedWithoutPermission()
}

func (*scheduler) Started()                                          {}
func (*scheduler) MeasureCPU(pebble.CompactionGoroutineKind)         {}
func (*scheduler) CumulativeStats(pebble.CompactionGrantHandleStats) {}
