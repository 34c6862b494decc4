package usage

import (
	"fmt"
	"testing"
	"time"

	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/value"
)

func TestCommandsGoByTheText(t *testing.T) {
	if len(commandNames) > maxCommands {
		t.Fatalf("maxCommands must be at least %d", len(commandNames))
	}
	for sql, want := range map[string]string{
		"(select 1) union select 2":                                       "select",
		"with c as (select 1) update t, c set a = 1":                      "update_multi",
		"update t set a = 1, b = (select 1 from u join v)":                "update",
		"insert into t values ((select 1))":                               "insert",
		"insert into t (a) select 1":                                      "insert_select",
		"create procedure p() create table t (a int)":                     "create_procedure",
		"create table t (a int, index (a))":                               "create_table",
		"explain delete from t":                                           "delete",
		"desc t":                                                          "show_fields",
		"show table status":                                               "show_table_status",
		"show global status":                                              "show_status",
		"show variables where `value` = 'show tables'":                    "show_variables",
		"rollback work to s":                                              "rollback_to_savepoint",
		"/* nothing */":                                                   "empty_query",
		"backup database * to 'x'":                                        "",
		"create or replace definer = a@b view v as select `table` from t": "create_view",
	} {
		if got := CommandOf(string(parse.AppendDigest(nil, sql, value.DefaultMode))).String(); got != want {
			t.Errorf("%s: got %q, want %q", sql, got, want)
		}
	}
}

func record(s *Server, thread *Thread, sql string, took time.Duration, memo *Memo) *Digest {
	var m Meter
	m.Add(RowsSent, 2)
	e := Event{Text: sql, Took: took}
	thread.Record(s, &e, value.DefaultMode, memo, &m)
	return e.Digest
}

func TestQuantilesAreWithinAnEighth(t *testing.T) {
	s, thread := &Server{Digests: Digests{Limit: 1}}, new(Thread)
	for i := 1; i <= 1000; i++ {
		record(s, thread, fmt.Sprint("SELECT ", i), time.Duration(i)*time.Millisecond, nil)
	}
	d := s.Digests.All()[0]
	for share, want := range map[float64]time.Duration{0.5: 500 * time.Millisecond, 0.95: 950 * time.Millisecond} {
		if got := d.Latency.Quantile(share); got < want || got > want+want/8 {
			t.Errorf("quantile %v: got %v", share, got)
		}
	}
	if got := fmt.Sprint(d.Times()); got != "8m20.5s 1ms 1s" || d.Latency.Count() != 1000 || d.Sum(RowsSent) != 2000 {
		t.Errorf("got %s for %d statements", got, d.Latency.Count())
	}
}

func TestDigestsAreBounded(t *testing.T) {
	s, thread := &Server{Digests: Digests{Limit: 3}}, new(Thread)
	var memo Memo
	for i := range 10 {
		memo = Memo{}
		record(s, thread, fmt.Sprint("DROP TABLE t", i), 1, &memo)
	}
	if all := s.Digests.All(); len(all) != 4 || all[3].Hash != "" || s.Digests.Lost.Load() != 7 ||
		thread.Totals(false).commands[CommandNamed("drop_table")] != 10 {
		t.Errorf("%d digests, and %d statements lost", len(all), s.Digests.Lost.Load())
	}
	s.Digests.Clear()
	if d := record(s, thread, "DROP TABLE t9", 1, &memo); d.Text != "DROP TABLE `t9`" {
		t.Errorf("after Clear, a cached statement went to %q", d.Text)
	}
}

// BenchmarkRecord is the cost of counting one statement.
func BenchmarkRecord(b *testing.B) {
	for name, memo := range map[string]*Memo{"cached": {}, "parsed": nil} {
		b.Run(name, func(b *testing.B) {
			s, thread := &Server{Digests: Digests{Limit: 1}}, new(Thread)
			b.ReportAllocs()
			for b.Loop() {
				record(s, thread, "SELECT c FROM sbtest1 WHERE id = 5012", 20*time.Microsecond, memo)
			}
		})
	}
}
