package locktable

import (
	"bytes"

	"github.com/percolite/percolite/kv/span"
)

// Ranges returns the number of o's ranges.
func (o *Owner) Ranges() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.ranges.count()
}

// CoalesceRanges saves memory by joining o's closed ranges to their neighbours in the
// same prefix, across each gap in which it could have a lock at once. It never waits.
func (o *Owner) CoalesceRanges() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, mode := range [...]Mode{Shared, Exclusive} {
		closed := o.ranges.closedOf(mode)
		var kept *Range
		for _, next := range appendInOrder(nil, closed.root) {
			if kept == nil || !kept.absorb(next, closed) {
				kept = next
			}
		}
	}
}

func appendInOrder(ranges []*Range, n *interval) []*Range {
	if n == nil {
		return ranges
	}
	return appendInOrder(append(appendInOrder(ranges, n.left), n.held), n.right)
}

// absorb makes r reach over the next range of closed, and reports whether it could.
func (r *Range) absorb(next *Range, closed *intervalTree) bool {
	o, s := r.owner, r.shard
	prefixOf := func(r *Range) []byte { return r.inOwner.Start[:o.table.Prefix(r.inOwner.Start)] }
	if !bytes.Equal(prefixOf(r), prefixOf(next)) {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	gap := span.Span{Start: r.inShard.End, End: next.inShard.Start}
	o.request = request{mode: r.mode, wanted: interval{Span: gap, owner: o}}
	if s.anyBlockerOfRange(o, always) {
		return false
	}
	for _, part := range [...]*Range{r, next} {
		closed.remove(&part.inOwner)
		part.unlist()
	}
	r.inShard.End = next.inShard.End
	r.list()
	r.inOwner = interval{Span: r.inShard.Span, held: r}
	closed.insert(&r.inOwner)
	return true
}
