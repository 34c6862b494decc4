package locktable

import (
	"iter"
	"math/bits"
	"sync"
	"sync/atomic"
)

const shardCount = 256

// A shard has the locks of some prefixes and names, and the requests that wait for them.
type shard struct {
	index int
	// version counts the owners that have ended with an exclusive lock here.
	version atomic.Uint64

	mu    sync.Mutex
	keys  keyMap
	names map[string]*lock
	// Ranges are kept apart by mode, so that a sharer never looks at other sharers.
	sharedRanges, exclusiveRanges intervalTree
	wantedRanges                  intervalTree
	waiters                       map[*Owner]struct{}
	spare                         []*lock
}

func (s *shard) init(index int) {
	s.index = index
	s.names, s.waiters = map[string]*lock{}, map[*Owner]struct{}{}
}

// shardIndex spreads prefixes that count up, as those of tables and indexes do, over different shards.
func shardIndex[T string | []byte](prefix T) int {
	var hash uint
	for i := range len(prefix) {
		hash = hash*37 + uint(prefix[i])
	}
	return int(hash % shardCount)
}

func (t *Table) shardOf(key []byte) *shard { return &t.shards[shardIndex(key[:t.Prefix(key)])] }

func (s *shard) rangesOf(mode Mode) *intervalTree {
	if mode == Exclusive {
		return &s.exclusiveRanges
	}
	return &s.sharedRanges
}

// A shardSet is a set of indexes of shards.
type shardSet [shardCount / 64]uint64

func (set *shardSet) add(s *shard) { set[s.index/64] |= 1 << (s.index % 64) }

func (set *shardSet) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range set {
			for ; word != 0; word &= word - 1 {
				if !yield(64*i + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// A Watch tells a reader whether what it read before it locked is still the newest.
//
// A writer holds its keys from before it commits until after. So once the reader has
// a lock, a commit that it missed has been released, and the watch has changed. It
// also changes for commits of other keys in the shard.
type Watch struct {
	shard   *shard
	version uint64
}

// Watch begins to watch the keys with the prefix of key. It must precede the read.
func (t *Table) Watch(key []byte) Watch {
	s := t.shardOf(key)
	return Watch{s, s.version.Load()}
}

// Changed reports whether a commit may have changed the keys since the watch began.
func (w Watch) Changed() bool { return w.shard.version.Load() != w.version }
