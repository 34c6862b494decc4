package account

import (
	"crypto/rand"
	"time"

	"github.com/percolite/percolite/txn"
)

// A Past is the accounts as they were at one moment. Reading that moment needs the privilege
// both then and now, so that a grant does not reveal what was erased before it.
//
// The zero Past is a moment whose accounts are unknown, as one before a migration is.
// Only privileges on the whole server reach it.
type Past struct{ accounts accounts }

// LoadPast reads the accounts in t's snapshot.
func LoadPast(t txn.Txn) (*Past, error) {
	p := &Past{accounts{}}
	return p, p.accounts.load(t)
}

// Limit returns a with only those privileges on databases and tables that it also had then.
// A nil Past is the present, and limits nothing.
func (p *Past) Limit(a *Account) *Account {
	if p == nil {
		return a
	}
	limited := *a
	limited.then = p.find(a)
	return &limited
}

// find follows a renamed account, and never takes one for an earlier holder of its name.
func (p *Past) find(a *Account) *Account {
	if len(p.accounts) == 0 {
		return &Account{Grants: []Grant{{Privileges: a.On("", "")}}}
	}
	for _, then := range p.accounts {
		if then.identity() == a.identity() {
			return p.accounts.activate(then, a.active, a.mandatory)
		}
	}
	return &Account{}
}

// identity is the same throughout an account's life, and differs from that of any account made later.
func (a *Account) identity() string {
	if a.ID == "" {
		return a.quoted()
	}
	return a.ID
}

func newAccount(name Name) *Account {
	return &Account{Name: name, ID: rand.Text(), Plugin: defaultPlugin, Password: Password{Changed: time.Now()}}
}

// WithoutPast returns a with its privileges on the server alone, for a moment that could not be read.
func (a *Account) WithoutPast() *Account {
	limited := *a
	limited.then = &Account{}
	return &limited
}
