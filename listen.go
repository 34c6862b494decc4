package percolite

import (
	"cmp"
	"errors"
	"net"

	"github.com/percolite/percolite/sql/wire"
)

var errNeedsRootPassword = errors.New("refusing to listen beyond loopback while root has no password: " +
	"set MYSQL_ROOT_PASSWORD on the first start, " +
	"or start on loopback and run ALTER USER root@localhost IDENTIFIED BY '...'")

// listen binds the addresses. It reports whether other machines can reach one.
func (s *Server) listen() (public bool, err error) {
	cfg := &s.cfg
	for _, addr := range append([]string{cfg.Addr}, cfg.MoreAddrs...) {
		if addr == "" {
			continue
		}
		listener, err := net.Listen("tcp", addr)
		if err != nil {
			return false, err
		}
		s.listeners, s.addr = append(s.listeners, listener), cmp.Or(s.addr, listener.Addr().String())
		public = public || !listener.Addr().(*net.TCPAddr).IP.IsLoopback()
	}
	if cfg.Socket != "" {
		listener, err := wire.ListenUnix(cfg.Socket)
		if err != nil {
			return false, err
		}
		s.listeners = append(s.listeners, listener)
	}
	return public, nil
}

// Addr returns the TCP address that the server listens on, or "".
func (s *Server) Addr() string { return s.addr }
