package flatfile

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var errAmbiguousTerminator = sqlerr.Define(1475, "HY000",
	"First character of the FIELDS TERMINATED string is ambiguous; "+
		"please use non-optional and non-empty FIELDS ENCLOSED BY")

const numberBytes = ".0123456789e+-"

// A Writer writes rows as MySQL's INTO OUTFILE does.
type Writer struct {
	out     io.Writer
	format  Format
	charset value.Collation
	columns []outputColumn
	line    []byte
	// Warning, unless nil, says that the file may not read back as it was written.
	Warning *sqlerr.Error
}

type outputColumn struct {
	typ    *value.Type
	quoted bool
	// escaped lists the bytes that need an escape character before them.
	escaped string
	// width is the size of every field of the column, or 0.
	width int
	// charset is set if a character can end in a byte that looks like one of escaped.
	charset value.Collation
}

// NewWriter writes text in the character set of charset or, if that is zero or binary, in each column's own.
func NewWriter(out io.Writer, format Format, charset value.Collation, columns []value.ResultColumn) *Writer {
	format.LineEnd = cmp.Or(format.LineEnd, format.FieldEnd)
	w := &Writer{out: out, format: format, charset: charset}
	hasLarge := slices.ContainsFunc(columns, func(c value.ResultColumn) bool { return c.Type.IsLargeString() })
	for _, c := range columns {
		column := w.layOut(c.Type)
		if format.IsFixedWidth() && !hasLarge {
			column.width = Width(c.Type)
		}
		w.columns = append(w.columns, column)
	}
	return w
}

func (w *Writer) layOut(t *value.Type) outputColumn {
	f := &w.format
	isString := !t.IsNumber() && t.Code != value.TypeYear && t.Code != value.TypeBit
	column := outputColumn{typ: t, quoted: f.Quote != "" && (isString || !f.QuoteStringsOnly || f.FieldEnd == "")}
	written := t.TextCollation()
	if written != value.CollationBinary && w.charset != 0 && w.charset != value.CollationBinary {
		written = w.charset
	}
	if written.HasTrailingASCII() {
		column.charset = written
	}
	delimiter := firstByte(f.FieldEnd)
	switch {
	case column.quoted:
		delimiter = f.Quote
	case isString && isEscapeLetter(delimiter), !isString && strings.ContainsAny(delimiter, numberBytes):
		delimiter, w.Warning = "", errAmbiguousTerminator.New()
	}
	if f.Escape != "" && (isString || strings.ContainsAny(delimiter, numberBytes)) {
		column.escaped = "\x00" + f.Escape + delimiter + firstByte(f.LineEnd)
	}
	return column
}

func firstByte(mark string) string { return mark[:min(len(mark), 1)] }

func isEscapeLetter(mark string) bool { return strings.ContainsAny(mark, escapeLetters+"N") }

// Write writes one line.
func (w *Writer) Write(row []value.Value) error {
	w.line = append(w.line[:0], w.format.LineStart...)
	for i, v := range row {
		if i > 0 {
			w.line = append(w.line, w.format.FieldEnd...)
		}
		w.appendField(&w.columns[i], v)
	}
	w.line = append(w.line, w.format.LineEnd...)
	_, err := w.out.Write(w.line)
	return err
}

func (w *Writer) appendField(c *outputColumn, v value.Value) {
	f := &w.format
	switch {
	case c.width > 0:
		raw := Bytes(v, c.typ, w.charset)
		w.appendEscaped(c, raw[:min(len(raw), c.width)])
		w.line = append(w.line, strings.Repeat(" ", max(c.width-len(raw), 0))...)
	case v.IsNull() && f.Escape == "":
		w.line = append(w.line, "NULL"...)
	case v.IsNull():
		w.line = append(w.line, f.Escape[0], 'N')
	case c.quoted:
		w.line = append(w.line, f.Quote...)
		w.appendEscaped(c, Bytes(v, c.typ, w.charset))
		w.line = append(w.line, f.Quote...)
	default:
		w.appendEscaped(c, Bytes(v, c.typ, w.charset))
	}
}

func (w *Writer) appendEscaped(c *outputColumn, raw string) {
	f := &w.format
	for i := 0; i < len(raw); i++ {
		size := 1
		if c.charset != 0 {
			size = c.charset.RawCharSize(raw[i:])
		}
		switch b := raw[i]; {
		case size > 1:
			w.line = append(w.line, raw[i:i+size]...)
			i += size - 1
		case strings.IndexByte(c.escaped, b) < 0:
			w.line = append(w.line, b)
		case b == 0:
			w.line = append(w.line, f.Escape[0], '0')
		case c.quoted && b == f.Quote[0] && isEscapeLetter(f.Quote):
			w.line = append(w.line, b, b) // an escape would change its meaning
		default:
			w.line = append(w.line, f.Escape[0], b)
		}
	}
}

// Bytes returns v as a file holds it, with nothing for NULL. For charset, see [NewWriter].
func Bytes(v value.Value, t *value.Type, charset value.Collation) string {
	switch v.Kind() {
	case value.KindNull:
		return ""
	case value.KindText, value.KindEnum, value.KindSet:
		if charset == 0 || charset == value.CollationBinary {
			return t.Collation.Bytes(v.Str())
		}
		return charset.Transcode(v.Str(), t.Collation)
	}
	return v.ToText()
}
