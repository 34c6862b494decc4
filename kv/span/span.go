// Package span holds ranges of keys and sets of them.
//
// Keys compare as bytes. Nothing here is safe for concurrent use.
//
// The package is internal to Percolite and makes no promise to other programs.
package span

import (
	"bytes"
)

// A Span is the keys from Start up to, but not including, End.
type Span struct{ Start, End []byte }

// After returns the least key above key, in new memory.
func After(key []byte) []byte {
	return append(append(make([]byte, 0, len(key)+1), key...), 0)
}

// PrefixEnd returns the least key above all that begin with prefix, or nil if there is none.
func PrefixEnd(prefix []byte) []byte {
	for last := len(prefix) - 1; last >= 0; last-- {
		if prefix[last] != 0xFF {
			return append(prefix[:last:last], prefix[last]+1)
		}
	}
	return nil
}

// Empty reports whether s holds no key.
func (s Span) Empty() bool { return bytes.Compare(s.Start, s.End) >= 0 }

// Contains reports whether s holds key.
func (s Span) Contains(key []byte) bool {
	return bytes.Compare(s.Start, key) <= 0 && bytes.Compare(key, s.End) < 0
}

// Covers reports whether s holds all of other.
func (s Span) Covers(other Span) bool {
	return bytes.Compare(s.Start, other.Start) <= 0 && bytes.Compare(other.End, s.End) <= 0
}

// Union returns the least span that covers both.
func (s Span) Union(other Span) Span {
	if bytes.Compare(other.Start, s.Start) < 0 {
		s.Start = other.Start
	}
	if bytes.Compare(other.End, s.End) > 0 {
		s.End = other.End
	}
	return s
}

// FarEdge returns the bound at which a scan of s ends.
func (s Span) FarEdge(reverse bool) []byte {
	if reverse {
		return s.Start
	}
	return s.End
}

// UpTo returns the part of s that a scan has covered once it has come to edge.
func (s Span) UpTo(edge []byte, reverse bool) Span {
	if reverse {
		return Span{edge, s.End}
	}
	return Span{s.Start, edge}
}

// Clone returns a copy that shares no memory with s.
func (s Span) Clone() Span {
	both := append(append(make([]byte, 0, len(s.Start)+len(s.End)), s.Start...), s.End...)
	return Span{both[:len(s.Start):len(s.Start)], both[len(s.Start):]}
}

// Through returns the part of s that a scan has covered once it has read key.
func (s Span) Through(key []byte, reverse bool) Span {
	if reverse {
		return Span{bytes.Clone(key), s.End}
	}
	return Span{s.Start, After(key)}
}

// Past returns the part of s that is left once a scan has covered done.
func (s Span) Past(done Span, reverse bool) Span {
	if reverse {
		return Span{s.Start, done.Start}
	}
	return Span{done.End, s.End}
}
