package value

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
	// JSONFromBinary is raised for a binary string where JSON text belongs.
	JSONFromBinary = sqlerr.Define(3144, "22032", "Cannot create a JSON value from a string with CHARACTER SET 'binary'.")

	errJSONTooBig     = sqlerr.Define(3150, "22032", "The JSON value is too big to be stored in a JSON column.")
	errJSONInColumn   = sqlerr.Define(3140, "22032", `Invalid JSON text: "%s" at position %d in value for column '%s'.`)
	errJSONInArgument = sqlerr.Define(3141, "22032", `Invalid JSON text in argument %d to function %s: "%s" at position %d.`)
)

// maxJSONValues bounds the memory that reading a text takes, which is many times the size of its shortest values.
const maxJSONValues = 5_000_000

// ParseJSON makes a KindJSON from its text, as CAST does.
func ParseJSON(text string) (Value, error) {
	j, err := ParseJSONArgument(text, 1, "cast_as_json")
	return j.Value(), err
}

// ParseJSONArgument reads JSON text that was given to a function, which errors name. Arguments count from 1.
func ParseJSONArgument(text string, argument int, function string) (JSON, error) {
	j, err := parseJSONText(text)
	if syntax, ok := errors.AsType[*jsonSyntaxError](err); ok {
		return "", errJSONInArgument.New(argument, function, syntax.reason, syntax.position)
	}
	return j, err
}

func (c *Context) convertJSON(v Value, from *Type) (Value, error) {
	if v.kind == KindText {
		return ParseJSON(v.s)
	}
	return JSONOf(v, from).Value(), nil
}

// storeJSON takes only JSON and its text, in any sql_mode.
func (c *Context) storeJSON(v Value, _ *Type, column string) (Value, error) {
	switch {
	case v.kind == KindJSON:
		return v, nil
	case v.kind == KindBytes:
		return Null, JSONFromBinary.New()
	case v.kind != KindText && v.kind != KindEnum && v.kind != KindSet:
		return Null, errJSONInColumn.New("not a JSON text, may need CAST", 0, column)
	}
	j, err := parseJSONText(v.s)
	if syntax, ok := errors.AsType[*jsonSyntaxError](err); ok {
		return Null, errJSONInColumn.New(syntax.reason, syntax.position, column)
	}
	return j.Value(), err
}

// A jsonSyntaxError becomes one SQL error or another, according to where the text came from.
type jsonSyntaxError struct {
	reason   string
	position int
}

func (e *jsonSyntaxError) Error() string { return e.reason }

// A jsonParser reads the grammar of RFC 8259.
type jsonParser struct {
	text string
	pos  int
	// values counts those begun.
	values int
}

func parseJSONText(text string) (JSON, error) {
	p := jsonParser{text: text}
	if p.skipSpace(); p.pos == len(text) {
		return "", p.fail("The document is empty.")
	}
	j, err := p.value(0)
	if p.skipSpace(); err == nil && p.pos < len(text) {
		return "", p.fail("The document root must not be followed by other values.")
	}
	return j, err
}

func (p *jsonParser) fail(reason string) error { return &jsonSyntaxError{reason, p.pos} }

// peek returns the next byte, or 0 at the end.
func (p *jsonParser) peek() byte {
	if p.pos == len(p.text) {
		return 0
	}
	return p.text[p.pos]
}

func (p *jsonParser) take(c byte) bool {
	if p.peek() != c {
		return false
	}
	p.pos++
	return true
}

// token takes c if it comes next after white space.
func (p *jsonParser) token(c byte) bool {
	p.skipSpace()
	return p.take(c)
}

func (p *jsonParser) skipSpace() {
	for c := p.peek(); c == ' ' || c == '\n' || c == '\t' || c == '\r'; c = p.peek() {
		p.pos++
	}
}

func (p *jsonParser) digits() bool {
	start := p.pos
	for p.peek()-'0' <= 9 {
		p.pos++
	}
	return p.pos > start
}

