package fulltext

import (
	"maps"
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/value/collate"
)

// An Index is what a search reads. It names a row by any bytes that order as the rows do.
type Index interface {
	// Postings visits those of the terms from low up to high or, if high is nil, of the term low.
	Postings(low, high []byte, visit func(row []byte, count int) error) error
	// Texts visits the indexed columns of those of the rows that exist.
	Texts(rows []string, visit func(row string, texts []string) error) error
	// Rows is about how many the table has.
	Rows() (int, error)
	// Hold is told now and then how many bytes the search has taken, and may end it.
	Hold(size int) error
}

// A search is the state of one call of [Search].
type search struct {
	Analyzer
	index Index
	// numbers gives each term or prefix its place in postings, which counts all that were read for it. A word that
	// a search repeats thus seems commoner, as in InnoDB.
	numbers  map[string]int32
	postings []int
	// occurrences holds the lists of all hits. The first is a dummy, which ends each list.
	occurrences []occurrence
	size, held  int
}

// hits are the rows that a clause has found.
type hits map[string]hit

// A hit is a list of the terms found in a row, and what operators have added to its relevance.
type hit struct {
	first int32
	bias  float32
}

type occurrence struct{ term, count, next int32 }

// The bytes that a search counts for what it holds, and the step in which it reports them.
const (
	hitSize        = 96
	occurrenceSize = 24
	holdStep       = 64 << 10
)

// Search finds the rows that match text.
func Search(a Analyzer, index Index, text string, mode Mode) (*Result, error) {
	const clauseSize = 64 // for each byte of the text, since a clause may take no more than one
	s := &search{Analyzer: a, index: index, numbers: map[string]int32{}, occurrences: make([]occurrence, 1)}
	if err := s.grow(clauseSize * len(text)); err != nil {
		return nil, err
	}
	clauses, err := a.parse(text, mode)
	if err != nil {
		return nil, err
	}
	found, err := s.findGroup(clauses)
	if err == nil && mode == QueryExpansion {
		err = s.expand(found)
	}
	if err != nil {
		return nil, err
	}
	return s.score(found)
}

func (s *search) grow(size int) error {
	s.size += size
	if s.size < s.held+holdStep {
		return nil
	}
	s.held = s.size
	return s.index.Hold(s.size)
}

// findGroup takes the optional clauses first, then the required ones, and the excluded ones last.
func (s *search) findGroup(clauses []clause) (hits, error) {
	found := hits{}
	for _, c := range clauses {
		if c.operator != required && c.operator != excluded {
			if err := s.addOptional(found, c); err != nil {
				return nil, err
			}
		}
	}
	narrowed := false
	for _, c := range clauses {
		if c.operator == required {
			var err error
			if found, err = s.require(found, c, narrowed); err != nil {
				return nil, err
			}
			narrowed = true
		}
	}
	for _, c := range clauses {
		if c.operator != excluded {
			continue
		}
		err := s.find(c, found, func(row []byte, _ hit) error {
			delete(found, string(row))
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

func (s *search) addOptional(found hits, c clause) error {
	var among hits
	if c.operator == negated {
		among = found
	}
	return s.find(c, among, func(row []byte, h hit) error {
		switch c.operator {
		case raised:
			h.bias++
		case lowered, negated:
			h.bias--
		}
		return s.add(found, row, h)
	})
}

// require returns the rows that a clause finds, with what found has of them. If narrowed, they must be in found.
func (s *search) require(found hits, c clause, narrowed bool) (hits, error) {
	var among hits
	if narrowed {
		among = found
	}
	kept := hits{}
	err := s.find(c, among, func(row []byte, h hit) error {
		if _, again := kept[string(row)]; !again {
			h = s.merge(found[string(row)], h)
		}
		return s.add(kept, row, h)
	})
	return kept, err
}

func (s *search) add(found hits, row []byte, h hit) error {
	before, known := found[string(row)]
	found[string(row)] = s.merge(before, h)
	if known {
		return nil
	}
	return s.grow(hitSize + len(row))
}

// merge joins the list of a hit to the end of a newer one.
func (s *search) merge(older, newer hit) hit {
	last := newer.first
	for s.occurrences[last].next != 0 {
		last = s.occurrences[last].next
	}
	s.occurrences[last].next = older.first
	return hit{first: newer.first, bias: max(-1, min(older.bias+newer.bias, 1))}
}

// find visits the hits of a clause, whatever its operator. Unless among is nil, it keeps to those rows.
func (s *search) find(c clause, among hits, visit func(row []byte, h hit) error) (err error) {
	var found hits
	switch {
	case among != nil && len(among) == 0:
		return nil
	case c.group != nil:
		found, err = s.findGroup(c.group)
	case c.phrase != nil:
		found, err = s.findPhrase(c, among)
	case c.isPrefix && strings.Contains(s.Collation.Name(), "_as_"):
		found, err = s.findAccentedPrefix(c.word, among)
	case c.isPrefix:
		low, high := collate.PrefixKeyRange(s.folded(c.word), s.Collation)
		return s.findTerms(low, high, among, visit)
	case s.holds(c.word):
		return s.findTerms(s.appendTerm(nil, c.word), nil, among, visit)
	}
	if err != nil {
		return err
	}
	for row, h := range found {
		if _, wanted := among[row]; wanted || among == nil {
			if err := visit([]byte(row), h); err != nil {
				return err
			}
		}
	}
	return nil
}

// findTerms reads the postings of a term, or of a range of terms that count as one.
func (s *search) findTerms(low, high []byte, among hits, visit func(row []byte, h hit) error) error {
	number, known := s.numbers[string(low)]
	if !known {
		number = int32(len(s.postings))
		s.numbers[string(low)], s.postings = number, append(s.postings, 0)
	}
	return s.index.Postings(low, high, func(row []byte, count int) error {
		s.postings[number]++
		if _, wanted := among[string(row)]; !wanted && among != nil {
			return nil
		}
		s.occurrences = append(s.occurrences, occurrence{term: number, count: int32(count)})
		if err := s.grow(occurrenceSize); err != nil {
			return err
		}
		return visit(row, hit{first: int32(len(s.occurrences) - 1)})
	})
}

// expand adds the rows that share a word with those found.
func (s *search) expand(found hits) error {
	terms := map[string]bool{}
	var counter Counter
	err := s.index.Texts(slices.Sorted(maps.Keys(found)), func(_ string, texts []string) error {
		for _, text := range texts {
			counter.Add(s.Analyzer, text)
		}
		before := len(terms)
		counter.Drain(func(term []byte, _ int) {
			if _, searched := s.numbers[string(term)]; !searched {
				terms[string(term)] = true
			}
		})
		return s.grow(hitSize * (len(terms) - before))
	})
	add := func(row []byte, h hit) error { return s.add(found, row, h) }
	for _, term := range slices.Sorted(maps.Keys(terms)) {
		if err == nil {
			err = s.findTerms([]byte(term), nil, nil, add)
		}
	}
	return err
}
