package mock

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pingcap/kvproto/pkg/kvrpcpb"
	"github.com/tikv/client-go/v2/testutils"
	"github.com/tikv/client-go/v2/tikvrpc"
	"github.com/tikv/client-go/v2/util/async"
	"github.com/tikv/pd/client/clients/tso"
)

// A Fault is what becomes of a request.
type Fault int

// The faults. A retry overcomes those before Cut. That and the next end client-go's attempts as a long outage would.
const (
	Deliver Fault = iota
	StaleCommand
	StaleRegion
	LoseRequest
	LoseReply
	ServerBusy
	DiskFull
	HolderRolledBack // TiKV's answer to a lock request that waited for such a holder
	Cut
	CutAfterDelivery
	InvalidKeyMode // for a Get
)

var errLost = errors.New("the mock network lost a message")

// A Link carries one server's requests to the cluster.
type Link struct {
	*testutils.MockClient
	cluster    *Cluster
	name       string
	inject     atomic.Pointer[func(*tikvrpc.Request) Fault]
	timestamps atomic.Int64
}

// Inject has choose decide the fate of each request from now on. It may block, and is called concurrently.
func (l *Link) Inject(choose func(*tikvrpc.Request) Fault) { l.inject.Store(&choose) }

// Shake injects the faults of a Shaker.
func (l *Link) Shake(seed uint64, every int) { l.Inject(l.Shaker(seed, every)) }

// Shaker makes about one request in every so many fail in a way that a retry overcomes,
// and as often splits a region under a write.
func (l *Link) Shaker(seed uint64, every int) func(*tikvrpc.Request) Fault {
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(seed, 0))
	// Losses are the rarer, since client-go waits a tenth of a second after each.
	faults := []Fault{StaleCommand, StaleCommand, StaleCommand, StaleRegion, StaleRegion, StaleRegion, LoseRequest,
		LoseReply}
	return func(req *tikvrpc.Request) Fault {
		mu.Lock()
		split, draw := random.IntN(every) == 0, random.IntN(every*len(faults))
		mu.Unlock()
		if split && req.IsTxnWriteRequest() {
			l.cluster.Split()
		}
		if draw < len(faults) && (req.IsTxnWriteRequest() || req.Type == tikvrpc.CmdGet || req.Type == tikvrpc.CmdBatchGet ||
			req.Type == tikvrpc.CmdScan) {
			return faults[draw]
		}
		return Deliver
	}
}

// Timestamps counts those that PD has given through the link.
func (l *Link) Timestamps() int64 { return l.timestamps.Load() }

// SendRequest implements client-go's Client.
func (l *Link) SendRequest(
	ctx context.Context, addr string, req *tikvrpc.Request, timeout time.Duration,
) (*tikvrpc.Response, error) {
	fault := Deliver
	if choose := l.inject.Load(); choose != nil {
		fault = (*choose)(req)
	}
	switch fault {
	case LoseRequest:
		return nil, errLost
	case Cut:
		return nil, context.Canceled
	case StaleCommand, StaleRegion, ServerBusy, DiskFull:
		return refuse(req, fault)
	case InvalidKeyMode:
		refusal := &kvrpcpb.KeyError{Abort: "Error(InvalidKeyMode { cmd: get, storage_api_version: V2 })"}
		return &tikvrpc.Response{Resp: &kvrpcpb.GetResponse{Error: refusal}}, nil
	case HolderRolledBack:
		conflict := &kvrpcpb.WriteConflict{Reason: kvrpcpb.WriteConflict_PessimisticRetry}
		return &tikvrpc.Response{
			Resp: &kvrpcpb.PessimisticLockResponse{Errors: []*kvrpcpb.KeyError{{Conflict: conflict}}},
		}, nil
	}
	resp, err := l.cluster.serve(ctx, addr, req, timeout)
	switch fault {
	case LoseReply:
		return nil, errLost
	case CutAfterDelivery:
		return nil, context.Canceled
	}
	return resp, err
}

// SendRequestAsync implements client-go's Client.
func (l *Link) SendRequestAsync(
	ctx context.Context, addr string, req *tikvrpc.Request, done async.Callback[*tikvrpc.Response],
) {
	go func() { done.Schedule(l.SendRequest(ctx, addr, req, 0)) }()
}

// Close leaves the cluster running for its other servers.
func (l *Link) Close() error { return nil }

// placement is PD as one link sees it.
type placement struct {
	*clock
	link *Link
}

func (p *placement) GetTS(ctx context.Context) (physical, logical int64, err error) {
	p.link.timestamps.Add(1)
	return p.clock.GetTS(ctx)
}

func (p *placement) GetTSAsync(ctx context.Context) tso.TSFuture {
	return future(func() (int64, int64, error) { return p.GetTS(ctx) })
}

type future func() (physical, logical int64, err error)

func (f future) Wait() (physical, logical int64, err error) { return f() }
