package mock

import (
	"bytes"
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/pingcap/kvproto/pkg/errorpb"
	"github.com/pingcap/kvproto/pkg/kvrpcpb"
	"github.com/tikv/client-go/v2/kv"
	"github.com/tikv/client-go/v2/tikvrpc"
	"github.com/tikv/client-go/v2/util/codec"
)

// serve passes a request to client-go's cluster, correcting the ways in which that is unlike TiKV.
func (c *Cluster) serve(
	ctx context.Context, addr string, req *tikvrpc.Request, timeout time.Duration,
) (*tikvrpc.Response, error) {
	send := func() (*tikvrpc.Response, error) { return c.rpc.SendRequest(ctx, addr, req, timeout) }
	if refusal := checkLimits(req); refusal != nil {
		return refusal, nil
	}
	switch {
	case req.Type == tikvrpc.CmdPessimisticLock:
		return c.lock(req, send)
	case req.Type == tikvrpc.CmdPrewrite && req.Prewrite().ForUpdateTs != 0:
		resp, err := c.prewriteLocked(req.Prewrite(), send)
		if err == nil {
			correctLocksMet(req.Prewrite(), resp.Resp.(*kvrpcpb.PrewriteResponse))
		}
		return resp, err
	case req.Type == tikvrpc.CmdPessimisticRollback && len(req.PessimisticRollback().Keys) == 0:
		c.unlockRegion(req.RegionId, req.PessimisticRollback())
	}
	c.mu.RLock()
	defer c.mu.RUnlock()
	return send()
}

// lock does the waiting for a lock itself, since the cluster would stop all requests meanwhile.
func (c *Cluster) lock(req *tikvrpc.Request, send func() (*tikvrpc.Response, error)) (*tikvrpc.Response, error) {
	const pause = 5 * time.Millisecond
	lock := req.PessimisticLock()
	waits := lock.WaitTimeout != kv.LockNoWait
	lock.WaitTimeout = kv.LockNoWait
	c.mu.RLock()
	resp, err := send()
	c.mu.RUnlock()
	if err == nil && waits && slices.ContainsFunc(resp.Resp.(*kvrpcpb.PessimisticLockResponse).Errors, isLocked) {
		time.Sleep(pause)
	}
	return resp, err
}

func isLocked(refusal *kvrpcpb.KeyError) bool { return refusal.Locked != nil }

// prewriteLocked hides the versions newer than a pessimistic transaction while it prewrites.
// TiKV trusts the transaction's locks, but the cluster would report them as conflicts.
func (c *Cluster) prewriteLocked(
	req *kvrpcpb.PrewriteRequest, send func() (*tikvrpc.Response, error),
) (*tikvrpc.Response, error) {
	c.written.Store(new(bytes.Clone(req.Mutations[rand.N(len(req.Mutations))].Key)))
	c.mu.Lock()
	defer c.mu.Unlock()
	records := c.rpc.MvccStore.(interface {
		RawBatchGet(family string, keys [][]byte) [][]byte
		RawBatchPut(family string, keys, values [][]byte)
		RawBatchDelete(family string, keys [][]byte)
	})
	var keys [][]byte
	for _, m := range req.Mutations {
		keys = append(keys, c.versionsAfter(m.Key, req.StartVersion)...)
	}
	if len(keys) > 0 {
		defer records.RawBatchPut("", keys, records.RawBatchGet("", keys))
		records.RawBatchDelete("", keys)
	}
	return send()
}

// correctLocksMet answers as TiKV does when a pessimistic prewrite meets another's lock. If the key was to be
// locked, the transaction has lost it. If not, the lock is reported as expired, which rolls its holder back.
func correctLocksMet(req *kvrpcpb.PrewriteRequest, resp *kvrpcpb.PrewriteResponse) {
	for _, refusal := range resp.Errors {
		if !isLocked(refusal) {
			continue
		}
		i := slices.IndexFunc(req.Mutations, func(m *kvrpcpb.Mutation) bool { return bytes.Equal(m.Key, refusal.Locked.Key) })
		if req.PessimisticActions[i] == kvrpcpb.PrewriteRequest_DO_PESSIMISTIC_CHECK {
			*refusal = kvrpcpb.KeyError{Abort: "pessimistic lock not found"}
		} else {
			refusal.Locked.LockTtl = 0
		}
	}
}

// versionsAfter returns where the cluster keeps the commits and rollbacks of key after ts.
func (c *Cluster) versionsAfter(key []byte, ts uint64) (records [][]byte) {
	history := c.rpc.MvccStore.(interface {
		MvccGetByKey(key []byte) *kvrpcpb.MvccInfo
	}).MvccGetByKey(key)
	for _, write := range history.GetWrites() {
		if write.CommitTs > ts {
			records = append(records, codec.EncodeUintDesc(codec.EncodeBytes(nil, key), write.CommitTs))
		}
	}
	return records
}

// unlockRegion frees a transaction's locks in a region. The cluster would miss some: it takes the region's
// encoded bounds for keys.
func (c *Cluster) unlockRegion(id uint64, req *kvrpcpb.PessimisticRollbackRequest) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	region, _ := c.regions.GetRegion(id)
	// An open end does not decode, and stays open.
	_, start, _ := codec.DecodeBytes(region.StartKey, nil)
	_, end, _ := codec.DecodeBytes(region.EndKey, nil)
	c.rpc.MvccStore.PessimisticRollback(start, end, nil, req.StartVersion, req.ForUpdateTs)
}

func refuse(req *tikvrpc.Request, fault Fault) (*tikvrpc.Response, error) {
	refusal := &errorpb.Error{Message: "injected"}
	switch fault {
	case StaleRegion:
		refusal.RegionNotFound = &errorpb.RegionNotFound{RegionId: req.RegionId}
	case ServerBusy:
		refusal.ServerIsBusy = &errorpb.ServerIsBusy{Reason: "scheduler is busy"}
	case DiskFull:
		refusal.DiskFull = &errorpb.DiskFull{Reason: "propose failed: tikv disk full"}
	default:
		refusal.StaleCommand = &errorpb.StaleCommand{}
	}
	return tikvrpc.GenRegionErrorResp(req, refusal)
}
