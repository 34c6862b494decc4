package txn_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/percolite/percolite/gc"
	"github.com/percolite/percolite/kv"
	"github.com/percolite/percolite/tso"
	"github.com/percolite/percolite/txn"
)

// An actor is a goroutine with its own random numbers, so that what it does next
// does not depend on when it is resumed.
type actor struct {
	*life
	id  uint64
	rng *rand.Rand
}

func (l *life) startActors() {
	roles := []func(*actor){
		(*actor).collectGarbage, (*actor).sendLateRequests, (*actor).followJournals, (*actor).decideBranches,
	}
	for range 2 + l.rng.IntN(4) {
		roles = append(roles, (*actor).runTransactions)
	}
	for i, role := range roles {
		a := &actor{l, uint64(i + 1), rand.New(rand.NewPCG(l.rng.Uint64(), 0))}
		l.actors.Go(func() { role(a) })
	}
}

// turn waits for the scheduler, and reports whether the store is still alive.
func (a *actor) turn() bool {
	a.park("actor", a.id)
	return !a.dead()
}

func (a *actor) oneIn(n int) bool { return a.rng.IntN(n) == 0 }

// expect fails the run unless err is nil, is one of those allowed, or follows a crash.
func (a *actor) expect(what string, err error, allowed ...error) {
	for _, ok := range allowed {
		if errors.Is(err, ok) {
			return
		}
	}
	if err != nil && !a.dead() && !a.syncFailed.Load() {
		a.failf("%s: %v", what, err)
	}
}

func (a *actor) collectGarbage() {
	pause := func() error {
		a.turn()
		return a.ctx.Err()
	}
	lifeTime := []time.Duration{0, 300 * time.Millisecond, 5 * time.Second}[a.rng.IntN(3)]
	settings := gc.Settings{LifeTime: lifeTime, MaxWaitTime: a.maxWait}
	for a.turn() {
		if a.oneIn(3) {
			_, err := gc.Run(a.ctx, a.store, settings, pause)
			a.expect("collecting garbage", err)
		}
	}
}

// sendLateRequests repeats the requests of coordinators that have finished or
// vanished, as a network might. None may change a transaction's fate once it has one.
func (a *actor) sendLateRequests() {
	for a.turn() {
		a.mu.Lock()
		ended := a.ended
		a.mu.Unlock()
		if len(ended) > 0 && !a.syncFailed.Load() {
			a.repeatRequest(ended[len(ended)-1-a.rng.IntN(min(len(ended), 4))])
		}
	}
}

func (a *actor) repeatRequest(r *record) {
	store, primary, mutations := a.store.KV(), r.lock.Primary, r.mutations()
	prewrite := kv.PrewriteRequest{LockInfo: *r.lock, Mutations: mutations[a.rng.IntN(len(mutations)):]}
	if r.lock.CommitTS != 0 {
		for _, m := range mutations[1:] {
			prewrite.Secondaries = append(prewrite.Secondaries, m.Key)
		}
	}
	a.log(fmt.Sprint("late request of ", r.startTS))
	switch lock, locked := store.LockOn(primary); {
	case a.oneIn(3):
		a.expect("late heartbeat", store.Heartbeat(primary, r.startTS, r.lock.TTL+1))
	case a.oneIn(2) || (locked && lock.StartTS == r.startTS):
		a.latePrewrite(prewrite)
	case r.startTS >= store.SafePoint():
		a.replayDecided(r, prewrite)
	}
}

func (a *actor) latePrewrite(req kv.PrewriteRequest) {
	if err := a.store.KV().Prewrite(req); !errors.As(err, new(*kv.LockedError)) {
		a.expect("late prewrite", err, kv.ErrRolledBack, kv.ErrSnapshotTooOld)
	}
}

// replayDecided sends both phases again, or a rollback, after the primary's lock is gone.
func (a *actor) replayDecided(r *record, prewrite kv.PrewriteRequest) {
	store, primary := a.store.KV(), r.lock.Primary
	status, err := store.CheckStatus(primary, r.startTS, r.startTS)
	a.expect("late status check", err)
	if a.oneIn(3) {
		if err := store.Rollback([][]byte{primary}, r.startTS); errors.Is(err,
			kv.ErrCommitted) != (status.State == kv.Committed) {
			a.failf("transaction %d had status %+v, and a late rollback gave %v", r.startTS, status, err)
		}
		return
	}
	if prewrite.CommitTS != 0 {
		return
	}
	prewrite.Mutations = r.mutations()
	a.latePrewrite(prewrite)
	if commitTS, err := store.Commit(primary, r.startTS); commitTS != status.CommitTS && !a.dead() {
		a.failf("transaction %d had status %+v, and a late commit gave %d, %v", r.startTS, status, commitTS, err)
	}
}

func (a *actor) runTransactions() {
	client := a.store.Connect(a.id)
	defer client.Close()
	for a.turn() {
		s := session{actor: a, client: client}
		if s.begin() {
			s.run()
		}
	}
}

func (a *actor) randomOptions() txn.Options {
	if now, err := a.store.KV().Timestamp(); err == nil && a.oneIn(10) {
		past := tso.FromTime(tso.Physical(now).Add(-time.Duration(a.rng.IntN(500)) * time.Millisecond))
		return txn.Options{AsOf: []uint64{now, past}[a.rng.IntN(2)]}
	}
	return txn.Options{Optimistic: a.oneIn(3), Isolation: txn.Isolation(a.rng.IntN(3))}
}
