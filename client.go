package percolite

import (
	"context"
	"crypto/rand"
	"database/sql"
	"database/sql/driver"
	"net"
	"sync"

	"github.com/go-sql-driver/mysql"
)

// A client is what DB and DSN have set up, for Close to take down.
type client struct {
	mu sync.Mutex
	db *sql.DB
	// network is the name under which the driver knows how to reach this server in process.
	network string
	closed  bool
}

// DB returns a pool of connections as root to the database test, which reach the server
// with no socket and scan dates into [time.Time]. Each call returns the same pool, and
// closing the server closes it.
func (s *Server) DB() *sql.DB {
	c := &s.client
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.db == nil {
		c.db = sql.OpenDB(s.Connector())
		if c.closed {
			_ = c.db.Close() // it has no connections to fail on
		}
	}
	return c.db
}

// Connector makes connections like those of DB, for [sql.OpenDB] or a driver that wraps another.
// The caller closes any pool that it opens with it.
func (s *Server) Connector() driver.Connector {
	cfg := s.driverConfig()
	// On what it takes for a Unix socket, the driver sends a password without first asking for a key.
	cfg.Net, cfg.Logger = "unix", &mysql.NopLogger{}
	cfg.DialFunc = func(ctx context.Context, _, addr string) (net.Conn, error) { return s.dial(ctx, addr) }
	connector, _ := mysql.NewConnector(cfg) // it refuses only options that are not set here
	return connector
}

// DSN returns a data source name with the settings of DB, for sql.Open("mysql", ...) with
// github.com/go-sql-driver/mysql. More can be appended, as in "&multiStatements=true".
// If the server listens nowhere, the name works only in this process.
func (s *Server) DSN() string {
	cfg := s.driverConfig()
	switch {
	case s.addr != "":
		cfg.Net, cfg.Addr = "tcp", s.addr
	case s.cfg.Socket != "":
		cfg.Net, cfg.Addr = "unix", s.cfg.Socket
	default:
		cfg.Net, cfg.Addr = s.registerNetwork(), "in-process"
	}
	return cfg.FormatDSN()
}

func (s *Server) driverConfig() *mysql.Config {
	cfg := mysql.NewConfig()
	cfg.User, cfg.Passwd, cfg.DBName, cfg.ParseTime = "root", s.cfg.RootPassword, "test", true
	return cfg
}

func (s *Server) registerNetwork() string {
	c := &s.client
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.network == "" {
		c.network = "percolite-" + rand.Text()
		if !c.closed {
			mysql.RegisterDialContext(c.network, s.dial)
		}
	}
	return c.network
}

func (s *Server) dial(context.Context, string) (net.Conn, error) {
	c := &s.client
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, errClosed
	}
	near, far := net.Pipe()
	s.serving.Go(func() { s.ServeConn(far) })
	return near, nil
}

// ServeConn speaks the MySQL protocol on a connection that the caller has made or accepted,
// and returns when that is closed. If its RemoteAddr is a [net.TCPAddr], accounts are
// matched against that address. Any other is trusted as a Unix socket is, as localhost.
func (s *Server) ServeConn(conn net.Conn) { s.wire.ServeConn(conn) }

func (c *client) close() {
	c.mu.Lock()
	c.closed = true
	db, network := c.db, c.network
	c.mu.Unlock()
	if db != nil {
		_ = db.Close() // the server has closed the other end of each connection
	}
	if network != "" {
		mysql.DeregisterDialContext(network)
	}
}
