// Package xpath reads XML, and evaluates the part of XPath 1.0 that EXTRACTVALUE and UPDATEXML take.
//
// As in MySQL, a document is any run of elements and text, entities are left as they are written,
// and scalars follow the rules of SQL. A [Path] is immutable, and safe for concurrent use.
//
// The package is internal to Percolite and makes no promise to other programs.
package xpath

import (
	"fmt"
	"strings"

	"github.com/percolite/percolite/sql/sqlerr"
)

const (
	// maxDepth bounds the nesting of elements, and of expressions.
	maxDepth = 256
	maxNodes = 1 << 21
	spaces   = " \t\r\n"
)

var errBadDocument = sqlerr.Define(1525, "HY000", "Incorrect XML value: 'parse error at line %d pos %d: %s'")

type nodeKind uint8

const (
	element nodeKind = iota
	attribute
	text
)

// A node is the source from start up to end. Those within it follow it, up to the one numbered next.
type node struct {
	kind               nodeKind
	parent, next       int32
	start, end         int32
	nameStart, nameEnd int32
}

// A Document has its nodes in the order of its source. The first is the root, which holds all the others.
type Document struct {
	source string
	nodes  []node
}

func (d *Document) name(i int32) string { return d.source[d.nodes[i].nameStart:d.nodes[i].nameEnd] }

func (d *Document) text(i int32) string { return d.source[d.nodes[i].start:d.nodes[i].end] }

// A documentReader stops at its first fault.
type documentReader struct {
	Document
	at    int
	open  int32
	depth int
	fault string
}

// Parse reads a document. The error is for a warning.
func Parse(source string) (*Document, *sqlerr.Error) {
	r := &documentReader{Document: Document{source, []node{{parent: -1, end: int32(len(source))}}}}
	for r.at < len(source) && r.fault == "" {
		start := r.at
		switch {
		case r.accept("<!--"):
			r.upTo("-->")
		case r.accept("<![CDATA["):
			start = r.at
			r.addText(start, r.upTo("]]>"))
		case r.accept("<"):
			r.tag(start)
		default:
			plain, _, _ := strings.Cut(source[start:], "<")
			r.at += len(plain)
			r.addText(start, r.at)
		}
	}
	if r.open != 0 {
		r.fail("unexpected END-OF-INPUT")
	}
	if r.fault != "" {
		read := source[:r.at]
		line, column := 1+strings.Count(read, "\n"), 1+len(read)-max(strings.LastIndex(read, "\n"), 0)
		return nil, errBadDocument.New(line, column, r.fault)
	}
	r.nodes[0].next = int32(len(r.nodes))
	return &r.Document, nil
}

func (r *documentReader) fail(fault string) {
	if r.fault == "" {
		r.fault = fault
	}
}

func (r *documentReader) accept(mark string) bool {
	found := strings.HasPrefix(r.source[r.at:], mark)
	if found {
		r.at += len(mark)
	}
	return found
}

// upTo passes a mark, and returns where it began.
func (r *documentReader) upTo(mark string) int {
	before, _, found := strings.Cut(r.source[r.at:], mark)
	end := r.at + len(before)
	r.at = min(end+len(mark), len(r.source))
	if !found {
		r.unexpected("'" + mark + "'")
	}
	return end
}

func (r *documentReader) unexpected(wanted string) {
	found := "unknown token"
	if r.at == len(r.source) {
		found = "END-OF-INPUT"
	} else if c := r.source[r.at]; strings.IndexByte("<>/=?!", c) >= 0 {
		found = fmt.Sprintf("'%c'", c)
	}
	r.fail(fmt.Sprintf("%s unexpected (%s wanted)", found, wanted))
}

func (r *documentReader) skipSpace() {
	r.at = len(r.source) - len(strings.TrimLeft(r.source[r.at:], spaces))
}

func (r *documentReader) acceptInTag(mark string) bool {
	r.skipSpace()
	return r.accept(mark)
}

func startsName(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' || c == '_' || c >= 0x80 }

func continuesName(c byte) bool { return startsName(c) || c >= '0' && c <= '9' || c == '-' || c == '.' }

// acceptName passes a name if one comes next, and returns where it began.
func (r *documentReader) acceptName() (start int, found bool) {
	r.skipSpace()
	start = r.at
	for ; r.at < len(r.source); r.at++ {
		if c := r.source[r.at]; c != ':' && !startsName(c) && (r.at == start || !continuesName(c)) {
			break
		}
	}
	return start, r.at > start
}

// acceptQuoted passes a string if one comes next, and returns the extent of its content.
func (r *documentReader) acceptQuoted() (start, end int, found bool) {
	for _, quote := range [...]string{`"`, "'"} {
		if r.acceptInTag(quote) {
			start = r.at
			return start, r.upTo(quote), true
		}
	}
	return 0, 0, false
}

func (r *documentReader) add(n node) {
	n.parent, n.next = r.open, int32(len(r.nodes)+1)
	r.nodes = append(r.nodes, n)
	if len(r.nodes) > maxNodes {
		r.fail(fmt.Sprintf("more than %d nodes", maxNodes))
	}
}

func (r *documentReader) addText(start, end int) {
	r.add(node{kind: text, start: int32(start), end: int32(end)})
}

// enter adds a node whose name has just been read.
func (r *documentReader) enter(kind nodeKind, start, nameStart int) {
	r.add(node{kind: kind, start: int32(start), nameStart: int32(nameStart), nameEnd: int32(r.at)})
	r.open, r.depth = int32(len(r.nodes)-1), r.depth+1
	if r.depth > maxDepth {
		r.fail(fmt.Sprintf("more than %d levels", maxDepth))
	}
}

func (r *documentReader) leave(end int) {
	n := &r.nodes[r.open]
	n.end, n.next = int32(end), int32(len(r.nodes))
	r.open, r.depth = n.parent, r.depth-1
}

// tag reads what follows a '<'. A declaration or an instruction counts as an empty element.
func (r *documentReader) tag(start int) {
	closing := r.acceptInTag("/")
	declaration := !closing && r.accept("!")
	instruction := !closing && !declaration && r.accept("?")
	nameStart, named := r.acceptName()
	switch name := r.source[nameStart:r.at]; {
	case !named:
		r.unexpected("ident or '/'")
		return
	case closing && r.open == 0:
		r.fail(fmt.Sprintf("'</%.31s>' unexpected (END-OF-INPUT wanted)", name))
		return
	case closing && name != r.name(r.open):
		r.fail(fmt.Sprintf("'</%.31s>' unexpected ('</%.31s>' wanted)", name, r.name(r.open)))
		return
	case !closing:
		r.enter(element, start, nameStart)
		for r.fault == "" && r.acceptAttribute(declaration) {
		}
		closing = declaration || instruction && r.acceptInTag("?") || r.acceptInTag("/")
	}
	if !r.acceptInTag(">") {
		r.unexpected("'>'")
	}
	if closing {
		r.leave(r.at)
	}
}

func (r *documentReader) acceptAttribute(inDeclaration bool) bool {
	start, named := r.acceptName()
	if !named && inDeclaration {
		_, _, named = r.acceptQuoted()
		return named
	}
	if !named {
		return false
	}
	r.enter(attribute, start, start)
	end := r.at
	if r.acceptInTag("=") {
		valueStart, valueEnd, found := r.acceptQuoted()
		if !found {
			valueStart, found = r.acceptName()
			valueEnd = r.at
		}
		if !found {
			r.unexpected("ident or string")
		}
		r.addText(valueStart, valueEnd)
		end = r.at
	}
	r.leave(end)
	return true
}
