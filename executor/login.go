package executor

import (
	"time"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/wire"
)

var (
	errAccessDenied  = sqlerr.Define(1045, "28000", "Access denied for user '%s'@'%s' (using password: %s)")
	errAccountLocked = sqlerr.Define(3118, "HY000", "Access denied for user '%s'@'%s'. Account is locked.")
	errExpired       = sqlerr.Define(1862, "HY000",
		"Your password has expired. To log in you must change it using a client that supports expired passwords.")
	errInsecure = sqlerr.Define(3159, "HY000",
		"Connections using insecure transport are prohibited while --require_secure_transport=ON.")
)

// Credential implements wire.Handler.
func (e *Engine) Credential(user, host string) (wire.Credential, bool) {
	a := e.server.Accounts.Match(user, host)
	if a == nil {
		return wire.Credential{Plugin: e.server.Accounts.DecoyPlugin(user)}, false
	}
	return wire.Credential{
		Plugin: a.Plugin, Hash: string(a.Hash), OldHash: string(a.Password.OldHash),
		Verdict: func(passed bool) error { return e.server.Accounts.Usage.NoteLogin(a, passed, time.Now()) },
	}, true
}

// LoginTime implements wire.Handler.
func (e *Engine) LoginTime() time.Duration {
	return time.Duration(e.server.Globals.Named("connect_timeout").Uint()) * time.Second
}

// LoginFailed implements wire.Handler.
func (e *Engine) LoginFailed(client wire.Client, err error) {
	e.server.Counters.FailedLogins.Add(1)
	e.server.Log.Debug("login failed", "user", client.User, "host", client.Host, "error", err)
}

// Open implements wire.Handler.
func (e *Engine) Open(client wire.Client) (wire.Session, error) {
	a := e.server.Accounts.Match(client.User, client.Host)
	if err := e.admit(&client, a); err != nil {
		return nil, err
	}
	s, err := e.server.Open(client, a.Name)
	if err != nil {
		return nil, err
	}
	c := e.newConnection(s)
	c.expired = e.server.Accounts.IsExpired(a, time.Now())
	if client.Database != "" {
		err = c.UseDatabase(client.Database)
	}
	if err == nil {
		err = c.greet()
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// admit applies the rules of login that come after the password.
func (e *Engine) admit(client *wire.Client, a *account.Account) error {
	switch {
	case !client.Secure && e.server.Globals.Named("require_secure_transport").Int() != 0:
		return errInsecure.New()
	case a == nil,
		len(a.Hash) == 0 && !client.Local && e.server.Globals.Named("allow_empty_password").Int() == 0:
		return errAccessDenied.New(client.User, client.Host, "NO")
	case !a.AcceptsTransport(client):
		return errAccessDenied.New(client.User, client.Host, "YES")
	case a.Locked:
		return errAccountLocked.New(client.User, client.Host)
	case !client.HandlesExpiry && e.server.Accounts.IsExpired(a, time.Now()) &&
		e.server.Globals.Named("disconnect_on_expired_password").Int() != 0:
		return errExpired.New()
	}
	return nil
}

// RootHasPassword reports whether every account of the user root has one.
func (e *Engine) RootHasPassword() bool {
	for _, a := range e.server.Accounts.All() {
		if a.User == "root" && len(a.Hash) == 0 {
			return false
		}
	}
	return true
}

// Global returns the text of a global variable that is known to exist.
func (e *Engine) Global(name string) string { return e.server.Globals.Named(name).String() }
