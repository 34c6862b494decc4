package locktable

import (
	"bytes"
	"cmp"

	"github.com/percolite/percolite/kv/span"
)

// An intervalTree finds the spans that overlap a given one in logarithmic time. It is a
// treap in the order of their starts, where each node knows the furthest end below it.
type intervalTree struct {
	root   *interval
	size   int
	serial uint64
}

// An interval is a node. Its span must not change while it is in a tree, but through extend.
type interval struct {
	span.Span
	owner *Owner
	// Unless the span is only wanted, one of these is what holds it.
	held    *Range
	spilled *spilledKeys

	serial                uint64 // orders equal starts
	left, right, furthest *interval
}

// priority is a hash, so that the same calls always build the same tree.
func (n *interval) priority() uint64 {
	hash := n.serial * 0x9e3779b97f4a7c15
	return (hash ^ hash>>32) * 0x9e3779b97f4a7c15
}

func (n *interval) before(other *interval) bool {
	return cmp.Or(bytes.Compare(n.Start, other.Start), cmp.Compare(n.serial, other.serial)) < 0
}

// refresh follows a change of n's children, and returns n.
func (n *interval) refresh() *interval {
	n.furthest = n
	for _, child := range [...]*interval{n.left, n.right} {
		if child != nil && bytes.Compare(child.furthest.End, n.furthest.End) > 0 {
			n.furthest = child.furthest
		}
	}
	return n
}

func (t *intervalTree) insert(n *interval) {
	t.serial++
	t.size++
	n.serial = t.serial
	t.root = insertUnder(t.root, n)
}

func insertUnder(root, n *interval) *interval {
	switch {
	case root == nil || n.priority() > root.priority():
		n.left, n.right = splitAt(root, n)
		return n.refresh()
	case n.before(root):
		root.left = insertUnder(root.left, n)
	default:
		root.right = insertUnder(root.right, n)
	}
	return root.refresh()
}

func splitAt(root, n *interval) (before, after *interval) {
	switch {
	case root == nil:
		return nil, nil
	case root.before(n):
		root.right, after = splitAt(root.right, n)
		return root.refresh(), after
	}
	before, root.left = splitAt(root.left, n)
	return before, root.refresh()
}

// extend moves the end of n further out.
func (t *intervalTree) extend(n *interval, end []byte) {
	n.End = append(n.End[:0], end...)
	for above := t.root; ; {
		if above.furthest != n && bytes.Compare(end, above.furthest.End) > 0 {
			above.furthest = n
		}
		switch {
		case above == n:
			return
		case n.before(above):
			above = above.left
		default:
			above = above.right
		}
	}
}

// drain empties the tree, and visits each interval that it had.
func (t *intervalTree) drain(visit func(*interval)) {
	drainUnder(t.root, visit)
	t.root, t.size = nil, 0
}

func drainUnder(n *interval, visit func(*interval)) {
	for ; n != nil; n = n.right {
		drainUnder(n.left, visit)
		visit(n)
	}
}

func (t *intervalTree) remove(n *interval) {
	t.size--
	t.root = removeUnder(t.root, n)
	n.left, n.right, n.furthest = nil, nil, nil
}

func removeUnder(root, n *interval) *interval {
	switch {
	case root == n:
		return join(n.left, n.right)
	case n.before(root):
		root.left = removeUnder(root.left, n)
	default:
		root.right = removeUnder(root.right, n)
	}
	return root.refresh()
}

func join(before, after *interval) *interval {
	switch {
	case before == nil || after == nil:
		return cmp.Or(before, after)
	case before.priority() > after.priority():
		before.right = join(before.right, after)
		return before.refresh()
	}
	after.left = join(before, after.left)
	return after.refresh()
}

// A region is what a search looks for: a span, which may also take in those that only touch it.
type region struct {
	span.Span
	touchesStart, touchesEnd bool
}

func regionOf(sp span.Span) region { return region{Span: sp} }

func regionOfKey(key []byte) region {
	return region{Span: span.Span{Start: key, End: key}, touchesEnd: true}
}

func (r *region) reachesDownTo(end []byte) bool {
	order := bytes.Compare(end, r.Start)
	return order > 0 || order == 0 && r.touchesStart
}

func (r *region) reachesUpTo(start []byte) bool {
	order := bytes.Compare(start, r.End)
	return order < 0 || order == 0 && r.touchesEnd
}

func (r *region) overlaps(sp span.Span) bool {
	return r.reachesDownTo(sp.End) && r.reachesUpTo(sp.Start)
}

// any calls found for the intervals in r, in order, until it returns true. It reports whether it did.
func (t *intervalTree) any(r region, found func(*interval) bool) bool {
	return t.root != nil && anyUnder(t.root, &r, found)
}

func anyUnder(n *interval, r *region, found func(*interval) bool) bool {
	for ; n != nil && r.reachesDownTo(n.furthest.End); n = n.right {
		if anyUnder(n.left, r, found) {
			return true
		}
		if !r.reachesUpTo(n.Start) {
			return false
		}
		if r.reachesDownTo(n.End) && found(n) {
			return true
		}
	}
	return false
}

// in returns the intervals in r, so that the caller may change the tree.
func (t *intervalTree) in(r region) (all []*interval) {
	t.any(r, func(n *interval) bool {
		all = append(all, n)
		return false
	})
	return all
}
