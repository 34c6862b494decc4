package kv

import (
	"bytes"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/percolite/percolite/kv/span"
)

// A Watch ends at the first change to a span, so that whoever keeps a copy of the span knows when it is stale.
//
// A write ends its watches after Pebble and the caches have it, and before its commit finishes or its
// locks go. So a scan that opens after the watch began sees any write that leaves the watch standing, and
// a reader that has resolved the span's locks finds the watch ended by any later commit that it must see.
type Watch struct {
	list  *watchList
	ended atomic.Bool
}

type watchedSpan struct {
	span.Span
	watch *Watch
}

// A watchList has the watches that stand. Writers pay one search for each key, and nothing while it is empty.
type watchList struct {
	mu sync.Mutex // is held to change spans
	// spans are sorted and disjoint, and replaced whole.
	spans atomic.Pointer[[]watchedSpan]
}

func (l *watchList) all() []watchedSpan {
	if spans := l.spans.Load(); spans != nil {
		return *spans
	}
	return nil
}

func firstEndingAfter(spans []watchedSpan, key []byte) int {
	return sort.Search(len(spans), func(i int) bool { return bytes.Compare(spans[i].End, key) > 0 })
}

// Watch begins to watch sp. It returns nil if another watch has any of it.
func (s *Store) Watch(sp span.Span) *Watch {
	l := &s.watches
	l.mu.Lock()
	defer l.mu.Unlock()
	spans := l.all()
	at := firstEndingAfter(spans, sp.Start)
	if sp.Empty() || at < len(spans) && bytes.Compare(spans[at].Start, sp.End) < 0 {
		return nil
	}
	w := &Watch{list: l}
	l.spans.Store(new(slices.Concat(spans[:at], []watchedSpan{{sp.Clone(), w}}, spans[at:])))
	return w
}

// Ended reports whether the span may have changed.
func (w *Watch) Ended() bool { return w.ended.Load() }

// End stops the watch. It may be repeated.
func (w *Watch) End() {
	w.ended.Store(true)
	w.change(func(spans []watchedSpan, at int) []watchedSpan { return slices.Delete(spans, at, at+1) })
}

// Shorten gives up the keys from end on.
func (w *Watch) Shorten(end []byte) {
	w.change(func(spans []watchedSpan, at int) []watchedSpan {
		spans[at].End = bytes.Clone(end)
		return spans
	})
}

// change edits a copy of the list, if w is still in it.
func (w *Watch) change(edit func(spans []watchedSpan, at int) []watchedSpan) {
	l := w.list
	l.mu.Lock()
	defer l.mu.Unlock()
	spans := l.all()
	if at := slices.IndexFunc(spans, func(s watchedSpan) bool { return s.watch == w }); at >= 0 {
		l.spans.Store(new(edit(slices.Clone(spans), at)))
	}
}

// noteWrites ends the watches of keys that have new versions.
func (l *watchList) noteWrites(versions []newVersion) {
	spans := l.all()
	for i := 0; i < len(versions) && len(spans) > 0; i++ {
		key := versions[i].Key
		if at := firstEndingAfter(spans, key); at < len(spans) && spans[at].Contains(key) && !spans[at].watch.Ended() {
			spans[at].watch.End()
		}
	}
}

// noteChange ends the watches that overlap sp, after a change to all of it.
func (l *watchList) noteChange(sp span.Span) {
	spans := l.all()
	for _, watched := range spans[firstEndingAfter(spans, sp.Start):] {
		if bytes.Compare(watched.Start, sp.End) >= 0 {
			break
		}
		watched.watch.End()
	}
}

// forgetSpan tells all that memory knows of spans that the whole of sp has changed.
func (s *Store) forgetSpan(sp span.Span) {
	s.ranges.forget(sp)
	s.dead.forget(sp)
	s.watches.noteChange(sp)
}
