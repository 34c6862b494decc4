package mock

import (
	"fmt"

	"github.com/pingcap/kvproto/pkg/errorpb"
	"github.com/pingcap/kvproto/pkg/kvrpcpb"
	"github.com/tikv/client-go/v2/tikvrpc"
	"github.com/tikv/client-go/v2/util/codec"
)

// TiKV's default max-key-size, which counts a key as it is encoded, and raft-entry-max-size.
const maxKeySize, maxRaftEntry = 8 << 10, 8 << 20

// checkLimits returns TiKV's refusal of a key or a write that is too large, or nil.
func checkLimits(req *tikvrpc.Request) *tikvrpc.Response {
	switch req.Type {
	case tikvrpc.CmdPessimisticLock:
		if refusals := checkKeys(req.PessimisticLock().Mutations); refusals != nil {
			return &tikvrpc.Response{Resp: &kvrpcpb.PessimisticLockResponse{Errors: refusals}}
		}
	case tikvrpc.CmdPrewrite:
		if refusals := checkKeys(req.Prewrite().Mutations); refusals != nil {
			return &tikvrpc.Response{Resp: &kvrpcpb.PrewriteResponse{Errors: refusals}}
		}
		if size := req.Prewrite().Size(); size > maxRaftEntry {
			refusal := &errorpb.Error{RaftEntryTooLarge: &errorpb.RaftEntryTooLarge{EntrySize: uint64(size)}}
			return &tikvrpc.Response{Resp: &kvrpcpb.PrewriteResponse{RegionError: refusal}}
		}
	}
	return nil
}

func checkKeys(mutations []*kvrpcpb.Mutation) []*kvrpcpb.KeyError {
	for _, m := range mutations {
		if size := len(codec.EncodeBytes(nil, m.Key)); size > maxKeySize {
			return []*kvrpcpb.KeyError{{Abort: fmt.Sprintf("Error(KeyTooLarge { size: %d, limit: %d })", size, maxKeySize)}}
		}
	}
	return nil
}

// Busy is a store under flow control, which drops writes unless they have high priority.
func Busy(req *tikvrpc.Request) Fault {
	if req.IsTxnWriteRequest() && req.Priority != kvrpcpb.CommandPri_High {
		return ServerBusy
	}
	return Deliver
}

// NearlyFull is a store that has only its reserve of space left, and takes only the writes that are marked for it.
func NearlyFull(req *tikvrpc.Request) Fault {
	writes := req.IsTxnWriteRequest() || req.Type == tikvrpc.CmdDeleteRange
	if writes && req.DiskFullOpt == kvrpcpb.DiskFullOpt_NotAllowedOnFull {
		return DiskFull
	}
	return Deliver
}

// WrongAPIVersion is a cluster with api-version 2, which knows no keys of ours.
func WrongAPIVersion(req *tikvrpc.Request) Fault {
	if req.Type == tikvrpc.CmdGet {
		return InvalidKeyMode
	}
	return Deliver
}
