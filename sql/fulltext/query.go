package fulltext

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/percolite/percolite/sql/sqlerr"
)

// A Mode says how the text of a search is read.
type Mode uint8

// The modes.
const (
	NaturalLanguage Mode = iota
	Boolean
	// QueryExpansion searches again with all the words of the rows that a natural-language search finds.
	QueryExpansion
)

// InnoDB's limits on a search.
const (
	maxNesting     = 31
	maxPhraseWords = 128
)

var (
	errSyntax     = sqlerr.Define(1064, "42000", "syntax error, unexpected %s")
	errLongPhrase = sqlerr.Define(191, "HY000", "Too many words in a FTS phrase or proximity search")
	errNesting    = sqlerr.Define(209, "HY000", "Too many nested sub-expressions in a full-text search")
)

// The operators of boolean mode. A clause without one is optional.
const (
	required = '+'
	excluded = '-'
	raised   = '>'
	lowered  = '<'
	negated  = '~'

	operators = "+-><~"
	// special characters end a word of a search.
	special = operators + "*()@%\" \t\n"
)

// A clause is a word, a prefix, a phrase or a group, under an operator.
type clause struct {
	operator byte
	word     string
	isPrefix bool
	// phrase has words that must follow each other or, unless distance is zero, lie within so many words.
	phrase   []string
	distance int
	group    []clause
}

// A parser reads the text of a search.
type parser struct {
	Analyzer
	rest  string
	depth int
}

func (a Analyzer) parse(text string, mode Mode) ([]clause, error) {
	p := parser{Analyzer: a, rest: text}
	if mode != Boolean {
		return p.naturalLanguage()
	}
	clauses, err := p.clauses()
	if err == nil && p.peek() != 0 {
		err = p.unexpected()
	}
	return clauses, err
}

// naturalLanguage reads words, and phrases in quotes.
func (p *parser) naturalLanguage() (clauses []clause, err error) {
	for p.rest != "" && err == nil {
		if text, ok := p.quoted(); ok && p.Ngram == 0 {
			clauses, err = p.appendPhrase(clauses, clause{}, text)
		} else if ok {
			clauses = p.appendEachWord(clauses, text)
		} else {
			text, _, _ = strings.Cut(p.rest[1:], `"`)
			end := 1 + len(text)
			clauses, p.rest = p.appendEachWord(clauses, p.rest[:end]), p.rest[end:]
		}
	}
	return clauses, err
}

func (p *parser) appendEachWord(clauses []clause, text string) []clause {
	for word := range p.words(text) {
		clauses = append(clauses, clause{word: word})
	}
	return clauses
}

// quotedLength is the length, with its quotes, of the phrase that comes next, or 0. A phrase lies within one line.
func (p *parser) quotedLength() int {
	if !strings.HasPrefix(p.rest, `"`) {
		return 0
	}
	end := strings.IndexAny(p.rest[1:], "\"\n")
	if end < 0 || p.rest[1+end] != '"' {
		return 0
	}
	return end + 2
}

func (p *parser) quoted() (text string, ok bool) {
	length := p.quotedLength()
	if length == 0 {
		return "", false
	}
	text, p.rest = p.rest[1:length-1], p.rest[length:]
	return text, true
}

// peek passes over what means nothing, and returns the next byte, or 0 at the end.
func (p *parser) peek() byte {
	for ; p.rest != ""; p.rest = p.rest[1:] {
		if c := p.rest[0]; strings.IndexByte("\x00 \t\n%\"", c) < 0 || p.quotedLength() > 0 {
			return c
		}
	}
	return 0
}

func (p *parser) accept(c byte) bool {
	if p.peek() != c {
		return false
	}
	p.rest = p.rest[1:]
	return true
}

func (p *parser) unexpected() error {
	if p.peek() == 0 {
		return errSyntax.New("$end")
	}
	r, _ := utf8.DecodeRuneInString(p.rest)
	return errSyntax.New("'" + string(r) + "'")
}

