package parse

import (
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/charset"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/collate"
	"github.com/percolite/percolite/sql/value/decimal"
)

// name reads an identifier.
func (r *reader) name() string {
	r.require(r.isName())
	name := r.unquoted(r.at)
	first := r.sql[r.tokens[r.at].start] | 0x20
	if r.isKind(tokenWord) && r.next() == "" && first >= 'a' && first <= 'z' {
		r.write(name)
	} else {
		r.writeName(name)
	}
	r.at++
	return name
}

// writeName writes a name in quotes.
func (t *transcript) writeName(name string) {
	t.write("`")
	t.copy = append(append(t.copy, strings.ReplaceAll(name, "`", "``")...), '`')
}

func (r *reader) identifier() ast.CIStr { return ast.NewCIStr(r.name()) }

// names reads "(a, b)", if a parenthesis comes next.
func (r *reader) names() (names []ast.CIStr) {
	if r.is("(") {
		r.parenthesized(func() { names = listOf(r, r.identifier) })
	}
	return names
}

// dottedName reads a name of at most so many parts, and returns them at the end of the array. It stops before ".*".
func (r *reader) dottedName(most int) (parts [3]string) {
	parts[2] = r.name()
	for n := 1; n < most && r.is(".") && r.word(r.at+1) != "*"; n++ {
		r.advance()
		parts = [3]string{parts[1], parts[2], r.name()}
	}
	if r.is(".") && r.word(r.at+1) == "*" {
		r.furthest = max(r.furthest, r.at+1)
	}
	return parts
}

// table reads a table's name, whose node is left to TiDB's parser.
func (r *reader) table() { r.dottedName(2) }

// column reads a column's name, whose node is left to TiDB's parser.
func (r *reader) column() { r.dottedName(3) }

func (r *reader) tableName() *ast.TableName {
	parts := r.dottedName(2)
	return &ast.TableName{Schema: ast.NewCIStr(r.folded(parts[1])), Name: ast.NewCIStr(r.folded(parts[2]))}
}

func (r *reader) tableNames() []*ast.TableName { return listOf(r, r.tableName) }

func (r *reader) columnName() *ast.ColumnName {
	parts := r.dottedName(3)
	parts[0], parts[1] = r.folded(parts[0]), r.folded(parts[1])
	return &ast.ColumnName{Schema: ast.NewCIStr(parts[0]), Table: ast.NewCIStr(parts[1]), Name: ast.NewCIStr(parts[2])}
}

// string reads one quoted string.
func (r *reader) string() string {
	r.require(r.isKind(tokenString))
	r.advance()
	return r.unquoted(r.at - 1)
}

func (r *reader) nameOrString() string {
	if r.isKind(tokenString) {
		return r.string()
	}
	return r.name()
}

// bytes reads a string, or a hex or bit literal.
func (r *reader) bytes() string {
	if !r.isKind(tokenBits) {
		return r.string()
	}
	return r.expressionTree(r.advance).(*Literal).Value.Str()
}

// writeString spells text as a string literal for the statement's sql_mode.
func (r *reader) writeString(text string) {
	if r.mode.Has(value.ModeNoBackslashEscapes) {
		r.write("'" + strings.ReplaceAll(text, "'", "''") + "'")
	} else {
		r.write(QuoteString(text))
	}
}

// isIntroducer reports whether token i names the character set of a literal, as _latin1 and the N of N'a' do.
func (s *source) isIntroducer(i int) bool {
	if s.kind(i) != tokenWord {
		return false
	}
	text := s.text(i)
	if text[0] == '_' {
		known, _ := charset.GetCharsetInfo(text[1:])
		return known != nil
	}
	return (text == "N" || text == "n") && s.touchesNext(i) && s.sql[s.tokens[i].end] == '\''
}

