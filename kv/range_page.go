package kv

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/percolite/percolite/kv/span"
)

// A page of the range cache has the newest version of every key in a span.
type page struct {
	span.Span          // whose keys are never changed in place
	bounds    [48]byte // holds them, if they are short
	shared    int      // the length of what all keys of the span begin with

	mu      sync.Mutex // guards the rest from those who share the cache's
	entries []byte     // cacheEntries in key order; a deletion has no value
	marks   []mark     // one for each entry
	// writes counts all, and unread those since the last read.
	writes, unread int
}

// A mark lets a search pass over an entry without reading it:
//
//	| the six bytes of its key after the shared ones | its offset: 2 |
type mark uint64

const (
	offsetMask = 1<<16 - 1
	markSize   = 8

	// A page is filled to pageSize, and dropped once writes have doubled that.
	pageSize     = 8 << 10
	pageOverhead = 256
	// maxUnread drops a page that writers pay for and nobody reads.
	maxUnread = 32
)

// cutPages copies the entries of sp into as many pages as they fill.
func cutPages(sp span.Span, entries []byte) (pages []*page) {
	for !sp.Empty() {
		length, count, end := 0, 0, sp.End
		for length < len(entries) {
			e := cacheEntry(entries[length:])
			if length+e.size() > pageSize {
				end = e.key()
				break
			}
			length, count = length+e.size(), count+1
		}
		pages = append(pages, newPage(span.Span{Start: sp.Start, End: end}, entries[:length], count))
		sp.Start, entries = end, entries[length:]
	}
	return pages
}

// newPage copies sp and its count entries.
func newPage(sp span.Span, entries []byte, count int) *page {
	p := &page{entries: bytes.Clone(entries), marks: make([]mark, count)}
	bounds := append(append(p.bounds[:0], sp.Start...), sp.End...)
	p.Span = span.Span{Start: slices.Clip(bounds[:len(sp.Start)]), End: slices.Clip(bounds[len(sp.Start):])}
	for p.shared < min(len(sp.Start), len(sp.End)) && sp.Start[p.shared] == sp.End[p.shared] {
		p.shared++
	}
	offset := 0
	for i := range p.marks {
		e := cacheEntry(entries[offset:])
		p.marks[i] = p.markOf(e.key()) | mark(offset)
		offset += e.size()
	}
	return p
}

func (p *page) cost() int64 {
	return int64(pageOverhead + len(p.Start) + len(p.End) + cap(p.entries) + markSize*cap(p.marks))
}

func (p *page) endsAfter(key []byte) bool { return bytes.Compare(key, p.End) < 0 }

func (p *page) markOf(key []byte) mark {
	var padded [markSize]byte
	copy(padded[:], key[p.shared:])
	return mark(binary.BigEndian.Uint64(padded[:])) &^ offsetMask
}

// search returns the position of the first entry at or above a key of the span.
func (p *page) search(key []byte) (position int, exact bool) {
	wanted := p.markOf(key)
	for high := len(p.marks); position < high; {
		middle := (position + high) / 2
		m := p.marks[middle]
		isBelow := m < wanted
		if m&^offsetMask == wanted {
			order := bytes.Compare(cacheEntry(p.entries[m&offsetMask:]).key(), key)
			if order == 0 {
				return middle, true
			}
			isBelow = order < 0
		}
		if isBelow {
			position = middle + 1
		} else {
			high = middle
		}
	}
	return position, false
}

func (p *page) offsetAt(position int) int {
	switch position {
	case 0:
		return 0
	case len(p.marks):
		return len(p.entries)
	}
	return int(p.marks[position] & offsetMask)
}

// read appends the entries from a key of the span up to limit, or to the page's end if limit is nil.
func (p *page) read(key, limit, buf []byte) []byte {
	if limit != nil && bytes.Compare(limit, key) <= 0 {
		return buf
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unread = 0
	from, to := 0, len(p.marks)
	if !bytes.Equal(key, p.Start) {
		from, _ = p.search(key)
	}
	if limit != nil && p.endsAfter(limit) {
		to, _ = p.search(limit)
	}
	return append(buf, p.entries[p.offsetAt(from):p.offsetAt(to)]...)
}

// copyIfShort returns the entries if there is room for more, and how many writes they have had.
func (p *page) copyIfShort() (entries []byte, writes int, isShort bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.entries) >= pageSize*3/4 {
		return nil, 0, false
	}
	return bytes.Clone(p.entries), p.writes, true
}

// update follows a write, and returns how much more the page costs. It fails if the page is better dropped.
func (p *page) update(w newVersion) (growth int64, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	size := entryHeader + len(w.Key) + len(w.Value)
	p.writes++
	p.unread++
	if p.unread > maxUnread || w.Value == nil && !w.deleted || size > pageSize || len(p.entries)+size > 2*pageSize {
		return 0, false
	}
	position, exact := p.search(w.Key)
	at, cost := p.offsetAt(position), p.cost()
	if !exact {
		p.marks = slices.Insert(p.marks, position, p.markOf(w.Key)|mark(at))
	}
	end := at
	if exact {
		end = p.offsetAt(position + 1)
	}
	if length, shift := len(p.entries), at+size-end; shift != 0 {
		p.entries = slices.Grow(p.entries, max(shift, 0))[:length+shift]
		copy(p.entries[at+size:], p.entries[end:length])
		for i := position + 1; i < len(p.marks); i++ {
			p.marks[i] += mark(shift)
		}
	}
	appendEntry(p.entries[:at], w.Key, Version{w.Value, w.commitTS})
	return p.cost() - cost, true
}
