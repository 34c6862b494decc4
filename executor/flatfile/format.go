// Package flatfile reads the files of LOAD DATA and writes those of SELECT ... INTO
// OUTFILE, a line at a time, and keeps both within one directory of the server.
//
// The package is internal to Percolite and makes no promise to other programs.
package flatfile

import (
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/value"
)

// A Format is the FIELDS and LINES clauses of a statement. Quote and Escape have one byte at most.
type Format struct {
	FieldEnd, Quote, Escape string
	// QuoteStringsOnly is OPTIONALLY ENCLOSED. It makes no difference to reading.
	QuoteStringsOnly   bool
	LineStart, LineEnd string
	// RowTag is set for XML, which has none of the others. It names the elements that are lines.
	RowTag string
}

// FormatOf fills in MySQL's defaults for what the clauses, which may be nil, leave out.
func FormatOf(fields *ast.FieldsClause, lines *ast.LinesClause, mode value.Mode) Format {
	f := Format{FieldEnd: "\t", Escape: `\`, LineEnd: "\n"}
	if mode.Has(value.ModeNoBackslashEscapes) {
		f.Escape = ""
	}
	if fields != nil {
		override(&f.FieldEnd, fields.Terminated)
		override(&f.Quote, fields.Enclosed)
		override(&f.Escape, fields.Escaped)
		f.QuoteStringsOnly = fields.OptEnclosed
	}
	if lines != nil {
		override(&f.LineStart, lines.Starting)
		override(&f.LineEnd, lines.Terminated)
	}
	return f
}

// XMLFormat is that of LOAD XML. The clause, which may be nil, holds ROWS IDENTIFIED BY.
func XMLFormat(rows *ast.LinesClause) Format {
	tag := "<row>"
	if rows != nil {
		override(&tag, rows.Terminated)
	}
	return Format{RowTag: "<" + strings.Trim(tag, "<>") + ">"}
}

func override(setting, given *string) {
	if given != nil {
		*setting = *given
	}
}

// IsFixedWidth reports whether only their widths set fields apart.
func (f *Format) IsFixedWidth() bool { return f.FieldEnd == "" && f.Quote == "" && f.RowTag == "" }

// Width is the bytes that a value of type t takes in a file of fixed width.
func Width(t *value.Type) int {
	if t.IsString() {
		return t.MaxBytes()
	}
	if t.Members != nil {
		return t.CharLength() * t.Collation.MaxCharBytes()
	}
	return t.CharLength()
}

// A letter of escapeLetters, after the escape character, stands for the byte at its place in escapedBytes.
const (
	escapeLetters = "0bnrtZ"
	escapedBytes  = "\x00\b\n\r\t\x1a"
)
