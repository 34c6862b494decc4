package infoschema

import (
	"time"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/executor/stats"
	"github.com/percolite/percolite/gc"
	"github.com/percolite/percolite/txn"
)

// Sources are the parts of a server that it reports on.
type Sources struct {
	Store     txn.Store
	Accounts  *account.Registry
	Stats     *stats.Keeper
	Collector *gc.Collector
	Globals   session.Globals
	Counters  *session.Counters
	Sessions  Sessions
	Started   time.Time
}

// Sessions describes the open sessions, and gives no way to act on them.
type Sessions interface {
	Processes() []session.Process
	Totals() (connections, questions uint64)
}
