package fulltext

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// A Result is the rows that a search found.
type Result struct {
	// found has each row's whole relevance as its bias.
	found  hits
	ranked []Match
}

// A Match is a row of a [Result].
type Match struct {
	Row       string
	Relevance float32
}

// Relevance is 0 for a row that was not found.
func (r *Result) Relevance(row []byte) float32 { return r.found[string(row)].bias }

// Ranked returns the rows from the most relevant down, and those that tie in their own order.
func (r *Result) Ranked() []Match {
	if r.ranked != nil {
		return r.ranked
	}
	r.ranked = make([]Match, 0, len(r.found))
	for row, h := range r.found {
		r.ranked = append(r.ranked, Match{row, h.bias})
	}
	slices.SortFunc(r.ranked, func(a, b Match) int {
		if a.Relevance != b.Relevance {
			return cmp.Compare(b.Relevance, a.Relevance)
		}
		return strings.Compare(a.Row, b.Row)
	})
	return r.ranked
}

// score adds, for each distinct term of a hit, its count times the square of its rarity. Like InnoDB it sums in
// single precision, in the order in which the terms were first read.
func (s *search) score(found hits) (*Result, error) {
	if len(found) == 0 {
		return &Result{}, nil
	}
	rows, err := s.index.Rows()
	if err != nil {
		return nil, err
	}
	rarities := make([]float64, len(s.postings))
	for term, postings := range s.postings {
		rarities[term] = rarity(max(rows, len(found)), postings)
	}
	var list []int32
	for row, h := range found {
		list = list[:0]
		for i := h.first; i != 0; i = s.occurrences[i].next {
			list = append(list, i)
		}
		slices.SortFunc(list, func(a, b int32) int {
			return cmp.Or(cmp.Compare(s.occurrences[a].term, s.occurrences[b].term), cmp.Compare(a, b))
		})
		for n, i := range list {
			if o := s.occurrences[i]; n == 0 || o.term != s.occurrences[list[n-1]].term {
				h.bias += float32(float64(o.count) * rarities[o.term] * rarities[o.term])
			}
		}
		found[row] = h
	}
	return &Result{found: found}, nil
}

// rarity is the inverse document frequency. It is never quite zero, so that a word of every row still matches.
func rarity(rows, postings int) float64 {
	if rows == postings {
		return math.Log10(1.0001)
	}
	return math.Log10(float64(rows) / float64(postings))
}
