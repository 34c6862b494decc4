package globals

import (
	"log/slog"
	"testing"

	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

func TestWhatTheNextStartSees(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	store, err := txn.Open(txn.Config{InMemory: true})
	check(err)
	defer func() { check(store.Close()) }()
	var keeper *Keeper
	start := func(overrides map[string]string) {
		keeper = NewKeeper(store, sysvar.NewGlobals(), slog.New(slog.DiscardHandler))
		check(keeper.Load(t.Context(), overrides))
	}
	variable, err := sysvar.Lookup("max_connections")
	check(err)
	expect := func(when string, want uint64) {
		t.Helper()
		if got := keeper.live.Get(variable).Uint(); got != want {
			t.Errorf("%s: %d, want %d", when, got, want)
		}
	}

	start(nil)
	check(keeper.Set(t.Context(), variable, value.Uint(20), parse.ScopeGlobal))
	expect("after SET GLOBAL", 20)
	start(map[string]string{"MAX_CONNECTIONS": "30"})
	expect("under an override", 30)
	start(nil)
	expect("without the override", 20)
	check(keeper.Set(t.Context(), variable, value.Uint(40), parse.ScopePersistOnly))
	expect("after SET PERSIST_ONLY", 20)
	start(nil)
	expect("after a restart", 40)
}
