package tikv

import (
	"context"
	"math"
	"strconv"
	"time"

	clientgo "github.com/tikv/client-go/v2/tikv"

	"github.com/percolite/percolite/tso"
	"github.com/percolite/percolite/txn"
)

// The oldest member is the collector, for as long as its lease lasts. It raises the safe point in a round:
//
//  1. It puts a target on the board.
//  2. Each member answers with its floor, the nearest to the target that its open
//     transactions allow, and from then on begins none below it.
//  3. It makes the lowest floor the safe point, and the floors fall back to that.
type round struct {
	// Revision is that at which the round began.
	Revision uint64
	// A transaction below Target that began before AbortBefore is aborted.
	Target, AbortBefore uint64
}

// register opens t, unless it would read below the floor.
func (s *store) register(t *transaction) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.floor() < s.floor {
		return false
	}
	t.client.txn.Store(t)
	t.client.owner.StartTS.Store(t.startTS)
	return true
}

// setFloor does this member's part in the board's round, and returns zeros if there is none.
func (s *store) setFloor(b *board) (floor uint64, holder txn.Holder) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if b.Round == nil {
		s.floor = b.Collection.SafePoint
		return 0, holder
	}
	floor = b.Round.Target
	for _, c := range s.clients {
		t := c.txn.Load()
		if t == nil || t.state.Load() == aborted || t.floor() >= b.Round.Target {
			continue
		}
		if t.startTS < b.Round.AbortBefore && t.state.CompareAndSwap(running, aborted) {
			s.cfg.Logger.Warn("aborted a transaction that held back garbage collection", "connection", c.id, "start_ts",
				t.startTS)
		} else if t.floor() < floor {
			floor, holder = t.floor(), txn.Holder{ClientID: c.id, StartTS: t.startTS}
		}
	}
	s.floor = max(s.floor, floor, b.Collection.SafePoint)
	return floor, holder
}

func (s *store) LastCollection() txn.Collection { return s.member.latest().Collection }

func (s *store) RaiseSafePoint(ctx context.Context, lifeTime, maxWait time.Duration) error {
	if s.member.latest().Seats[0].ID != s.member.self.ID {
		return txn.ErrNotCollector
	}
	if err := s.refuseTiDB(ctx); err != nil {
		return err
	}
	ts, err := s.timestamp(ctx)
	if err != nil {
		return err
	}
	now := tso.Physical(ts)
	// Backups and change feeds ask PD to keep what they still need. They know the collector by TiDB's name for it.
	target := tso.FromTime(now.Add(-lifeTime))
	needed, err := s.kv.GetPDClient().UpdateServiceGCSafePoint(ctx, "gc_worker", math.MaxInt64, target)
	if err != nil {
		return translate(err)
	}
	if err := s.holdRound(ctx, round{Target: min(target, needed), AbortBefore: tso.FromTime(now.Add(-maxWait))},
		now); err != nil {
		return err
	}
	return s.release(ctx, s.LastCollection().SafePoint)
}

func (s *store) holdRound(ctx context.Context, r round, now time.Time) error {
	m := s.member
	b, err := m.exchange(func(b *board) error {
		b.Revision++
		r.Revision, b.Round = b.Revision, &r
		return nil
	})
	for err == nil && b.Round != nil {
		if err = m.await(ctx, func(b *board) (bool, error) { return b.answered(r.Revision), nil }); err == nil {
			b, err = m.exchange(func(b *board) error {
				b.endRound(now)
				return nil
			})
		}
	}
	if err != nil {
		return err
	}
	return m.await(ctx, func(latest *board) (bool, error) { return latest.answered(b.Revision), nil })
}

// endRound sets the safe point, unless a member that has just joined has yet to answer.
func (b *board) endRound(now time.Time) {
	if b.Round == nil || !b.answered(b.Round.Revision) {
		return
	}
	next := txn.Collection{SafePoint: b.Round.Target, At: now.UTC()}
	for _, s := range b.Seats {
		if s.Floor < next.SafePoint {
			next.SafePoint, next.Holder = s.Floor, s.Holder
		}
	}
	next.SafePoint = max(next.SafePoint, b.Collection.SafePoint)
	b.Collection, b.Round = next, nil
	b.Revision++
}

// release lets TiKV drop the versions that safePoint hides.
func (s *store) release(ctx context.Context, safePoint uint64) error {
	// An evicted server took no part in the round. This makes its reads fail rather than miss rows.
	if err := s.publishSafePoint(safePoint); err != nil {
		return translate(err)
	}
	select {
	case <-time.After(s.timing.SafePointNotice):
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	safePoint, err := s.belowBranches(ctx, safePoint)
	if err != nil {
		return err
	}
	// GC first resolves the locks at or below its argument, so one less spares the transaction that holds the safe point.
	_, err = s.kv.GC(ctx, max(safePoint, 1)-1)
	return translate(err)
}

// publishSafePoint tells client-go's readers. It never lowers the value, which a newer PD keeps too.
func (s *store) publishSafePoint(safePoint uint64) error {
	saved, err := s.kv.GetSafePointKV().Get(clientgo.GcSavedSafePoint)
	if err != nil {
		return err
	}
	if old, err := strconv.ParseUint(saved, 10, 64); err == nil && old >= safePoint {
		return nil
	}
	return s.kv.GetSafePointKV().Put(clientgo.GcSavedSafePoint, strconv.FormatUint(safePoint, 10))
}

func (s *store) RemoveSpans(ctx context.Context, spans []txn.Span) error {
	const regionsAtOnce = 4
	for _, span := range spans {
		if _, err := s.kv.DeleteRange(ctx, storedKey(span.Start), storedKey(span.End), regionsAtOnce); err != nil {
			return translate(err)
		}
	}
	return nil
}

// Sweep has nothing to do: TiKV drops the versions that the safe point hides.
func (s *store) Sweep(func() error) (int, error) { return 0, nil }
