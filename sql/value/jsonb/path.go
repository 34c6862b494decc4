package jsonb

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value/interrupt"
)

var errJSONPath = sqlerr.Define(3143, "42000",
	"Invalid JSON path expression. The error is around character position %d.")

// maxLegs is more than it takes to reach any part of the deepest document.
const maxLegs = 2 * MaxDepth

// A Path selects parts of a document. The empty path, $, selects the whole.
type Path []pathLeg

type jsonLegKind uint8

const (
	jsonMemberLeg    jsonLegKind = iota // .key
	cellLeg                             // [n]
	jsonRangeLeg                        // [m to n]
	jsonAnyMemberLeg                    // .*
	jsonAnyCellLeg                      // [*]
	jsonDescentLeg                      // **
)

type pathLeg struct {
	kind        jsonLegKind
	key         string
	first, last jsonIndex
	// arraysOnly keeps a position from selecting a value that is no array.
	arraysOnly bool
}

// A jsonIndex counts from the start of an array or, if negative, from its end: -1 is "last".
type jsonIndex int

// in returns the position in an array of this length. It may lie outside on either side.
func (i jsonIndex) in(length int) int {
	if i < 0 {
		return length + int(i)
	}
	return int(i)
}

// ParsePath reads a path expression.
func ParsePath(text string) (Path, error) {
	p := parser{text: text}
	if !p.token('$') {
		return nil, errJSONPath.New(min(p.pos+1, len(text)))
	}
	var path Path
	for p.skipSpace(); p.pos < len(text); p.skipSpace() {
		leg, ok := p.leg()
		if !ok || len(path) == maxLegs {
			return nil, errJSONPath.New(p.pos)
		}
		path = append(path, leg)
	}
	return path, nil
}

func (p *parser) leg() (pathLeg, bool) {
	switch {
	case p.take('.'):
		return p.memberLeg()
	case p.take('['):
		leg, ok := p.cellLeg()
		return leg, ok && p.token(']')
	case p.take('*'):
		if !p.take('*') {
			break
		}
		p.skipSpace()
		return pathLeg{kind: jsonDescentLeg}, p.pos < len(p.text) && p.peek() != '*'
	}
	return pathLeg{}, false
}

func (p *parser) memberLeg() (pathLeg, bool) {
	if p.token('*') {
		return pathLeg{kind: jsonAnyMemberLeg}, true
	}
	if p.take('"') {
		key, err := p.quoted()
		return pathLeg{key: key}, err == nil
	}
	key := p.text[p.pos:]
	if end := strings.IndexAny(key, " \t\r\n.[*"); end >= 0 {
		key = key[:end]
	}
	p.pos += len(key)
	return pathLeg{key: key}, isJSONIdentifier(key)
}

func (p *parser) cellLeg() (leg pathLeg, ok bool) {
	if p.token('*') {
		return pathLeg{kind: jsonAnyCellLeg}, true
	}
	leg.kind = cellLeg
	leg.first, ok = p.index()
	leg.last = leg.first
	end := p.pos
	p.skipSpace()
	if !ok || p.pos == end || !p.word("to") {
		return leg, ok
	}
	end = p.pos
	p.skipSpace()
	if p.pos == end {
		return leg, false
	}
	leg.kind = jsonRangeLeg
	leg.last, ok = p.index()
	// A range that is empty in arrays of every length is a mistake.
	return leg, ok && (leg.first <= leg.last || (leg.first < 0) != (leg.last < 0))
}

func (p *parser) word(word string) bool {
	if !strings.HasPrefix(p.text[p.pos:], word) {
		return false
	}
	p.pos += len(word)
	return true
}

// index reads n, last or last-n.
func (p *parser) index() (jsonIndex, bool) {
	fromEnd := p.word("last")
	if end := p.pos; fromEnd && !p.token('-') {
		p.pos = end
		return -1, true
	}
	p.skipSpace()
	start := p.pos
	p.digits()
	n, err := strconv.Atoi(p.text[start:p.pos])
	if err != nil || n > math.MaxUint32 {
		p.pos = start
		return 0, false
	}
	if fromEnd {
		n = -1 - n
	}
	return jsonIndex(n), true
}

