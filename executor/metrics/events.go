// Package metrics names and describes everything that a server gives to Prometheus.
//
// Events are timed as they happen, through hooks that a server without metrics leaves
// nil. State is read when it is asked for. [Metrics] is safe for concurrent use.
//
// The package is internal to Percolite and makes no promise to other programs.
package metrics

import (
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/txn"
)

const prefix = "percolite_"

// kinds sorts statements by their first word, the commonest first. Any other is of the kind "other".
var kinds = [...]struct{ verb, kind string }{
	{"SELECT", "select"}, {"UPDATE", "update"}, {"INSERT", "insert"}, {"DELETE", "delete"},
	{"BEGIN", "begin"}, {"START", "begin"}, {"COMMIT", "commit"}, {"ROLLBACK", "rollback"},
	{"REPLACE", "insert"}, {"LOAD", "insert"}, {"WITH", "select"}, {"TABLE", "select"}, {"VALUES", "select"},
	{"CREATE", "ddl"}, {"ALTER", "ddl"}, {"DROP", "ddl"}, {"TRUNCATE", "ddl"}, {"RENAME", "ddl"},
}

var protocolNames = [...]string{
	txn.OnePhaseCommit: "1pc", txn.AsyncCommit: "async", txn.TwoPhaseCommit: "2pc", txn.BulkCommit: "bulk",
}

// Metrics is one server's [prometheus.Collector], and its store's [txn.Observer].
type Metrics struct {
	events []prometheus.Collector

	statements                              [len(kinds)]prometheus.Observer
	otherStatements                         prometheus.Observer
	commits                                 [len(protocolNames)]prometheus.Observer
	latchWaits, lockWaits, deadlockSearches prometheus.Observer
	errors                                  *prometheus.CounterVec
	conflicts, deadlocks                    prometheus.Counter
	rolledForward, rolledBack               prometheus.Counter

	// mu keeps the server from closing while its state is read.
	mu     sync.RWMutex
	server *session.Server
}

// New returns metrics at zero. They have events only, until Watch is called.
func New() *Metrics {
	m := &Metrics{}
	const micro = 1e-6
	latency, brief := prometheus.ExponentialBuckets(25*micro, 2, 21), prometheus.ExponentialBuckets(micro, 4, 10)

	statements := m.histogram("statement_duration_seconds", "Time to run a statement, with its commit if it has one.",
		latency, "kind")
	for i, k := range kinds {
		m.statements[i] = statements.WithLabelValues(k.kind)
	}
	m.otherStatements = statements.WithLabelValues("other")
	commits := m.histogram("commit_duration_seconds", "Time to commit a transaction that wrote.", latency, "protocol")
	for i, name := range protocolNames {
		m.commits[i] = commits.WithLabelValues(name)
	}
	m.latchWaits = m.histogram("latch_wait_seconds", "Waits of a Percolator action for its latch.",
		brief).WithLabelValues()
	m.lockWaits = m.histogram("lock_wait_seconds", "Waits for row, range and named locks.", latency).WithLabelValues()
	m.deadlockSearches = m.histogram("deadlock_detection_seconds",
		"Searches of the wait-for graph, one for each lock wait.", brief).WithLabelValues()

	m.errors = m.counter("statement_errors_total", "Statements that failed, by error number.", "code")
	m.conflicts = m.counter("write_conflicts_total",
		"Optimistic commits that lost to another transaction.").WithLabelValues()
	m.deadlocks = m.counter("deadlocks_total", "Deadlocks found and ended.").WithLabelValues()
	resolved := m.counter("locks_resolved_total", "Prewrite locks resolved by someone other than their coordinator.",
		"outcome")
	m.rolledForward, m.rolledBack = resolved.WithLabelValues("committed"), resolved.WithLabelValues("rolled_back")
	return m
}

func (m *Metrics) histogram(name, help string, buckets []float64, labels ...string) *prometheus.HistogramVec {
	h := prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: prefix + name, Help: help, Buckets: buckets}, labels)
	m.events = append(m.events, h)
	return h
}

func (m *Metrics) counter(name, help string, labels ...string) *prometheus.CounterVec {
	c := prometheus.NewCounterVec(prometheus.CounterOpts{Name: prefix + name, Help: help}, labels)
	m.events = append(m.events, c)
	return c
}

// Ran records a statement. One that was only prepared is given with no text.
func (m *Metrics) Ran(text string, took time.Duration, err error) {
	m.statementsLike(text).Observe(took.Seconds())
	if err != nil {
		m.errors.WithLabelValues(strconv.Itoa(int(sqlerr.From(err).Code))).Inc()
	}
}

func (m *Metrics) statementsLike(text string) prometheus.Observer {
	verb := parse.Verb(text)
	for i := range kinds {
		if strings.EqualFold(verb, kinds[i].verb) {
			return m.statements[i]
		}
	}
	return m.otherStatements
}

// Committed implements txn.Observer.
func (m *Metrics) Committed(protocol txn.Protocol, took time.Duration) {
	m.commits[protocol].Observe(took.Seconds())
}

// Conflicted implements txn.Observer.
func (m *Metrics) Conflicted() { m.conflicts.Inc() }

// ResolvedLocks implements txn.Observer.
func (m *Metrics) ResolvedLocks(count int, committed bool) {
	if committed {
		m.rolledForward.Add(float64(count))
	} else {
		m.rolledBack.Add(float64(count))
	}
}

// WaitedForLatch implements txn.Observer.
func (m *Metrics) WaitedForLatch(took time.Duration) { m.latchWaits.Observe(took.Seconds()) }

// WaitedForLock implements txn.Observer.
func (m *Metrics) WaitedForLock(took time.Duration) { m.lockWaits.Observe(took.Seconds()) }

// SearchedForDeadlock implements txn.Observer.
func (m *Metrics) SearchedForDeadlock(took time.Duration, found int) {
	m.deadlockSearches.Observe(took.Seconds())
	m.deadlocks.Add(float64(found))
}
