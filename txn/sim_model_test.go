package txn_test

// The model knows nothing of locks or protocols. From the store it takes only which
// transactions committed, and at what timestamps. It replays their writes in that
// order on an array, and holds every read and every reply against the result.

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/percolite/percolite/gc"
	"github.com/percolite/percolite/kv"
	"github.com/percolite/percolite/txn"
)

const keyCount = 8

func keyBytes(key int) []byte { return []byte{'a' + byte(key)} }

// A state is the value of every key; an absent one is empty.
type state [keyCount]string

func (s state) with(key int, value string) state {
	s[key] = value
	return s
}

// An outcome is what a transaction's user was told.
type outcome int

const (
	rolledBack outcome = iota
	deadlocked
	conflicted
	unknown
	acknowledged
)

// A record is one transaction as its user saw it. Times are steps of the scheduler.
type record struct {
	opts            txn.Options
	startTS, readTS uint64
	reads           []observation
	writes          map[int]string
	journal         string
	outcome         outcome
	branch          *branchRecord // if it was asked to prepare

	begunAt, committingAt, ackedAt int64

	lock     *kv.LockInfo // for late requests, if it prewrote
	commitTS uint64       // read from its marker at the end
}

// markerKey is written by this transaction alone, and so outlasts any collection.
func (r *record) markerKey() []byte { return fmt.Appendf(nil, "marker/%d", r.startTS) }

// mutations returns its writes in key order, the marker last.
func (r *record) mutations() []kv.Mutation {
	var all []kv.Mutation
	for _, key := range slices.Sorted(maps.Keys(r.writes)) {
		m := kv.Mutation{Key: keyBytes(key)}
		if r.writes[key] != "" {
			m.Value = []byte(r.writes[key])
		}
		all = append(all, m)
	}
	return append(all, kv.Mutation{Key: r.markerKey(), Value: []byte("x")})
}

// An observation is what one read found of other transactions' writes.
type observation struct {
	found  state
	covers [keyCount]bool
	// ts is the snapshot that it claims to be of, or zero if it read the newest commits.
	ts uint64
	// askedAt is the step before which every acknowledged commit must be in it.
	askedAt int64
	// protected says that it must still be true when its transaction commits.
	protected bool
}

func (o observation) fits(s state) bool {
	for key, covered := range o.covers {
		if covered && o.found[key] != s[key] {
			return false
		}
	}
	return true
}

func (o observation) String() string {
	found := map[int]string{}
	for key, covered := range o.covers {
		if covered {
			found[key] = o.found[key]
		}
	}
	return fmt.Sprintf("%v@%d", found, o.ts)
}

// A model is the committed transactions in order. states[i] follows the first i of them.
type model struct {
	*simulation
	commits []*record
	states  []state
}

// judge starts the store once more, and checks the whole history.
func (s *simulation) judge() {
	l := s.boot()
	defer l.shutDown()
	l.gate.open()
	l.decideLeftovers()
	m := model{simulation: s, states: []state{{}}}
	m.learnCommits(l.store.KV())
	for i, r := range s.history {
		m.checkTimestamps(r, s.history[:i])
		m.checkOutcome(r)
		m.checkBranch(r)
		m.checkReads(r)
		m.checkIsolation(r)
	}
	m.checkJournals(l.store)
	m.checkFinalState(l.store)
}

func (m *model) learnCommits(store *kv.Store) {
	for _, r := range m.history {
		marker, err := store.Get(r.markerKey(), kv.Latest, nil)
		if err != nil {
			m.failf("reading a marker: %v", err)
		}
		if marker.CommitTS == 0 || r.commitTS == 0 {
			r.commitTS = marker.CommitTS
		}
		if r.commitTS != 0 {
			m.commits = append(m.commits, r)
		}
	}
	slices.SortFunc(m.commits, func(a, b *record) int { return cmp.Compare(a.commitTS, b.commitTS) })
	for i, r := range m.commits {
		next := m.states[i]
		for key, value := range r.writes {
			next[key] = value
		}
		m.states = append(m.states, next)
	}
}

// upTo returns how many commits are at or below ts.
func (m *model) upTo(ts uint64) int {
	n := len(m.commits)
	for n > 0 && m.commits[n-1].commitTS > ts {
		n--
	}
	return n
}

// ackedBefore returns how many commits it takes to include all acknowledged before a step.
func (m *model) ackedBefore(step int64) int {
	n := len(m.commits)
	for n > 0 && (m.commits[n-1].outcome != acknowledged || m.commits[n-1].ackedAt >= step) {
		n--
	}
	return n
}