// value reads one value that lies inside depth containers.
func (p *jsonParser) value(depth int) (JSON, error) {
	p.skipSpace()
	p.values++
	switch c := p.peek(); {
	case p.values > maxJSONValues:
		return "", errJSONTooBig.New()
	case (c == '[' || c == '{') && depth == MaxJSONDepth:
		return "", JSONTooDeep.New()
	case p.take('['):
		return p.array(depth + 1)
	case p.take('{'):
		return p.object(depth + 1)
	case p.take('"'):
		text, err := p.quoted()
		return NewJSONString(text), err
	case c == 'n':
		return p.literal("null", JSONNull)
	case c == 't':
		return p.literal("true", JSONTrue)
	case c == 'f':
		return p.literal("false", JSONFalse)
	}
	return p.number()
}

func (p *jsonParser) literal(word string, t JSONType) (JSON, error) {
	for i := range len(word) {
		if !p.take(word[i]) {
			return "", p.fail("Invalid value.")
		}
	}
	return t.with(""), nil
}

func (p *jsonParser) array(depth int) (JSON, error) {
	var elements []JSON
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
	return NewJSONArray(elements...), nil
}

func (p *jsonParser) object(depth int) (JSON, error) {
	var members []JSONMember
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
		members = append(members, JSONMember{key, value})
	}
	return NewJSONObject(members...), nil
}

func (p *jsonParser) number() (JSON, error) {
	start := p.pos
	if p.take('-'); !p.take('0') && !p.digits() {
		return "", p.fail("Invalid value.")
	}
	integerEnd := p.pos
	if p.take('.') && !p.digits() {
		return "", p.fail("Miss fraction part in number.")
	}
	if p.take('e') || p.take('E') {
		if _ = p.take('+') || p.take('-'); !p.digits() {
			return "", p.fail("Miss exponent in number.")
		}
	}
	text := p.text[start:p.pos]
	if p.pos == integerEnd {
		// MySQL takes an integer for unsigned once it needs more than 32 bits.
		if n, err := strconv.ParseInt(text, 10, 64); err == nil && n <= math.MaxUint32 {
			return JSONOf(Int(n), nil), nil
		}
		if n, err := strconv.ParseUint(text, 10, 64); err == nil {
			return JSONOf(Uint(n), nil), nil
		}
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return "", &jsonSyntaxError{"Number too big to be stored in double.", start}
	}
	return JSONOf(Double(f), nil), nil
}

// quoted reads the rest of a string whose opening quote is taken.
func (p *jsonParser) quoted() (string, error) {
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
	jsonEscapeLetters = `"\bfnrt/`
	jsonEscapedBytes  = "\"\\\b\f\n\r\t/"
)

func (p *jsonParser) escape() (rune, error) {
	start := p.pos
	p.pos++
	if i := strings.IndexByte(jsonEscapeLetters, p.peek()); i >= 0 {
		p.pos++
		return rune(jsonEscapedBytes[i]), nil
	}
	if !p.take('u') {
		return 0, &jsonSyntaxError{"Invalid escape character in string.", start}
	}
	r, ok := p.codeUnit()
	if ok && utf16.IsSurrogate(r) {
		var low rune
		if p.take('\\') && p.take('u') {
			low, ok = p.codeUnit()
		}
		if r = utf16.DecodeRune(r, low); ok && r == utf8.RuneError {
			return 0, &jsonSyntaxError{"The surrogate pair in string is invalid.", start}
		}
	}
	if !ok {
		return 0, &jsonSyntaxError{`Incorrect hex digit after \u escape in string.`, start}
	}
	return r, nil
}

// codeUnit reads four hexadecimal digits.
func (p *jsonParser) codeUnit() (rune, bool) {
	if p.pos+4 > len(p.text) {
		return 0, false
	}
	unit, err := strconv.ParseUint(p.text[p.pos:p.pos+4], 16, 16)
	p.pos += 4
	return rune(unit), err == nil
}
