package metrics

import (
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
	if store, ok := m.server.Store.(*txn.Embedded); ok {
		r.storage(store.Health())
	}
	if cluster, ok := m.server.Store.(txn.Cluster); ok {
		for kind, count := range cluster.RegionErrors() {
			out <- prometheus.MustNewConstMetric(regionErrors, prometheus.CounterValue, float64(count), kind)
		}
	}
}

var regionErrors = prometheus.NewDesc(prefix+"tikv_region_errors_total", "Requests that reached a wrong or unready region.", []string{"type"}, nil)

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
	retries := prometheus.NewDesc(prefix+"statement_retries_total", "Statements run again by the server.", []string{"reason"}, nil)
	r.out <- prometheus.MustNewConstMetric(retries, prometheus.CounterValue, float64(srv.Counters.StaleRetries.Load()), "stale_row")
	r.out <- prometheus.MustNewConstMetric(retries, prometheus.CounterValue, float64(srv.Counters.ConflictRetries.Load()), "write_conflict")
	r.gauge("memory_budget_bytes", "The memory that statements and transactions share.", float64(srv.Budget.Limit()))
	reserved := prometheus.NewDesc(prefix+"memory_reserved_bytes", "The part of the budget in use.", []string{"use"}, nil)
	for use := range budget.UseCount {
		r.out <- prometheus.MustNewConstMetric(reserved, prometheus.GaugeValue, float64(srv.Budget.Reserved(use)), use.String())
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
	r.gauge("gc_life_time_seconds", "How much history is meant to be kept.", srv.Globals.Settings().GCLifeTime.Seconds())
	r.gauge("gc_held_back", "1 if a transaction held back the safe point in the last collection.", held)
}

func (r reading) storage(h txn.Health) {
	r.gauge("oracle_offset_seconds", "How far timestamps are ahead of the clock.", h.OracleOffset.Seconds())
	if h.FreeBytes >= 0 {
		r.gauge("disk_free_bytes", "Free space on the data directory's disk.", float64(h.FreeBytes))
	}
	r.gauge("pebble_disk_bytes", "Size of Pebble's files.", float64(h.DiskBytes))
	r.gauge("pebble_memtable_bytes", "Size of the memtables.", float64(h.MemtableBytes))
	r.gauge("pebble_l0_files", "Tables in level 0.", float64(h.Level0Files))
	r.gauge("pebble_read_amplification", "Sorted runs that a read may have to consult.", float64(h.ReadAmplification))
	r.gauge("pebble_compaction_debt_bytes", "Estimate of what is left to compact.", float64(h.CompactionDebt))
	r.gauge("pebble_compactions_running", "Compactions under way.", float64(h.CompactionsUnderway))
	r.gauge("pebble_block_cache_bytes", "Size of the cached blocks.", float64(h.CacheBytes))
	r.counter("pebble_block_cache_hits_total", "Blocks found in the cache.", float64(h.CacheHits))
	r.counter("pebble_block_cache_misses_total", "Blocks read from files.", float64(h.CacheMisses))
	r.counter("pebble_wal_written_bytes_total", "Bytes written to the log.", float64(h.LogBytesWritten))
	r.counter("pebble_flushes_total", "Memtable flushes.", float64(h.Flushes))
	r.counter("pebble_compactions_total", "Compactions.", float64(h.Compactions))
}
