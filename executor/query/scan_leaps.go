package query

import (
	"bytes"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/keyrange"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

// patience is how many entries a scan steps over before it seeks past the rest, which costs about as much.
func (r *Runtime) patience() int {
	if r.Txn.IsRemote() {
		return 1024
	}
	return 8
}

// A seeker reads a span forwards, and can leap within it.
type seeker struct {
	r    *Runtime
	read txn.Read
	// rest is where the next iterator begins, and the end of the span.
	rest     txn.Span
	iterator txn.Iterator
	err      error
}

func (s *seeker) open(r *Runtime, read txn.Read, span txn.Span) {
	s.r, s.read, s.err, s.rest.End = r, read, nil, span.End
	s.seek(span.Start, nil)
}

// seek makes Next find the first entry from prefix and suffix on. Neither may belong to the iterator.
func (s *seeker) seek(prefix, suffix []byte) {
	s.Close()
	s.rest.Start = append(append(s.rest.Start[:0], prefix...), suffix...)
}

func (s *seeker) Next() bool {
	if s.iterator == nil && !s.openIterator(s.rest, false) {
		return false
	}
	if s.iterator.Next() {
		s.err = s.r.checkCancel()
		return s.err == nil
	}
	s.err = s.iterator.Err()
	return false
}

func (s *seeker) openIterator(span txn.Span, reverse bool) bool {
	if s.err != nil || bytes.Compare(span.Start, span.End) >= 0 {
		return false
	}
	iterator, err := s.r.Txn.Scan(span, reverse, s.read)
	if err == nil {
		s.iterator = iterator
	}
	s.err = err
	return err == nil
}

func (s *seeker) Key() []byte   { return s.iterator.Key() }
func (s *seeker) Value() []byte { return s.iterator.Value() }
func (s *seeker) Err() error    { return s.err }

func (s *seeker) Close() {
	if s.iterator != nil {
		s.iterator.Close()
		s.iterator = nil
	}
}

// A leaper is the iterator of a skip scan or a loose scan, over one range.
type leaper struct {
	seeker
	node     *plan.Scan
	patience int

	// allowed are the spans of a skip scan, without the skipped parts. An empty End is no bound.
	builder keyrange.Builder
	allowed []txn.Span
	// skipped is the start of the present entry's key, through those parts. The entry is in
	// or before the span at position, and misses counts the entries since the last one inside.
	skipped          []byte
	position, misses int

	// group is the start of the key that the latest matches of a loose scan share.
	group   []byte
	matches int
	// resume, unless empty, is where the scan goes on, once it has found the group's last match backwards.
	resume []byte
}

func (l *leaper) open(r *Runtime, span txn.Span) error {
	l.seeker.open(r, l.node.Read, span)
	l.patience, l.skipped, l.group, l.resume = r.patience(), l.skipped[:0], l.group[:0], l.resume[:0]
	if l.node.Skip == nil {
		return nil
	}
	later := plan.Scan{TableRef: l.node.TableRef, Access: plan.Access{Index: l.node.Index, Keys: l.node.Skip.Keys}}
	ranges, err := l.builder.Ranges(&later, &r.Env)
	l.allowed = l.allowed[:0]
	for _, keys := range ranges {
		length := catalog.IndexPrefixLength(keys.Start)
		allowed := txn.Span{Start: keys.Start[length:]}
		if bytes.HasPrefix(keys.End, keys.Start[:length]) {
			allowed.End = keys.End[length:]
		}
		l.allowed = append(l.allowed, allowed)
	}
	return err
}

func (l *leaper) Next() bool {
	if len(l.resume) > 0 {
		if l.iterator != nil && l.seeker.Next() {
			return true
		}
		l.endGroup()
	}
	for l.seeker.Next() {
		if l.node.Skip == nil || l.isAllowed() {
			return true
		}
	}
	return false
}

// leadingParts returns the start of the present key, through some parts. A damaged key ends the scan.
func (l *leaper) leadingParts(parts []catalog.IndexPart) []byte {
	key := l.Key()
	length := catalog.IndexPrefixLength(key)
	for _, part := range parts {
		more, err := value.KeyLength(key[length:], l.node.Table.Columns[part.Column].Type, part.Descending)
		if err != nil {
			l.err = err
			break
		}
		length += more
	}
	return key[:length]
}

// isAllowed reports whether the present entry is in one of the spans, and leaps to the next if many have not been.
func (l *leaper) isAllowed() bool {
	if len(l.skipped) == 0 || !bytes.HasPrefix(l.Key(), l.skipped) {
		l.skipped = append(l.skipped[:0], l.leadingParts(l.node.Skip.Parts)...)
		l.position, l.misses = 0, 0
	}
	rest := l.Key()[len(l.skipped):]
	for ; l.position < len(l.allowed); l.position++ {
		if end := l.allowed[l.position].End; len(end) == 0 || bytes.Compare(rest, end) < 0 {
			break
		}
	}
	if l.position < len(l.allowed) && bytes.Compare(rest, l.allowed[l.position].Start) >= 0 {
		l.misses = 0
		return true
	}
	l.misses++
	switch {
	case l.err != nil:
		l.Close()
	case l.misses < l.patience:
	case l.position < len(l.allowed):
		l.seek(l.skipped, l.allowed[l.position].Start)
	default:
		l.seek(table.AppendPrefixEnd(nil, l.skipped), nil)
	}
	return false
}

// noteMatch tells a loose scan that the present entry meets the conditions. It may leave that entry.
func (l *leaper) noteMatch() {
	if len(l.resume) > 0 {
		l.endGroup()
		return
	}
	if len(l.group) == 0 || !bytes.HasPrefix(l.Key(), l.group) {
		l.group, l.matches = append(l.group[:0], l.leadingParts(l.node.Loose.Parts)...), 0
	}
	l.matches++
	if l.matches < l.patience {
		return
	}
	l.matches = 0
	end, isNull := l.endOfGroup()
	rest := txn.Span{Start: append(bytes.Clone(l.Key()), 0), End: end}
	l.seek(end, nil)
	if l.node.Loose.Last && !isNull {
		l.resume = append(l.resume, end...)
		l.openIterator(rest, true)
	}
}

func (l *leaper) endGroup() {
	l.seek(l.resume, nil)
	l.resume = l.resume[:0]
}

// endOfGroup returns the end of the entries that are like the present one: in its group,
// its range and its span of a skip scan, and with a NULL for their extreme only if it has.
func (l *leaper) endOfGroup() (end []byte, isNull bool) {
	end = table.AppendPrefixEnd(nil, l.group)
	cutAt := func(key []byte) {
		if bytes.Compare(key, end) < 0 {
			end = key
		}
	}
	cutAt(l.rest.End)
	if l.node.Skip != nil {
		cutAt(table.AppendPrefixEnd(nil, l.skipped))
		if allowed := l.allowed[l.position]; len(allowed.End) > 0 {
			cutAt(append(bytes.Clone(l.skipped), allowed.End...))
		}
	}
	if extreme := l.node.Loose.Extreme; extreme != nil {
		nulls := table.AppendKeyPart(bytes.Clone(l.group), l.node.Table, *extreme, value.Null)
		isNull = bytes.HasPrefix(l.Key(), nulls)
		if isNull {
			cutAt(table.AppendPrefixEnd(nil, nulls))
		} else if extreme.Descending {
			cutAt(nulls)
		}
	}
	return end, isNull
}
