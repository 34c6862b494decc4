package colcache

import (
	"context"

	"github.com/percolite/percolite/txn"
)

// Skip passes up to count entries of a scan of one range and no columns, a chunk at a time, and returns the key from
// which to go on. A chunk knows its rows, so only the first such pass over a span reads it, until that changes.
func (s *Scan) Skip(ctx context.Context, t txn.Txn, count uint64) (from []byte, passed uint64, err error) {
	_, watches := t.(txn.Watcher)
	reader := s.NewReader(ctx, t)
	pass := func(chunk *Chunk) error {
		passed += uint64(chunk.Rows)
		return nil
	}
	for _, part := range s.Parts {
		if part.chunk != nil {
			if uint64(part.chunk.Rows) > count-passed {
				return part.Start, passed, nil
			}
			passed += uint64(part.chunk.Rows)
			continue
		}
		for rest := part.Range; rest.Start != nil; {
			// Unless it can keep a chunk, the reader would not stop after one.
			if !watches || s.crowded.Load() || count-passed < ChunkRows {
				return rest.Start, passed, nil
			}
			if rest.Start, _, err = reader.readNew(rest, part.ragged, pass); err != nil {
				return nil, 0, err
			}
		}
	}
	return s.Ranges[0].End, passed, nil
}
