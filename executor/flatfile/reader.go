package flatfile

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

const (
	bufferSize    = 64 << 10
	byteOrderMark = "\ufeff"
)

var errLineTooLong = sqlerr.Define(1153, "08S01",
	"Line %d of the file is longer than max_allowed_packet (%d bytes); check LINES TERMINATED BY and ENCLOSED BY")

// A Field is the bytes of one field, in the file's character set, or NULL.
type Field struct {
	Text string
	Null bool
}

// A Reader cuts a file into lines and fields as MySQL does. It holds one line in memory.
type Reader struct {
	// Excess is set if the last line had more than the fields that were asked for.
	Excess bool
	// StrayReturn is the number of the first line that ended in a carriage return which LineEnd leaves out, or 0.
	StrayReturn int

	format  Format
	in      *bufio.Reader
	maxLine int
	xml     xmlRows
	// charset is set if a character can end in a byte that looks like a delimiter.
	charset value.Collation
	// special marks the bytes at which copying a field must stop and look.
	special [256]bool
	// lines counts those begun. ended is set once the current one has, and err once the file has.
	lines int
	ended bool
	err   error

	text   []byte
	spans  []span
	fields []Field
}

// A span is a field within a reader's text.
type span struct {
	start, end int
	null       bool
}

// NewReader reads lines of up to maxLine bytes.
func NewReader(in io.Reader, format Format, maxLine int) *Reader {
	if format.LineEnd == format.FieldEnd {
		format.LineEnd = "" // a line then ends with its last field
	}
	size := max(bufferSize, len(format.FieldEnd)+1, len(format.LineStart), len(format.LineEnd)+1)
	r := &Reader{format: format, in: bufio.NewReaderSize(in, size), maxLine: maxLine}
	for _, mark := range []string{format.FieldEnd, format.Quote, format.Escape, format.LineEnd, "\r"} {
		if mark != "" {
			r.special[mark[0]] = true
		}
	}
	return r
}

// SetCharset has the reader keep the characters of a character set whole.
func (r *Reader) SetCharset(c value.Collation) {
	if !c.HasTrailingASCII() {
		return
	}
	r.charset = c
	for b := utf8.RuneSelf; b < len(r.special); b++ {
		r.special[b] = true
	}
}

// SkipByteOrderMark passes the mark with which Windows programs begin UTF-8.
func (r *Reader) SkipByteOrderMark() { r.accept(byteOrderMark) }

// Skip passes a line that has the given fields, or returns io.EOF.
func (r *Reader) Skip(widths []int) error {
	if r.format.LineEnd == "" || r.format.FieldEnd == "" {
		_, err := r.Next(widths)
		return err
	}
	r.lines, r.ended = r.lines+1, false
	r.passLine()
	return r.err
}

// Next returns the fields of the next line, or io.EOF. It returns at most one
// for each of widths, whose values matter only if the format is of fixed width.
// The slice is valid until the next call.
func (r *Reader) Next(widths []int) ([]Field, error) {
	if r.format.RowTag != "" {
		return r.nextXML()
	}
	r.lines, r.ended = r.lines+1, false
	r.text, r.spans, r.fields = r.text[:0], r.spans[:0], r.fields[:0]
	for !r.accept(r.format.LineStart) && r.format.LineStart != "" && r.more() {
		r.pass(1)
	}
	for _, width := range widths {
		if r.ended || !r.more() {
			break
		}
		if r.format.IsFixedWidth() {
			r.readFixed(width)
		} else {
			r.readDelimited()
		}
	}
	r.passLine()
	if r.err != nil && (len(r.spans) == 0 || !errors.Is(r.err, io.EOF)) {
		return nil, r.err
	}
	text := string(r.text)
	for _, s := range r.spans {
		r.fields = append(r.fields, Field{text[s.start:s.end], s.null})
	}
	return r.fields, nil
}

func (r *Reader) readDelimited() {
	f, start := &r.format, len(r.text)
	// A quote that is never closed stays in the field.
	opened, closed := r.accept(f.Quote), false
	if opened {
		r.text = append(r.text, f.Quote...)
	}
	escapedN := false
	for !closed && r.copyPlain() {
		if letter, escaped := r.copyEscaped(); escaped {
			escapedN = letter == 'N'
		} else if opened && r.accept(f.Quote) {
			closed = !r.accept(f.Quote) && (!r.more() || r.acceptEnd())
			if !closed {
				r.text = append(r.text, f.Quote...)
			}
		} else if !opened && r.acceptEnd() {
			break
		} else {
			r.copyCharacter()
		}
	}
	if closed {
		start++
	}
	text := r.text[start:]
	null := escapedN && len(text) == 1 || f.Quote != "" && !closed && string(text) == "NULL"
	r.spans = append(r.spans, span{start, len(r.text), null})
}

