package metrics

import (
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/percolite/percolite/sql/sqlerr"
)

func TestEventsAreCounted(t *testing.T) {
	m := New()
	m.Ran("SELECT 1", time.Millisecond, nil)
	m.Ran("SELECT 2", time.Millisecond, sqlerr.Interrupted.New())
	m.Conflicted()
	registry := prometheus.NewRegistry()
	registry.MustRegister(m.errors, m.conflicts)
	families, err := registry.Gather()
	if err != nil || len(families) != 2 {
		t.Fatalf("%d families, %v", len(families), err)
	}
	for _, family := range families {
		if series := family.GetMetric(); len(series) != 1 || series[0].GetCounter().GetValue() != 1 {
			t.Errorf("%s: %v, want one series at 1", family.GetName(), series)
		}
	}
}
