package status

import (
	"context"
	"database/sql"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"

	"github.com/go-sql-driver/mysql"
)

// authenticated lets in an SQL account with PROCESS, and lends next a connection as that account.
func (p *Port) authenticated(next func(http.ResponseWriter, *http.Request, *sql.DB)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		user, password, given := r.BasicAuth()
		if !given {
			challenge(w, "Log in as an SQL account that has the PROCESS privilege.")
			return
		}
		// Any web site can point its own name at this machine, and needs no secret for such an account.
		if password == "" && !isAddressedDirectly(r) {
			challenge(w, "An account without a password must use localhost or an IP address in the URL.")
			return
		}
		db, err := p.connectAs(r, user, password)
		if err == nil {
			defer func() { _ = db.Close() }()
			_, err = db.ExecContext(r.Context(), "SELECT 1 FROM information_schema.gc_status") // which needs PROCESS
		}
		if err != nil {
			refuse(w, err)
			return
		}
		next(w, r, db)
	}
}

func isAddressedDirectly(r *http.Request) bool {
	host := (&url.URL{Host: r.Host}).Hostname()
	return host == "localhost" || net.ParseIP(host) != nil
}

func challenge(w http.ResponseWriter, message string) {
	w.Header().Set("WWW-Authenticate", `Basic realm="Percolite", charset="UTF-8"`)
	http.Error(w, message, http.StatusUnauthorized)
}

func refuse(w http.ResponseWriter, err error) {
	const accessDenied, needsPrivilege, accountLocked, needsTLS = 1045, 1227, 3118, 3159
	var number uint16
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok {
		number = refusal.Number
	}
	switch number {
	case accessDenied, accountLocked:
		challenge(w, err.Error())
	case needsPrivilege, needsTLS:
		http.Error(w, err.Error(), http.StatusForbidden)
	default:
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	}
}

// A visitor is a pipe that the server takes for a TCP connection from the HTTP client, so that every rule of
// login applies.
type visitor struct {
	net.Conn
	address net.Addr
}

func (v visitor) RemoteAddr() net.Addr { return v.address }

func (p *Port) connectAs(r *http.Request, user, password string) (*sql.DB, error) {
	peer, err := netip.ParseAddrPort(r.RemoteAddr)
	if err != nil {
		return nil, err
	}
	cfg := mysql.NewConfig()
	cfg.User, cfg.Passwd, cfg.Logger = user, password, &mysql.NopLogger{}
	cfg.Params = map[string]string{"time_zone": "'+00:00'"}
	cfg.DialFunc = func(context.Context, string, string) (net.Conn, error) {
		near, far := net.Pipe()
		go p.server.ServeConn(visitor{far, net.TCPAddrFromAddrPort(peer)})
		return near, nil
	}
	connector, err := mysql.NewConnector(cfg)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}
