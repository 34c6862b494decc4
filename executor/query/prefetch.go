package query

import (
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/txn"
)

// On a store where each read is a round trip, a scan says ahead of time which keys it will get.

// keysAhead is how many keys of a list are fetched at once.
const keysAhead = 1024

// open begins on a range. The rows that its entries lead to come a page at a time.
func (s *scan) open(span txn.Span) (txn.Iterator, error) {
	if s.fetches {
		if batcher, remote := s.r.Txn.(txn.Batcher); remote {
			return batcher.ScanIndex(span, s.node.Reverse, s.node.Read, s.rowKeyOf)
		}
	}
	return s.r.Txn.Scan(span, s.node.Reverse, s.node.Read)
}

func (s *scan) rowKeyOf(key, val []byte) ([]byte, error) {
	return table.AppendRowKeyOfEntry(nil, s.node.Table, s.node.Index, key, val)
}

// prefetch precedes each of several ranges. It fetches the next few that are single keys, and their rows.
func (s *scan) prefetch() error {
	batcher, remote := s.r.Txn.(txn.Batcher)
	if s.prefetched--; !remote || s.prefetched > 0 {
		return nil
	}
	s.prefetched = min(len(s.ranges), keysAhead)
	ahead := s.ranges[:s.prefetched]
	if s.node.Reverse {
		ahead = s.ranges[len(s.ranges)-s.prefetched:]
	}
	var keys, rowKeys [][]byte
	for _, r := range ahead {
		if r.Whole {
			keys = append(keys, r.Start)
		}
	}
	if err := batcher.Prefetch(keys, s.node.Read); err != nil || !s.fetches {
		return err
	}
	for _, key := range keys {
		val, err := s.r.Txn.Get(key, s.node.Read)
		if val != nil {
			key, err = s.rowKeyOf(key, val)
			rowKeys = append(rowKeys, key)
		}
		if err != nil {
			return err
		}
	}
	return batcher.Prefetch(rowKeys, s.node.Read)
}
