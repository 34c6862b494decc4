package stats

import (
	"context"
	"math"
	"slices"
	"sort"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

const (
	// histogramRows bounds the sample, as sampleValues does.
	histogramRows = 100_000
	// histogramCharacters is how much of a string MySQL's histograms tell apart.
	histogramCharacters = 42
)

// Histograms describes some columns from one reading of the table. buckets gives the most for each, by position.
func (k *Keeper) Histograms(
	ctx context.Context, t *catalog.Table, buckets map[int]int,
) (map[int]*catalog.Histogram, error) {
	taken := newSample(t, histogramRows, math.MaxInt64)
	taken.columns = nil
	for position := range buckets {
		taken.columns = append(taken.columns, position)
	}
	if err := txn.Transact(ctx, k.store, func(tx txn.Txn) error { return taken.take(ctx, tx, false) }); err != nil {
		return nil, err
	}
	histograms := map[int]*catalog.Histogram{}
	for position, asked := range buckets {
		histograms[position] = newHistogram(taken.valuesOf(position), t.Columns[position].Type, asked, taken.total)
	}
	return histograms, nil
}

// A run is the equal values of a sample.
type run struct {
	value value.Value
	count int
}

func runsOf(values []value.Value, t *value.Type) (runs []run) {
	values = slices.DeleteFunc(values, value.Value.IsNull)
	for i, v := range values {
		if t.IsString() {
			values[i] = table.CutToPrefix(v, histogramCharacters)
		}
	}
	slices.SortStableFunc(values, func(a, b value.Value) int { return value.Compare(a, b, t) })
	for _, v := range values {
		if len(runs) == 0 || value.Compare(runs[len(runs)-1].value, v, t) != 0 {
			runs = append(runs, run{value: v})
		}
		runs[len(runs)-1].count++
	}
	return runs
}

// packRuns fills buckets in order with up to capacity rows each. A longer run has a bucket to itself.
func packRuns(runs []run, capacity int) (buckets [][]run) {
	start, rows := 0, 0
	for i, r := range runs {
		if i > start && rows+r.count > capacity {
			buckets, start, rows = append(buckets, runs[start:i]), i, 0
		}
		rows += r.count
	}
	if start < len(runs) {
		buckets = append(buckets, runs[start:])
	}
	return buckets
}

// newHistogram describes values sampled from total rows, in buckets that are as even as they can be.
func newHistogram(values []value.Value, t *value.Type, asked int, total int64) *catalog.Histogram {
	sampled, runs := len(values), runsOf(values, t)
	h := &catalog.Histogram{Singleton: len(runs) <= asked, Asked: asked, Rows: float64(total), SamplingRate: 1}
	if sampled == 0 {
		return h
	}
	h.SamplingRate = float64(sampled) / float64(total)
	capacity, through := 0, 0
	if !h.Singleton {
		capacity = sort.Search(sampled, func(capacity int) bool { return len(packRuns(runs, capacity)) <= asked })
	}
	for _, bucket := range packRuns(runs, capacity) {
		distinct := 0.0
		for _, r := range bucket {
			through += r.count
			distinct++
			if r.count == 1 && len(bucket) > 1 {
				distinct += math.Sqrt(1/h.SamplingRate) - 1 // for those that were never seen
			}
		}
		h.Buckets = append(h.Buckets, catalog.Bucket{
			Low: value.AppendStored(nil, bucket[0].value, t), High: value.AppendStored(nil, bucket[len(bucket)-1].value, t),
			Through: float64(through) / float64(sampled), Distinct: uint64(math.Round(distinct)),
		})
	}
	h.Nulls = float64(sampled-through) / float64(sampled)
	return h
}
