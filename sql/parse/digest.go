package parse

import (
	"bytes"
	"strings"

	"github.com/percolite/percolite/sql/value"
)

// MaxDigestLength is where a digest's text is cut, as max_digest_length does by default.
const MaxDigestLength = 1024

// AppendDigest appends the text by which statements that differ only in their literals are known as one.
// As in MySQL, keywords are in capitals, names in backquotes, a literal is ? and a list of them is (...).
// It allocates only to grow dst, or for a name with a quote in it.
func AppendDigest(dst []byte, sql string, mode value.Mode) []byte {
	d := digester{scanner: scanner{sql: sql, mode: mode}, text: dst, start: len(dst), wantsOperand: true}
	return d.run()
}

func (d *digester) run() []byte {
	for t := d.next(); t.kind != tokenEnd && t.kind != tokenInvalid; t = d.next() {
		if len(d.text)-d.start > MaxDigestLength {
			return append(d.text, "..."...)
		}
		d.add(t)
	}
	d.cut("; ")
	d.cut(" ")
	return d.text
}

// A digester writes each token with a space after it, and shortens what it has written as lists become known.
type digester struct {
	scanner
	text  []byte
	start int
	// wantsOperand is set where a sign would belong to a number, and signed once it has.
	wantsOperand, signed bool
	// inHint makes a keyword of any word before a parenthesis.
	inHint bool
}

const (
	oneValue, manyValues = "? ", "?, ... "
	moreRows             = "/* , ... */ "
)

func (d *digester) endsWith(suffix string) bool {
	written := d.text[d.start:]
	return len(written) >= len(suffix) && string(written[len(written)-len(suffix):]) == suffix
}

// cut removes suffix, if the text ends with it.
func (d *digester) cut(suffix string) bool {
	if !d.endsWith(suffix) {
		return false
	}
	d.text = d.text[:len(d.text)-len(suffix)]
	return true
}

func (d *digester) write(parts ...string) {
	for _, part := range parts {
		d.text = append(d.text, part[:min(len(part), MaxDigestLength)]...)
	}
}

func (d *digester) add(t token) {
	word := d.sql[t.start:t.end]
	wantedOperand, signed := d.wantsOperand, d.signed
	d.wantsOperand, d.signed = false, false
	switch {
	case t.isLiteral() || t.kind == tokenParam:
		if signed {
			d.text = d.text[:len(d.text)-len("- ")]
		}
		d.addValue()
	case t.kind == tokenWord:
		d.addWord(word)
	case t.kind == tokenQuoted:
		d.write("`", strings.ReplaceAll(unquote(word, false), "`", "``"), "` ")
	case t.kind == tokenName:
		d.write("`", word, "` ")
	case t.kind == tokenVariable && strings.HasPrefix(word, "@@"):
		d.write("@@`", word[2:], "` ")
	case t.kind == tokenVariable:
		d.write("@? ")
	case t.kind == tokenHint:
		d.write("/*+ ")
		hint := digester{text: d.text, start: len(d.text), inHint: true}
		hint.sql, hint.mode = word[len("/*+"):max(len("/*+"), len(word)-len("*/"))], d.mode
		d.text = hint.run()
		d.write(" */ ")
	case word == ")":
		d.closeParenthesis()
	default:
		if word == "<>" {
			word = "!="
		}
		d.write(word, " ")
		d.wantsOperand, d.signed = true, wantedOperand && (word == "-" || word == "+")
	}
}

func (d *digester) addWord(word string) {
	var buf wordBuffer
	upper := buf.upper(word)
	index, isKeyword := keywordIndex[string(upper)]
	switch {
	case string(upper) == "NULL" && !d.endsWith(" IS ") && !d.endsWith(" NOT "):
		d.addValue()
	case isKeyword, d.inHint && d.peek(0) == '(':
		d.text = append(append(d.text, upper...), ' ')
		d.wantsOperand = keywords[index].reserved
	default:
		d.write("`", word, "` ")
	}
}

func (d *digester) addValue() {
	if d.cut(" "+oneValue+", ") || d.cut(" "+manyValues+", ") {
		d.write(" ", manyValues)
	} else {
		d.write(oneValue)
	}
}

func (d *digester) closeParenthesis() {
	var row string
	switch {
	case d.cut(" IN ( " + oneValue):
		d.write(" IN (...) ")
		return
	case d.cut("( " + oneValue):
		row = "(?) "
	case d.cut("( " + manyValues):
		row = "(...) "
	default:
		d.write(") ")
		return
	}
	written := d.text[d.start:]
	before, follows := bytes.CutSuffix(written, []byte(", "))
	before = bytes.TrimSuffix(before, []byte(moreRows))
	if !follows || !bytes.HasSuffix(before, []byte(row)) {
		d.write(row)
		return
	}
	d.text = d.text[:d.start+len(before)]
	d.write(moreRows)
	d.skipRows(row == "(...) ")
}

// skipRows passes further rows of plain literals, several times faster than their tokens could be read.
func (d *digester) skipRows(areLists bool) {
	for end := d.at; ; end = d.at {
		if !d.skipRow(areLists) {
			d.at = end
			return
		}
	}
}

func (d *digester) skipRow(isList bool) bool {
	for _, punctuation := range [...]byte{',', '('} {
		for d.peek(0) == ' ' || d.peek(0) == '\n' {
			d.at++
		}
		if d.peek(0) != punctuation {
			return false
		}
		d.at++
	}
	for commas := 0; d.at < len(d.sql); {
		switch c := d.sql[d.at]; {
		case isDigit(c) || c == '.' || c == ' ':
			d.at++
		case c == ',':
			commas++
			d.at++
		case c == '\'':
			if d.quoted(tokenString) == tokenInvalid {
				return false
			}
		case c == '-' && isDigit(d.peek(1)) && !isDigit(d.sql[d.at-1]):
			d.at++
		case c == 'N' && strings.HasPrefix(d.sql[d.at:], "NULL"):
			d.at += len("NULL")
		default:
			d.at++
			return c == ')' && isList == (commas > 0)
		}
	}
	return false
}

// Outline returns the keywords and commas of a statement that no parentheses enclose, each with a space after it.
// A query in parentheses of its own counts as SELECT.
func Outline(sql string) string {
	var outline []byte
	s, depth := scanner{sql: sql}, 0
	for t := s.next(); t.kind != tokenEnd && t.kind != tokenInvalid; t = s.next() {
		var buf wordBuffer
		switch word := buf.upper(sql[t.start:t.end]); {
		case string(word) == "(":
			depth++
		case string(word) == ")":
			depth--
		case depth == 0 && (t.kind == tokenWord || string(word) == ","), len(outline) == 0 && t.kind == tokenWord:
			outline = append(append(outline, word...), ' ')
		}
	}
	return string(outline)
}

// FillParameters returns sql with literal(i) in the place of each ?, up to about limit bytes.
func FillParameters(sql string, mode value.Mode, limit int, literal func(i int) string) string {
	var filled strings.Builder
	s, copied, count := scanner{sql: sql, mode: mode}, 0, 0
	for t := s.next(); t.kind != tokenEnd && t.kind != tokenInvalid && filled.Len() < limit; t = s.next() {
		if t.kind == tokenParam {
			filled.WriteString(sql[copied:t.start] + literal(count))
			copied, count = int(t.end), count+1
		}
	}
	filled.WriteString(sql[copied:min(len(sql), copied+limit)])
	return filled.String()
}