func (r *Reader) readFixed(width int) {
	start := len(r.text)
	for len(r.text)-start < width && r.more() {
		if _, escaped := r.copyEscaped(); escaped {
			continue
		}
		if r.acceptLineEnd() {
			break
		}
		r.copyCharacter()
	}
	if len(r.text) > start || len(r.spans) == 0 {
		r.spans = append(r.spans, span{start: start, end: len(r.text)})
	}
}

// passLine passes what is left of the line, in which quotes mean nothing.
func (r *Reader) passLine() {
	passed := false
	for r.format.LineEnd != "" && !r.ended && r.more() && !r.acceptLineEnd() {
		if escaped := r.accept(r.format.Escape); escaped && r.more() {
			r.pass(1)
		} else if r.more() {
			r.pass(len(r.peekCharacter()))
		}
		passed = true
	}
	r.Excess = passed && r.ended
}

// copyPlain copies bytes up to a special one, and reports whether it found one.
func (r *Reader) copyPlain() bool {
	for r.more() {
		buffered, _ := r.in.Peek(r.in.Buffered())
		n := 0
		for n < len(buffered) && !r.special[buffered[n]] {
			n++
		}
		r.text = append(r.text, buffered[:n]...)
		r.pass(n)
		if len(r.text) > r.maxLine {
			r.err = errLineTooLong.New(r.lines, r.maxLine)
		} else if n < len(buffered) {
			return true
		}
	}
	return false
}

// copyEscaped copies what an escape sequence stands for, if one comes next.
// An escape character that is also the quote escapes only itself.
func (r *Reader) copyEscaped() (letter byte, escaped bool) {
	escape := r.format.Escape
	if !r.follows(escape) {
		return 0, false
	}
	pair, _ := r.in.Peek(2)
	if len(pair) < 2 || escape == r.format.Quote && pair[1] != escape[0] {
		return 0, false
	}
	letter = pair[1]
	if i := strings.IndexByte(escapeLetters, letter); i >= 0 {
		r.text = append(r.text, escapedBytes[i])
	} else {
		r.text = append(r.text, letter)
	}
	r.pass(2)
	return letter, true
}

func (r *Reader) copyCharacter() {
	c := r.peekCharacter()
	r.text = append(r.text, c...)
	r.pass(len(c))
}

// peekCharacter returns the next byte, which must be buffered, and any others that belong to it.
func (r *Reader) peekCharacter() []byte {
	ahead, _ := r.in.Peek(1)
	if r.charset == 0 || len(ahead) == 0 || ahead[0] < utf8.RuneSelf {
		return ahead
	}
	ahead, err := r.in.Peek(r.charset.MaxCharBytes())
	if err != nil && !errors.Is(err, io.EOF) {
		r.err = err
	}
	return ahead[:r.charset.RawCharSize(string(ahead))]
}

func (r *Reader) acceptEnd() bool { return r.acceptLineEnd() || r.accept(r.format.FieldEnd) }

func (r *Reader) acceptLineEnd() bool {
	end := r.format.LineEnd
	r.ended = r.accept(end)
	if !r.ended && r.StrayReturn == 0 && end != "" && r.follows("\r") {
		if rest, _ := r.in.Peek(1 + len(end)); len(rest) == 1 || string(rest[1:]) == end {
			r.StrayReturn = r.lines
		}
	}
	return r.ended
}

// accept passes mark if it comes next. An empty mark never does.
func (r *Reader) accept(mark string) bool {
	found := r.follows(mark)
	if found {
		r.pass(len(mark))
	}
	return found
}

func (r *Reader) follows(mark string) bool {
	if mark == "" || r.err != nil {
		return false
	}
	ahead, err := r.in.Peek(len(mark))
	if err != nil && !errors.Is(err, io.EOF) {
		r.err = err
	}
	return string(ahead) == mark
}

// more reports whether a byte is left.
func (r *Reader) more() bool {
	if r.err == nil && r.in.Buffered() == 0 {
		_, r.err = r.in.Peek(1)
	}
	return r.err == nil
}

// pass moves over n bytes that are buffered, which cannot fail.
func (r *Reader) pass(n int) { _, _ = r.in.Discard(n) }
