package txn_test

// The simulation runs txn, kv, tso and gc together on a disk that can lose power.
//
// Every goroutine parks at each step of its work, and a seeded scheduler lets one go
// at a time, or instead moves the clock, ends or fails a sync, abandons a coordinator
// or cuts the power. Time is that of testing/synctest, so a seed always replays the
// same run. What the clients saw is then judged by the model in sim_model_test.go.

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/percolite/percolite/txn"
)

var (
	firstSeed = flag.Uint64("sim.seed", 1, "the first seed to simulate")
	seedCount = flag.Uint64("sim.seeds", 100, "how many seeds to simulate")
	showTrace = flag.Bool("sim.trace", false, "log every step")
)

const lockTTL = time.Second

func TestSimulation(t *testing.T) {
	var total tally
	for seed := *firstSeed; seed < *firstSeed+*seedCount && !t.Failed(); seed++ {
		total.add(simulate(t, seed).history)
	}
	t.Logf("%+v", total)
	if *seedCount >= 100 && !total.coversEverything() {
		t.Errorf("some outcome never came up: %+v", total)
	}
}

// In this run a search at ReadCommitted meets an optimistic commit that has locked only some of its keys.
func TestASearchDoesNotSpinOnAnUnlockedWrite(t *testing.T) { simulate(t, 4969) }

func TestSimulationReplays(t *testing.T) {
	for seed := range uint64(15) {
		if first, second := simulate(t, seed), simulate(t, seed); !slices.Equal(first.trace, second.trace) {
			t.Errorf("seed %d ran differently the second time", seed)
		}
	}
}

// The model must notice a broken promise, or its silence on other seeds would mean nothing.
func TestSimulationCatchesADroppedRange(t *testing.T) {
	for seed := range uint64(1000) {
		s := &simulation{seed: seed, dropsRanges: true}
		s.play(t)
		if slices.ContainsFunc(s.caught, func(failure string) bool { return strings.HasPrefix(failure, "isolation:") }) {
			return
		}
	}
	t.Error("no seed noticed that shared ranges were dropped")
}

// A simulation is one seed's run: several lives of a store, with a crash after each.
type simulation struct {
	t    *testing.T
	seed uint64
	rng  *rand.Rand // the scheduler's; each actor has its own
	disk *vfs.MemFS
	skew atomic.Int64 // how far the store's clock is from the true time
	now  atomic.Int64 // counts steps

	// dropsRanges breaks the protocol on purpose. Failures then go to caught.
	dropsRanges bool

	mu      sync.Mutex
	caught  []string
	history []*record
	trace   []string
	// followed is the longest list of journals that a follower has had.
	followed string
}

func simulate(t *testing.T, seed uint64) *simulation {
	s := &simulation{seed: seed}
	s.play(t)
	return s
}

func (s *simulation) play(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s.t, s.rng, s.disk = t, rand.New(rand.NewPCG(s.seed, 0)), vfs.NewCrashableMem()
		for range 1 + s.rng.IntN(3) {
			l := s.boot()
			l.scheduled = true
			l.startActors()
			l.run(s.rng.IntN(700))
			l.crash()
		}
		s.judge()
	})
}

func (s *simulation) failf(format string, args ...any) {
	s.t.Helper()
	if s.dropsRanges {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.caught = append(s.caught, fmt.Sprintf(format, args...))
		return
	}
	s.t.Errorf("%s\nreplay with: go test ./txn -run 'TestSimulation$' -v -sim.trace -sim.seeds 1 -sim.seed %d",
		fmt.Sprintf(format, args...), s.seed)
}

func (s *simulation) log(line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.trace = append(s.trace, line)
	if *showTrace {
		s.t.Log(s.now.Load(), line)
	}
}

// A life is the time from one start of the store to its crash.
type life struct {
	*simulation
	store  *txn.Embedded
	gate   *gatedDisk
	ctx    context.Context // ends at the crash
	cancel context.CancelFunc
	actors sync.WaitGroup

	maxWait    time.Duration // the collector's MaxWaitTime
	syncFailed atomic.Bool
	scheduled  bool // whether goroutines park

	// The simulation's mutex guards these.
	parked []*parked
	open   map[uint64]*record // by start_ts
	ended  []*record          // those that prewrote something, for late requests to repeat
}

// A parked goroutine waits to be told whether to go on or to abandon its commit.
type parked struct {
	step    string
	id      uint64 // a start_ts, or an actor's number
	abandon chan bool
}

func (s *simulation) boot() *life {
	l := &life{simulation: s, gate: newGatedDisk(s.disk), open: map[uint64]*record{}, maxWait: 24 * time.Hour}
	l.ctx, l.cancel = context.WithCancel(context.Background())
	if s.rng.IntN(4) == 0 {
		l.maxWait = 2 * time.Second
	}
	clock := func() time.Time { return time.Now().Add(time.Duration(s.skew.Load())) }
	var err error
	if l.store, err = txn.OpenSimulated(txn.Config{Dir: "data", FS: l.gate, Clock: clock, CacheSize: 1 << 20}, lockTTL,
		s.seed%3 != 0, l.park); err != nil {
		s.failf("opening the store: %v", err)
		s.t.FailNow()
	}
	if l.store.KV().HasLocks() {
		s.failf("locks remain after recovery")
	}
	l.checkRecoveredBranches()
	l.pass(0)
	return l
}

