package jsonb

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/percolite/percolite/sql/sqlerr"
)

var (
	errJSONTooBig     = sqlerr.Define(3150, "22032", "The JSON value is too big to be stored in a JSON column.")
	errJSONInArgument = sqlerr.Define(3141, "22032",
		`Invalid JSON text in argument %d to function %s: "%s" at position %d.`)
)

// maxValues bounds the memory that reading a text takes, which is many times the size of its shortest values.
const maxValues = 5_000_000

// ParseArgument reads JSON text that was given to a function, which errors name. Arguments count from 1.
func ParseArgument(text string, argument int, function string) (Doc, error) {
	j, err := Parse(text)
	if syntax, ok := errors.AsType[*SyntaxError](err); ok {
		return "", errJSONInArgument.New(argument, function, syntax.Reason, syntax.Position)
	}
	return j, err
}

// A SyntaxError becomes one SQL error or another, according to where the text came from.
type SyntaxError struct {
	Reason   string
	Position int
}

func (e *SyntaxError) Error() string { return e.Reason }

// A parser reads the grammar of RFC 8259.
type parser struct {
	text string
	pos  int
	// values counts those begun.
	values int
}

// Parse reads JSON text. Malformed text gives a [SyntaxError].
func Parse(text string) (Doc, error) {
	p := parser{text: text}
	p.skipSpace()
	if p.pos == len(text) {
		return "", p.fail("The document is empty.")
	}
	j, err := p.value(0)
	p.skipSpace()
	if err == nil && p.pos < len(text) {
		return "", p.fail("The document root must not be followed by other values.")
	}
	return j, err
}

func (p *parser) fail(reason string) error { return &SyntaxError{reason, p.pos} }

// peek returns the next byte, or 0 at the end.
func (p *parser) peek() byte {
	if p.pos == len(p.text) {
		return 0
	}
	return p.text[p.pos]
}

func (p *parser) take(c byte) bool {
	if p.peek() != c {
		return false
	}
	p.pos++
	return true
}

// token takes c if it comes next after white space.
func (p *parser) token(c byte) bool {
	p.skipSpace()
	return p.take(c)
}

func (p *parser) skipSpace() {
	for c := p.peek(); c == ' ' || c == '\n' || c == '\t' || c == '\r'; c = p.peek() {
		p.pos++
	}
}

func (p *parser) digits() bool {
	start := p.pos
	for p.peek()-'0' <= 9 {
		p.pos++
	}
	return p.pos > start
}

// value reads one value that lies inside depth containers.
func (p *parser) value(depth int) (Doc, error) {
	p.skipSpace()
	p.values++
	switch c := p.peek(); {
	case p.values > maxValues:
		return "", errJSONTooBig.New()
	case (c == '[' || c == '{') && depth == MaxDepth:
		return "", TooDeep.New()
	case p.take('['):
		return p.array(depth + 1)
	case p.take('{'):
		return p.object(depth + 1)
	case p.take('"'):
		text, err := p.quoted()
		return NewString(text), err
	case c == 'n':
		return p.literal("null", Null)
	case c == 't':
		return p.literal("true", True)
	case c == 'f':
		return p.literal("false", False)
	}
	return p.number()
}

func (p *parser) literal(word string, t Type) (Doc, error) {
	for i := range len(word) {
		if !p.take(word[i]) {
			return "", p.fail("Invalid value.")
		}
	}
	return t.with(""), nil
}

func (p *parser) array(depth int) (Doc, error) {
	var elements []Doc
	for !p.token(']') {
		if len(elements) > 0 && !p.take(',') {
			return "", p.fail("Missing a comma or ']' after an array element.")
		}
		element, err := p.value(depth)
		if err != nil {
			return "", err
		}
		elements = append(elements, element)
	}
	return NewArray(elements...), nil
}

func (p *parser) object(depth int) (Doc, error) {
	var members []Member
	for !p.token('}') {
		if len(members) > 0 && !p.take(',') {
			return "", p.fail("Missing a comma or '}' after an object member.")
		}
		if !p.token('"') {
			return "", p.fail("Missing a name for object member.")
		}
		key, err := p.quoted()
		if err != nil {
			return "", err
		}
		if !p.token(':') {
			return "", p.fail("Missing a colon after a name of object member.")
		}
		value, err := p.value(depth)
		if err != nil {
			return "", err
		}
		members = append(members, Member{key, value})
	}
	return NewObject(members...), nil
}

func (p *parser) number() (Doc, error) {
	start := p.pos
	p.take('-')
	if !p.take('0') && !p.digits() {
		return "", p.fail("Invalid value.")
	}
	integerEnd := p.pos
	if p.take('.') && !p.digits() {
		return "", p.fail("Miss fraction part in number.")
	}
	if p.take('e') || p.take('E') {
		_ = p.take('+') || p.take('-')
		if !p.digits() {
			return "", p.fail("Miss exponent in number.")
		}
	}
	text := p.text[start:p.pos]
	if p.pos == integerEnd {
		// MySQL takes an integer for unsigned once it needs more than 32 bits.
		if n, err := strconv.ParseInt(text, 10, 64); err == nil && n <= math.MaxUint32 {
			return NewInt(n), nil
		}
		if n, err := strconv.ParseUint(text, 10, 64); err == nil {
			return NewUint(n), nil
		}
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return "", &SyntaxError{"Number too big to be stored in double.", start}
	}
	return NewDouble(f), nil
}

// quoted reads the rest of a string whose opening quote is taken.
func (p *parser) quoted() (string, error) {
	var unescaped []byte
	for start := p.pos; ; {
		r, size := utf8.DecodeRuneInString(p.text[p.pos:])
		switch {
		case r == '"':
			p.pos++
			return string(unescaped) + p.text[start:p.pos-1], nil
		case r == '\\':
			unescaped = append(unescaped, p.text[start:p.pos]...)
			meant, err := p.escape()
			if err != nil {
				return "", err
			}
			unescaped, start = utf8.AppendRune(unescaped, meant), p.pos
		case size == 0 || r == 0:
			return "", p.fail("Missing a closing quotation mark in string.")
		case r < ' ' || r == utf8.RuneError && size == 1:
			return "", p.fail("Invalid encoding in string.")
		default:
			p.pos += size
		}
	}
}

// The letters that may follow a backslash, and what each stands for.
const (
	escapeLetters = `"\bfnrt/`
	escapedBytes  = "\"\\\b\f\n\r\t/"
)

func (p *parser) escape() (rune, error) {
	start := p.pos
	p.pos++
	if i := strings.IndexByte(escapeLetters, p.peek()); i >= 0 {
		p.pos++
		return rune(escapedBytes[i]), nil
	}
	if !p.take('u') {
		return 0, &SyntaxError{"Invalid escape character in string.", start}
	}
	r, ok := p.codeUnit()
	if ok && utf16.IsSurrogate(r) {
		var low rune
		if p.take('\\') && p.take('u') {
			low, ok = p.codeUnit()
		}
		r = utf16.DecodeRune(r, low)
		if ok && r == utf8.RuneError {
			return 0, &SyntaxError{"The surrogate pair in string is invalid.", start}
		}
	}
	if !ok {
		return 0, &SyntaxError{`Incorrect hex digit after \u escape in string.`, start}
	}
	return r, nil
}

// codeUnit reads four hexadecimal digits.
func (p *parser) codeUnit() (rune, bool) {
	if p.pos+4 > len(p.text) {
		return 0, false
	}
	unit, err := strconv.ParseUint(p.text[p.pos:p.pos+4], 16, 16)
	p.pos += 4
	return rune(unit), err == nil
}
