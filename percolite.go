// Package percolite runs a MySQL 8.4-compatible database inside a Go program or test.
//
//	server, err := percolite.Start(percolite.Config{}) // in memory, with no socket
//	...
//	defer server.Close()
//	rows, err := server.DB().Query("SELECT ...")
//
// Any number of servers can run in one process, and share nothing. If a server on disk
// cannot write or sync its log, it stops, and [Server.Err] gives the cause.
//
// It is the only package of this module that other programs may import.
package percolite

import (
	"context"
	"crypto/rsa"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/percolite/percolite/executor"
	"github.com/percolite/percolite/executor/metrics"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/sql/wire"
	"github.com/percolite/percolite/txn"
	"github.com/percolite/percolite/txn/budget"
)

// Config describes a server. The zero Config is one in memory that listens nowhere.
type Config struct {
	// Dir is the data directory, which is made if need be. If it is empty, the data lives in memory.
	Dir string
	// Addr is the TCP address to listen on, if any. Port 0 picks a free port.
	Addr string
	// MoreAddrs are further TCP addresses to listen on.
	MoreAddrs []string
	// Socket is the path of a Unix socket to listen on, if any.
	Socket string
	// TLS replaces the self-signed certificate that the server makes for itself.
	TLS *tls.Config
	// RootPassword is given to root if the data is new, and is what DB and DSN log in with.
	// Without one, root can log in only from this machine, and Addr must be on loopback.
	RootPassword string
	// AllowEmptyPassword lifts those limits, for root and for any other account without a password.
	AllowEmptyPassword bool
	// InitSQL is run with every privilege at each start, before any connection is accepted.
	InitSQL string
	// Variables are global system variables for this run, by name.
	Variables map[string]string
	// CacheSize bounds the bytes of memory for caching data, which fill on demand. Zero means
	// an eighth of the machine's memory, or 64 MiB if the data is in memory.
	CacheSize int64
	// These bound one transaction's writes. Zero means no bound, 64 MiB and no bound.
	TxnTotalSizeLimit, TxnEntrySizeLimit, TxnEntryCountLimit int64
	// Logger receives the server's log. If it is nil, nothing is logged.
	Logger *slog.Logger
	// Metrics has the server's metrics until Close. If it is nil, none are kept.
	Metrics prometheus.Registerer

	// cluster is the URL of the cluster that keeps the data, if one does.
	cluster string
	// original is the server that this one is a clone of.
	original *Server
	// adjustStore lets tests put faults under the store.
	adjustStore func(*txn.Config)
}

// A Server is a running database. It is safe for concurrent use.
type Server struct {
	cfg       Config
	listeners []net.Listener
	addr      string
	store     txn.Store
	budget    *budget.Budget
	metrics   *metrics.Metrics
	engine    *executor.Engine
	wire      *wire.Server
	serving   sync.WaitGroup
	client    client
	key       func() (*rsa.PrivateKey, error)

	// lifetime is held by Close, and shared by the calls that need the store to stay open.
	lifetime sync.RWMutex
	closed   bool
	closeErr error
	// fault is set before done is closed.
	fault          error
	stopping, done chan struct{}
}

// Start opens the data and begins to accept connections.
func Start(cfg Config) (*Server, error) {
	if cfg.Logger == nil {
		cfg.Logger = slog.New(slog.DiscardHandler)
	}
	cfg.Variables = maps.Clone(cfg.Variables)
	s := &Server{cfg: cfg, stopping: make(chan struct{}), done: make(chan struct{})}
	s.lifetime.Lock() // InitSQL may say SHUTDOWN
	defer s.lifetime.Unlock()
	if err := s.start(); err != nil {
		s.closed = true
		_ = s.stop(context.Background()) // the first error is the one to report
		return nil, txn.NameDamage(err)
	}
	s.serving.Go(func() { s.stopOn(s.store.Failed()) })
	for _, listener := range s.listeners {
		s.serving.Go(func() {
			if err := s.wire.Serve(listener); err != nil {
				cfg.Logger.Error("no longer accepting connections", "address", listener.Addr(), "error", err)
			}
		})
	}
	return s, nil
}

// StartOnCluster is Start for a server whose data is in the cluster at url, as with sqlserver's --store.
// The program must link a client for the URL's scheme, which this package does not.
func StartOnCluster(url string, cfg Config) (*Server, error) {
	if url == "" {
		return nil, errors.New("no cluster was named")
	}
	cfg.cluster = url
	return Start(cfg)
}