// bare reads up to the next special character.
func (p *parser) bare() (text string) {
	p.peek()
	end := strings.IndexAny(p.rest, special)
	if end < 0 {
		end = len(p.rest)
	}
	text, p.rest = p.rest[:end], p.rest[end:]
	return text
}

// clauses reads up to a closing parenthesis or the end.
func (p *parser) clauses() (clauses []clause, err error) {
	for err == nil && p.peek() != 0 && p.peek() != ')' {
		var c clause
		if strings.IndexByte(operators, p.peek()) >= 0 {
			c.operator, p.rest = p.rest[0], p.rest[1:]
		}
		switch p.peek() {
		case '(':
			clauses, err = p.appendGroup(clauses, c)
		case '"':
			clauses, err = p.appendQuoted(clauses, c)
		default:
			clauses, err = p.appendBare(clauses, c)
		}
	}
	return clauses, err
}

func (p *parser) appendGroup(clauses []clause, c clause) (_ []clause, err error) {
	p.accept('(')
	p.depth++
	if p.depth > maxNesting {
		return nil, errNesting.New()
	}
	if c.group, err = p.clauses(); err != nil {
		return nil, err
	}
	p.depth--
	if !p.accept(')') {
		return nil, p.unexpected()
	}
	if c.group == nil {
		return clauses, nil
	}
	return append(clauses, c), nil
}

func (p *parser) appendQuoted(clauses []clause, c clause) ([]clause, error) {
	text, _ := p.quoted()
	if p.accept('@') {
		before := *p
		distance, err := strconv.ParseUint(p.bare(), 10, 31)
		if err != nil {
			return nil, before.unexpected()
		}
		c.distance = int(distance)
	}
	if text == "" {
		return clauses, nil
	}
	return p.appendPhrase(clauses, c, text)
}

// appendPhrase leaves out the words before the first that the index holds, as InnoDB does.
func (p *parser) appendPhrase(clauses []clause, c clause, text string) ([]clause, error) {
	c.phrase = []string{}
	for word := range p.words(text) {
		if p.holds(word) || len(c.phrase) > 0 && c.distance == 0 {
			c.phrase = append(c.phrase, word)
		}
		if len(c.phrase) > maxPhraseWords {
			return nil, errLongPhrase.New()
		}
	}
	return append(clauses, c), nil
}

// appendBare reads text outside quotes. If punctuation parts it into several words, the operator applies to each.
func (p *parser) appendBare(clauses []clause, c clause) ([]clause, error) {
	for p.accept('*') { // a leading one means nothing
	}
	text := p.bare()
	if text == "" {
		return nil, p.unexpected()
	}
	if p.Ngram > 0 {
		return p.appendNgrams(clauses, c, text)
	}
	isPrefix := p.accept('*')
	words := slices.Collect(p.runs(text))
	for i, word := range words {
		c.word, c.isPrefix = word, isPrefix && i == len(words)-1
		if i == 0 || c.isPrefix || p.holds(word) {
			clauses = append(clauses, c)
		}
	}
	return clauses, nil
}

// appendNgrams makes a phrase of each word of text. To the ngram parser, an operator counts
// only between a space and a word, and punctuation beyond ASCII parts words too.
func (p *parser) appendNgrams(clauses []clause, c clause, text string) (_ []clause, err error) {
	p.rest = strings.TrimLeft(p.rest, operators)
	words, isPrefix := strings.FieldsFunc(text, isSeparator), p.accept('*')
	for i, word := range words {
		if i > 0 || !strings.HasPrefix(text, word) {
			c.operator = 0
		}
		if utf8.RuneCountInString(word) < p.Ngram {
			clauses = append(clauses, clause{operator: c.operator, word: word, isPrefix: isPrefix && i == len(words)-1})
		} else if clauses, err = p.appendPhrase(clauses, c, word); err != nil {
			return nil, err
		}
	}
	return clauses, nil
}
