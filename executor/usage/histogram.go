package usage

import (
	"iter"
	"math/bits"
	"sync/atomic"
	"time"
)

// A histogram has bucketsPerOctave buckets for each doubling of a duration, from about a microsecond
// to about five hours. Statements of one digest fall in few octaves, so each is made at its first use.
const (
	octaves          = 34
	firstOctaveBits  = 10
	bucketBits       = 3
	bucketsPerOctave = 1 << bucketBits
)

// A Histogram counts durations. It is safe for concurrent use.
type Histogram struct {
	octaves [octaves]atomic.Pointer[[bucketsPerOctave]atomic.Uint64]
}

func (h *Histogram) add(took time.Duration) {
	n := min(max(uint64(took), 1<<firstOctaveBits), 1<<(firstOctaveBits+octaves)-1)
	top := bits.Len64(n) - 1
	slot := &h.octaves[top-firstOctaveBits]
	if slot.Load() == nil {
		slot.CompareAndSwap(nil, new([bucketsPerOctave]atomic.Uint64))
	}
	slot.Load()[n>>(top-bucketBits)%bucketsPerOctave].Add(1)
}

// A Bucket counts the durations from Low up to High.
type Bucket struct {
	Number    int
	Low, High time.Duration
	Count     uint64
}

// BucketCount bounds the numbers of buckets.
const BucketCount = octaves * bucketsPerOctave

// EmptyBucket returns the bounds of a bucket.
func EmptyBucket(number int) Bucket {
	bound := func(number int) time.Duration {
		return time.Duration(bucketsPerOctave+number%bucketsPerOctave) <<
			(number/bucketsPerOctave + firstOctaveBits - bucketBits)
	}
	b := Bucket{Number: number, High: bound(number + 1)}
	if number > 0 {
		b.Low = bound(number)
	}
	return b
}

// Buckets yields those that are not empty, in order.
func (h *Histogram) Buckets() iter.Seq[Bucket] {
	return func(yield func(Bucket) bool) {
		for i := range h.octaves {
			octave := h.octaves[i].Load()
			for j := 0; octave != nil && j < bucketsPerOctave; j++ {
				b := EmptyBucket(i*bucketsPerOctave + j)
				b.Count = octave[j].Load()
				if b.Count > 0 && !yield(b) {
					return
				}
			}
		}
	}
}

// Count returns the number of durations.
func (h *Histogram) Count() (count uint64) {
	for b := range h.Buckets() {
		count += b.Count
	}
	return count
}

// Quantile returns a duration that this share of them do not exceed. It is at most an eighth too high.
func (h *Histogram) Quantile(share float64) time.Duration {
	wanted, seen := share*float64(h.Count()), 0.0
	for b := range h.Buckets() {
		seen += float64(b.Count)
		if seen >= wanted {
			return b.High
		}
	}
	return 0
}
