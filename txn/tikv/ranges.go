package tikv

import (
	"bytes"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/pingcap/kvproto/pkg/kvrpcpb"
	"github.com/tikv/client-go/v2/tikvrpc"
	"github.com/tikv/client-go/v2/tikvrpc/interceptor"
	"golang.org/x/sync/errgroup"

	"github.com/percolite/percolite/kv/span"
	"github.com/percolite/percolite/txn"
)

// TiKV has no range locks, so a transaction reads its ranges again at its commit
// timestamp, between its prewrites and the commit of its primary. Whoever could commit
// into one of them below that timestamp has prewritten by then, and fails the check.
// Of two transactions that write into each other's ranges, at least one sees the other.

// readRanges are spans by the timestamp at which they were read.
type readRanges map[uint64]*span.Set

func (r readRanges) add(sp span.Span, ts uint64) {
	if r[ts] == nil {
		r[ts] = &span.Set{}
	}
	r[ts].Add(sp)
}

// keptRanges returns what the transaction must find unchanged at its commit timestamp.
func (t *transaction) keptRanges() readRanges {
	ranges := readRanges{}
	for _, in := range t.intents {
		if in.end != nil && !in.guard {
			ranges.add(span.Span{Start: in.key, End: in.end}, in.readTS)
		}
	}
	for sp := range t.reads.All() {
		ranges.add(sp, t.snapshot.Load())
	}
	return ranges
}

// checkRanges fails unless ranges hold at ts what they held when they were read.
func (t *transaction) checkRanges(ranges readRanges, ts uint64) error {
	var checks errgroup.Group
	checks.SetLimit(scansAtOnce)
	for readTS, spans := range ranges {
		for sp := range spans.All() {
			checks.Go(func() error { return t.checkRange(sp, readTS, ts) })
		}
	}
	return checks.Wait()
}

func (t *transaction) checkRange(sp span.Span, readTS, ts uint64) error {
	for limit := firstPage; ; {
		then, err := t.scanBesideOwnLocks(sp, readTS, limit, false)
		if err != nil {
			return err
		}
		now, err := t.scanBesideOwnLocks(sp, ts, limit, true)
		switch {
		case errors.Is(err, errPrewritten), err == nil && !slices.EqualFunc(then, now, sameEntry):
			return t.rangeChanged(sp)
		case err != nil || len(now) < limit:
			return err
		}
		last := now[limit-1]
		sp.Start, limit = span.After(last.key), nextPageSize(limit, last)
	}
}

func sameEntry(a, b entry) bool { return bytes.Equal(a.key, b.key) && bytes.Equal(a.value, b.value) }

func (t *transaction) rangeChanged(sp span.Span) error {
	if t.opts.Optimistic {
		return &txn.ConflictError{Key: sp.Start, StartTS: t.startTS}
	}
	return txn.ErrRangeChanged
}

var errPrewritten = errors.New("another transaction has prewritten a key in the range")

// scanBesideOwnLocks reads what lies under the transaction's own prewrites. With refuseLocks,
// any other prewrite is errPrewritten, where a plain read would push its commit and pass it.
func (t *transaction) scanBesideOwnLocks(sp span.Span, ts uint64, limit int, refuseLocks bool) ([]entry, error) {
	var met atomic.Bool
	watch := func(send interceptor.RPCInterceptorFunc) interceptor.RPCInterceptorFunc {
		return func(target string, req *tikvrpc.Request) (*tikvrpc.Response, error) {
			if req.Type != tikvrpc.CmdScan {
				return send(target, req)
			}
			req.ResolvedLocks = append(slices.Clip(req.ResolvedLocks), t.startTS)
			resp, err := send(target, req)
			if refuseLocks && hasLock(replyOf[*kvrpcpb.ScanResponse](resp)) {
				met.Store(true)
				return &tikvrpc.Response{Resp: &kvrpcpb.ScanResponse{}}, nil
			}
			return resp, err
		}
	}
	snapshot := t.store.kv.GetSnapshot(ts)
	snapshot.SetRPCInterceptor(interceptor.NewRPCInterceptor("ranges", watch))
	page, err := scanSnapshot(snapshot, txn.Span(sp), false, limit)
	if met.Load() {
		return nil, errPrewritten
	}
	return page, err
}

func hasLock(reply *kvrpcpb.ScanResponse) bool {
	return reply.GetError().GetLocked() != nil ||
		slices.ContainsFunc(reply.GetPairs(), func(pair *kvrpcpb.KvPair) bool { return pair.GetError().GetLocked() != nil })
}
