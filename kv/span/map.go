package span

import (
	"bytes"
	"iter"
	"slices"
)

// A Map holds values in the order of their keys, whose memory it keeps. The zero Map is empty.
//
// It is a list of sorted leaves. A search reads only arrays of heads, and seldom
// a key, so it costs a few misses of the processor's cache at any size.
type Map[V any] struct {
	// firsts has the head of each leaf's first key. Only a lone leaf can be empty.
	firsts []Head
	leaves []*leaf[V]
	count  int
}

const leafSize = 64

type leaf[V any] struct {
	count   int
	heads   [leafSize]Head
	entries [leafSize]entry[V]
}

type entry[V any] struct {
	key   []byte
	value V
}

// A place is that of an entry or, one past a leaf's last, where one may be inserted.
type place struct{ leaf, slot int }

// Len counts the keys.
func (m *Map[V]) Len() int { return m.count }

// search returns the place of the first key at or above key, within the leaf that would hold key.
func (m *Map[V]) search(key []byte) (p place, exact bool) {
	if m.count == 0 {
		return p, false
	}
	head := HeadOf(key)
	for high := len(m.firsts); high-p.leaf > 1; {
		middle := (p.leaf + high) / 2
		if first := m.firsts[middle]; first.Less(head) ||
			first == head && bytes.Compare(m.leaves[middle].entries[0].key, key) <= 0 {
			p.leaf = middle
		} else {
			high = middle
		}
	}
	l := m.leaves[p.leaf]
	for high := l.count; p.slot < high; {
		middle := (p.slot + high) / 2
		isBelow := l.heads[middle].Less(head)
		if l.heads[middle] == head {
			order := bytes.Compare(l.entries[middle].key, key)
			if order == 0 {
				return place{p.leaf, middle}, true
			}
			isBelow = order < 0
		}
		if isBelow {
			p.slot = middle + 1
		} else {
			high = middle
		}
	}
	return p, false
}

// from returns the entry at p or else the next, with its place. It is nil if there is none.
func (m *Map[V]) from(p place) (*entry[V], place) {
	for ; p.leaf < len(m.leaves); p = (place{leaf: p.leaf + 1}) {
		if l := m.leaves[p.leaf]; p.slot < l.count {
			return &l.entries[p.slot], p
		}
	}
	return nil, p
}

// before is like from, for the entry before p.
func (m *Map[V]) before(p place) (*entry[V], place) {
	if p.slot == 0 {
		if p.leaf == 0 {
			return nil, p
		}
		p = place{p.leaf - 1, m.leaves[p.leaf-1].count}
	}
	p.slot--
	return &m.leaves[p.leaf].entries[p.slot], p
}

func (e *entry[V]) unpack() (key []byte, value V, found bool) {
	if e == nil {
		return nil, value, false
	}
	return e.key, e.value, true
}

// Get also returns the map's own copy of the key, as the other lookups do.
func (m *Map[V]) Get(key []byte) (stored []byte, value V, found bool) {
	if p, exact := m.search(key); exact {
		return m.leaves[p.leaf].entries[p.slot].unpack()
	}
	return nil, value, false
}

// Floor finds the last key at or below key.
func (m *Map[V]) Floor(key []byte) (stored []byte, value V, found bool) {
	p, exact := m.search(key)
	if exact {
		p.slot++
	}
	e, _ := m.before(p)
	return e.unpack()
}

// Ceiling finds the first key at or above key.
func (m *Map[V]) Ceiling(key []byte) (stored []byte, value V, found bool) {
	p, _ := m.search(key)
	e, _ := m.from(p)
	return e.unpack()
}

// Set adds key, or replaces it and its value.
func (m *Map[V]) Set(key []byte, value V) {
	p, exact := m.search(key)
	if !exact {
		p = m.makeRoom(p)
	}
	l := m.leaves[p.leaf]
	l.heads[p.slot], l.entries[p.slot] = HeadOf(key), entry[V]{key, value}
	m.firsts[p.leaf] = l.heads[0]
}

// makeRoom frees a slot at p, and returns where that is after any split.
func (m *Map[V]) makeRoom(p place) place {
	if len(m.leaves) == 0 {
		m.firsts, m.leaves = []Head{{}}, []*leaf[V]{{}}
	}
	if full := m.leaves[p.leaf]; full.count == leafSize {
		// A split in the upper half follows the new key, so ascending keys fill their leaves.
		cut, upper := max(p.slot, leafSize/2), &leaf[V]{}
		upper.takeFrom(full, cut)
		m.firsts = slices.Insert(m.firsts, p.leaf+1, upper.heads[0])
		m.leaves = slices.Insert(m.leaves, p.leaf+1, upper)
		if cut == leafSize {
			p = place{leaf: p.leaf + 1}
		}
	}
	l := m.leaves[p.leaf]
	copy(l.heads[p.slot+1:], l.heads[p.slot:l.count])
	copy(l.entries[p.slot+1:], l.entries[p.slot:l.count])
	l.count++
	m.count++
	return p
}

// takeFrom moves the entries of other from cut on to the end of l.
func (l *leaf[V]) takeFrom(other *leaf[V], cut int) {
	copy(l.heads[l.count:], other.heads[cut:other.count])
	l.count += copy(l.entries[l.count:], other.entries[cut:other.count])
	clear(other.entries[cut:other.count])
	other.count = cut
}

// Delete removes key, and returns what Get would have.
func (m *Map[V]) Delete(key []byte) (stored []byte, value V, found bool) {
	p, exact := m.search(key)
	if !exact {
		return nil, value, false
	}
	l := m.leaves[p.leaf]
	removed := l.entries[p.slot]
	copy(l.heads[p.slot:], l.heads[p.slot+1:l.count])
	copy(l.entries[p.slot:], l.entries[p.slot+1:l.count])
	l.count--
	m.count--
	l.entries[l.count] = entry[V]{}
	m.firsts[p.leaf] = l.heads[0]
	m.shrink(p.leaf)
	return removed.unpack()
}

// shrink merges a leaf with a neighbour if one is empty, or both fit in half of a leaf.
func (m *Map[V]) shrink(i int) {
	for _, second := range [...]int{i, i + 1} {
		if second == 0 || second == len(m.leaves) {
			continue
		}
		if a, b := m.leaves[second-1], m.leaves[second]; min(a.count, b.count) == 0 || a.count+b.count <= leafSize/2 {
			a.takeFrom(b, 0)
			m.firsts[second-1] = a.heads[0]
			m.firsts, m.leaves = slices.Delete(m.firsts, second, second+1), slices.Delete(m.leaves, second, second+1)
			return
		}
	}
}

// All yields the entries in order. No key may be added or removed meanwhile.
func (m *Map[V]) All() iter.Seq2[[]byte, V] {
	return func(yield func([]byte, V) bool) {
		for e, p := m.from(place{}); e != nil && yield(e.key, e.value); {
			e, p = m.from(place{p.leaf, p.slot + 1})
		}
	}
}

// In is All for the keys of sp, in either direction.
func (m *Map[V]) In(sp Span, reverse bool) iter.Seq2[[]byte, V] {
	return func(yield func([]byte, V) bool) {
		if reverse {
			end, _ := m.search(sp.End)
			for e, p := m.before(end); e != nil && bytes.Compare(e.key, sp.Start) >= 0 && yield(e.key, e.value); {
				e, p = m.before(p)
			}
			return
		}
		start, _ := m.search(sp.Start)
		for e, p := m.from(start); e != nil && bytes.Compare(e.key, sp.End) < 0 && yield(e.key, e.value); {
			e, p = m.from(place{p.leaf, p.slot + 1})
		}
	}
}
