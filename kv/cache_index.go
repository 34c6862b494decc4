package kv

// A cacheIndex maps the tags of keys to the positions of their entries. It is an
// open-addressed table of words, so a lookup mostly costs one miss of the processor's
// cache, where a Go map costs three. Two keys with one tag displace each other.
type cacheIndex struct {
	slots []cacheSlot // a power of two of them, at most three quarters in use
	count int
}

// A cacheSlot is free if its tag is zero.
type cacheSlot struct{ tag, position uint32 }

const firstIndexSize = 64

// probe returns the slot that has tag, or else the free one where it belongs.
func (x *cacheIndex) probe(tag uint32) uint32 {
	mask := uint32(len(x.slots) - 1)
	at := tag & mask
	for x.slots[at].tag != tag && x.slots[at].tag != 0 {
		at = (at + 1) & mask
	}
	return at
}

func (x *cacheIndex) get(tag uint32) (position uint32, found bool) {
	if x.count == 0 {
		return 0, false
	}
	slot := x.slots[x.probe(tag)]
	return slot.position, slot.tag == tag
}

func (x *cacheIndex) set(tag, position uint32) {
	if x.count >= len(x.slots)/4*3 {
		x.grow()
	}
	slot := &x.slots[x.probe(tag)]
	if slot.tag == 0 {
		x.count++
	}
	*slot = cacheSlot{tag, position}
}

func (x *cacheIndex) grow() {
	old := x.slots
	x.slots = make([]cacheSlot, max(2*len(old), firstIndexSize))
	for _, slot := range old {
		if slot.tag != 0 {
			x.slots[x.probe(slot.tag)] = slot
		}
	}
}

// remove fills the gap with any later slot whose probe would otherwise stop short at it.
func (x *cacheIndex) remove(tag uint32) {
	if _, found := x.get(tag); !found {
		return
	}
	mask, gap := uint32(len(x.slots)-1), x.probe(tag)
	for at := (gap + 1) & mask; x.slots[at].tag != 0; at = (at + 1) & mask {
		if fromHome := (at - x.slots[at].tag) & mask; fromHome >= (at-gap)&mask {
			x.slots[gap], gap = x.slots[at], at
		}
	}
	x.slots[gap] = cacheSlot{}
	x.count--
}
