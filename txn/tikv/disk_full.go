package tikv

import (
	"context"
	"time"

	"github.com/pingcap/kvproto/pkg/kvrpcpb"
	clientgo "github.com/tikv/client-go/v2/tikv"
	"github.com/tikv/client-go/v2/tikvrpc"
)

// A store that is nearly full refuses every write that is not marked as allowed. As on the embedded store, we mark
// all that it takes to read and to make room: the board, locks, and commits that only delete or drop a range.

const (
	// diskFullPause lets a full store hand its region to a peer that has room.
	diskFullPause = 500 * time.Millisecond
	// diskFullAbort is the text by which translate knows the refusal.
	diskFullAbort = "the store's disk is full"
)

// A diskFullClient marks every request but a prewrite, whose transaction decides for itself.
// It fails a prewrite that is refused twice, which client-go would repeat for over a minute.
type diskFullClient struct{ clientgo.Client }

func (c diskFullClient) SendRequest(
	ctx context.Context, addr string, req *tikvrpc.Request, timeout time.Duration,
) (*tikvrpc.Response, error) {
	if req.Type != tikvrpc.CmdPrewrite {
		req.DiskFullOpt = kvrpcpb.DiskFullOpt_AllowedOnAlmostFull
		return c.Client.SendRequest(ctx, addr, req, timeout)
	}
	resp, err := c.Client.SendRequest(ctx, addr, req, timeout)
	if !isDiskFull(resp) {
		return resp, err
	}
	time.Sleep(diskFullPause)
	resp, err = c.Client.SendRequest(ctx, addr, req, timeout)
	if !isDiskFull(resp) {
		return resp, err
	}
	return &tikvrpc.Response{Resp: &kvrpcpb.PrewriteResponse{Errors: []*kvrpcpb.KeyError{{Abort: diskFullAbort}}}}, nil
}

func isDiskFull(resp *tikvrpc.Response) bool {
	return replyOf[*kvrpcpb.PrewriteResponse](resp).GetRegionError().GetDiskFull() != nil
}
