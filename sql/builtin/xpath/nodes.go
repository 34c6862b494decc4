package xpath

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/interrupt"
)

// An Evaluation is one use of a path on a document. Its result means nothing if Pace was interrupted.
type Evaluation struct {
	*Document
	Context   *value.Context
	Collation value.Collation
	Pace      *interrupt.Pace
	// Variable reads a user variable by its lower-case name.
	Variable func(name string) value.Value
}

// A focus is a node, with its position from 0 among those found from one node before it.
// size counts those found from all the nodes before it, which is what MySQL's last() gives.
type focus struct{ node, position, size int32 }

// Extract is EXTRACTVALUE: a scalar, or the text directly within the nodes that are found.
func (e *Evaluation) Extract(p *Path) value.Value { return p.root.valueAt(e, focus{}) }

// FindsNodes reports whether the expression is no scalar.
func (p *Path) FindsNodes() bool { return p.root.nodes != nil }

// Replace is UPDATEXML, for a path that finds nodes. It changes nothing unless that finds exactly one.
func (e *Evaluation) Replace(p *Path, fragment string) string {
	found := p.root.nodes(e, focus{})
	if len(found) != 1 {
		return e.source
	}
	n := e.nodes[found[0].node]
	return e.source[:n.start] + fragment + e.source[n.end:]
}

// childrenOf yields the nodes of one kind directly within another.
func (e *Evaluation) childrenOf(parent int32, kind nodeKind) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for i := parent + 1; i < e.nodes[parent].next && e.Pace.Step(1); i = e.nodes[i].next {
			if e.nodes[i].kind == kind && !yield(i) {
				return
			}
		}
	}
}

// textsOf returns the text directly within some nodes, in the order of the document.
func (e *Evaluation) textsOf(nodes []focus) []string {
	var found []int32
	for _, f := range nodes {
		found = slices.AppendSeq(found, e.childrenOf(f.node, text))
	}
	slices.Sort(found)
	texts := make([]string, len(found))
	for i, n := range found {
		texts[i] = e.text(n)
	}
	return texts
}

func (o operand) valueAt(e *Evaluation, at focus) value.Value {
	if o.nodes == nil {
		return o.scalar(e, at)
	}
	texts := e.textsOf(o.nodes(e, at))
	for len(texts) > 0 && texts[0] == "" {
		texts = texts[1:]
	}
	return value.Text(strings.Join(texts, " "))
}

// holdsAt is an operand as a condition. As in MySQL, nodes are true if there is exactly one.
func (o operand) holdsAt(e *Evaluation, at focus) bool {
	if o.nodes != nil {
		return len(o.nodes(e, at)) == 1
	}
	return e.Context.IsTrue(o.scalar(e, at))
}

var (
	rootNode    = operand{nodes: func(*Evaluation, focus) []focus { return []focus{{}} }}
	contextNode = operand{nodes: func(_ *Evaluation, at focus) []focus { return []focus{at} }}
)

// inOrder sorts nodes as the document has them, and keeps each once.
func inOrder(nodes []focus) []focus {
	slices.SortFunc(nodes, func(a, b focus) int { return cmp.Compare(a.node, b.node) })
	return slices.CompactFunc(nodes, func(a, b focus) bool { return a.node == b.node })
}

func numbered(nodes []focus) []focus {
	for i := range nodes {
		nodes[i].position = int32(i)
	}
	return nodes
}

func union(a, b operand) operand {
	return operand{nodes: func(e *Evaluation, at focus) []focus {
		return numbered(inOrder(append(a.nodes(e, at), b.nodes(e, at)...)))
	}}
}

// An axis leads from nodes in order to those of a name, or of any name if that is empty.
type axis func(e *Evaluation, from []focus, name string) []focus

var axes = map[string]axis{
	"child": children, "attribute": attributes, "self": self, "parent": parents,
	"descendant": descendants, "descendant-or-self": descendantsOrSelf,
	"ancestor": ancestors, "ancestor-or-self": ancestorsOrSelf,
}

func (e *Evaluation) isNamed(n int32, name string) bool { return name == "" || e.name(n) == name }

func children(e *Evaluation, from []focus, name string) []focus { return e.within(from, element, name) }

func attributes(e *Evaluation, from []focus, name string) []focus {
	return e.within(from, attribute, name)
}

func (e *Evaluation) within(from []focus, kind nodeKind, name string) (found []focus) {
	for _, f := range from {
		first := len(found)
		for n := range e.childrenOf(f.node, kind) {
			if e.isNamed(n, name) {
				found = append(found, focus{node: n})
			}
		}
		numbered(found[first:])
	}
	return found
}

func self(e *Evaluation, from []focus, name string) []focus {
	return slices.DeleteFunc(from, func(f focus) bool { return !e.isNamed(f.node, name) })
}

func parents(e *Evaluation, from []focus, name string) (found []focus) {
	for _, f := range from {
		if parent := e.nodes[f.node].parent; parent >= 0 && e.isNamed(parent, name) {
			found = append(found, focus{node: parent})
		}
	}
	return numbered(inOrder(found))
}

func descendants(e *Evaluation, from []focus, name string) []focus { return e.below(from, 1, name) }

func descendantsOrSelf(e *Evaluation, from []focus, name string) []focus {
	return e.below(from, 0, name)
}

// below passes over a node that lies within the one before it, so that it finds none twice.
func (e *Evaluation) below(from []focus, skipped int32, name string) (found []focus) {
	var end int32
	for _, f := range from {
		first := len(found)
		for n := max(f.node+skipped, end); n < e.nodes[f.node].next && e.Pace.Step(1); n++ {
			if (e.nodes[n].kind == element || n == f.node) && e.isNamed(n, name) {
				found = append(found, focus{node: n})
			}
		}
		end = max(end, e.nodes[f.node].next)
		numbered(found[first:])
	}
	return found
}

func ancestors(e *Evaluation, from []focus, name string) []focus {
	return ancestorsOrSelf(e, parents(e, from, ""), name)
}

// ancestorsOrSelf counts positions from the last node to the first.
func ancestorsOrSelf(e *Evaluation, from []focus, name string) (found []focus) {
	seen := map[int32]bool{}
	for _, f := range from {
		for n := f.node; n > 0 && !seen[n] && e.Pace.Step(1); n = e.nodes[n].parent {
			seen[n] = true
			if e.isNamed(n, name) {
				found = append(found, focus{node: n})
			}
		}
	}
	found = inOrder(found)
	slices.Reverse(found)
	return numbered(found)
}

type step struct {
	axis       axis
	name       string
	predicates []operand
}

func walk(from operand, steps []step) operand {
	return operand{nodes: func(e *Evaluation, at focus) []focus {
		nodes := from.nodes(e, at)
		for _, s := range steps {
			nodes = s.axis(e, nodes, s.name)
			for _, predicate := range s.predicates {
				nodes = e.filter(nodes, predicate)
			}
			nodes = inOrder(nodes)
		}
		return nodes
	}}
}

func (e *Evaluation) filter(nodes []focus, predicate operand) []focus {
	size := int32(len(nodes))
	return numbered(slices.DeleteFunc(nodes, func(f focus) bool {
		f.size = size
		switch {
		case !e.Pace.Step(1):
			return true
		case predicate.nodes != nil || predicate.isTruth:
			return !predicate.holdsAt(e, f)
		}
		position := predicate.scalar(e, f)
		return position.IsNull() || e.Context.ToInt(position) != int64(f.position)+1
	}))
}
