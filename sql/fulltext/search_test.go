package fulltext

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// A library is an index of texts that are their own names.
type library struct {
	Analyzer
	texts []string
	limit int
}

var errFull = errors.New("full")

func newLibrary(ngram int) *library {
	options := &catalog.TextOptions{Ngram: ngram, Shortest: 3, Longest: 84, Stopwords: map[string]bool{"the": true}}
	return &library{Analyzer{options, value.CollationDefault}, []string{"red apple pie", "the red wine", "数据库"}, 1 << 30}
}

func (l *library) Postings(low, high []byte, visit func(row []byte, count int) error) (err error) {
	var counter Counter
	for _, text := range l.texts {
		counter.Add(l.Analyzer, text)
		counter.Drain(func(term []byte, count int) {
			if err == nil && (bytes.Equal(term, low) || bytes.Compare(term, low) > 0 && bytes.Compare(term, high) < 0) {
				err = visit([]byte(text), count)
			}
		})
	}
	return err
}

func (l *library) Texts(rows []string, visit func(row string, texts []string) error) error {
	for _, row := range rows {
		if err := visit(row, []string{row}); err != nil {
			return err
		}
	}
	return nil
}

func (l *library) Rows() (int, error) { return len(l.texts), nil }

func (l *library) Hold(size int) error {
	if size > l.limit {
		return errFull
	}
	return nil
}

func TestLimitsOfASearch(t *testing.T) {
	l := newLibrary(0)
	for text, want := range map[string]sqlerr.Kind{
		strings.Repeat("(", 100_000):              errNesting,
		`"` + strings.Repeat("red ", 1_000) + `"`: errLongPhrase,
	} {
		if _, err := Search(l.Analyzer, l, text, Boolean); !want.Matches(err) {
			t.Errorf("%.20s gives %v", text, err)
		}
	}
	l.limit = 1 << 20
	if _, err := Search(l.Analyzer, l, strings.Repeat("red ", 100_000), NaturalLanguage); !errors.Is(err, errFull) {
		t.Errorf("a search beyond its memory gives %v", err)
	}
}

func TestALongTextTakesTheMemoryOfItsDistinctTerms(t *testing.T) {
	const repeats = 5 * mergeInterval
	var counter Counter
	counter.Add(newLibrary(0).Analyzer, strings.Repeat("red RED wine ", repeats))
	if held := cap(counter.terms); held > 2*mergeInterval {
		t.Errorf("it has room for %d terms", held)
	}
	var counts []int
	counter.Drain(func(_ []byte, count int) { counts = append(counts, count) })
	if !slices.Equal(counts, []int{2 * repeats, repeats}) {
		t.Errorf("the counts are %v", counts)
	}
}

// FuzzSearch requires that any text give an SQL error, or rows of the index in order of relevance.
func FuzzSearch(f *testing.F) {
	for _, text := range []string{`+red -(wine >app*) ~pie`, `"red pie" @3`, `"the red`, "数据* +据库"} {
		f.Add(text, uint8(Boolean), false)
		f.Add(text, uint8(QueryExpansion), true)
	}
	f.Fuzz(func(t *testing.T, text string, mode uint8, ngram bool) {
		l := newLibrary(map[bool]int{true: 2}[ngram])
		result, err := Search(l.Analyzer, l, text, Mode(mode%3))
		if err != nil {
			if _, ok := errors.AsType[*sqlerr.Error](err); !ok {
				t.Fatal(err)
			}
			return
		}
		for i, match := range result.Ranked() {
			if !slices.Contains(l.texts, match.Row) || i > 0 && !(match.Relevance <= result.Ranked()[i-1].Relevance) {
				t.Errorf("%q finds %v", text, result.Ranked())
			}
		}
	})
}