// isJSONIdentifier reports whether a path may spell key without quotes.
func isJSONIdentifier(key string) bool {
	for i, r := range key {
		starts := unicode.IsLetter(r) || r == '$' || r == '_'
		if !starts && (i == 0 || !unicode.In(r, unicode.Digit, unicode.Mark, unicode.Pc)) {
			return false
		}
	}
	return key != ""
}

// PathStep spells the leg of a path that leads from a container to its part at a position.
func (j Doc) PathStep(i int) string {
	if j.Type() == Array {
		return "[" + strconv.Itoa(i) + "]"
	}
	if key := j.Key(i); !isJSONIdentifier(key) {
		return string(appendQuoted([]byte("."), key))
	}
	return "." + j.Key(i)
}

// SelectsMany reports whether the path has a wildcard or a range.
func (path Path) SelectsMany() bool {
	for _, leg := range path {
		if leg.kind > cellLeg {
			return true
		}
	}
	return false
}

// ArraysOnly returns the path as those functions take it for which a value does not stand for an array of itself.
func (path Path) ArraysOnly() Path {
	path = slices.Clone(path)
	for i := range path {
		path[i].arraysOnly = true
	}
	return path
}

// A JSONMatch is a part of a document that a path selects.
type JSONMatch struct {
	Value Doc
	// Offset is where the part begins in the document, which tells it from equal parts elsewhere.
	Offset int
}

// Child returns the part of a container at a position.
func (m JSONMatch) Child(i int) JSONMatch {
	child, item := m.Value.At(i), i
	if m.Value.Type() == Object {
		item = 2*i + 1
	}
	following := m.Value.word(m.Value.word(0)) - m.Value.word(item+1)
	return JSONMatch{child, m.Offset + len(m.Value) - following - len(child)}
}

// Select returns the parts of j that the path selects, each once.
func (path Path) Select(pace *interrupt.Pace, j Doc) []JSONMatch {
	matches := []JSONMatch{{Value: j}}
	for _, leg := range path {
		var next []JSONMatch
		var seen map[int]bool
		if len(matches) > 1 || leg.kind == jsonDescentLeg {
			seen = map[int]bool{}
		}
		for _, m := range matches {
			next = leg.appendMatches(next, m, seen)
		}
		matches = next
		if len(matches) == 0 || !pace.Step(len(matches)) {
			break
		}
	}
	return matches
}

// First returns the part of j that a path without wildcards or ranges selects, or no document.
func (path Path) First(j Doc) Doc {
	for _, leg := range path {
		if from, to := leg.span(j); from < to {
			j = j.At(from)
		} else if !leg.wraps(j) {
			return ""
		}
	}
	return j
}

// span returns the positions in j of the children that the leg selects.
func (leg pathLeg) span(j Doc) (from, to int) {
	switch t := j.Type(); {
	case leg.kind == jsonDescentLeg, leg.kind == jsonAnyMemberLeg && t == Object, leg.kind == jsonAnyCellLeg && t == Array:
		return 0, j.Len()
	case leg.kind == jsonMemberLeg && t == Object:
		if i, found := j.Find(leg.key); found {
			return i, i + 1
		}
	case leg.indexes() && t == Array:
		return leg.clip(j.Len())
	}
	return 0, 0
}

func (leg pathLeg) indexes() bool { return leg.kind == cellLeg || leg.kind == jsonRangeLeg }

func (leg pathLeg) clip(length int) (from, to int) {
	return max(leg.first.in(length), 0), min(leg.last.in(length)+1, length)
}

// wraps reports whether the leg selects j itself, as the only element of the array that j stands for.
func (leg pathLeg) wraps(j Doc) bool {
	from, to := leg.clip(1)
	return leg.indexes() && !leg.arraysOnly && j.Type() != Array && from < to
}

func (leg pathLeg) appendMatches(matches []JSONMatch, m JSONMatch, seen map[int]bool) []JSONMatch {
	add := func(m JSONMatch) bool {
		if seen[m.Offset] {
			return false
		}
		if seen != nil {
			seen[m.Offset] = true
		}
		matches = append(matches, m)
		return true
	}
	descends := leg.kind == jsonDescentLeg
	if (descends || leg.wraps(m.Value)) && !add(m) {
		return matches
	}
	for i, to := leg.span(m.Value); i < to; i++ {
		if descends {
			matches = leg.appendMatches(matches, m.Child(i), seen)
		} else {
			add(m.Child(i))
		}
	}
	return matches
}
