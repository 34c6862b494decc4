package tikv

import (
	"cmp"
	"slices"
	"time"

	"github.com/pingcap/kvproto/pkg/kvrpcpb"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/tikv/client-go/v2/metrics"

	"github.com/percolite/percolite/txn"
)

// deadlocksKept is how many deadlocks a server remembers.
const deadlocksKept = 10

// Report describes this server's clients. Of a row lock's holder on another server it knows only the timestamp.
func (s *store) Report() txn.Report {
	r := txn.Report{Waits: s.nameWaits()}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.clients {
		t := c.txn.Load()
		if t == nil {
			continue
		}
		r.Transactions = append(r.Transactions, txn.TxnReport{
			ClientID: c.id, StartTS: t.startTS, ReadTS: t.snapshot.Load(), Options: t.opts,
			Committing: t.state.Load() == committing,
			BufferKeys: int(t.bufferKeys.Load()), BufferBytes: t.bufferBytes.Load(),
			ChangedRows: int(c.owner.ChangedRows.Load()), LocksHeld: int(t.locksHeld.Load()),
		})
		if waiting := t.waiting.Load(); waiting != nil {
			w := *waiting
			w.HolderID = s.clientOf(w.HolderStartTS)
			r.Waits = append(r.Waits, w)
		}
	}
	slices.SortFunc(r.Transactions, func(a, b txn.TxnReport) int { return cmp.Compare(a.StartTS, b.StartTS) })
	slices.SortStableFunc(r.Waits, func(a, b txn.WaitReport) int { return a.Since.Compare(b.Since) })
	r.Deadlocks = slices.Clone(s.deadlocks)
	return r
}

// Locks lists the named locks alone, since TiKV holds the others.
func (s *store) Locks(int) []txn.LockReport {
	held := s.names.Held(0)
	for i := range held {
		held[i].OwnerID = s.identify(ownerID(held[i].OwnerID))
	}
	return held
}

func (c *client) TakeWaits() txn.Waits { return c.owner.TakeWaits() }

// clientOf returns the id of this server's client that runs a transaction, or zero. The caller holds mu.
func (s *store) clientOf(startTS uint64) uint64 {
	for _, c := range s.clients {
		if c.owner.StartTS.Load() == startTS {
			return c.id
		}
	}
	return 0
}

func (s *store) nameWaits() (waits []txn.WaitReport) {
	for _, edge := range s.names.Edges() {
		w := txn.WaitReport(edge)
		w.WaiterID = s.identify(ownerID(edge.WaiterID))
		w.HolderID = s.identify(ownerID(edge.HolderID))
		waits = append(waits, w)
	}
	b := s.member.latest()
	for i := range b.Claims {
		c := &b.Claims[i]
		if _, isTurn := c.subject(); isTurn || c.Owner.member() != s.member.self.ID {
			continue
		}
		w := txn.WaitReport{WaiterID: c.Client, Name: string(c.Name), Since: time.UnixMilli(c.Asked)}
		if b.blocked(c.ID) { // the holder is in its own server's report
			waits = append(waits, w)
		} else if c.Since == 0 {
			for _, blocker := range b.blockers(c) {
				w.HolderID = blocker.Client
				waits = append(waits, w)
			}
		}
	}
	return waits
}

// identify returns the id that reports know an owner by, on whichever server it is.
func (s *store) identify(owner ownerID) uint64 {
	for _, c := range s.member.latest().Claims {
		if c.Owner == owner {
			return c.Client
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.clients[owner]; c != nil {
		return c.id
	}
	return 0
}

func (t *transaction) recordDeadlock(deadlock *kvrpcpb.Deadlock) {
	s, now := t.store, time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	report := txn.DeadlockReport{ID: 1, At: now, VictimID: t.client.id}
	if n := len(s.deadlocks); n > 0 {
		report.ID = s.deadlocks[n-1].ID + 1
	}
	add := func(waiter, holder uint64, key []byte, label string) {
		report.Cycle = append(report.Cycle, txn.WaitReport{
			WaiterID: s.clientOf(waiter), WaiterStartTS: waiter, WaiterLabel: label,
			HolderID: s.clientOf(holder), HolderStartTS: holder, Key: plainKey(key), Since: now,
			Mode: txn.LockExclusive,
		})
	}
	add(t.startTS, deadlock.LockTs, deadlock.LockKey, t.client.label)
	for _, link := range deadlock.WaitChain {
		if link.Txn != t.startTS {
			add(link.Txn, link.WaitForTxn, link.Key, "")
		}
	}
	s.deadlocks = append(s.deadlocks[max(0, len(s.deadlocks)+1-deadlocksKept):], report)
}

// RegionErrors reads client-go's own counters, which are for the whole process.
func (s *store) RegionErrors() map[string]uint64 {
	registry := prometheus.NewRegistry()
	registry.MustRegister(metrics.TiKVRegionErrorCounter)
	families, _ := registry.Gather() // one plain counter cannot be inconsistent
	counts := map[string]uint64{}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			for _, label := range metric.GetLabel() {
				if label.GetName() == metrics.LblType {
					counts[label.GetValue()] += uint64(metric.GetCounter().GetValue())
				}
			}
		}
	}
	return counts
}
