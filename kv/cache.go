package kv

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/percolite/percolite/kv/span"
)

// A versionCache holds the newest version of recently used keys, or the fact that
// they have none. It answers most point reads, and most checks for a newer write,
// without Pebble.
//
// An entry is updated just after the batch that supersedes it is applied. Until
// then that commit is pending or its lock is in place, so nobody needs to see it.
//
// Each shard is a queue of fixed-size segments, filled at the back and dropped at
// the front, with an index from hashes to positions. Neither has pointers for Go's
// collector to follow. An entry is
//
//	| commit_ts: 8 | key size: 2 | value size: 2 | room for value: 2 | key | value |
type versionCache struct {
	seed        maphash.Seed
	maxSegments int // per shard
	shards      [cacheShards]cacheShard

	suspendMu sync.Mutex // is held to change suspended, which is replaced whole
	suspended atomic.Pointer[[]*span.Set]
}

const (
	cacheShards    = 64
	segmentSize    = 16 << 10
	entryHeader    = 14
	maxCachedEntry = segmentSize / 4
	// segmentCost allows for the index beside a segment of typical entries.
	segmentCost = segmentSize * 9 / 8
)

type cacheShard struct {
	mu sync.Mutex
	// changes counts writes to the shard's keys. A reader may add what it read from
	// Pebble only if there was none meanwhile.
	changes  uint64
	index    cacheIndex
	segments [][]byte
	// A position counts bytes from the shard's first segment ever, and wraps around.
	front uint32 // the position of segments[0]
	// An entry before this position that has no value is void.
	absentFrom uint32
}

type cacheEntry []byte

func (e cacheEntry) commitTS() uint64 { return binary.LittleEndian.Uint64(e) }
func (e cacheEntry) field(at int) int { return int(binary.LittleEndian.Uint16(e[at:])) }
func (e cacheEntry) key() []byte      { return e[entryHeader:][:e.field(8)] }
func (e cacheEntry) value() []byte    { return e[entryHeader+e.field(8):][:e.field(10)] }
func (e cacheEntry) room() int        { return e.field(12) }
func (e cacheEntry) size() int        { return entryHeader + e.field(8) + e.room() }

func (e cacheEntry) setVersion(v Version) {
	binary.LittleEndian.PutUint64(e, v.CommitTS)
	binary.LittleEndian.PutUint16(e[10:], uint16(len(v.Value)))
	copy(e.value(), v.Value)
}

func appendEntry(buf, key []byte, v Version) []byte {
	buf = binary.LittleEndian.AppendUint64(buf, v.CommitTS)
	for _, size := range [...]int{len(key), len(v.Value), len(v.Value)} {
		buf = binary.LittleEndian.AppendUint16(buf, uint16(size))
	}
	return append(append(buf, key...), v.Value...)
}

func newVersionCache(size int64) *versionCache {
	return &versionCache{seed: maphash.MakeSeed(),
		maxSegments: int(max(min(size/cacheShards, math.MaxInt32)/segmentCost, 1))}
}

func (c *versionCache) shardOf(key []byte) (s *cacheShard, tag uint32) {
	hash := maphash.Bytes(c.seed, key)
	return &c.shards[hash%cacheShards], uint32(hash>>32) | 1<<31
}

