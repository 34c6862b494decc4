package catalog

import (
	"hash/maphash"
	"iter"
	"maps"
)

const shardCount = 64

var shardSeed = maphash.MakeSeed()

// A shardedMap is a map that is cheap to copy: a copy shares each shard until it changes it.
type shardedMap[K comparable, V any] struct {
	shards [shardCount]map[K]*V
	// owned has a bit for each shard that this map has made, and may change.
	owned uint64
}

func shardOf[K comparable](key K) uint64 { return maphash.Comparable(shardSeed, key) % shardCount }

// fork returns a copy. The original must not change any more.
func (m *shardedMap[K, V]) fork() shardedMap[K, V] { return shardedMap[K, V]{shards: m.shards} }

func (m *shardedMap[K, V]) get(key K) *V { return m.shards[shardOf(key)][key] }

func (m *shardedMap[K, V]) put(key K, v *V) { m.own(shardOf(key))[key] = v }

func (m *shardedMap[K, V]) delete(key K) { delete(m.own(shardOf(key)), key) }

func (m *shardedMap[K, V]) own(i uint64) map[K]*V {
	if m.owned&(1<<i) == 0 {
		m.owned |= 1 << i
		m.shards[i] = maps.Clone(m.shards[i])
	}
	if m.shards[i] == nil {
		m.shards[i] = map[K]*V{}
	}
	return m.shards[i]
}

func (m *shardedMap[K, V]) values() iter.Seq[*V] {
	return func(yield func(*V) bool) {
		for _, shard := range m.shards {
			for _, v := range shard {
				if !yield(v) {
					return
				}
			}
		}
	}
}
