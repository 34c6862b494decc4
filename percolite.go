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
	"os"
	"path/filepath"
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
	// Listening comes first, so that a taken port leaves the directory untouched.
	err := s.listen(cfg)
	if err == nil {
		err = s.open(cfg)
	}
	if err != nil {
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

func (s *Server) open(cfg Config) (err error) {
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
		Store: s.store, Variables: variables, TempDirectory: temp, Log: cfg.Logger,
		Shutdown: func() { go s.Close() }, //nolint:errcheck // later calls of Close return the same error
	})
	if err != nil {
		return err
	}
	pem, err := wire.NewCertificate()
	if err != nil {
		return err
	}
	certificate, err := tls.X509KeyPair(pem, pem)
	s.wire = wire.NewServer(wire.Config{
		Handler: s.engine, Version: sysvar.Version, Logger: cfg.Logger, TLS: &tls.Config{Certificates: []tls.Certificate{certificate}},
	})
	return err
}

// tempDirectory returns the place for spilled rows, emptied of what a crash left there.
func tempDirectory(dataDirectory string) (string, error) {
	if dataDirectory == "" {
		return os.TempDir(), nil
	}
	temp := filepath.Join(dataDirectory, "tmp")
	if err := os.RemoveAll(temp); err != nil {
		return "", err
	}
	return temp, os.Mkdir(temp, 0o700)
}

func (s *Server) listen(cfg Config) error {
	if cfg.Addr != "" {
		addr, err := net.ResolveTCPAddr("tcp", cfg.Addr)
		if err != nil {
			return err
		}
		if !addr.IP.IsLoopback() {
			return fmt.Errorf("refusing to listen on %s: root has no password, so only loopback is served", cfg.Addr)
		}
		listener, err := net.ListenTCP("tcp", addr)
		if err != nil {
			return err
		}
		s.listeners, s.addr = append(s.listeners, listener), listener.Addr().String()
	}
	if cfg.Socket != "" {
		listener, err := wire.ListenUnix(cfg.Socket)
		if err != nil {
			return err
		}
		s.listeners = append(s.listeners, listener)
	}
	return nil
}

// Addr returns the TCP address that the server listens on, or "".
func (s *Server) Addr() string { return s.addr }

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