// get returns key's newest version, with its value appended to buf. On a miss it
// returns a ticket for add.
func (c *versionCache) get(key, buf []byte) (v Version, ticket uint64, hit bool) {
	s, tag := c.shardOf(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	e, position := s.find(tag, key)
	if e == nil || c.isSuspended(key) {
		return Version{}, s.changes, false
	}
	v = Version{CommitTS: e.commitTS(), Value: e.value()}.copiedTo(buf)
	// An entry that is used as it nears the front goes to the back, so hot keys stay.
	if len(s.segments) == c.maxSegments && int((position-s.front)/segmentSize) < c.maxSegments/4 {
		c.push(s, tag, key, v)
	}
	return v, 0, true
}

// commitTS returns the timestamp of key's newest version.
func (c *versionCache) commitTS(key []byte) (ts uint64, hit bool) {
	s, tag := c.shardOf(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	if e, _ := s.find(tag, key); e != nil && !c.isSuspended(key) {
		return e.commitTS(), true
	}
	return 0, false
}

// add caches what a reader found in Pebble after the miss that gave it ticket.
func (c *versionCache) add(key []byte, v Version, ticket uint64) {
	s, tag := c.shardOf(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.changes == ticket && !c.isSuspended(key) {
		c.push(s, tag, key, v)
	}
}

// update follows a write. A key that nobody has read stays out of the cache, unless it is wanted.
func (c *versionCache) update(w newVersion) {
	s, tag := c.shardOf(w.Key)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.changes++
	v := Version{CommitTS: w.commitTS, Value: w.Value}
	switch e, _ := s.find(tag, w.Key); {
	case e == nil && w.wanted && len(s.segments) < c.maxSegments && !c.isSuspended(w.Key):
		c.push(s, tag, w.Key, v)
	case e == nil:
	case w.Value == nil && !w.deleted:
		s.index.remove(tag)
	case len(w.Value) <= e.room():
		e.setVersion(v)
	default:
		c.push(s, tag, w.Key, v)
	}
}

// forget drops the entries whose keys match, after a change to a whole range.
func (c *versionCache) forget(match func(key []byte) bool) {
	for i := range c.shards {
		s := &c.shards[i]
		s.mu.Lock()
		s.changes++
		for n := range s.segments {
			c.unindex(s, n, match)
		}
		s.mu.Unlock()
	}
}

// suspend lets keys change behind the cache's back: it neither finds nor adds them, until resume has
// dropped their entries. That takes as long as the cache is large, and nobody need wait for it.
func (c *versionCache) suspend(keys *span.Set) (resume func()) {
	c.changeSuspended(func(sets []*span.Set) []*span.Set { return append(sets, keys) })
	return func() {
		c.forget(keys.Contains)
		c.changeSuspended(func(sets []*span.Set) []*span.Set {
			return slices.DeleteFunc(sets, func(set *span.Set) bool { return set == keys })
		})
	}
}

func (c *versionCache) changeSuspended(change func([]*span.Set) []*span.Set) {
	c.suspendMu.Lock()
	defer c.suspendMu.Unlock()
	var sets []*span.Set
	if old := c.suspended.Load(); old != nil {
		sets = slices.Clone(*old)
	}
	c.suspended.Store(new(change(sets)))
}

func (c *versionCache) isSuspended(key []byte) bool {
	sets := c.suspended.Load()
	return sets != nil && slices.ContainsFunc(*sets, func(set *span.Set) bool { return set.Contains(key) })
}

// forgetAbsent voids the entries that have no value, after keys were added behind the cache's back.
func (c *versionCache) forgetAbsent() {
	for i := range c.shards {
		s := &c.shards[i]
		s.mu.Lock()
		s.changes++
		if last := len(s.segments) - 1; last >= 0 {
			s.absentFrom = s.positionOf(last, len(s.segments[last]))
		}
		s.mu.Unlock()
	}
}

func (s *cacheShard) positionOf(segment, offset int) uint32 {
	return s.front + uint32(segment*segmentSize+offset)
}

func (s *cacheShard) find(tag uint32, key []byte) (cacheEntry, uint32) {
	position, ok := s.index.get(tag)
	if !ok {
		return nil, 0
	}
	e := cacheEntry(s.segments[(position-s.front)/segmentSize][position%segmentSize:])
	if !bytes.Equal(e.key(), key) || len(e.value()) == 0 && position-s.front < s.absentFrom-s.front {
		return nil, 0
	}
	return e, position
}

// push adds an entry at the back of s, in place of any older one for key.
func (c *versionCache) push(s *cacheShard, tag uint32, key []byte, v Version) {
	size := entryHeader + len(key) + len(v.Value)
	if size > maxCachedEntry {
		s.index.remove(tag)
		return
	}
	if n := len(s.segments); n == 0 || len(s.segments[n-1])+size > segmentSize {
		c.addSegment(s)
	}
	last := len(s.segments) - 1
	offset := len(s.segments[last])
	s.segments[last] = appendEntry(s.segments[last], key, v)
	s.index.set(tag, s.positionOf(last, offset))
}

func (c *versionCache) addSegment(s *cacheShard) {
	if len(s.segments) < c.maxSegments {
		s.segments = append(s.segments, make([]byte, 0, segmentSize))
		return
	}
	c.unindex(s, 0, func([]byte) bool { return true })
	s.segments = append(s.segments[1:], s.segments[0][:0])
	s.absentFrom = s.front + max(s.absentFrom-s.front, segmentSize)
	s.front += segmentSize
}

// unindex takes the matching entries of one segment out of the index.
func (c *versionCache) unindex(s *cacheShard, segment int, match func(key []byte) bool) {
	data := s.segments[segment]
	for offset := 0; offset < len(data); {
		e := cacheEntry(data[offset:])
		if match(e.key()) {
			_, tag := c.shardOf(e.key())
			if position, _ := s.index.get(tag); position == s.positionOf(segment, offset) {
				s.index.remove(tag)
			}
		}
		offset += e.size()
	}
}
