package infoschema

import (
	"time"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/executor/stats"
	"github.com/percolite/percolite/executor/usage"
	"github.com/percolite/percolite/gc"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/txn"
)

// Sources are the parts of a server that it reports on.
type Sources struct {
	Store       txn.Store
	Accounts    *account.Registry
	Stats       *stats.Keeper
	Collector   *gc.Collector
	Globals     session.Globals
	Counters    *session.Counters
	Sessions    Sessions
	Replication session.Replication
	Started     time.Time
	Usage       *usage.Server
	Catalog     *catalog.Catalog
	// PublicKey may be nil.
	PublicKey func() (string, error)
}

// Sessions describes the open sessions, and gives no way to act on them.
type Sessions interface {
	Processes() []session.Process
	Totals() (connections, questions uint64)
	Threads() []session.Thread
	UsageTotals() usage.Totals
	LastDeadlock() *session.Deadlock
}
