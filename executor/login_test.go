package executor

import (
	"testing"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/sql/wire"
)

func TestAccountWithoutAPasswordIsLocalOnly(t *testing.T) {
	e := startEngine(t, embeddedStore)
	open, guarded := &account.Account{}, &account.Account{Hash: []byte("hash")}
	local, remote := &wire.Client{Local: true}, &wire.Client{Secure: true}
	if err := e.admit(remote, open); !errAccessDenied.Matches(err) {
		t.Errorf("from another machine: %v", err)
	}
	if e.admit(local, open) != nil || e.admit(remote, guarded) != nil {
		t.Error("a proper login was refused")
	}
}
