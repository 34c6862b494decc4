package txn

import (
	"bytes"
	"slices"

	"github.com/percolite/percolite/kv/span"
)

// A buffer's keys are in order in a list of leaves, each a sorted array. A slot has the head
// of its key, so a search reads a few cache lines and seldom a key. No leaf is empty.
type leaf struct {
	first slot // a copy of slots[0]
	slots []slot
}

type slot struct {
	head  span.Head
	write uint32 // the key's newest
}

const leafSize = 256

// A place is that of a slot. The place after the last has the number of leaves.
type place struct{ leaf, slot int }

func (b *buffer) slotAt(p place) *slot { return &b.leaves[p.leaf].slots[p.slot] }

func (b *buffer) isEnd(p place) bool { return p.leaf == len(b.leaves) }

func (b *buffer) compare(s *slot, head span.Head, key []byte) int {
	if s.head != head {
		return s.head.Compare(head)
	}
	stored, _ := b.entry(s.write)
	return bytes.Compare(stored, key)
}

// search returns where key is, or where it would be inserted, which may be past the end of a leaf.
func (b *buffer) search(key []byte) (p place, exact bool) {
	if len(b.leaves) == 0 {
		return p, false
	}
	head := span.HeadOf(key)
	for high := len(b.leaves); high-p.leaf > 1; {
		if middle := (p.leaf + high) / 2; b.compare(&b.leaves[middle].first, head, key) <= 0 {
			p.leaf = middle
		} else {
			high = middle
		}
	}
	slots := b.leaves[p.leaf].slots
	high := len(slots)
	if b.compare(&slots[high-1], head, key) < 0 {
		p.slot = high // as for every key of a load
	}
	for p.slot < high {
		middle := (p.slot + high) / 2
		switch order := b.compare(&slots[middle], head, key); {
		case order < 0:
			p.slot = middle + 1
		case order > 0:
			high = middle
		default:
			return place{p.leaf, middle}, true
		}
	}
	return p, false
}

// seek returns the place of the first key at or above key.
func (b *buffer) seek(key []byte) place {
	p, _ := b.search(key)
	return b.normalized(p)
}

func (b *buffer) normalized(p place) place {
	if !b.isEnd(p) && p.slot == len(b.leaves[p.leaf].slots) {
		return place{leaf: p.leaf + 1}
	}
	return p
}

func (b *buffer) after(p place) place { return b.normalized(place{p.leaf, p.slot + 1}) }

// before returns the end for the first place.
func (b *buffer) before(p place) place {
	switch {
	case p.slot > 0:
		return place{p.leaf, p.slot - 1}
	case p.leaf > 0:
		return place{p.leaf - 1, len(b.leaves[p.leaf-1].slots) - 1}
	}
	return place{leaf: len(b.leaves)}
}

// insertSlot adds a key where search did not find it.
func (b *buffer) insertSlot(p place, s slot) {
	b.keys++
	b.moves++
	if len(b.leaves) == 0 {
		b.leaves = append(b.leaves, leaf{slots: b.spareSlots})
		b.spareSlots = nil
	} else if full := b.leaves[p.leaf].slots; len(full) == leafSize {
		// A split in the upper half follows the new key, so ascending keys fill their leaves.
		cut := max(p.slot, leafSize/2)
		upper := leaf{slots: append(make([]slot, 0, leafSize), full[cut:]...)}
		if cut < leafSize {
			upper.first = full[cut]
		}
		b.leaves[p.leaf].slots = full[:cut]
		b.leaves = slices.Insert(b.leaves, p.leaf+1, upper)
		if cut == leafSize {
			p = place{leaf: p.leaf + 1}
		}
	}
	l := &b.leaves[p.leaf]
	l.slots = slices.Insert(l.slots, p.slot, s)
	l.first = l.slots[0]
}

// setWrite points a key to another of its writes.
func (b *buffer) setWrite(p place, write uint32) {
	l := &b.leaves[p.leaf]
	l.slots[p.slot].write = write
	l.first = l.slots[0]
}

func (b *buffer) removeSlot(p place) {
	b.keys--
	b.moves++
	l := &b.leaves[p.leaf]
	l.slots = slices.Delete(l.slots, p.slot, p.slot+1)
	if len(l.slots) > 0 {
		l.first = l.slots[0]
		return
	}
	b.leaves = slices.Delete(b.leaves, p.leaf, p.leaf+1)
}
