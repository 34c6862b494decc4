// Package percolite runs a MySQL 8.4-compatible database inside a Go program.
//
// It is the only package of this module that other programs may import.
package percolite

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"sync"
	"time"

	"github.com/percolite/percolite/executor"
	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/sql/wire"
	"github.com/percolite/percolite/txn"
)

// drainTime is how long Close lets running statements finish.
const drainTime = 5 * time.Second

// Config describes a server. The zero Config is one in memory that listens nowhere.
type Config struct {
	// Dir is the data directory, which is made if need be. If it is empty, the data lives in memory.
	Dir string
	// Addr is the TCP address to listen on, if any. Port 0 picks a free port.
	Addr string
	// Socket is the path of a Unix socket to listen on, if any.
	Socket string
	// TLS replaces the self-signed certificate that the server makes for itself.
	TLS *tls.Config
	// RootPassword is given to root if the data is new. Without one, root can
	// log in only from this machine, and Addr must be on loopback.
	RootPassword string
	// InitSQL is run with every privilege at each start, before any connection is accepted.
	InitSQL string
	// Variables are global system variables for this run, by name.
	Variables map[string]string
	// CacheSize is the bytes of memory for caching data. Zero chooses by the machine's memory.
	CacheSize int64
	// These bound one transaction's writes. Zero means 1 GiB, 64 MiB and no bound.
	TxnTotalSizeLimit, TxnEntrySizeLimit, TxnEntryCountLimit int64
	// Logger receives the server's log. If it is nil, nothing is logged.
	Logger *slog.Logger
}

// A Server is a running database. It is safe for concurrent use.
type Server struct {
	listeners []net.Listener
	addr      string
	store     *txn.Embedded
	engine    *executor.Engine
	wire      *wire.Server
	serving   sync.WaitGroup

	closing  sync.Once
	closeErr error
	done     chan struct{}
}

// Start opens the data and begins to accept connections.
func Start(cfg Config) (*Server, error) {
	if cfg.Logger == nil {
		cfg.Logger = slog.New(slog.DiscardHandler)
	}
	s := &Server{done: make(chan struct{})}
	if err := s.start(&cfg); err != nil {
		_ = s.Close() // the first error is the one to report
		return nil, err
	}
	for _, listener := range s.listeners {
		s.serving.Go(func() {
			if err := s.wire.Serve(listener); err != nil {
				cfg.Logger.Error("no longer accepting connections", "address", listener.Addr(), "error", err)
			}
		})
	}
	return s, nil
}

// start listens first, so that a refusal to serve leaves a new directory unmade.
func (s *Server) start(cfg *Config) error {
	public, err := s.listen(cfg)
	if err != nil {
		return err
	}
	if public && cfg.RootPassword == "" && cfg.InitSQL == "" && isNew(cfg.Dir) {
		return errNeedsRootPassword
	}
	if err := s.open(cfg); err != nil {
		return err
	}
	if public && !s.engine.RootHasPassword() {
		return errNeedsRootPassword
	}
	return nil
}

func (s *Server) open(cfg *Config) (err error) {
	s.store, err = txn.Open(txn.Config{
		Dir: cfg.Dir, InMemory: cfg.Dir == "", CacheSize: cfg.CacheSize, Logger: cfg.Logger,
		TotalSizeLimit: cfg.TxnTotalSizeLimit, EntrySizeLimit: cfg.TxnEntrySizeLimit, EntryCountLimit: cfg.TxnEntryCountLimit,
	})
	if err != nil {
		return err
	}
	temp, err := tempDirectory(cfg.Dir)
	if err != nil {
		return err
	}
	host, port, _ := net.SplitHostPort(s.addr)
	variables := map[string]string{"datadir": cfg.Dir, "tmpdir": temp, "socket": cfg.Socket, "bind_address": host, "port": "0" + port}
	variables["system_time_zone"], _ = time.Now().Zone()
	maps.Copy(variables, cfg.Variables)
	s.engine, err = executor.Start(context.Background(), executor.Config{
		Store: s.store, Variables: variables, RootPassword: cfg.RootPassword, TempDirectory: temp, Log: cfg.Logger,
		Shutdown: func() { go s.Close() }, //nolint:errcheck // later calls of Close return the same error
	})
	if err != nil {
		return err
	}
	if cfg.InitSQL != "" {
		if err := s.engine.RunScript(cfg.InitSQL); err != nil {
			return fmt.Errorf("running the initial SQL: %w", err)
		}
	}
	if cfg.TLS == nil {
		if cfg.TLS, err = ownTLS(cfg.Dir); err != nil {
			return fmt.Errorf("loading the TLS certificate: %w", err)
		}
	}
	s.wire = wire.NewServer(wire.Config{Handler: s.engine, Version: sysvar.Version, TLS: cfg.TLS, TempDir: temp, Logger: cfg.Logger})
	return nil
}

// Done is closed once the server has stopped, by Close or by the SHUTDOWN statement.
func (s *Server) Done() <-chan struct{} { return s.done }

// Close lets running statements finish for a few seconds, rolls back open
// transactions, and closes the data. It may be called more than once.
func (s *Server) Close() error {
	s.closing.Do(func() {
		defer close(s.done)
		s.closeErr = s.stop()
	})
	return s.closeErr
}

func (s *Server) stop() (err error) {
	if s.wire != nil {
		ctx, cancel := context.WithTimeout(context.Background(), drainTime)
		defer cancel()
		_ = s.wire.Shutdown(ctx) // statements that outlast the drain are aborted, which loses nothing acknowledged
	}
	for _, listener := range s.listeners {
		_ = listener.Close() // Serve has closed those that it was given
	}
	s.serving.Wait()
	if s.engine != nil {
		err = s.engine.Close()
	}
	if s.store != nil {
		err = errors.Join(err, s.store.Close())
	}
	return err
}
