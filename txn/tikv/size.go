package tikv

import (
	"context"

	clientgo "github.com/tikv/client-go/v2/tikv"

	"github.com/percolite/percolite/kv/span"
	"github.com/percolite/percolite/txn"
)

// A size counts up to countedKeys keys, and reads only sampledValues of their values, each of which
// may be megabytes. Beyond those keys, each further region counts as half full.
const (
	countedKeys       = 1024
	sampledValues     = 8
	typicalRegionSize = 48 << 20
)

func (s *store) ApproximateSize(sp txn.Span) (uint64, error) {
	if span.Span(sp).Empty() {
		return 0, nil
	}
	ctx := context.Background()
	ts, err := s.timestamp(ctx)
	if err != nil {
		return 0, err
	}
	keys, err := s.firstKeys(ts, sp)
	if err != nil || len(keys) == 0 {
		return 0, translate(err)
	}
	size, err := s.estimateSize(ctx, ts, keys)
	if err != nil || len(keys) < countedKeys {
		return size, translate(err)
	}
	backoffer := clientgo.NewBackoffer(ctx, maxBackoff)
	regions, err := s.kv.GetRegionCache().LocateKeyRange(backoffer, storedKey(sp.Start), storedKey(sp.End))
	if err != nil {
		return 0, err
	}
	return size + uint64(len(regions)-1)*typicalRegionSize, nil
}

// firstKeys returns the first stored keys of sp, without their values.
func (s *store) firstKeys(ts uint64, sp txn.Span) (keys [][]byte, err error) {
	snapshot := s.kv.GetSnapshot(ts)
	snapshot.SetKeyOnly(true)
	snapshot.SetScanBatchSize(countedKeys)
	it, err := snapshot.Iter(storedKey(sp.Start), storedKey(sp.End))
	for ; err == nil && it.Valid(); err = it.Next() {
		keys = append(keys, it.Key())
		if len(keys) == countedKeys {
			break
		}
	}
	return keys, err
}

// estimateSize scales up the size of an evenly spaced sample of the keys' entries.
func (s *store) estimateSize(ctx context.Context, ts uint64, keys [][]byte) (uint64, error) {
	sample := make([][]byte, min(sampledValues, len(keys)))
	for i := range sample {
		sample[i] = keys[i*len(keys)/len(sample)]
	}
	entries, err := s.kv.GetSnapshot(ts).BatchGet(ctx, sample)
	size := 0
	for key, entry := range entries {
		size += len(key) - len(dataPrefix) + len(entry.Value)
	}
	return uint64(size * len(keys) / len(sample)), err
}
