package kv

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"

	"github.com/percolite/percolite/kv/span"
)

// The write records of a bulk commit lie under its stamp, and count as of its commit timestamp:
//
//	     stamp        commit_ts
//	--o----[------------]----o-->
//	        ^ a snapshot here passes over the records
//
// The transaction holds all its keys from before the one until after the other, so
// each key's versions are in the same order by either. Once the safe point has passed
// both, no reader can tell them apart, and the store forgets the pair.

// metaStamp, with a stamp after it, names the commit timestamp in the meta column.
const metaStamp = "stamp/"

type stampedCommit struct{ stamp, commitTS uint64 }

type stamps struct {
	mu sync.Mutex // is held to change the list
	// list is in the order of stamps, and is replaced whole.
	list atomic.Pointer[[]stampedCommit]
}

func (s *stamps) all() []stampedCommit {
	if list := s.list.Load(); list != nil {
		return *list
	}
	return nil
}

func compareStamp(c stampedCommit, stamp uint64) int { return cmp.Compare(c.stamp, stamp) }

// commitTS returns the commit timestamp of the write records that lie under ts.
func (s *stamps) commitTS(ts uint64) uint64 {
	if list := s.all(); len(list) > 0 && ts >= list[0].stamp && ts <= list[len(list)-1].stamp {
		if i, found := slices.BinarySearchFunc(list, ts, compareStamp); found {
			return list[i].commitTS
		}
	}
	return ts
}

func (s *stamps) add(c stampedCommit) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i, _ := slices.BinarySearchFunc(s.all(), c.stamp, compareStamp)
	s.list.Store(new(slices.Insert(slices.Clone(s.all()), i, c)))
}

func stampName(stamp uint64) []byte { return binary.BigEndian.AppendUint64([]byte(metaStamp), stamp) }

// addStamp precedes the records. If they never come, it stands for nothing.
func (s *Store) addStamp(stamp, commitTS uint64) error {
	s.stamps.add(stampedCommit{stamp, commitTS})
	return s.saveMeta(string(stampName(stamp)), commitTS)
}

func (s *Store) loadStamps() error {
	iter, err := s.db.NewIter(&pebble.IterOptions{
		LowerBound: metaColumn.appendKey(nil, []byte(metaStamp), 0),
		UpperBound: metaColumn.appendKey(nil, span.PrefixEnd([]byte(metaStamp)), 0),
	})
	if err != nil {
		return err
	}
	for ok := iter.First(); ok; ok = iter.Next() {
		name, _ := splitKey(iter.Key())
		commitTS, n := binary.Uvarint(iter.Value())
		if n <= 0 || len(name) != len(metaStamp)+8 {
			return errors.Join(fmt.Errorf("%w in the meta column", errCorrupt), iter.Close())
		}
		s.stamps.add(stampedCommit{binary.BigEndian.Uint64(name[len(metaStamp):]), commitTS})
	}
	return iter.Close()
}

// forgetStamps returns the latest timestamp, at or below safePoint, that lies within
// no bulk commit. It forgets the stamps of those that came before that.
func (s *Store) forgetStamps(safePoint uint64) (uint64, error) {
	s.stamps.mu.Lock()
	list := s.stamps.all()
	kept := len(list)
	for ; kept > 0 && (list[kept-1].stamp > safePoint || slices.ContainsFunc(list[:kept], endsAfter(safePoint))); kept-- {
		safePoint = min(safePoint, list[kept-1].stamp-1)
	}
	s.stamps.list.Store(new(list[kept:]))
	s.stamps.mu.Unlock()

	b := s.newBatch()
	defer b.close()
	for _, c := range list[:kept] {
		b.delete(metaColumn, stampName(c.stamp), 0)
	}
	return safePoint, b.apply()
}

func endsAfter(ts uint64) func(stampedCommit) bool {
	return func(c stampedCommit) bool { return c.commitTS > ts }
}
