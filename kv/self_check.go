package kv

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/percolite/percolite/kv/span"
)

// With invariants.Enabled, each hit of a cache is compared with Pebble. A cache follows a write a
// moment after Pebble does, so a difference is a fault only if it lasts. A read that fails proves nothing.

// cachePatience is far longer than that moment.
const cachePatience = 10 * time.Second

// mustAgree panics if compare keeps returning a difference.
func mustAgree(compare func() (difference string)) {
	for deadline := time.Now().Add(cachePatience); ; time.Sleep(time.Millisecond) {
		difference := compare()
		if difference == "" {
			return
		}
		if time.Now().After(deadline) {
			panic("kv: " + difference)
		}
	}
}

// sameVersion allows for what GC changes without telling the caches: timestamps that are below the safe point.
func (s *Store) sameVersion(a, b Version) bool {
	safePoint := s.SafePoint()
	return bytes.Equal(a.Value, b.Value) && max(a.CommitTS, safePoint) == max(b.CommitTS, safePoint)
}

func (s *Store) checkCachedVersion(key []byte) {
	mustAgree(func() string { return s.compareCachedVersion(key) })
}

func (s *Store) compareCachedVersion(key []byte) string {
	cached, _, hit := s.cache.get(key, nil)
	stored, err := s.read(key, Latest, nil)
	if !hit || err != nil || s.sameVersion(cached, stored) {
		return ""
	}
	return fmt.Sprintf("key %x is %x in the version cache, and %x in Pebble", key, cached, stored)
}

type keyVersion struct {
	key []byte
	Version
}

func (s *Store) checkCachedPage(from []byte) {
	mustAgree(func() string { return s.compareCachedPage(from) })
}

func (s *Store) compareCachedPage(from []byte) string {
	entries, end, hit := s.ranges.read(from, nil, nil)
	if !hit {
		return ""
	}
	var cached []keyVersion
	for len(entries) > 0 {
		e := cacheEntry(entries)
		cached = append(cached, keyVersion{e.key(), Version{e.value(), e.commitTS()}})
		entries = entries[e.size():]
	}
	stored, err := s.newestVersions(span.Span{Start: from, End: end})
	safePoint := s.SafePoint()
	collectable := func(v keyVersion) bool { return len(v.Value) == 0 && v.CommitTS <= safePoint }
	cached, stored = slices.DeleteFunc(cached, collectable), slices.DeleteFunc(stored, collectable)
	same := func(a, b keyVersion) bool { return bytes.Equal(a.key, b.key) && s.sameVersion(a.Version, b.Version) }
	if err != nil || slices.EqualFunc(cached, stored, same) {
		return ""
	}
	return fmt.Sprintf("keys %x to %x are %x in the range cache, and %x in Pebble", from, end, cached, stored)
}

func (s *Store) newestVersions(sp span.Span) (versions []keyVersion, err error) {
	c, err := s.spanCursor(writeColumn, sp.Start, sp.End)
	if err != nil {
		return nil, err
	}
	defer c.close()
	for ok := c.iter.First(); ok; ok = c.iter.NextPrefix() {
		key, _ := c.version()
		v, err := s.read(key, Latest, nil)
		if err != nil {
			return nil, err
		}
		versions = append(versions, keyVersion{bytes.Clone(key), v})
	}
	return versions, c.iter.Error()
}

// checkDeadSpans checks those between two edges, which may come in either order.
func (s *Store) checkDeadSpans(a, b []byte) {
	if bytes.Compare(a, b) > 0 {
		a, b = b, a
	}
	mustAgree(func() string { return s.compareDeadSpans(span.Span{Start: a, End: b}) })
}

func (s *Store) compareDeadSpans(sp span.Span) string {
	d := &s.dead
	d.mu.Lock()
	jumped := slices.Clone(d.spans[d.firstEndingAfter(sp.Start):d.firstStartingFrom(sp.End)])
	d.mu.Unlock()
	for _, dead := range jumped {
		if found, err := s.deadPrefix(dead.Span); err == nil && !bytes.Equal(found.End, dead.End) {
			return fmt.Sprintf("key %x has a value in Pebble, but lies in the dead span %x", found.End, dead.Span)
		}
	}
	return ""
}

// checkYield panics unless the current key is in the scan's span, and beyond the one before it.
func (sc *Scanner) checkYield() {
	order := bytes.Compare(sc.key, sc.previous)
	if sc.reverse {
		order = -order
	}
	if !sc.span.Contains(sc.key) || sc.previous != nil && order <= 0 {
		panic(fmt.Sprintf("kv: a scan of %x yields key %x after %x", sc.span, sc.key, sc.previous))
	}
	sc.previous = append(sc.previous[:0], sc.key...)
}

func checkWrite(key []byte, w writeRecord) {
	if w.commitTS <= w.startTS {
		panic(fmt.Sprintf("kv: key %x commits at %d, which is not after its start, %d", key, w.commitTS, w.startTS))
	}
}
