package kv

import (
	"bytes"
	"sync"
	"sync/atomic"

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
	pages span.Map[*page] // by start; no two overlap
	// hand goes round the keys, and evicts the pages that it comes to.
	hand []byte
}

func newRangeCache(limit int64) *rangeCache { return &rangeCache{limit: limit} }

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
	return p.read(key, limit, buf), p.End, true
}

// add caches entries as all the keys of sp, as far as the next page. It does so only
// if unchanged, asked under the lock, says that nothing was written since they were read.
func (c *rangeCache) add(sp span.Span, entries []byte, unchanged func() bool) {
	start := sp.Start
	c.mu.RLock()
	before, next := c.lastUpTo(start), c.firstFrom(start)
	c.mu.RUnlock()
	if before != nil && before.endsAfter(start) || !unchanged() {
		return
	}
	if next != nil && bytes.Compare(next.Start, sp.End) < 0 {
		sp.End, entries = next.Start, entries[:offsetOf(entries, next.Start)]
	}
	var earlier []byte
	writes, joins := 0, before != nil && bytes.Equal(before.End, start)
	if joins {
		earlier, writes, joins = before.copyIfShort()
	}
	if joins {
		sp.Start, entries = before.Start, append(earlier, entries...)
	}
	pages := cutPages(sp, entries) // which takes too long to keep readers out

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lastUpTo(start) != before || c.firstFrom(start) != next || joins && before.writes != writes || !unchanged() {
		return
	}
	if joins {
		c.remove(before)
	}
	for _, p := range pages {
		c.pages.Set(p.Start, p)
		c.size.Add(p.cost())
	}
	c.evict()
}

// update follows a write.
func (c *rangeCache) update(w newVersion) {
	c.mu.RLock()
	spoiled := false
	if p := c.pageOf(w.Key); p != nil {
		growth, ok := p.update(w)
		if growth != 0 {
			c.size.Add(growth)
		}
		spoiled = !ok
	}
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
			c.hand = bytes.Clone(p.End)
			c.remove(p)
		}
	}
}

func (c *rangeCache) remove(p *page) {
	c.pages.Delete(p.Start)
	c.size.Add(-p.cost())
}

func (c *rangeCache) pageOf(key []byte) *page {
	if p := c.lastUpTo(key); p != nil && p.endsAfter(key) {
		return p
	}
	return nil
}

func (c *rangeCache) lastUpTo(key []byte) *page {
	_, p, _ := c.pages.Floor(key)
	return p
}

func (c *rangeCache) firstFrom(key []byte) *page {
	_, p, _ := c.pages.Ceiling(key)
	return p
}
