package span

import (
	"bytes"
	"iter"
)

// A Set is a union of spans. The zero Set is empty.
type Set struct {
	ends *Map[[]byte] // by start; no two spans touch
}

// Add adds a copy of s.
func (set *Set) Add(s Span) {
	if s.Empty() {
		return
	}
	if set.ends == nil {
		set.ends = new(Map[[]byte])
	}
	for {
		start, end, ok := set.ends.Floor(s.End)
		if !ok || bytes.Compare(end, s.Start) < 0 {
			break
		}
		set.ends.Delete(start)
		s = s.Union(Span{start, end})
	}
	s = s.Clone()
	set.ends.Set(s.Start, s.End)
}

// Empty reports whether the set holds no key.
func (set *Set) Empty() bool { return set.ends == nil }

// Contains reports whether the set holds key.
func (set *Set) Contains(key []byte) bool {
	if set.Empty() {
		return false
	}
	_, end, ok := set.ends.Floor(key)
	return ok && bytes.Compare(key, end) < 0
}

// All yields the set as disjoint spans, in order.
func (set *Set) All() iter.Seq[Span] {
	return func(yield func(Span) bool) {
		if !set.Empty() {
			set.ends.All()(func(start, end []byte) bool { return yield(Span{start, end}) })
		}
	}
}
