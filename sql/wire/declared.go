package wire

import (
	"context"
	"crypto/rsa"
	"crypto/tls"
	"log/slog"
	"net"
)

// A Config describes a server.
type Config struct {
	Handler Handler
	// Version is the version string of the greeting.
	Version string
	// TLS is nil for a server that offers none. Its GetCertificate may make the certificate on first use.
	TLS *tls.Config
	// RSAKey supplies the key under which a client without TLS sends its password.
	// It is called when one is first needed. If it is nil, the server makes a key then.
	RSAKey func() (*rsa.PrivateKey, error)
	// Logger may be nil.
	Logger *slog.Logger
}

// A Server serves the connections of any number of listeners.
type Server struct{}

// NewServer makes a server. It starts no goroutine.
func NewServer(config Config) *Server { panic("declared") }

// Serve accepts connections until Shutdown, when it returns nil. It closes the listener.
func (s *Server) Serve(listener net.Listener) error { panic("declared") }

// ServeConn serves one connection, such as the end of a pipe, and returns when it is closed.
func (s *Server) ServeConn(socket net.Conn) { panic("declared") }

// Shutdown closes the listeners and idle connections, lets running statements
// finish until ctx ends, aborts the rest, and waits for every session to close.
func (s *Server) Shutdown(ctx context.Context) error { panic("declared") }
