package gtid

import (
	"cmp"
	"maps"
	"slices"
	"sort"
)

// A Set has, for each source, intervals that ascend and do not touch. A nil Set is empty, and cannot be added to.
type Set map[Source][]interval

// An interval is the numbers from start up to, but not including, end.
type interval struct{ start, end int64 }

// Clone returns a copy, which is never nil.
func (s Set) Clone() Set {
	clone := make(Set, len(s))
	for source, intervals := range s {
		clone[source] = slices.Clone(intervals)
	}
	return clone
}

// Contains reports whether g is in the set.
func (s Set) Contains(g GTID) bool {
	intervals := s[g.Source]
	i := sort.Search(len(intervals), func(i int) bool { return intervals[i].end > g.Number })
	return i < len(intervals) && intervals[i].start <= g.Number
}

// Covers reports whether all of other is in the set.
func (s Set) Covers(other Set) bool { return len(other.Minus(s)) == 0 }

// Add adds one GTID.
func (s Set) Add(g GTID) {
	intervals := s[g.Source]
	if last := len(intervals) - 1; last >= 0 && intervals[last].end == g.Number {
		intervals[last].end++
		return
	}
	s[g.Source] = merged(append(intervals, interval{g.Number, g.Number + 1}))
}

// AddAll adds another set.
func (s Set) AddAll(other Set) {
	for source, intervals := range other {
		s[source] = merged(append(s[source], intervals...))
	}
}

// merged sorts intervals, of which there is at least one, and joins those that touch.
func merged(intervals []interval) []interval {
	slices.SortFunc(intervals, func(a, b interval) int { return cmp.Compare(a.start, b.start) })
	joined := intervals[:1]
	for _, next := range intervals[1:] {
		if last := &joined[len(joined)-1]; next.start <= last.end {
			last.end = max(last.end, next.end)
		} else {
			joined = append(joined, next)
		}
	}
	return joined
}

// Minus returns a new set of what is not in other.
func (s Set) Minus(other Set) Set {
	rest := Set{}
	for source, intervals := range s {
		if left := subtract(intervals, other[source]); len(left) > 0 {
			rest[source] = left
		}
	}
	return rest
}

func subtract(intervals, taken []interval) (left []interval) {
	for _, in := range intervals {
		for len(taken) > 0 && taken[0].start < in.end {
			if taken[0].start > in.start {
				left = append(left, interval{in.start, taken[0].start})
			}
			in.start = max(in.start, taken[0].end)
			if taken[0].end > in.end {
				break // it may reach into the next
			}
			taken = taken[1:]
		}
		if in.start < in.end {
			left = append(left, in)
		}
	}
	return left
}

// Only returns a new set of what came from one server.
func (s Set) Only(server UUID) Set {
	only := s.Clone()
	maps.DeleteFunc(only, func(source Source, _ []interval) bool { return source.UUID != server })
	return only
}

// FirstFree returns the lowest GTID of a source that is not in the set.
func (s Set) FirstFree(source Source) GTID {
	if intervals := s[source]; len(intervals) > 0 && intervals[0].start == 1 {
		return GTID{source, intervals[0].end}
	}
	return GTID{source, 1}
}

func (s Set) sources() []Source { return slices.SortedFunc(maps.Keys(s), Source.compare) }
