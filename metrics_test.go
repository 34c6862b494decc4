package percolite

import (
	"math"
	"os"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/percolite/percolite/txn"
)

// gather returns each series as name or name{value}: a histogram's count, and any other's value.
func gather(registry *prometheus.Registry) map[string]float64 {
	series := map[string]float64{}
	for _, family := range must(registry.Gather()) {
		for _, m := range family.GetMetric() {
			name := strings.TrimPrefix(family.GetName(), "percolite_")
			for _, label := range m.GetLabel() {
				name += "{" + label.GetValue() + "}"
			}
			series[name] = m.GetCounter().GetValue() + m.GetGauge().GetValue() + float64(m.GetHistogram().GetSampleCount())
		}
	}
	return series
}

func TestMetricsCountWhatHappens(t *testing.T) {
	registry := prometheus.NewPedanticRegistry()
	s := start(t, Config{Metrics: registry,
		InitSQL: "USE test; CREATE TABLE t (id INT PRIMARY KEY, v INT); INSERT INTO t VALUES (1, 0), (2, 0)"})
	a, b := must(s.DB().Conn(t.Context())), must(s.DB().Conn(t.Context()))
	before := gather(registry)

	run(t, a, "BEGIN OPTIMISTIC", "/* first */ update t SET v = 1")
	run(t, b, "SET tidb_enable_1pc = OFF", "UPDATE t SET v = 2")
	expectError(t, a, "COMMIT", 9007, "conflict")

	run(t, a, "BEGIN", "UPDATE t SET v = 3 WHERE id = 1")
	run(t, b, "SET tidb_enable_async_commit = OFF", "BEGIN", "UPDATE t SET v = 4 WHERE id = 2")
	waited := make(chan struct{})
	go func() {
		defer close(waited)
		run(t, b, "UPDATE t SET v = 4 WHERE id = 1", "COMMIT")
	}()
	await(t, "b waits", func() bool { return gather(registry)["lock_waiters"] == 1 })
	if now := gather(registry); now["open_transactions"] < 2 || now["largest_transaction_bytes"] == 0 ||
		now["connections"] != 2 {
		t.Errorf("two open transactions show as %v", now)
	}
	expectError(t, a, "UPDATE t SET v = 3 WHERE id = 2", 1213, "Deadlock")
	<-waited
	must(a.ExecContext(t.Context(), "(SELECT ?)", 1))

	after := gather(registry)
	for name, want := range map[string]float64{
		"statement_duration_seconds{update}": 6, "statement_duration_seconds{begin}": 3,
		"statement_duration_seconds{select}": 1,
		"commit_duration_seconds{async}":     1, "commit_duration_seconds{2pc}": 1, "write_conflicts_total": 1,
		"deadlocks_total":   1,
		"lock_wait_seconds": 2, "deadlock_detection_seconds": 2, "statement_errors_total{9007}": 1,
		"statement_errors_total{1213}": 1,
	} {
		if got := after[name] - before[name]; got != want {
			t.Errorf("%s rose by %v, want %v", name, got, want)
		}
	}

	if _, err := Start(Config{Metrics: registry}); err == nil || len(gather(registry)) != len(after) {
		t.Errorf("a second server in one registry gave %v", err)
	}
	if must(0, s.Close()); len(gather(registry)) != 0 {
		t.Errorf("a closed server left %v", gather(registry))
	}
}

func TestMetricsShowRetriesAndClockSteps(t *testing.T) {
	var step atomic.Int64
	registry := prometheus.NewRegistry()
	s := start(t, Config{Metrics: registry, adjustStore: func(store *txn.Config) {
		store.Clock = func() time.Time { return time.Now().Add(time.Duration(step.Load())) }
	}})
	holder := must(s.DB().Conn(t.Context()))
	run(t, holder, "CREATE TABLE t (id INT PRIMARY KEY, v INT)", "INSERT INTO t VALUES (1, 0)", "BEGIN",
		"UPDATE t SET v = 1")
	loser := must(s.DB().Conn(t.Context()))
	var waiter sync.WaitGroup
	waiter.Go(func() { run(t, loser, "SET tidb_txn_mode = optimistic", "UPDATE t SET v = v + 1") })
	awaitRow(t, holder, "SELECT 1 FROM information_schema.data_lock_waits")
	run(t, holder, "COMMIT")
	waiter.Wait()
	if now := gather(registry); now["statement_retries_total{write_conflict}"] != 1 || now["oracle_offset_seconds"] != 0 {
		t.Errorf("after one retry on a steady clock: %v", now)
	}
	step.Store(int64(-24 * time.Hour))
	if offset := gather(registry)["oracle_offset_seconds"]; math.Round(offset/3600) != 24 {
		t.Errorf("a day's step back shows as %v seconds", offset)
	}
}

func TestManualNamesExactlyTheMetrics(t *testing.T) {
	registry := prometheus.NewRegistry()
	expectError(t, start(t, Config{Dir: t.TempDir(), Metrics: registry}).DB(), "nonsense", 1064, "")
	manual, exists := string(must(os.ReadFile("docs/operations.md"))), map[string]bool{}
	for _, family := range must(registry.Gather()) {
		exists[family.GetName()] = true
		if !strings.Contains(manual, "`"+strings.TrimPrefix(family.GetName(), "percolite_")+"`") {
			t.Errorf("the manual lacks %s", family.GetName())
		}
	}
	for _, match := range regexp.MustCompile(`(percolite_\w+?)(_bucket|_sum|_count)?\b`).FindAllStringSubmatch(manual,
		-1) {
		if !exists[match[1]] {
			t.Errorf("the manual's rules use %s, which does not exist", match[0])
		}
	}
}
