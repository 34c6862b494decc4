package main

import (
	"maps"
	"path/filepath"
	"testing"

	"github.com/percolite/percolite/scripts/testserver"
)

var protocols = map[string]map[string]string{
	"one-phase": {},
	"async":     {"tidb_enable_1pc": "OFF"},
	"two-phase": {"tidb_enable_1pc": "OFF", "tidb_enable_async_commit": "OFF"},
}

func mustPass(t *testing.T, subcommand string, args ...string) {
	t.Helper()
	var verdicts tally
	if err := subcommands[subcommand](args, &verdicts); err != nil || verdicts.failed > 0 || verdicts.passed == 0 {
		t.Errorf("%d passed, %d failed; error: %v", verdicts.passed, verdicts.failed, err)
	}
}

func TestScenarios(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join("..", "..", "testdata", "scenarios", "*.txt"))
	if err != nil {
		t.Fatal(err)
	}
	for name, variables := range protocols {
		t.Run(name, func(t *testing.T) {
			mustPass(t, "scenarios", append([]string{"-port", testserver.Start(t, variables)}, paths...)...)
		})
	}
}

func TestHistories(t *testing.T) {
	for name, protocol := range protocols {
		variables := map[string]string{"tidb_gc_run_interval": "1s", "tidb_gc_life_time": "1s"}
		maps.Copy(variables, protocol)
		for _, mode := range []string{"pessimistic", "optimistic"} {
			for _, level := range []string{"rr", "serializable"} {
				t.Run(name+"/"+mode+"/"+level, func(t *testing.T) {
					mustPass(t, "history", "-port", testserver.Start(t, variables), "-mode", mode, "-isolation", level, "-seconds", "2")
				})
			}
		}
	}
}

func TestKillAndRestart(t *testing.T) {
	binary := testserver.Build(t)
	for name, init := range map[string]string{
		"default":   "",
		"two-phase": "SET tidb_enable_1pc = OFF, tidb_enable_async_commit = OFF",
	} {
		t.Run(name, func(t *testing.T) {
			port := testserver.FreePort(t)
			mustPass(t, "crash", "-port", port, "-rounds", "3", "-init", init, "--", binary, "--datadir", t.TempDir(), "--port", port)
		})
	}
}
