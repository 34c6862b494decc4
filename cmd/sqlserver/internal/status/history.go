package status

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
)

const (
	sampleInterval = 2 * time.Second
	historySpan    = 5 * time.Minute
)

// A sample is the server's metrics at one time, by name without the prefix, each summed over its labels.
type sample struct {
	at time.Time
	// values has the count of each histogram too.
	values map[string]float64
	// buckets has the cumulative counts of each histogram.
	buckets map[string][]bucket
}

type bucket struct{ bound, count float64 }

func sampleOf(families []*dto.MetricFamily, at time.Time) sample {
	s := sample{at: at, values: map[string]float64{}, buckets: map[string][]bucket{}}
	for _, family := range families {
		name := strings.TrimPrefix(family.GetName(), "percolite_")
		for _, m := range family.GetMetric() {
			s.values[name] += m.GetCounter().GetValue() + m.GetGauge().GetValue() + float64(m.GetHistogram().GetSampleCount())
			for i, b := range m.GetHistogram().GetBucket() {
				if i == len(s.buckets[name]) {
					s.buckets[name] = append(s.buckets[name], bucket{bound: b.GetUpperBound()})
				}
				s.buckets[name][i].count += float64(b.GetCumulativeCount())
			}
		}
	}
	return s
}

// A measure is a figure for the time between two samples, if they give one.
type measure func(before, after sample) (v float64, known bool)

func rateOf(name string) measure {
	return func(before, after sample) (float64, bool) {
		return max(after.values[name]-before.values[name], 0) / after.at.Sub(before.at).Seconds(), true
	}
}

// quantileOf interpolates within a bucket, as Prometheus does.
func quantileOf(name string, q float64) measure {
	return func(before, after sample) (float64, bool) {
		rank := q * (after.values[name] - before.values[name])
		if rank <= 0 || len(before.buckets[name]) != len(after.buckets[name]) {
			return 0, false
		}
		var below bucket
		for i, b := range after.buckets[name] {
			if b.count -= before.buckets[name][i].count; b.count >= rank {
				return below.bound + (b.bound-below.bound)*(rank-below.count)/(b.count-below.count), true
			}
			below = b
		}
		return below.bound, true
	}
}

// A history keeps the last samples, so that the page has plots as soon as it is opened.
type history struct {
	mu      sync.Mutex
	samples []sample
}

func (h *history) follow(metrics prometheus.Gatherer, stop <-chan struct{}) {
	for {
		if families, err := metrics.Gather(); err == nil {
			h.add(sampleOf(families, time.Now()))
		}
		select {
		case <-stop:
			return
		case <-time.After(sampleInterval):
		}
	}
}

func (h *history) add(s sample) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.samples = slices.DeleteFunc(append(h.samples, s), func(old sample) bool { return s.at.Sub(old.at) > historySpan })
}

func (h *history) recent() []sample {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.samples)
}
