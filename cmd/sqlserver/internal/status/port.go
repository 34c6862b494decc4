// Package status serves the status port: health, metrics, profiles and one read-only page.
//
// The page is a client like any other: it logs in with the visitor's name and password,
// and reads the system tables. Only its plots come from the metrics.
package status

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/net/netutil"

	"github.com/percolite/percolite"
)

const (
	// maxSockets keeps the port within the file descriptors that the server leaves for it.
	maxSockets = 32
	// patience is how long a client may take to send a request, or sit idle between two.
	patience = 5 * time.Second
	// writeTime bounds a response. A profile extends it by its own duration.
	writeTime = 30 * time.Second
)

// A Port is an HTTP listener for one server.
type Port struct {
	listener net.Listener
	log      *slog.Logger
	registry *prometheus.Registry
	history  history
	server   *percolite.Server
	http     http.Server
	closed   chan struct{}
	running  sync.WaitGroup
}

// Listen binds the address. Requests wait until Serve is called.
func Listen(address string, log *slog.Logger) (*Port, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	return &Port{listener: netutil.LimitListener(listener, maxSockets), log: log, registry: prometheus.NewRegistry(),
		closed: make(chan struct{})}, nil
}

// Addr returns the address that was bound.
func (p *Port) Addr() string { return p.listener.Addr().String() }

// Registry is where the server must register its metrics.
func (p *Port) Registry() prometheus.Registerer { return p.registry }

// Serve answers requests in the background until Close. The server is unhealthy once serving ends.
func (p *Port) Serve(serving context.Context, server *percolite.Server) {
	p.server = server
	p.http = http.Server{
		Handler: p.routes(serving), ErrorLog: slog.NewLogLogger(p.log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: patience, IdleTimeout: patience, WriteTimeout: writeTime, MaxHeaderBytes: 64 << 10,
	}
	p.running.Go(func() { p.history.follow(p.registry, p.closed) })
	p.running.Go(func() {
		if err := p.http.Serve(p.listener); !errors.Is(err, http.ErrServerClosed) {
			p.log.Error("the status port has stopped", "error", err)
		}
	})
}

func (p *Port) routes(serving context.Context) http.Handler {
	process := prometheus.NewRegistry()
	process.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(prometheus.Gatherers{p.registry, process}, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		if serving.Err() != nil {
			http.Error(w, "shutting down", http.StatusServiceUnavailable)
			return
		}
		if p.server.Health() != nil {
			// The cause names files, and this page has no login.
			http.Error(w, "the store has a fault: see the log", http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "ok\n")
	})
	mux.Handle("GET /{$}", p.authenticated(p.servePage))
	for name, profile := range map[string]http.HandlerFunc{
		"": pprof.Index, "cmdline": pprof.Cmdline, "profile": pprof.Profile, "symbol": pprof.Symbol, "trace": pprof.Trace,
	} {
		mux.Handle("/debug/pprof/"+name, p.authenticated(func(w http.ResponseWriter, r *http.Request, _ *sql.DB) {
			profile(w, r)
		}))
	}
	return mux
}

// Close drops the listener and every connection.
func (p *Port) Close() {
	close(p.closed)
	_ = p.http.Close()     // nothing is lost with a request cut short
	_ = p.listener.Close() // in case Serve never had it
	p.running.Wait()
}
