package transaction_test

import (
	"maps"
	"testing"

	"github.com/percolite/percolite/scripts/suites"
	"github.com/percolite/percolite/scripts/testserver"
)

func TestHistories(t *testing.T) {
	for name, protocol := range suites.Protocols {
		variables := map[string]string{"tidb_gc_run_interval": "1s", "tidb_gc_life_time": "1s"}
		maps.Copy(variables, protocol)
		for _, mode := range []string{"pessimistic", "optimistic"} {
			for _, level := range []string{"rr", "serializable"} {
				t.Run(name+"/"+mode+"/"+level, func(t *testing.T) {
					suites.Txn(t, "history", "-port", testserver.Start(t, variables), "-mode", mode, "-isolation",
						level, "-seconds", "2")
				})
			}
		}
	}
}