// textLiteral reads adjacent strings, perhaps after an introducer, or an introducer and a hex or bit literal.
func (r *reader) textLiteral() {
	if !r.isIntroducer(r.at) {
		r.require(r.isKind(tokenString))
		for r.isKind(tokenString) {
			r.advance()
		}
		return
	}
	name, underscored := strings.CutPrefix(r.text(r.at), "_")
	if !underscored {
		name = "utf8mb3"
		r.warn(errNational.New())
	}
	name = r.checkCharset(name)
	r.at++
	if _, err := charset.GetDefaultCollationLegacy(name); err == nil {
		r.introduced(name)
		return
	}
	// TiDB's grammar has introducers for a few character sets only.
	literal := r.expressionTree(func() { r.introduced("binary") }).(*Literal)
	literal.introduce(name)
	r.place(literal)
}

// introduced reads what follows an introducer.
func (r *reader) introduced(charset string) {
	r.write("_" + charset)
	r.require(r.isKind(tokenString) || r.isKind(tokenBits))
	if r.isKind(tokenBits) || r.kind(r.at+1) != tokenString {
		r.advance()
		return
	}
	var joined strings.Builder // after an introducer, TiDB's parser would take the second string for an alias
	for ; r.isKind(tokenString); r.at++ {
		joined.WriteString(r.unquoted(r.at))
	}
	r.writeString(joined.String())
}

// acceptLiteral reads a literal, if one comes next.
func (r *reader) acceptLiteral() bool {
	switch {
	case r.isKind(tokenString), r.isIntroducer(r.at):
		r.textLiteral()
	case r.isKind(tokenInteger), r.isKind(tokenDecimal):
		r.exactNumber()
	case r.isKind(tokenFloat), r.isKind(tokenBits), r.is("NULL", "TRUE", "FALSE"):
		r.advance()
	case r.is("DATE", "TIME", "TIMESTAMP") && r.kind(r.at+1) == tokenString:
		r.advance()
		r.advance()
	default:
		return false
	}
	return true
}

// exactNumber passes an integer or a decimal. One too large for MySQL to compute with becomes the largest DECIMAL.
func (r *reader) exactNumber() {
	const mostDigits = 81
	text := r.text(r.at)
	whole, _, _ := strings.Cut(strings.TrimLeft(text, "0"), ".")
	if len(whole) <= mostDigits {
		r.advance()
		return
	}
	r.warn(sqlerr.TruncatedValue.New("DECIMAL", text))
	r.write(strings.Repeat("9", decimal.MaxPrecision))
	r.at++
}

func (r *reader) isNumber() bool {
	return r.isKind(tokenInteger) || r.isKind(tokenDecimal) || r.isKind(tokenFloat)
}

func (r *reader) signedLiteral() {
	if r.acceptAny("+", "-") {
		r.require(r.isNumber())
	}
	r.require(r.acceptLiteral())
}

func (r *reader) isUserVariable() bool {
	return r.isKind(tokenVariable) && !strings.HasPrefix(r.text(r.at), "@@")
}

// userVariable reads @name, and returns the name.
func (r *reader) userVariable() string {
	r.require(r.isUserVariable())
	r.advance()
	return r.unquote(r.text(r.at - 1)[len("@"):])
}

// acceptCharsetKeyword passes CHARACTER SET in any of its spellings.
func (r *reader) acceptCharsetKeyword() bool {
	return r.accept("CHARSET") || r.accept("CHARACTER", "SET") || r.accept("CHAR", "SET")
}

// charsetName reads the name of a character set, and returns it as MySQL 8.4 spells it.
func (r *reader) charsetName() string { return r.checkCharset(r.nameOrBinary()) }

// collationName reads the name of a collation, and returns it as MySQL 8.4 spells it.
func (r *reader) collationName() string { return CharsetName(strings.ToLower(r.nameOrBinary())) }

func (r *reader) nameOrBinary() string {
	if r.accept("BINARY") {
		return "binary"
	}
	return r.nameOrString()
}

func (r *reader) checkCharset(written string) string {
	name := CharsetName(strings.ToLower(written))
	if _, ours := collate.LookupCharset(name); ours {
		return name
	}
	r.fail(sqlerr.UnknownCharset.New(written))
	return ""
}
