package txn_test

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/percolite/percolite/kv"
	"github.com/percolite/percolite/txn"
)

// A branchRecord is what an outside coordinator knows of a transaction that it has asked to prepare.
// Its decision never changes, and it repeats that for as long as the store lists the branch.
type branchRecord struct {
	id      string
	commits bool
	// promised is set once Prepare has returned, asked once Decide has been called, and settled once that has returned.
	promised, asked, settled bool
}

// claimBranch makes some pessimistic transactions end with Prepare.
func (s *session) claimBranch() bool {
	if opts := s.record.opts; opts.Optimistic || opts.AsOf != 0 || !s.oneIn(5) {
		return true
	}
	s.branch = fmt.Sprint(s.record.startTS)
	err := txn.ClaimBranch(s.tx, s.branch)
	s.expectInTransaction("claiming a branch", err)
	return err == nil
}

func (s *session) prepare() {
	r := s.record
	if err := s.tx.Put(r.markerKey(), []byte("x")); err != nil {
		s.expectInTransaction("marking", err)
		return
	}
	s.mu.Lock()
	r.branch = &branchRecord{id: s.branch, commits: !s.oneIn(4)}
	s.mu.Unlock()
	s.tx = nil // whatever happens, it is no longer the client's
	err := s.client.Prepare(s.ctx, txn.Branch{ID: s.branch})
	if s.dead() {
		return
	}
	s.log(fmt.Sprint(r.startTS, " prepare: ", err))
	s.expectInTransaction("prepare", err, txn.ErrUndetermined)
	r.branch.promised = err == nil
	r.branch.commits = r.branch.commits && r.branch.promised
}

func (s *simulation) branches() (all []*record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.history {
		if r.branch != nil {
			all = append(all, r)
		}
	}
	return all
}

// prepared returns the transactions that the store says are waiting.
func (l *life) prepared() []*record {
	ids, err := l.store.PreparedBranches(context.Background())
	if err != nil {
		l.failf("listing the branches: %v", err)
	}
	return slices.DeleteFunc(l.branches(), func(r *record) bool { return !slices.Contains(ids, r.branch.id) })
}

// checkRecoveredBranches runs at each start.
func (l *life) checkRecoveredBranches() {
	prepared := l.prepared()
	for _, r := range l.branches() {
		if listed := slices.Contains(prepared, r); listed && r.branch.settled {
			l.failf("branch: %d was decided, and is prepared again", r.startTS)
		} else if !listed && r.branch.promised && !r.branch.asked {
			l.failf("branch: %d was prepared, and is lost", r.startTS)
		}
	}
}

func (a *actor) decideBranches() {
	for a.turn() {
		if prepared := a.prepared(); len(prepared) > 0 && a.oneIn(2) && !a.syncFailed.Load() {
			a.expect("deciding", a.decide(prepared[a.rng.IntN(len(prepared))]), txn.ErrUndetermined)
		}
	}
}

func (l *life) decide(r *record) error {
	if r.branch.commits && !r.branch.asked {
		r.outcome, r.committingAt = unknown, l.now.Load()
	}
	r.branch.asked = true
	err := l.store.Decide(context.Background(), r.branch.id, r.branch.commits)
	if l.dead() {
		return nil
	}
	l.log(fmt.Sprint(r.startTS, " decide ", r.branch.commits, ": ", err))
	if r.branch.settled = err == nil; r.branch.settled && r.branch.commits {
		r.outcome, r.ackedAt = acknowledged, l.now.Load()
	}
	return err
}

// decideLeftovers ends the branches that have outlived every crash.
func (l *life) decideLeftovers() {
	for _, r := range l.prepared() {
		l.now.Add(1)
		if err := l.decide(r); err != nil {
			l.failf("branch: deciding %d: %v", r.startTS, err)
		}
		l.learnCommit(r)
	}
	if err := l.store.Decide(context.Background(), "none", true); !errors.Is(err, txn.ErrNoBranch) {
		l.failf("branch: deciding one that never was: %v", err)
	}
}

// learnCommit reads the timestamp of an ingested commit, which the store forgets once the safe point has passed it.
func (l *life) learnCommit(r *record) {
	if marker, err := l.store.KV().Get(r.markerKey(), kv.Latest, nil); err == nil && r.commitTS == 0 {
		r.commitTS = marker.CommitTS
	}
}

func (m *model) checkBranch(r *record) {
	if b := r.branch; b != nil && b.promised && b.commits && r.commitTS == 0 {
		m.failf("branch: %d was prepared and told to commit, and has not", r.startTS)
	}
}
