package metrics

import (
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/tso"
	"github.com/percolite/percolite/txn"
	"github.com/percolite/percolite/txn/budget"
)

// Watch adds the state of a running server. Once Watch(nil) returns, the server may close.
func (m *Metrics) Watch(server *session.Server) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.server = server
}

// Describe implements prometheus.Collector. It must be called while a server is watched.
func (m *Metrics) Describe(out chan<- *prometheus.Desc) {
	prometheus.DescribeByCollect(m, out)
	// These have no series until the first error.
	m.errors.Describe(out)
	out <- regionErrors
}

// Collect implements prometheus.Collector.
func (m *Metrics) Collect(out chan<- prometheus.Metric) {
	for _, event := range m.events {
		event.Collect(out)
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	if m.server == nil {
		return
	}
	r := reading{out, time.Now()}
	r.sessions(m.server)
	r.transactions(m.server.Store.Report())
	r.collector(m.server)
	r.storage(m.server.Store)
	r.measurements(m.server.Replication.Measure())
}

var regionErrors = prometheus.NewDesc(prefix+"tikv_region_errors_total",
	"Requests that reached a wrong or unready region.", []string{"type"}, nil)

// A reading sends the state at one time.
type reading struct {
	out chan<- prometheus.Metric
	now time.Time
}

func (r reading) gauge(name, help string, v float64) {
	r.out <- prometheus.MustNewConstMetric(prometheus.NewDesc(prefix+name, help, nil, nil), prometheus.GaugeValue, v)
}

func (r reading) counter(name, help string, v float64) {
	r.out <- prometheus.MustNewConstMetric(prometheus.NewDesc(prefix+name, help, nil, nil), prometheus.CounterValue, v)
}

func (r reading) age(t time.Time) float64 { return max(r.now.Sub(t).Seconds(), 0) }

func (r reading) sessions(srv *session.Server) {
	r.gauge("connections", "Open connections.", float64(srv.SessionCount()))
	r.gauge("max_connections", "The limit on open connections.", float64(srv.Globals.Settings().MaxConnections))
	retries := prometheus.NewDesc(prefix+"statement_retries_total", "Statements run again by the server.",
		[]string{"reason"}, nil)
	r.out <- prometheus.MustNewConstMetric(retries, prometheus.CounterValue, float64(srv.Counters.StaleRetries.Load()),
		"stale_row")
	r.out <- prometheus.MustNewConstMetric(retries, prometheus.CounterValue,
		float64(srv.Counters.ConflictRetries.Load()), "write_conflict")
	r.gauge("memory_budget_bytes", "The memory that statements and transactions share.", float64(srv.Budget.Limit()))
	reserved := prometheus.NewDesc(prefix+"memory_reserved_bytes", "The part of the budget in use.", []string{"use"},
		nil)
	for use := range budget.UseCount {
		r.out <- prometheus.MustNewConstMetric(reserved, prometheus.GaugeValue, float64(srv.Budget.Reserved(use)),
			use.String())
	}
}

func (r reading) transactions(report txn.Report) {
	var oldest, longestWait float64
	var largest int64
	for _, t := range report.Transactions {
		oldest, largest = max(oldest, r.age(tso.Physical(t.StartTS))), max(largest, t.BufferBytes)
	}
	waiters := map[uint64]bool{}
	for _, wait := range report.Waits {
		waiters[wait.WaiterID], longestWait = true, max(longestWait, r.age(wait.Since))
	}
	r.gauge("open_transactions", "Open transactions.", float64(len(report.Transactions)))
	r.gauge("oldest_transaction_age_seconds", "Age of the oldest open transaction.", oldest)
	r.gauge("largest_transaction_bytes", "Size of the largest write buffer.", float64(largest))
	r.gauge("lock_waiters", "Connections that are waiting for a lock.", float64(len(waiters)))
	r.gauge("longest_lock_wait_seconds", "Age of the oldest wait for a lock.", longestWait)
}

func (r reading) collector(srv *session.Server) {
	status := srv.Collector.Status()
	safePoint := srv.Started // a new store has none, and no history older than itself
	if status.SafePoint != 0 {
		safePoint = tso.Physical(status.SafePoint)
	}
	held := 0.0
	if status.HolderStartTS != 0 {
		held = 1
	}
	r.gauge("gc_safe_point_lag_seconds", "How far the safe point is behind the clock.", r.age(safePoint))
	r.gauge("gc_life_time_seconds", "How much history is meant to be kept.",
		srv.Globals.Settings().GCLifeTime.Seconds())
	r.gauge("gc_held_back", "1 if a transaction held back the safe point in the last collection.", held)
}

func (r reading) measurements(all []txn.Measurement) {
	for _, m := range all {
		if strings.HasSuffix(m.Name, "_total") {
			r.counter(m.Name, m.Help, m.Value)
		} else {
			r.gauge(m.Name, m.Help, m.Value)
		}
	}
}

func (r reading) storage(store txn.Store) {
	r.measurements(store.Measure())
	for kind, count := range store.RegionErrors() {
		r.out <- prometheus.MustNewConstMetric(regionErrors, prometheus.CounterValue, float64(count), kind)
	}
}