// start listens first, so that a refusal to serve leaves a new directory unmade.
func (s *Server) start() error {
	cfg := &s.cfg
	public, err := s.listen()
	if err != nil {
		return err
	}
	public = public && !cfg.AllowEmptyPassword
	// If the data is new, root would then have no password.
	unguarded := public && cfg.RootPassword == "" && cfg.InitSQL == ""
	if unguarded && cfg.cluster == "" && isNew(cfg.Dir) {
		return errNeedsRootPassword
	}
	if cfg.Metrics != nil {
		s.metrics = metrics.New()
	}
	files := shareFiles(openFileLimit())
	s.budget = txn.NewBudget(cfg.CacheSize)
	if err := s.openStore(files, unguarded); err != nil {
		return err
	}
	temp, err := tempDirectory(cfg.Dir, cfg.Variables["tmpdir"])
	if err != nil {
		return err
	}
	if s.key, err = ownKey(cfg.Dir, cfg.Variables["caching_sha2_password_private_key_path"]); err != nil {
		return err
	}
	if err := s.startEngine(temp); err != nil {
		return err
	}
	if public && !s.engine.RootHasPassword() {
		return errNeedsRootPassword
	}
	if cfg.TLS == nil {
		if cfg.TLS, err = ownTLS(cfg.Dir, cfg.Logger); err != nil {
			return fmt.Errorf("loading the TLS certificate: %w", err)
		}
	}
	cfg.TLS, err = withAuthorities(withVersions(cfg.TLS, s.engine.Global("tls_version")), s.engine.Global("ssl_ca"))
	if err != nil {
		return err
	}
	s.wire = wire.NewServer(wire.Config{
		Handler: s.engine, Version: sysvar.Version, TLS: cfg.TLS, TempDir: temp, Logger: cfg.Logger,
		MaxSockets: files.sockets, NextID: s.engine.ConnectionIDs(), Budget: s.budget, Key: s.key,
	})
	return s.registerMetrics()
}

func (s *Server) openStore(files fileShares, unguarded bool) error {
	cfg := &s.cfg
	store := txn.Config{
		LockPrefix: catalog.IndexPrefixLength, Transient: catalog.TemporarySpan(), Budget: s.budget,
		Dir: cfg.Dir, InMemory: cfg.Dir == "", CacheSize: cfg.CacheSize, Logger: cfg.Logger, MaxOpenFiles: files.tables,
		TotalSizeLimit: cfg.TxnTotalSizeLimit, EntrySizeLimit: cfg.TxnEntrySizeLimit, EntryCountLimit: cfg.TxnEntryCountLimit,
	}
	if s.metrics != nil {
		store.Observer = s.metrics
	}
	if cfg.cluster != "" {
		return s.joinCluster(store, unguarded)
	}
	if cfg.original != nil {
		store.CopyOf = cfg.original.store.(*txn.Embedded)
	}
	if cfg.adjustStore != nil {
		cfg.adjustStore(&store)
	}
	embedded, err := txn.Open(store)
	if err == nil {
		s.store = embedded
	}
	return err
}

func (s *Server) joinCluster(store txn.Config, unguarded bool) error {
	if s.cfg.Dir != "" || s.cfg.original != nil {
		return errors.New("a server on a cluster has no data directory, and cannot be cloned")
	}
	cluster, err := txn.OpenCluster(context.Background(), s.cfg.cluster, store)
	if err != nil {
		return err
	}
	s.store = cluster
	empty, err := txn.Survey(context.Background(), cluster)
	if empty && unguarded && err == nil {
		return errNeedsRootPassword
	}
	return err
}

func (s *Server) startEngine(temp string) (err error) {
	cfg := &s.cfg
	host, port, _ := net.SplitHostPort(s.addr)
	variables := map[string]string{"datadir": cfg.Dir, "tmpdir": temp, "socket": cfg.Socket, "bind_address": host,
		"port": "0" + port}
	variables["system_time_zone"], _ = time.Now().Zone()
	variables["hostname"], _ = os.Hostname()
	variables["skip_networking"] = strconv.FormatBool(s.addr == "")
	variables["allow_empty_password"] = strconv.FormatBool(cfg.AllowEmptyPassword)
	maps.Copy(variables, cfg.Variables)
	s.engine, err = executor.Start(context.Background(), executor.Config{
		Budget: s.budget,
		Store:  s.store, Variables: variables, RootPassword: cfg.RootPassword, TempDirectory: temp, Log: cfg.Logger,
		Metrics: s.metrics, DataDirectory: cfg.Dir, PublicKey: s.publicKey,
		Shutdown: func() { go s.Close() }, //nolint:errcheck // later calls of Close return the same error
	})
	if err != nil {
		return err
	}
	if cfg.original != nil {
		if err := s.engine.FollowCounters(cfg.original.engine); err != nil {
			return err
		}
		cfg.original = nil
	}
	if cfg.InitSQL != "" {
		if err := s.engine.RunScript(cfg.InitSQL); err != nil {
			return fmt.Errorf("running the initial SQL: %w", err)
		}
		cfg.InitSQL = ""
	}
	return nil
}

func (s *Server) registerMetrics() error {
	if s.metrics == nil {
		return nil
	}
	if err := s.cfg.Metrics.Register(s.metrics); err != nil {
		s.metrics = nil // unregistering them would remove those that they clash with
		return fmt.Errorf("registering the metrics: %w", err)
	}
	return nil
}

// Clone starts an independent server, in memory, with a copy of all that s has committed:
// schema, rows, accounts and global variables. It takes time in proportion to the data,
// and s may be in use meanwhile. If s listens on TCP, the clone does so on a free port
// of loopback. It does not run InitSQL again, keeps no metrics, and does not start a replica.
func (s *Server) Clone() (*Server, error) {
	s.lifetime.RLock()
	defer s.lifetime.RUnlock()
	if s.closed {
		return nil, errClosed
	}
	cfg := s.cfg
	cfg.original, cfg.Dir, cfg.Socket, cfg.Metrics = s, "", "", nil
	cfg.MoreAddrs = nil
	cfg.Variables = map[string]string{}
	maps.Copy(cfg.Variables, s.cfg.Variables)
	cfg.Variables["skip_replica_start"] = "ON"
	if cfg.Addr != "" {
		cfg.Addr = "127.0.0.1:0"
	}
	return Start(cfg)
}
