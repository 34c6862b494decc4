package executor

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/wire"
	"github.com/percolite/percolite/txn"
	"github.com/percolite/percolite/txn/budget"
	_ "github.com/percolite/percolite/txn/tikv"
	"github.com/percolite/percolite/txn/tikv/mock"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func embeddedStore(t testing.TB, cfg txn.Config) (txn.Store, error) {
	t.Helper()
	cfg.InMemory = true
	return txn.Open(cfg)
}

func clusterStore(t testing.TB, cfg txn.Config) (txn.Store, error) {
	t.Helper()
	cluster, err := mock.New()
	must(t, err)
	t.Cleanup(func() { must(t, cluster.Close()) })
	return txn.OpenCluster(t.Context(), cluster.NewLink().URL(), cfg)
}

// startEngine runs an engine, with no listener, until the test ends.
func startEngine(t testing.TB, open func(testing.TB, txn.Config) (txn.Store, error)) *Engine {
	t.Helper()
	memory, log := budget.New(1<<30), slog.New(slog.DiscardHandler)
	store, err := open(t, txn.Config{Budget: memory, Logger: log})
	must(t, err)
	t.Cleanup(func() { must(t, store.Close()) })
	e, err := Start(t.Context(), Config{Store: store, Budget: memory, TempDirectory: t.TempDir(), Log: log})
	must(t, err)
	t.Cleanup(func() { must(t, e.Close()) })
	must(t, e.RunScript("CREATE DATABASE IF NOT EXISTS test"))
	return e
}

// A tester is root's connection to an engine.
type tester struct {
	t testing.TB
	*connection
}

func connect(t testing.TB, e *Engine, id uint32) tester {
	t.Helper()
	s, err := e.Open(wire.Client{
		ID: id, User: "root", Host: "localhost", Local: true, Database: "test", Disconnect: func() {},
	})
	must(t, err)
	t.Cleanup(s.Close)
	return tester{t, s.(*connection)}
}

// A transcript takes a result as "a,b;c,d". It calls each, unless that is nil, after every row.
type transcript struct {
	execute.Discard
	rows []string
	each func()
}

func (tr *transcript) Row(row []value.Value) error {
	var cells []string
	for _, v := range row {
		cells = append(cells, v.String())
	}
	tr.rows = append(tr.rows, strings.Join(cells, ","))
	if tr.each != nil {
		tr.each()
	}
	return nil
}

// answer returns the rows, or "error N".
func (tr *transcript) answer(err error) string {
	if err != nil {
		return fmt.Sprint("error ", sqlerr.From(err).Code)
	}
	return strings.Join(tr.rows, ";")
}

func (c tester) compare(sql, got, want string) {
	c.t.Helper()
	if got != want {
		c.t.Errorf("%s\n got %s\nwant %s", sql, got, want)
	}
}

// expectEach runs a statement as the client would, and calls each after every row.
func (c tester) expectEach(sql, want string, each func()) {
	c.t.Helper()
	out := transcript{each: each}
	_, _, err := c.Query(sql, false, &out)
	c.compare(sql, out.answer(err), want)
}

func (c tester) expect(sql, want string) {
	c.t.Helper()
	c.expectEach(sql, want, nil)
}

func (c tester) do(statements ...string) {
	c.t.Helper()
	for _, sql := range statements {
		c.expect(sql, "")
	}
}
