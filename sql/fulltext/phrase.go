package fulltext

import (
	"maps"
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/value/collate"
)

// findPhrase finds the rows that have all of a phrase's indexed words, and keeps those whose text has the phrase.
func (s *search) findPhrase(c clause, among hits) (hits, error) {
	var terms []string
	var found hits
	for _, word := range c.phrase {
		terms = append(terms, s.term(word))
		if !s.holds(word) {
			continue
		}
		next := hits{}
		err := s.find(clause{word: word}, among, func(row []byte, h hit) error {
			return s.add(next, row, s.merge(found[string(row)], h))
		})
		if err != nil {
			return nil, err
		}
		found, among = next, next
	}
	if len(terms) < 2 {
		return found, nil
	}
	matching := hits{}
	err := s.index.Texts(slices.Sorted(maps.Keys(found)), func(row string, texts []string) error {
		inColumn := func(text string) bool { return s.hasPhrase(text, terms) }
		if c.distance == 0 && slices.ContainsFunc(texts, inColumn) || c.distance > 0 && s.hasNear(texts, terms, c.distance) {
			matching[row] = found[row]
		}
		return nil
	})
	return matching, err
}

// findAccentedPrefix serves a collation in which accents count. They come last in a key, so a range of terms has the
// words with any accents.
func (s *search) findAccentedPrefix(prefix string, among hits) (hits, error) {
	found, matching := hits{}, hits{}
	low, high := collate.PrefixKeyRange(s.folded(prefix), s.Collation)
	if err := s.findTerms(low, high, among, func(row []byte, h hit) error { return s.add(found, row, h) }); err != nil {
		return nil, err
	}
	pattern := strings.ReplaceAll(s.folded(prefix), "_", `\_`) + "%"
	err := s.index.Texts(slices.Sorted(maps.Keys(found)), func(row string, texts []string) error {
		for word := range s.words(strings.Join(texts, " ")) {
			if s.holds(word) && s.Collation.Like(s.folded(word), pattern, '\\') {
				matching[row] = found[row]
				break
			}
		}
		return nil
	})
	return matching, err
}

// hasPhrase reports whether the terms follow each other in text.
func (a Analyzer) hasPhrase(text string, terms []string) bool {
	var term []byte
	// matched[i] says that the latest words are the first i terms.
	matched := make([]bool, len(terms)+1)
	matched[0] = true
	for word := range a.words(text) {
		term = a.appendTerm(term[:0], word)
		for i := len(terms); i > 0; i-- {
			matched[i] = matched[i-1] && terms[i-1] == string(term)
		}
		if matched[len(terms)] {
			return true
		}
	}
	return false
}

// hasNear reports whether some run of so many words, counted through all the texts, has every term.
func (a Analyzer) hasNear(texts, terms []string, distance int) bool {
	var term []byte
	// latest is where each term was last seen, counted from 1.
	latest, position := make([]int, len(terms)), 0
	for _, text := range texts {
		for word := range a.words(text) {
			position++
			term = a.appendTerm(term[:0], word)
			for i := range terms {
				if terms[i] == string(term) {
					latest[i] = position
				}
			}
			if earliest := slices.Min(latest); earliest > 0 && position-earliest < distance {
				return true
			}
		}
	}
	return false
}