func (l *life) dead() bool { return l.ctx.Err() != nil }

// park holds the calling goroutine until the scheduler picks it.
func (l *life) park(step string, id uint64) (abandon bool) {
	if !l.scheduled {
		return false
	}
	p := &parked{step, id, make(chan bool, 1)}
	l.mu.Lock()
	l.parked = append(l.parked, p)
	if r := l.open[id]; r != nil && step == txn.StepPrewritten && r.lock == nil {
		lock, _ := l.store.KV().LockOn(r.mutations()[0].Key)
		r.lock = lock.LockInfo
	}
	l.mu.Unlock()
	select {
	case abandon = <-p.abandon:
		return abandon
	case <-l.ctx.Done():
		return true
	}
}

// run takes the given number of steps, or a few more after a sync has failed.
func (l *life) run(steps int) {
	for ; steps > 0 && !l.t.Failed(); steps-- {
		synctest.Wait()
		l.now.Add(1)
		switch roll := l.rng.IntN(1000); {
		case roll < 2 && l.gate.waiting():
			l.log("fail a sync")
			l.syncFailed.Store(true)
			l.gate.endSync(errInjected)
			steps = min(steps, 30)
		case roll < 150 && l.gate.waiting():
			l.log("end a sync")
			l.gate.endSync(nil)
		case roll >= 995:
			l.skew.Add(int64(time.Duration(l.rng.IntN(20_000)-10_000) * time.Millisecond))
			l.log("step the clock")
			l.pass(0)
		case roll >= 980:
			l.pass(time.Duration(l.rng.IntN(700)) * time.Millisecond)
		default:
			l.resumeOne()
		}
	}
	synctest.Wait()
}

func (l *life) resumeOne() {
	l.mu.Lock()
	slices.SortFunc(l.parked, func(a, b *parked) int {
		return cmp.Or(cmp.Compare(a.id, b.id), cmp.Compare(a.step, b.step))
	})
	if len(l.parked) == 0 {
		l.mu.Unlock()
		return
	}
	i := l.rng.IntN(len(l.parked))
	p := l.parked[i]
	l.parked = slices.Delete(l.parked, i, i+1)
	l.mu.Unlock()
	abandon := l.rng.IntN(12) == 0
	l.log(fmt.Sprint("resume ", p.step, " ", p.id, " ", abandon))
	if p.step != txn.StepStaged {
		p.abandon <- abandon
		return
	}
	// Pebble holds mutexes across the syncs of an ingestion, behind which synctest cannot see anyone wait.
	l.gate.open()
	synctest.Wait()
	l.mu.Lock()
	r := l.open[p.id]
	l.mu.Unlock()
	p.abandon <- abandon
	l.pass(0)
	if r != nil {
		l.learnCommit(r)
	}
	for _, r := range l.branches() { // these commit under new start timestamps
		l.learnCommit(r)
	}
}

// pass lets time pass. The oracle then raises its ceiling while syncs flow freely,
// because it holds a mutex meanwhile, behind which synctest cannot see anyone wait.
func (l *life) pass(d time.Duration) {
	l.gate.open()
	synctest.Wait()
	time.Sleep(d)
	if _, err := l.store.KV().Timestamp(); err != nil && !l.syncFailed.Load() {
		l.failf("taking a timestamp: %v", err)
	}
	synctest.Wait()
	l.gate.shut()
	l.checkNoDeadlock()
}

// crash cuts the power, or only kills the process, which spares what was written but
// not synced. The old store then runs down on a disk that nobody will read.
func (l *life) crash() {
	kept := 100 * l.rng.IntN(2)
	l.log(fmt.Sprintf("crash, keeping %d%% of unsynced writes", kept))
	l.disk = l.disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: kept, RNG: rand.New(rand.NewPCG(0, 0))})
	l.shutDown()
	if l.rng.IntN(3) == 0 {
		l.skew.Add(-int64(5 * time.Second))
	}
}

func (l *life) shutDown() {
	l.cancel()
	l.gate.open()
	l.actors.Wait()
	if err := l.store.Close(); err != nil && !l.syncFailed.Load() {
		l.failf("closing the store: %v", err)
	}
}

// checkNoDeadlock fails if the waits form a cycle, which should have ended as it closed.
func (l *life) checkNoDeadlock() {
	waits := l.store.Report().Waits
	for len(waits) > 0 {
		// Waits for someone who is not waiting will end. Take them away until none is left.
		stuck := slices.DeleteFunc(slices.Clone(waits), func(w txn.WaitReport) bool {
			return !slices.ContainsFunc(waits, func(next txn.WaitReport) bool { return next.WaiterID == w.HolderID })
		})
		if len(stuck) == len(waits) {
			l.failf("undetected deadlock: %+v", waits)
			return
		}
		waits = stuck
	}
}
