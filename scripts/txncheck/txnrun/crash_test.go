package txnrun_test

import (
	"testing"

	"github.com/percolite/percolite/scripts/suites"
	"github.com/percolite/percolite/scripts/testserver"
)

func TestKillAndRestart(t *testing.T) {
	binary := testserver.Build(t)
	for name, init := range map[string]string{
		"default":   "",
		"two-phase": "SET tidb_enable_1pc = OFF, tidb_enable_async_commit = OFF",
	} {
		t.Run(name, func(t *testing.T) {
			port := testserver.FreePort(t)
			suites.Txn(t, "crash", "-port", port, "-rounds", "3", "-init", init, "--", binary, "--datadir", t.TempDir(),
				"--port", port)
		})
	}
}
