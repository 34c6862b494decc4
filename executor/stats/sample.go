package stats

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/optimize"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

const (
	// A sample has at most sampleRows rows, and fewer if they would have over sampleValues values.
	sampleRows   = 8192
	sampleValues = 1 << 18
	quantiles    = 128
	// keptCharacters is how much of a string is kept.
	keptCharacters = 64
	cancelInterval = 1024
)

// A sample is rows of a table, each as likely as any other to be in it.
type sample struct {
	table   *catalog.Table
	columns []int
	rows    [][]value.Value
	// size bounds rows, and limit the total of rows that are read.
	size         int
	total, limit int64
}

func newSample(t *catalog.Table, size int, limit int64) *sample {
	s := &sample{table: t, size: min(size, sampleValues/len(t.Columns)), limit: limit}
	for i, column := range t.Columns {
		if column.Type.Code != value.TypeJSON && !column.Type.IsLargeString() {
			s.columns = append(s.columns, i)
		}
	}
	return s
}

// take reads the table from one end, but decodes only the rows that enter its reservoir.
func (s *sample) take(ctx context.Context, tx txn.Txn, reverse bool) error {
	// The seed is fixed, so that the same rows give the same plans.
	random := rand.New(rand.NewPCG(1, 1))
	count := s.table.FragmentCount()
	for i := 0; i < count && s.total < s.limit; i++ {
		position := i
		if reverse {
			position = count - 1 - i
		}
		if err := s.add(ctx, tx, s.table.Fragment(position), reverse, random); err != nil {
			return err
		}
	}
	return nil
}

// add offers the rows of one fragment to the reservoir.
func (s *sample) add(ctx context.Context, tx txn.Txn, t *catalog.Table, reverse bool, random *rand.Rand) error {
	prefix := table.AppendIndexPrefix(nil, t, t.Indexes[0])
	rows, err := tx.Scan(txn.Span{Start: prefix, End: table.AppendPrefixEnd(nil, prefix)}, reverse, txn.Read{})
	if err != nil {
		return err
	}
	defer rows.Close()
	decoder, size := table.NewDecoder(t, t.Indexes[0], s.columns), s.size
	decoder.FetchLargeBy(func(key []byte) ([]byte, error) { return tx.Get(key, txn.Read{}) }, nil)
	for s.total < s.limit && rows.Next() {
		s.total++
		if s.total%cancelInterval == 0 && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		at := len(s.rows)
		if at < size {
			s.rows = append(s.rows, make([]value.Value, len(t.Columns)))
		} else if at = int(random.Int64N(s.total)); at >= size {
			continue
		}
		if err := decoder.Decode(rows.Key(), rows.Value(), time.UTC, s.rows[at]); err != nil {
			return err
		}
		shorten(s.rows[at])
	}
	return rows.Err()
}

// shorten replaces each string by a copy of its start, so that it keeps nothing larger in memory.
func shorten(row []value.Value) {
	for i, v := range row {
		switch v.Kind() {
		case value.KindText:
			row[i] = value.Text(strings.Clone(table.CutToPrefix(v, keptCharacters).Str()))
		case value.KindBytes:
			row[i] = value.Bytes(strings.Clone(table.CutToPrefix(v, keptCharacters).Str()))
		}
	}
}

func (s *sample) statistics() *optimize.TableStatistics {
	statistics := &optimize.TableStatistics{Rows: float64(s.total)}
	if len(s.rows) == 0 {
		return statistics
	}
	statistics.Columns = make(map[uint32]*optimize.ColumnStatistics, len(s.columns))
	for _, position := range s.columns {
		column := s.table.Columns[position]
		statistics.Columns[column.ID] = describe(s.valuesOf(position), column.Type, float64(s.total))
	}
	return statistics
}

func (s *sample) valuesOf(position int) []value.Value {
	values := make([]value.Value, len(s.rows))
	for i, row := range s.rows {
		values[i] = row[position]
	}
	return values
}

func sortValues(values []value.Value, t *value.Type) {
	slices.SortFunc(values, func(a, b value.Value) int { return value.Compare(a, b, t) })
}

// describe sorts values sampled from total rows, and draws its conclusions.
func describe(values []value.Value, t *value.Type, total float64) *optimize.ColumnStatistics {
	sortValues(values, t)
	var distinct, once float64
	for start, end := 0, 0; start < len(values); start = end {
		for end < len(values) && value.Compare(values[start], values[end], t) == 0 {
			end++
		}
		distinct++
		if end == start+1 {
			once++
		}
	}
	// The estimator of Haas and Stokes: the more values were seen only once, the more were never seen.
	n := float64(len(values))
	column := &optimize.ColumnStatistics{Distinct: n * distinct / (n - once + once*n/total)}
	if column.Distinct > total/10 {
		column.DistinctShare = column.Distinct / total
	}
	steps := min(quantiles, len(values))
	for i := range steps {
		column.Quantiles = append(column.Quantiles, values[(2*i+1)*len(values)/(2*steps)])
	}
	return column
}
