package locktable

import (
	"slices"
	"sync"
	"sync/atomic"
)

// Every statement locks names, nearly always in the weak modes, Shared and Write, which do not conflict.
// So while nobody holds or wants a strong mode in a name's shard, an owner keeps its weak holds to itself.
// Whoever wants a strong mode first says so, and then moves all such holds of the name into the table.
// This is PostgreSQL's fast path.

const maxLocalNames = 16

func (m Mode) isStrong() bool { return m >= Freeze }

// localNames are an owner's weak holds that are not in the table. Their mutex comes before a shard's.
type localNames struct {
	mu      sync.Mutex
	enabled bool
	holds   []localHold
	// shards are those in which the owner has had a name, here or in the table.
	shards shardSet
}

type localHold struct {
	name string
	mode Mode
}

// localOwners are the owners that may have local holds.
type localOwners struct {
	// strong counts, by shard, the strong holds of names and the requests for them.
	strong [shardCount]atomic.Int32

	mu     sync.RWMutex
	owners map[*Owner]struct{}
}

// KeepNamesLocally lets o use the fast path until ReleaseNames, which must follow.
func (o *Owner) KeepNamesLocally() {
	all := &o.table.locals
	all.mu.Lock()
	defer all.mu.Unlock()
	all.owners[o] = struct{}{}
	o.local.enabled = true
}

func (o *Owner) lockLocally(s *shard, name string, mode Mode) (done bool) {
	local := &o.local
	local.mu.Lock()
	defer local.mu.Unlock()
	local.shards.add(s)
	if mode.isStrong() || !local.enabled || len(local.holds) == maxLocalNames ||
		o.table.locals.strong[s.index].Load() > 0 {
		return false
	}
	local.holds = append(local.holds, localHold{name, mode})
	return true
}

func (o *Owner) unlockLocally(name string, mode Mode) (done bool) {
	local := &o.local
	local.mu.Lock()
	defer local.mu.Unlock()
	i := slices.Index(local.holds, localHold{name, mode})
	if i >= 0 {
		local.holds = slices.Delete(local.holds, i, i+1)
	}
	return i >= 0
}

// releaseLocally returns the shards in which o may still have names.
func (o *Owner) releaseLocally() shardSet {
	all, local := &o.table.locals, &o.local
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.owners, o)
	local.mu.Lock()
	defer local.mu.Unlock()
	local.enabled, local.holds = false, nil
	return local.shards
}

// eachLocal calls visit for each owner that may have local holds, under their mutex.
func (t *Table) eachLocal(visit func(*Owner)) {
	t.locals.mu.RLock()
	defer t.locals.mu.RUnlock()
	for o := range t.locals.owners {
		o.local.mu.Lock()
		visit(o)
		o.local.mu.Unlock()
	}
}

// beginStrong precedes a strong request. endStrong must follow its failure or its release.
func (t *Table) beginStrong(s *shard, name string) {
	t.locals.strong[s.index].Add(1)
	t.eachLocal(func(o *Owner) {
		o.local.holds = slices.DeleteFunc(o.local.holds, func(h localHold) bool {
			if h.name != name {
				return false
			}
			s.mu.Lock()
			defer s.mu.Unlock()
			s.lockOfName(name).grant(o, h.mode)
			return true
		})
	})
}

func (t *Table) endStrong(s *shard, count int32) { t.locals.strong[s.index].Add(-count) }
