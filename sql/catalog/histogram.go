package catalog

import (
	"sync"
	"time"

	"github.com/percolite/percolite/sql/value"
)

// A Histogram describes a column's values as ANALYZE TABLE ... UPDATE HISTOGRAM found them. It is immutable.
type Histogram struct {
	Buckets []Bucket
	// Singleton is set if each bucket is one value.
	Singleton bool
	// Nulls is the share of the rows that are NULL, and SamplingRate of those that were looked at.
	Nulls, SamplingRate float64
	// Asked is the number of buckets that the statement allowed.
	Asked      int
	AutoUpdate bool
	// Rows is the size that the table had, and UpdatedAt is in Unix microseconds.
	Rows      float64
	UpdatedAt int64

	summarize sync.Once
	quantiles []value.Value
}

// A Bucket is the values from Low through High, which are in stored form.
type Bucket struct {
	Low, High []byte
	// Through is the share of the rows that lie in this bucket or an earlier one.
	Through  float64
	Distinct uint64
}

// Distinct estimates the column's values.
func (h *Histogram) Distinct() (count float64) {
	for _, bucket := range h.Buckets {
		count += float64(bucket.Distinct)
	}
	return count
}

// Quantiles returns the values, NULL too, at even steps through the sorted column, which has the type t.
func (h *Histogram) Quantiles(t *value.Type) []value.Value {
	h.summarize.Do(func() {
		const most = 512
		steps := most
		if !h.Singleton {
			steps = min(2*len(h.Buckets), most) // more would repeat the ends, as if those values were common
		}
		at, from := 0, 0.0
		for i := range steps {
			share := (float64(i)+0.5)/float64(steps) - h.Nulls
			for ; at < len(h.Buckets)-1 && h.Buckets[at].Through < share; at++ {
				from = h.Buckets[at].Through
			}
			h.quantiles = append(h.quantiles, h.valueAt(share, at, from, t))
		}
	})
	return h.quantiles
}

// valueAt returns the nearer end of a bucket, which begins at the share from.
func (h *Histogram) valueAt(share float64, at int, from float64, t *value.Type) value.Value {
	if share < 0 || len(h.Buckets) == 0 {
		return value.Null
	}
	stored := h.Buckets[at].Low
	if share > (from+h.Buckets[at].Through)/2 {
		stored = h.Buckets[at].High
	}
	v, _ := value.DecodeStored(string(stored), t, time.UTC) // NULL will do for an estimate
	return v
}
