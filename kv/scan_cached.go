package kv

import (
	"github.com/percolite/percolite/kv/invariants"
	"github.com/percolite/percolite/kv/span"
)

// A forward scan of a snapshot reads pages of the range cache for as long as there
// are any. At the first gap it turns to Pebble for good, and records what it finds there
// for the next scan. At Latest the pages are from different moments, which only a search can bear.

const (
	// maxRecorded keeps one long scan from flooding the cache.
	maxRecorded = 8 * pageSize
	// minRecorded entries are worth a page of their own. A join's probes have fewer.
	minRecorded = 8
	// One miss in so many is recorded even if it is short or the cache is full, which favours the hot spans.
	missesPerSample = 32
	// While the cache has room, one short scan in so many caches fillSize from its start, for the probes to come.
	missesPerFill = 4
	fillSize      = pageSize / 2
)

// A scanPage is a scanner's copy of a page or, later, its recording.
type scanPage struct {
	entries []byte
	// While it is a copy, next is the offset of the next entry and end is the page's.
	next int
	end  []byte

	recording         bool
	start             []byte
	last, count       int // the offset of the last entry recorded, and how many there are
	keepsShort, fills bool
}

// turnPage copies the page that has the scan's edge, or else turns to Pebble.
func (sc *Scanner) turnPage() error {
	p, hit := sc.page, false
	continues := p.end != nil
	if p.entries, p.end, hit = sc.store.ranges.read(sc.edge, sc.span.End, p.entries[:0]); hit {
		if invariants.Enabled {
			sc.store.checkCachedPage(sc.edge)
		}
		p.next, sc.seek = 0, false
		return sc.store.afterRead(sc.readTS, nil)
	}
	misses, hasRoom := sc.store.ranges.misses.Add(1), !sc.store.ranges.isFull()
	sampled := misses%missesPerSample == 0
	p.recording, p.keepsShort = sampled || hasRoom, sampled || continues
	p.fills = hasRoom && !continues && misses%missesPerFill == 0
	p.start, p.count = append(p.start[:0], sc.edge...), 0
	return sc.openCursor()
}

// nextCached is nextVersion for a scan that has no cursor yet.
func (sc *Scanner) nextCached() (w writeRecord, ok bool) {
	for p := sc.page; sc.cursor == nil && sc.err == nil; {
		switch {
		case sc.seek && !sc.span.Contains(sc.edge):
			return w, false
		case sc.seek:
			sc.err = sc.turnPage()
		case p.next == len(p.entries):
			sc.seek, sc.edge = true, p.end
		default:
			e := cacheEntry(p.entries[p.next:])
			if e.commitTS() > sc.readTS {
				sc.seek, sc.edge = true, e.key()
				sc.err = sc.openCursor()
				continue
			}
			p.next += e.size()
			sc.key, w = e.key(), writeRecord{op: opPutHere, commitTS: e.commitTS(), value: e.value()}
			if len(w.value) == 0 {
				w.op = opDelete
			}
			return w, true
		}
	}
	if sc.err != nil {
		return w, false
	}
	return sc.nextVersion()
}

// record adds the current key, of which w is the newest version, to the recording.
func (sc *Scanner) record(w writeRecord) {
	p := sc.page
	if w.op.hasData() || entryHeader+len(sc.key)+len(w.value) > pageSize || len(p.entries) >= maxRecorded {
		sc.endRecording(false)
		return
	}
	p.last, p.count = len(p.entries), p.count+1
	p.entries = appendEntry(p.entries, sc.key, Version{w.value, w.commitTS})
}

// endRecording offers the recording to the cache. It is whole if it reached the end of the span.
func (sc *Scanner) endRecording(whole bool) {
	p := sc.page
	if !p.recording {
		return
	}
	p.recording = false
	if p.count < minRecorded && p.fills && whole {
		p.entries = sc.store.fillPage(p.start, p.entries[:0])
		return
	}
	if p.count < minRecorded && !p.keepsShort || p.count == 0 && !whole {
		return
	}
	covered := span.Span{Start: p.start, End: sc.span.End}
	if !whole {
		covered.End = span.After(cacheEntry(p.entries[p.last:]).key())
	}
	sc.store.ranges.add(covered, p.entries, sc.cursor.isFresh)
}

// fillPage offers the cache the keys from start on, as many as fit fillSize. It returns buf, which it has used.
// A failure is left for a scan that needs those keys.
func (s *Store) fillPage(start, buf []byte) []byte {
	covered := span.Span{Start: start, End: span.PrefixEnd(start[:min(len(start), 1)])}
	if covered.End == nil {
		return buf
	}
	c, err := s.spanCursor(writeColumn, covered.Start, covered.End)
	if err != nil {
		return buf
	}
	defer c.close()
	for ok := c.iter.First(); ok; ok = c.iter.NextPrefix() {
		key, _ := c.version()
		w, err := c.write()
		if err != nil || w.op.hasData() || len(buf)+entryHeader+len(key)+len(w.value) > fillSize {
			covered.End = key
			break
		}
		buf = appendEntry(buf, key, Version{w.value, w.commitTS})
	}
	if c.iter.Error() == nil && !covered.Empty() {
		s.ranges.add(covered, buf, c.isFresh)
	}
	return buf
}
