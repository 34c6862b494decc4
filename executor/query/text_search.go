package query

import (
	"bytes"
	"slices"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/fulltext"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

// A textSearch is a full-text search that has run in this execution. It names rows by their primary key parts.
type textSearch struct {
	r      *Runtime
	node   *plan.Scan
	search *plan.TextSearch
	text   string
	result *fulltext.Result
	memory charge
}

// searchText returns the result of a search of a scan's table. Searches that turn out to be alike run once.
func (r *Runtime) searchText(n *plan.Scan, search *plan.TextSearch) (*fulltext.Result, error) {
	for _, done := range r.textSearches {
		if done.search == search {
			return done.result, nil
		}
	}
	text, err := search.Text.Eval(&r.Env)
	if err != nil {
		return nil, err
	}
	s := &textSearch{r: r, node: n, search: search, text: text.Str()}
	if i := slices.IndexFunc(r.textSearches, s.isLike); i >= 0 {
		s.result = r.textSearches[i].result
	} else if err := s.run(); err != nil {
		s.memory.release()
		return nil, err
	}
	r.textSearches = append(r.textSearches, s)
	return s.result, nil
}

func (s *textSearch) isLike(other *textSearch) bool {
	return s.search.Index == other.search.Index && s.search.Mode == other.search.Mode && s.text == other.text &&
		s.node.Read == other.node.Read
}

func (s *textSearch) run() (err error) {
	if !s.node.Locks() && s.r.Txn.ReadTS(s.node.Read.Intent) < s.search.Index.BuiltAt {
		return sqlerr.TableDefinitionChanged.New()
	}
	s.result, err = fulltext.Search(fulltext.AnalyzerOf(s.node.Table, s.search.Index), s, s.text, s.search.Mode)
	return err
}

// Postings implements [fulltext.Index]. As in InnoDB, what the transaction itself has written is found only once it
// commits. A scan that locks keeps the postings that it has read, so that the result stays true.
func (s *textSearch) Postings(low, high []byte, visit func(row []byte, count int) error) (err error) {
	prefix := slices.Clip(table.AppendIndexPrefix(nil, s.node.Table, s.search.Index))
	span := txn.Span{Start: append(prefix, low...), End: append(prefix, high...)}
	if high == nil {
		span.End = table.AppendPrefixEnd(nil, span.Start)
	}
	tx := s.r.Txn
	var postings txn.Iterator
	if s.node.Locks() {
		postings, err = tx.Search(txn.Search{Span: span, Read: s.node.Read, LeadsTo: rowOfEntry(s.node), Covering: true})
	} else {
		postings, err = tx.Scan(span, false, s.node.Read)
	}
	if err != nil {
		return err
	}
	defer postings.Close()
	for hasWrites := tx.HasWrites(); err == nil && postings.Next(); {
		var own bool
		if hasWrites {
			own, err = tx.Wrote(postings.Key())
		}
		if err == nil && !own {
			err = s.visitPosting(postings, visit)
		}
	}
	if err != nil {
		return err
	}
	return postings.Err()
}

func (s *textSearch) visitPosting(at txn.Iterator, visit func(row []byte, count int) error) error {
	row, count, err := table.OpenPosting(at.Key(), at.Value())
	if err == nil {
		err = visit(row, count)
	}
	if err != nil {
		return err
	}
	return s.r.checkCancel()
}

// Texts implements [fulltext.Index].
func (s *textSearch) Texts(rows []string, visit func(row string, texts []string) error) error {
	t, tx := s.node.Table, s.r.Txn
	var columns []int
	for _, part := range s.search.Index.Parts {
		columns = append(columns, part.Column)
	}
	decoder := table.NewDecoder(t, t.Indexes[0], columns)
	decoder.FetchLargeBy(func(key []byte) ([]byte, error) { return tx.Get(key, s.node.Read) }, nil)
	get := tx.Get
	if s.node.Locks() {
		get = tx.GetLocked
	}
	values, texts := make([]value.Value, len(t.Columns)), make([]string, len(columns))
	for batch := range slices.Chunk(rows, rangesAhead) {
		keys := make([][]byte, len(batch))
		for i, row := range batch {
			keys[i] = append(table.AppendIndexPrefix(nil, t, t.Indexes[0]), row...)
		}
		if err := s.r.prefetchRows(s.node, keys); err != nil {
			return err
		}
		for i, key := range keys {
			stored, err := get(key, s.node.Read)
			if stored == nil && err == nil {
				continue
			}
			if err == nil {
				err = decoder.Decode(key, bytes.Clone(stored), s.r.Env.Zone, values)
			}
			if err != nil {
				return err
			}
			for n, column := range columns {
				texts[n] = values[column].Str()
			}
			if err := visit(batch[i], texts); err != nil {
				return err
			}
		}
		if err := s.r.cancelCause(); err != nil {
			return err
		}
	}
	return nil
}

// Rows implements [fulltext.Index]. A small table is counted, since there a few rows more or less change relevance.
func (s *textSearch) Rows() (int, error) {
	const smallTable = 500
	t, read := s.node.Table, txn.Read{}
	estimate := int(s.r.Host.RowCount(t))
	if estimate > smallTable || s.node.Read != read || !s.r.Host.SharesSnapshot(s.r.Txn) {
		return estimate, nil
	}
	rows, err := s.r.Txn.Scan(catalog.IndexSpan(t.ID, t.Indexes[0].ID), false, read)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	count := 0
	for count <= 2*smallTable && rows.Next() {
		count++
	}
	return count, rows.Err()
}

// Hold implements [fulltext.Index].
func (s *textSearch) Hold(size int) error { return s.memory.must(s.r.Memory, size-s.memory.held) }

// openSearches runs the searches whose relevance the scan sets, unless they have run.
func (s *scan) openSearches() error {
	s.results = s.results[:0]
	for _, search := range s.node.Relevances {
		result, err := s.r.searchText(s.node, search)
		if err != nil {
			return err
		}
		s.results = append(s.results, result)
	}
	return nil
}

func (s *scan) setRelevances(rowKey []byte) {
	_, _, row, _ := catalog.CutIndexPrefix(rowKey)
	for i, result := range s.results {
		s.r.Env.Slots[s.node.Relevances[i].Slot] = value.Double(float64(result.Relevance(row)))
	}
}

// rankedKeys yields the keys of the rows that a full-text search finds, from the most relevant down.
type rankedKeys struct {
	r       *Runtime
	node    *plan.Scan
	tally   tally
	prefix  string
	matches []fulltext.Match
}

func (k *rankedKeys) Open() error {
	result, err := k.r.searchText(k.node, k.node.Search)
	if err == nil {
		t := k.node.Table
		k.prefix, k.matches = string(table.AppendIndexPrefix(nil, t, t.Indexes[0])), result.Ranked()
		k.r.noteOpening(&k.tally)
		k.tally.seeks++
		k.tally.entries += uint64(len(k.matches))
	}
	return err
}

func (k *rankedKeys) Next() (bool, error) {
	if len(k.matches) == 0 {
		return false, nil
	}
	k.r.Env.Slots[k.node.KeySlot] = value.Bytes(k.prefix + k.matches[0].Row)
	k.matches = k.matches[1:]
	return true, k.r.checkCancel()
}

func (k *rankedKeys) Close() { k.matches = nil }
