// Package executor runs statements. An [Engine] is the handler behind the wire
// protocol: it keeps the connections and their prepared statements, and passes each
// statement to the handler that the table in kinds.go names for its kind.
//
// The package is internal to Percolite and makes no promise to other programs.
package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/ddl/edit"
	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/globals"
	"github.com/percolite/percolite/executor/infoschema"
	"github.com/percolite/percolite/executor/kill"
	"github.com/percolite/percolite/executor/metrics"
	"github.com/percolite/percolite/executor/perfschema"
	"github.com/percolite/percolite/executor/pipeline"
	"github.com/percolite/percolite/executor/program"
	"github.com/percolite/percolite/executor/querylog"
	"github.com/percolite/percolite/executor/replication"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/executor/show"
	"github.com/percolite/percolite/executor/stats"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/txn"
	"github.com/percolite/percolite/txn/budget"
)

// Config is what an engine is made from.
type Config struct {
	Store txn.Store
	// Budget is the memory that statements share with the store's transactions.
	Budget *budget.Budget
	// Variables are global values for this run. They override those that SET GLOBAL stored.
	Variables map[string]string
	// RootPassword is given to root if the store is new.
	RootPassword string
	// TempDirectory holds spilled rows.
	TempDirectory string
	Log           *slog.Logger
	// DataDirectory, unless empty, is where query logs with relative names go.
	DataDirectory string
	// PublicKey, unless nil, returns the RSA key that clients are given, in PEM.
	PublicKey func() (string, error)
	// Metrics may be nil.
	Metrics *metrics.Metrics
	// Shutdown is called by the SHUTDOWN statement, and must not block.
	Shutdown func()
}

// An Engine runs the statements of all connections. It is safe for concurrent use.
type Engine struct {
	server      *session.Server
	kinds       kinds
	plans       execute.Plans
	programs    *program.Cache
	replication *replication.Tasks
	definitions *edit.Services
	globals     *globals.Keeper
	kills       *kill.Router
	shutdown    func()
	metrics     *metrics.Metrics
	logs        querylog.Logs
	// nextConnectionID serves clients and events alike.
	nextConnectionID func() uint32
	// preparedBytes estimates the memory of all connections' prepared statements.
	preparedBytes atomic.Int64
	// stop ends the goroutines that background counts.
	stop       context.CancelFunc
	background sync.WaitGroup
}

// Start loads the schema and the global variables, and starts background work.
func Start(ctx context.Context, cfg Config) (*Engine, error) {
	srv := &session.Server{
		Store: cfg.Store, Budget: cfg.Budget, Globals: sysvar.NewGlobals(), Pipelines: pipeline.NewEngine(cfg.Budget),
		Log: cfg.Log, TempDirectory: cfg.TempDirectory, Started: time.Now(),
	}
	e := &Engine{server: srv, shutdown: cfg.Shutdown, metrics: cfg.Metrics}
	e.globals, e.kills = globals.NewKeeper(srv.Store, srv.Globals, srv.Log), kill.NewRouter(srv)
	if err := e.globals.Load(ctx, cfg.Variables); err != nil {
		return nil, err
	}
	var err error
	if srv.Accounts, err = account.Open(ctx, cfg.Store, srv.Globals, cfg.RootPassword); err != nil {
		return nil, fmt.Errorf("loading accounts: %w", err)
	}
	if srv.Catalog, err = catalog.Open(ctx, cfg.Store); err != nil {
		return nil, fmt.Errorf("loading the schema: %w", err)
	}
	if srv.Stats, err = stats.Start(cfg.Store, srv.Catalog, cfg.Log); err != nil {
		return nil, errors.Join(fmt.Errorf("loading statistics: %w", err), srv.Catalog.Close())
	}
	if err := e.openHistory(ctx, cfg.Variables); err != nil {
		srv.Stats.Stop()
		return nil, errors.Join(err, srv.Catalog.Close())
	}
	srv.Collector = e.globals.StartCollector()
	e.startCounting(cfg.DataDirectory)
	sources := &infoschema.Sources{
		Store: srv.Store, Accounts: srv.Accounts, Stats: srv.Stats, Collector: srv.Collector, Globals: srv.Globals,
		Counters: &srv.Counters, Sessions: srv, Started: srv.Started, Replication: srv.Replication,
		Usage: &srv.Usage, Catalog: srv.Catalog, PublicKey: cfg.PublicKey,
	}
	system := infoschema.New(sources)
	perfschema.AddTo(system)
	srv.System = system
	e.definitions = &edit.Services{Catalog: srv.Catalog, Store: srv.Store, Log: srv.Log}
	e.kinds = e.listKinds(show.Statements{System: system})
	e.programs, e.nextConnectionID = program.NewCache(cfg.Budget), e.kills.ConnectionIDs()
	e.plans.ChargeTo(cfg.Budget)
	e.plans.IsPlanned = e.kinds.isPlanned
	ctx, e.stop = context.WithCancel(context.WithoutCancel(ctx))
	if err := e.keepNameCase(ctx, cfg.Variables); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	if err := cmp.Or(e.servePeers(ctx, sources), e.openReplica(ctx)); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	e.background.Go(func() { e.newScheduler().Serve(ctx) })
	if e.metrics != nil {
		e.metrics.Watch(srv)
	}
	return e, nil
}

// FollowCounters makes an engine on a copy of original's store go on with the same auto-increment values.
func (e *Engine) FollowCounters(original *Engine) error {
	return e.server.Catalog.FollowCounters(original.server.Catalog)
}

// Close ends background work. Every connection must be closed first.
func (e *Engine) Close() error {
	if e.metrics != nil {
		e.metrics.Watch(nil)
	}
	e.stop()
	replicaErr := e.replication.Replica.Close()
	e.background.Wait()
	replicationErr := errors.Join(replicaErr, e.server.History.Close())
	e.server.Collector.Stop()
	e.server.Stats.Stop()
	// On a full disk the counters keep their ceilings, as they would after a crash.
	if err := e.server.Catalog.Close(); !errors.Is(err, txn.ErrDiskFull) {
		return errors.Join(err, replicationErr)
	}
	return replicationErr
}
