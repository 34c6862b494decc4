package kv

import (
	"bytes"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/RaduBerinde/btreemap"

	"github.com/percolite/percolite/kv/span"
)

// A rangeCache is to scans what the versionCache is to point reads. It has pages, each
// with the newest version of every key in a span, so that a scan of them pays nothing
// for old versions or for Pebble's levels. Scans fill it (scan_cached.go), and writes
// update it at the same moment as the versionCache.
type rangeCache struct {
	limit  int64
	size   atomic.Int64
	misses atomic.Uint64

	// mu is held to add or remove pages, and shared to use one.
	mu    sync.RWMutex
	pages *btreemap.BTreeMap[span.Headed, *page] // by start; no two overlap
	// hand goes round the keys, and evicts the pages that it comes to.
	hand []byte
}

type page struct {
	span.Span            // whose keys are never changed in place
	mu        sync.Mutex // guards the rest from those who share the cache's
	entries   []byte     // cacheEntries in key order; a deletion has no value
	unread    int        // writes since the last read
}

const (
	// A page is filled to pageSize, and dropped once writes have doubled that.
	pageSize     = 4 << 10
	pageOverhead = 160
	// maxUnread drops a page that writers pay for and nobody reads.
	maxUnread = 32
)

func newRangeCache(limit int64) *rangeCache {
	return &rangeCache{limit: limit, pages: btreemap.New[span.Headed, *page](16, span.Headed.Compare)}
}

func (p *page) cost() int64 { return int64(pageOverhead + len(p.Start) + len(p.End) + cap(p.entries)) }

// offsetOf returns where the first of entries at or above key begins.
func offsetOf(entries, key []byte) (offset int) {
	for offset < len(entries) {
		e := cacheEntry(entries[offset:])
		if bytes.Compare(e.key(), key) >= 0 {
			break
		}
		offset += e.size()
	}
	return offset
}

func (c *rangeCache) isFull() bool { return c.size.Load() >= c.limit-2*pageSize }

// read appends to buf the entries of one page from key up to limit, and returns where that page ends.
func (c *rangeCache) read(key, limit, buf []byte) (entries, end []byte, hit bool) {
	if c.size.Load() == 0 {
		return buf, nil, false
	}
	c.mu.RLock()
	defer c.mu.RUnlock()
	p := c.pageOf(key)
	if p == nil {
		return buf, nil, false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unread = 0
	entries = p.entries[offsetOf(p.entries, key):]
	if limit != nil && bytes.Compare(limit, p.End) < 0 {
		entries = entries[:offsetOf(entries, limit)]
	}
	return append(buf, entries...), p.End, true
}

// add caches entries as all the keys of sp, as far as the next page. It does so only
// if unchanged, asked under the lock, says that nothing was written since they were read.
func (c *rangeCache) add(sp span.Span, entries []byte, unchanged func() bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pageOf(sp.Start) != nil || !unchanged() {
		return
	}
	if next := c.firstFrom(sp.Start); next != nil && bytes.Compare(next.Start, sp.End) < 0 {
		sp.End, entries = next.Start, entries[:offsetOf(entries, next.Start)]
	}
	if before := c.lastUpTo(sp.Start); before != nil && bytes.Equal(before.End, sp.Start) &&
		len(before.entries) < pageSize/2 {
		c.remove(before)
		sp.Start, entries = before.Start, append(before.entries, entries...)
	}
	for !sp.Empty() {
		length, end := 0, sp.End
		for length < len(entries) {
			e := cacheEntry(entries[length:])
			if length+e.size() > pageSize {
				end = e.key()
				break
			}
			length += e.size()
		}
		p := &page{Span: span.Span{Start: sp.Start, End: end}.Clone(), entries: bytes.Clone(entries[:length])}
		c.pages.ReplaceOrInsert(span.WithHead(p.Start), p)
		c.size.Add(p.cost())
		sp.Start, entries = end, entries[length:]
	}
	c.evict()
}

// update follows a write.
func (c *rangeCache) update(w newVersion) {
	c.mu.RLock()
	p := c.pageOf(w.Key)
	spoiled := p != nil && !c.updatePage(p, w)
	c.mu.RUnlock()
	if !spoiled && c.size.Load() <= c.limit {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	// The page may have been merged into another meanwhile.
	if p := c.pageOf(w.Key); p != nil && spoiled {
		c.remove(p)
	}
	c.evict()
}

// updatePage reports false if the page is better dropped.
func (c *rangeCache) updatePage(p *page, w newVersion) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	size := entryHeader + len(w.Key) + len(w.Value)
	p.unread++
	if p.unread > maxUnread || w.Value == nil && !w.deleted || size > pageSize ||
		len(p.entries)+size > 2*pageSize {
		return false
	}
	at, replaced, cost := offsetOf(p.entries, w.Key), 0, p.cost()
	if old := cacheEntry(p.entries[at:]); len(old) > 0 && bytes.Equal(old.key(), w.Key) {
		replaced = old.size()
	}
	if length := len(p.entries); size != replaced {
		p.entries = slices.Grow(p.entries, max(size-replaced, 0))[:length+size-replaced]
		copy(p.entries[at+size:], p.entries[at+replaced:length])
	}
	appendEntry(p.entries[:at], w.Key, Version{w.Value, w.commitTS})
	c.size.Add(p.cost() - cost)
	return true
}

// forget drops the pages that overlap sp, after a change to all of it.
func (c *rangeCache) forget(sp span.Span) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if p := c.pageOf(sp.Start); p != nil {
		c.remove(p)
	}
	for p := c.firstFrom(sp.Start); p != nil && sp.Contains(p.Start); p = c.firstFrom(sp.Start) {
		c.remove(p)
	}
}

func (c *rangeCache) evict() {
	for c.size.Load() > c.limit {
		p := c.firstFrom(c.hand)
		c.hand = nil
		if p != nil {
			c.hand = p.End
			c.remove(p)
		}
	}
}

func (c *rangeCache) remove(p *page) {
	c.pages.Delete(span.WithHead(p.Start))
	c.size.Add(-p.cost())
}

func (c *rangeCache) pageOf(key []byte) *page {
	if p := c.lastUpTo(key); p != nil && bytes.Compare(key, p.End) < 0 {
		return p
	}
	return nil
}

func (c *rangeCache) lastUpTo(key []byte) (found *page) {
	from := btreemap.LE(span.WithHead(key))
	c.pages.DescendFunc(from, btreemap.Min[span.Headed](), func(_ span.Headed, p *page) bool {
		found = p
		return false
	})
	return found
}

func (c *rangeCache) firstFrom(key []byte) (found *page) {
	from := btreemap.GE(span.WithHead(key))
	c.pages.AscendFunc(from, btreemap.Max[span.Headed](), func(_ span.Headed, p *page) bool {
		found = p
		return false
	})
	return found
}
