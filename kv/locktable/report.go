package locktable

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// An Edge says that one owner waits for another.
type Edge struct {
	WaiterID, WaiterStartTS uint64
	HolderID, HolderStartTS uint64
	WaiterLabel             string
	// Key is the key waited for, or with End a range; nil for a name.
	Key, End []byte
	Name     string
	Since    time.Time
	Mode     Mode
}

// A Deadlock is a cycle of waits, and the owner that was failed to end it.
type Deadlock struct {
	ID       uint64
	At       time.Time
	VictimID uint64
	Cycle    []Edge
}

// deadlocksKept is how many deadlocks a table remembers.
const deadlocksKept = 10

// Edges returns the wait-for graph, oldest wait first.
func (t *Table) Edges() []Edge {
	t.searchMu.Lock()
	defer t.searchMu.Unlock()
	search := deadlockSearch{table: t}
	defer search.end()
	var waiters []*Owner
	for i := range t.shards {
		s := &t.shards[i]
		s.mu.Lock()
		if len(s.waiters) == 0 {
			s.mu.Unlock()
			continue
		}
		search.entered = append(search.entered, s)
		waiters = slices.AppendSeq(waiters, maps.Keys(s.waiters))
	}
	slices.SortFunc(waiters, compareTickets)
	var edges []Edge
	for _, waiter := range waiters {
		var holders []*Owner
		waiter.waitingIn.Load().anyBlocker(waiter, collectInto(&holders))
		slices.SortFunc(holders, func(a, b *Owner) int { return cmp.Compare(a.id.Load(), b.id.Load()) })
		for _, holder := range holders {
			edges = append(edges, edge(waiter, holder))
		}
	}
	return edges
}

// Deadlocks returns the most recent deadlocks, oldest first.
func (t *Table) Deadlocks() []Deadlock {
	t.searchMu.Lock()
	defer t.searchMu.Unlock()
	return slices.Clone(t.deadlocks)
}

func (t *Table) recordDeadlock(cycle []*Owner, victim *Owner) {
	d := Deadlock{ID: 1, At: t.clock(), VictimID: victim.id.Load()}
	if n := len(t.deadlocks); n > 0 {
		d.ID = t.deadlocks[n-1].ID + 1
	}
	for i, waiter := range cycle {
		d.Cycle = append(d.Cycle, edge(waiter, cycle[(i+1)%len(cycle)]))
	}
	t.deadlocks = append(t.deadlocks, d)
	t.deadlocks = t.deadlocks[max(0, len(t.deadlocks)-deadlocksKept):]
}

func edge(waiter, holder *Owner) Edge {
	r := &waiter.request
	e := Edge{
		WaiterID: waiter.id.Load(), WaiterStartTS: waiter.StartTS.Load(),
		HolderID: holder.id.Load(), HolderStartTS: holder.StartTS.Load(),
		WaiterLabel: r.label, Since: r.since, Mode: r.mode,
	}
	if r.lock == nil {
		e.Key, e.End = r.wanted.Start, r.wanted.End
	} else {
		e.Key, e.Name = r.lock.key, r.lock.name
	}
	return e
}
