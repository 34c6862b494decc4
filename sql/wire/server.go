package wire

import (
	"context"
	"crypto/rsa"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-mysql-org/go-mysql/server"

	"github.com/percolite/percolite/txn/budget"
)

const (
	// acceptPause is how long Serve waits after a failure that may pass, such as having no free descriptor.
	acceptPause = 50 * time.Millisecond
	// abortGrace is how long Shutdown waits for statements that it has aborted.
	abortGrace = 10 * time.Second
)

// A Config describes a server.
type Config struct {
	Handler Handler
	// Version is the version string of the greeting.
	Version string
	// TLS is nil for a server that offers none.
	TLS *tls.Config
	// Key, unless nil, returns the RSA key for passwords that are sent without TLS. Otherwise one is made.
	Key func() (*rsa.PrivateKey, error)
	// TempDir holds the rows of large cursors. If it is empty, the system's is used.
	TempDir string
	// MaxSockets, unless zero, bounds the connections that Serve accepts, logged in or not.
	MaxSockets int
	// Budget, unless nil, is charged for large packets, long data and cursors.
	Budget *budget.Budget
	// NextID, unless nil, numbers the connections in place of a count from 1.
	NextID func() uint32
	// Logger may be nil.
	Logger *slog.Logger
}

// A Server serves the connections of any number of listeners. It is safe for concurrent use.
type Server struct {
	config     Config
	handshaker *server.Server
	verifier   *verifier
	// logins counts the handshakes in progress.
	logins atomic.Int32
	// heldByCursors is the memory charged to open cursors.
	heldByCursors atomic.Int64
	// buffers holds the *[]byte of responses, so that an idle connection has none.
	buffers sync.Pool
	closing atomic.Bool
	// spareCores is set while the connections at work, and their clients if those are here, leave a core idle.
	spareCores atomic.Bool

	mu        sync.Mutex
	listeners map[net.Listener]struct{}
	conns     map[*conn]struct{}
	// stopWatch is closed when the last connection ends. It is nil while there is none.
	stopWatch chan struct{}
	// running counts the connections and the watchdog.
	running sync.WaitGroup
}

// NewServer makes a server. It starts no goroutine.
func NewServer(config Config) *Server {
	if config.NextID == nil {
		var last atomic.Uint32
		config.NextID = func() uint32 { return last.Add(1) }
	}
	if config.Logger == nil {
		config.Logger = slog.New(slog.DiscardHandler)
	}
	if config.Key == nil {
		config.Key = sync.OnceValues(temporaryKey)
	}
	s := &Server{
		config:     config,
		handshaker: newHandshaker(config.Version),
		verifier:   newVerifier(config.Key),
		listeners:  map[net.Listener]struct{}{},
		conns:      map[*conn]struct{}{},
	}
	s.countActive(1)
	s.buffers.New = func() any { return new(make([]byte, 0, outputBufferSize)) }
	return s
}

// Serve accepts connections until Shutdown, when it returns nil. It closes the listener.
func (s *Server) Serve(listener net.Listener) error {
	s.mu.Lock()
	s.listeners[listener] = struct{}{}
	s.mu.Unlock()
	defer func() { _ = listener.Close() }()
	for !s.closing.Load() {
		socket, err := listener.Accept()
		switch {
		case err == nil && s.turnAway(socket):
		case err == nil:
			if c := s.register(socket); c != nil {
				go c.serve()
			}
		case s.closing.Load():
		case errors.Is(err, net.ErrClosed):
			return err
		default:
			s.config.Logger.Warn("cannot accept a connection", "error", err)
			time.Sleep(acceptPause)
		}
	}
	return nil
}

// ServeConn serves one connection, such as the end of a pipe, and returns when it is closed.
func (s *Server) ServeConn(socket net.Conn) {
	if c := s.register(socket); c != nil {
		c.serve()
	}
}

// register returns nil, having closed the socket, if the server is shutting down.
func (s *Server) register(socket net.Conn) *conn {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing.Load() {
		_ = socket.Close()
		return nil
	}
	c := newConn(s, socket)
	s.conns[c] = struct{}{}
	s.running.Add(1)
	if s.stopWatch == nil {
		stop := make(chan struct{})
		s.stopWatch = stop
		s.running.Go(func() { s.watch(stop) })
	}
	return c
}

func (s *Server) unregister(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.conns, c)
	if len(s.conns) == 0 {
		close(s.stopWatch)
		s.stopWatch = nil
	}
	s.running.Done()
}

// connections appends the open connections to list.
func (s *Server) connections(list []*conn) []*conn {
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := range s.conns {
		list = append(list, c)
	}
	return list
}

// Shutdown closes the listeners and idle connections, lets running statements
// finish until ctx ends, aborts the rest, and waits for every session to close.
// It fails only if a statement outlasts its abort by ten seconds.
func (s *Server) Shutdown(ctx context.Context) error {
	s.mu.Lock()
	s.closing.Store(true)
	for listener := range s.listeners {
		_ = listener.Close()
	}
	s.mu.Unlock()
	for _, c := range s.connections(nil) {
		c.interruptRead()
	}
	done := make(chan struct{})
	go func() {
		s.running.Wait()
		close(done)
	}()
	select {
	case <-done:
		return nil
	case <-ctx.Done():
	}
	for _, c := range s.connections(nil) {
		c.disconnect()
	}
	select {
	case <-done:
		return nil
	case <-time.After(abortGrace):
		return errors.New("wire: a statement is still running after it was aborted")
	}
}
