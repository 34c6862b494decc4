// Package fulltext splits text into words, and answers full-text searches as InnoDB does.
//
// A term is a word's key under the collation of its columns. An index has a posting for each term of each row,
// which says how often the term occurs there. It keeps no totals, so writers share no key: a search counts the
// postings as it reads them. It keeps no positions either, so a phrase is checked against the row.
//
// The package reads and writes nothing itself. It is internal to Percolite and makes no promise to other programs.
package fulltext

import (
	"bytes"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/value"
)

// DefaultStopwords returns the words that InnoDB leaves out unless it is given others.
func DefaultStopwords() []string {
	return strings.Fields(`a about an are as at be by com de en for from how i in is it la of on or that the this to
		was what when where who will with und www`)
}

// An Analyzer finds the words and terms of one index. What it makes of a text is on disk, and must not change.
type Analyzer struct {
	*catalog.TextOptions
	Collation value.Collation
}

// AnalyzerOf returns the analyzer of a full-text index.
func AnalyzerOf(t *catalog.Table, index *catalog.Index) Analyzer {
	return Analyzer{index.Text, t.Columns[index.Parts[0].Column].Type.Collation}
}

func isWordCharacter(r rune) bool {
	if r < utf8.RuneSelf {
		return r|0x20 >= 'a' && r|0x20 <= 'z' || r >= '0' && r <= '9' || r == '_'
	}
	return r <= 0xFFFF && unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark)
}

func isSeparator(r rune) bool { return !isWordCharacter(r) }

func isNgramCharacter(r rune) bool { return r >= utf8.RuneSelf || isWordCharacter(r) }

// runs yields the longest pieces of text that have no separator.
func (a Analyzer) runs(text string) iter.Seq[string] {
	if a.Ngram > 0 {
		return strings.FieldsFuncSeq(text, func(r rune) bool { return !isNgramCharacter(r) })
	}
	return strings.FieldsFuncSeq(text, isSeparator)
}

// words yields all the words of text in order, whether or not the index holds them.
func (a Analyzer) words(text string) iter.Seq[string] {
	if a.Ngram == 0 {
		return a.runs(text)
	}
	return func(yield func(string) bool) {
		for run := range a.runs(text) {
			for start, end, length := 0, 0, 0; end < len(run); {
				_, size := utf8.DecodeRuneInString(run[end:])
				end += size
				length++
				if length < a.Ngram {
					continue
				}
				if !yield(run[start:end]) {
					return
				}
				_, size = utf8.DecodeRuneInString(run[start:])
				start += size
			}
		}
	}
}

// holds reports whether the index has postings for a word.
func (a Analyzer) holds(word string) bool {
	if a.Ngram > 0 {
		return !a.containsStopword(strings.ToLower(word))
	}
	length := utf8.RuneCountInString(word)
	return length >= a.Shortest && length <= a.Longest && !a.Stopwords[strings.ToLower(word)]
}

func (a Analyzer) containsStopword(word string) bool {
	for start := range word {
		for length := range word[start:] {
			if length > 0 && a.Stopwords[word[start:start+length]] {
				return true
			}
		}
		if a.Stopwords[word[start:]] {
			return true
		}
	}
	return false
}

// folded is a word as it is weighed. Only a binary collation tells cases apart.
func (a Analyzer) folded(word string) string {
	if a.Collation.IsBin() {
		return word
	}
	return strings.ToLower(word)
}

func (a Analyzer) appendTerm(buf []byte, word string) []byte {
	return a.Collation.AppendKey(buf, a.folded(word))
}

func (a Analyzer) term(word string) string { return string(a.appendTerm(nil, word)) }

// A Counter counts the terms of one row at a time. The zero value is ready, and reuses its memory.
type Counter struct {
	bytes []byte
	terms []countedTerm
	// distinct is how many terms there were when they were last merged.
	distinct int
}

type countedTerm struct {
	term  []byte
	count int
}

// mergeInterval is the fewest terms between two merges, which keep the memory for a long text to its distinct terms.
const mergeInterval = 1 << 16

// Add counts the terms of one of the row's columns.
func (c *Counter) Add(a Analyzer, text string) {
	for word := range a.words(text) {
		if !a.holds(word) {
			continue
		}
		start := len(c.bytes)
		c.bytes = a.appendTerm(c.bytes, word)
		c.terms = append(c.terms, countedTerm{c.bytes[start:], 1})
		if len(c.terms) >= 2*c.distinct+mergeInterval {
			c.merge()
			c.bytes = nil
			for i := range c.terms {
				c.terms[i].term = bytes.Clone(c.terms[i].term)
			}
		}
	}
}

// merge sorts the terms, and makes one of those that are equal.
func (c *Counter) merge() {
	slices.SortFunc(c.terms, func(a, b countedTerm) int { return bytes.Compare(a.term, b.term) })
	merged := c.terms[:0]
	for _, next := range c.terms {
		if last := len(merged) - 1; last >= 0 && bytes.Equal(merged[last].term, next.term) {
			merged[last].count += next.count
		} else {
			merged = append(merged, next)
		}
	}
	c.terms, c.distinct = merged, len(merged)
}

// Drain visits the distinct terms in order, each with its count, and leaves c empty.
func (c *Counter) Drain(visit func(term []byte, count int)) {
	c.merge()
	for _, counted := range c.terms {
		visit(counted.term, counted.count)
	}
	*c = Counter{bytes: c.bytes[:0], terms: c.terms[:0]}
}
