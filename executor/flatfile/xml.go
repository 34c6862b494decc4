package flatfile

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/sqlerr"
)

// maxXMLDepth bounds the elements that are open.
const maxXMLDepth = 1024

var errBadXML = sqlerr.Define(1525, "HY000", "Incorrect XML value: '%s in row %d of the file'")

// xmlRows is what a reader keeps for LOAD XML. A row has the attributes of its element, the elements within it,
// and those <field name="..."> within it. Where it lacks a name, it has that of an element around it.
type xmlRows struct {
	tag   string
	names []string
	// open has the names that the open elements give their text.
	open []string
	// values has, for each of names, those in force. The innermost is last.
	values [][]xmlValue
	// held is the size of open and values.
	held int
}

// An xmlValue is in force until fewer than depth elements are open.
type xmlValue struct {
	depth int
	text  string
}

// NameFields gives the names by which the fields are found in XML. That of a variable begins with @.
func (r *Reader) NameFields(names []string) {
	r.xml = xmlRows{tag: strings.Trim(r.format.RowTag, "<>"), names: names, values: make([][]xmlValue, len(names))}
}

// nextXML is Next.
func (r *Reader) nextXML() ([]Field, error) {
	r.lines++
	x := &r.xml
	var content []byte
	for r.more() {
		ends := false
		switch {
		case r.accept("<!--"):
			r.readUpTo("-->")
		case r.accept("<![CDATA["):
			content = append(content, r.readUpTo("]]>")...)
		case r.accept("</"):
			r.readUpTo(">")
			ends = len(x.open) > 0
		case r.accept("<?"), r.accept("<!"):
			r.readUpTo(">")
		case r.accept("<"):
			content, ends = content[:0], r.openElement()
		default:
			if len(content) == 0 {
				r.readWhile(isXMLSpace)
			}
			content = append(content, xmlEntities.Replace(r.readWhile(func(c byte) bool { return c != '<' }))...)
		}
		if r.err == nil && x.held+len(content) > r.maxLine {
			r.err = errLineTooLong.New(r.lines, r.maxLine)
		}
		if ends && r.err == nil && r.closeElement(string(content)) {
			return r.fields, nil
		}
		if ends {
			content = content[:0]
		}
	}
	if errors.Is(r.err, io.EOF) && slices.Contains(x.open, x.tag) {
		r.err = errBadXML.New("unexpected END-OF-INPUT", r.lines)
	}
	return nil, r.err
}

var xmlEntities = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&", "&quot;", `"`, "&apos;", "'")

func isXMLSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

// readWhile returns the bytes that pass a test, up to the first that does not.
func (r *Reader) readWhile(passes func(byte) bool) string {
	r.text = r.text[:0]
	for r.more() {
		buffered, _ := r.in.Peek(r.in.Buffered())
		end := slices.IndexFunc(buffered, func(c byte) bool { return !passes(c) })
		if end >= 0 {
			buffered = buffered[:end]
		}
		r.text = append(r.text, buffered...)
		r.pass(len(buffered))
		if len(r.text) > r.maxLine {
			r.err = errLineTooLong.New(r.lines, r.maxLine)
		}
		if end >= 0 {
			break
		}
	}
	return string(r.text)
}

// readUpTo passes a mark, and returns what came before it.
func (r *Reader) readUpTo(mark string) string {
	r.text = r.text[:0]
	for r.more() && !r.accept(mark) {
		r.copyCharacter()
		if len(r.text) > r.maxLine {
			r.err = errLineTooLong.New(r.lines, r.maxLine)
		}
	}
	return string(r.text)
}

func (r *Reader) readXMLName() string {
	r.readWhile(isXMLSpace)
	name := r.readWhile(func(c byte) bool { return !isXMLSpace(c) && strings.IndexByte("=/>", c) < 0 })
	r.readWhile(isXMLSpace)
	return name
}

// openElement reads a tag after its '<', and reports whether that also closes it.
func (r *Reader) openElement() (closes bool) {
	x, name := &r.xml, r.readXMLName()
	isField := name == "field" && x.tag != name
	for r.more() && !r.accept(">") {
		closes = r.accept("/")
		attribute := r.readXMLName()
		if !r.accept("=") {
			continue
		}
		r.readWhile(isXMLSpace)
		quote := `"`
		if r.accept("'") {
			quote = "'"
		} else if !r.accept(quote) {
			continue
		}
		if text := xmlEntities.Replace(r.readUpTo(quote)); isField && attribute == "name" {
			name = text
		} else if text != "" {
			x.set(attribute, xmlValue{len(x.open) + 1, text})
		}
	}
	if isField {
		name = fieldMark + name
	}
	x.open, x.held = append(x.open, name), x.held+len(name)
	if len(x.open) > maxXMLDepth {
		r.err = errBadXML.New("too many levels", r.lines)
	}
	return closes && r.err == nil
}

// fieldMark keeps <field name="row"> from being taken for a row.
const fieldMark = ">"

// closeElement ends the innermost element, and reports whether it was a row, whose fields it then fills in.
func (r *Reader) closeElement(content string) (isRow bool) {
	x := &r.xml
	depth := len(x.open)
	name := x.open[depth-1]
	x.open, x.held = x.open[:depth-1], x.held-len(name)
	isRow = name == x.tag
	r.fields = r.fields[:0]
	for i, values := range x.values {
		last := len(values) - 1
		if isRow && last >= 0 {
			r.fields = append(r.fields, Field{Text: values[last].text})
		} else if isRow {
			r.fields = append(r.fields, Field{Null: true})
		}
		if last >= 0 && values[last].depth >= depth {
			x.values[i], x.held = values[:last], x.held-len(values[last].text)
		}
	}
	if !isRow && content != "" {
		x.set(strings.TrimPrefix(name, fieldMark), xmlValue{depth - 1, content})
	}
	return isRow
}

// set keeps at most one value of a name for each depth.
func (x *xmlRows) set(name string, v xmlValue) {
	if row := slices.Index(x.open, x.tag); row >= 0 {
		v.depth = min(v.depth, row+1) // however deep in its row, it lasts until that ends
	}
	for i, values := range x.values {
		if own := x.names[i]; strings.TrimPrefix(own, "@") != name {
			continue
		}
		if last := len(values) - 1; last >= 0 && values[last].depth == v.depth {
			values, x.held = values[:last], x.held-len(values[last].text)
		}
		x.values[i], x.held = append(values, v), x.held+len(v.text)
	}
}