func (m *model) checkTimestamps(r *record, earlier []*record) {
	for _, e := range earlier {
		if e.begunAt < r.begunAt && e.startTS >= r.startTS {
			m.failf("order: timestamp %d was issued after %d", r.startTS, e.startTS)
		}
	}
	if r.commitTS != 0 && (r.commitTS <= r.startTS || m.upTo(r.commitTS) <= m.ackedBefore(r.committingAt)) {
		m.failf("order: transaction %d committed in the past, at %d", r.startTS, r.commitTS)
	}
}

func (m *model) checkOutcome(r *record) {
	switch committed := r.commitTS != 0; {
	case r.outcome == acknowledged && len(r.writes) > 0 && !committed:
		m.failf("durability: transaction %d was acknowledged, and is lost", r.startTS)
	case r.outcome < unknown && committed:
		m.failf("atomicity: transaction %d failed, and has committed", r.startTS)
	}
}

// checkReads checks that each read saw a whole, committed and fresh enough state.
func (m *model) checkReads(r *record) {
	for _, o := range r.reads {
		oldest := m.ackedBefore(o.askedAt)
		candidates := m.states[oldest:]
		if o.ts != 0 {
			candidates = m.states[m.upTo(o.ts):][:1]
			if m.upTo(o.ts) < oldest {
				m.failf("freshness: the snapshot %d of transaction %d misses an acknowledged commit", o.ts, r.startTS)
			}
		}
		if !slices.ContainsFunc(candidates, o.fits) {
			m.failf("consistency: transaction %d read %v, which is none of %q", r.startTS, o, candidates)
		}
	}
}

// checkIsolation checks that all of a transaction's protected reads held at one moment,
// which for a writer is that of its commit. At Serializable that is all of its reads.
func (m *model) checkIsolation(r *record) {
	moments := m.states
	if r.commitTS != 0 {
		moments = m.states[m.upTo(r.commitTS-1):][:1]
	} else if r.outcome != acknowledged {
		return
	}
	allHold := func(s state) bool {
		return !slices.ContainsFunc(r.reads, func(o observation) bool { return o.protected && !o.fits(s) })
	}
	if !slices.ContainsFunc(moments, allHold) {
		m.failf("isolation: transaction %d %+v read %v, and committed on %q", r.startTS, r.opts, r.reads, moments)
	}
	if !r.opts.Optimistic || r.commitTS == 0 {
		return
	}
	for _, other := range m.commits[m.upTo(r.readTS):m.upTo(r.commitTS-1)] {
		for key := range r.writes {
			if _, both := other.writes[key]; both {
				m.failf("isolation: transactions %d and %d were concurrent, and both wrote key %d", other.startTS, r.startTS, key)
			}
		}
	}
}

// checkFinalState collects all history. Each key must be left with the model's last
// value and nothing else.
func (m *model) checkFinalState(store *txn.Embedded) {
	m.skew.Add(int64(time.Hour)) // further than the clock has ever stepped back
	if _, err := gc.Run(context.Background(), store, gc.Settings{}, func() error { return nil }); err != nil {
		m.failf("collecting garbage: %v", err)
	}
	for key, want := range m.states[len(m.commits)] {
		rows, err := store.KV().Inspect(keyBytes(key))
		switch {
		case err != nil:
			m.failf("inspecting key %d: %v", key, err)
		case want == "" && len(rows) == 0:
		case len(rows) != 2 || rows[0].WriteOf != rows[1].TS || string(rows[1].Data) != want:
			m.failf("final state: key %d should hold just %q, and has %+v", key, want, rows)
		}
	}
}

// A tally counts outcomes, to show that a batch of seeds reached all of them.
type tally struct {
	transactions, reads                       int
	acknowledged, deadlocked, conflicted      int
	unknownButCommitted, unknownAndRolledBack int
	committedBranches, rolledBackBranches     int
}

func (t *tally) add(history []*record) {
	for _, r := range history {
		t.transactions++
		t.reads += len(r.reads)
		switch {
		case r.branch != nil && r.commitTS != 0:
			t.committedBranches++
		case r.branch != nil && r.branch.promised:
			t.rolledBackBranches++
		case r.outcome == acknowledged:
			t.acknowledged++
		case r.outcome == deadlocked:
			t.deadlocked++
		case r.outcome == conflicted:
			t.conflicted++
		case r.outcome == unknown && r.commitTS != 0:
			t.unknownButCommitted++
		case r.outcome == unknown:
			t.unknownAndRolledBack++
		}
	}
}

func (t tally) coversEverything() bool {
	return min(t.reads, t.acknowledged, t.deadlocked, t.conflicted, t.unknownButCommitted, t.unknownAndRolledBack,
		t.committedBranches, t.rolledBackBranches) > 0
}
