package account

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/txn"
)

// An account is stored as JSON under 'a', its user, a zero byte and its host.
// The key 'a' alone marks a store whose first accounts have been made.
var initializedKey = []byte{catalog.KeyspaceAccounts}

func keyOf(n Name) []byte { return fmt.Appendf(nil, "%s%s\x00%s", initializedKey, n.User, n.Host) }

// The accounts are a subject, so a change returns once every server has it.
const subject = "accounts"

// A Registry holds the accounts.
type Registry struct {
	Usage Usage

	store     txn.Store
	globals   *sysvar.Globals
	current   atomic.Pointer[accounts]
	mandatory atomic.Pointer[roleList]
}

type accounts map[Name]*Account

// Open loads the accounts. A new store gets root@localhost and, if there is a
// password to give them, root@% too.
func Open(ctx context.Context, store txn.Store, globals *sysvar.Globals, rootPassword string) (*Registry, error) {
	r := &Registry{store: store, globals: globals}
	err := store.Follow(ctx, subject, func(ctx context.Context) error { return r.publish(ctx, accounts.load) })
	if err != nil || len(*r.current.Load()) > 0 {
		return r, err
	}
	return r, store.Change(ctx, subject, func() error {
		return r.publish(ctx, func(all accounts, t txn.Txn) error {
			initialized, err := t.Get(initializedKey, txn.Read{})
			switch {
			case err != nil:
				return err
			case initialized != nil:
				return all.load(t)
			}
			return all.initialize(t, rootPassword)
		})
	})
}

// publish makes current the accounts that fill finds or makes, in a transaction.
func (r *Registry) publish(ctx context.Context, fill func(accounts, txn.Txn) error) error {
	all := accounts{}
	err := txn.Transact(ctx, r.store, func(t txn.Txn) error { return fill(all, t) })
	if err == nil {
		r.current.Store(&all)
	}
	return err
}

func (all accounts) load(t txn.Txn) error {
	stored, err := t.Scan(txn.Span{Start: keyOf(Name{}), End: []byte{catalog.KeyspaceAccounts + 1}}, false, txn.Read{})
	if err != nil {
		return err
	}
	defer stored.Close()
	for stored.Next() {
		a := &Account{}
		if err := catalog.DecodeRecord(stored.Value(), a); err != nil {
			return fmt.Errorf("account %q: %w", stored.Key()[1:], err)
		}
		// An account of format 1 that had every privilege also has those that have come since.
		if a.Password.Changed.IsZero() && a.at(Level{})|GrantOption == firstPrivileges {
			a.Grants[0].Privileges |= AllPrivileges &^ firstPrivileges
		}
		all[a.Name] = a
	}
	return stored.Err()
}

func (all accounts) initialize(t txn.Txn, password string) error {
	root := Administrator()
	if err := root.setPassword(password); err != nil {
		return err
	}
	all[root.Name] = root
	if password != "" {
		remote := *root
		remote.Host = "%"
		all[remote.Name] = &remote
	}
	if err := t.Put(initializedKey, []byte{1}); err != nil {
		return err
	}
	return all.saveChanges(t, nil)
}

func (all accounts) saveChanges(t txn.Txn, before accounts) error {
	for name := range before {
		if all[name] == nil {
			if err := t.Delete(keyOf(name)); err != nil {
				return err
			}
		}
	}
	for name, a := range all {
		if before[name] == a {
			continue
		}
		stored, err := json.Marshal(a)
		if err == nil {
			err = t.Put(keyOf(name), stored)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// edit lets change replace entries in a copy of the accounts, then stores and publishes all or none of that.
func (r *Registry) edit(ctx context.Context, change func(accounts) error) error {
	return r.store.Change(ctx, subject, func() error {
		return r.publish(ctx, func(after accounts, t txn.Txn) error {
			before := *r.current.Load()
			maps.Copy(after, before)
			if err := change(after); err != nil {
				return err
			}
			if err := after.saveChanges(t, before); err != nil {
				return err
			}
			return txn.Announce(ctx, t)
		})
	})
}

// Find returns the account of this name, or nil.
func (r *Registry) Find(name Name) *Account { return (*r.current.Load())[name] }

// All lists the accounts by host and user.
func (r *Registry) All() []*Account {
	return slices.SortedFunc(maps.Values(*r.current.Load()), func(a, b *Account) int {
		return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.User, b.User))
	})
}

// Match returns the account that user has when connecting from host, or nil. An anonymous
// account matches any user, and as in MySQL the more specific host comes before the name.
func (r *Registry) Match(user, host string) (best *Account) {
	for name, a := range *r.current.Load() {
		if name.User != user && name.User != "" || !matchesHost(name.Host, host) {
			continue
		}
		if best == nil || cmp.Or(cmp.Compare(specificity(a.Host), specificity(best.Host)),
			cmp.Compare(a.User, best.User), cmp.Compare(a.Host, best.Host)) > 0 {
			best = a
		}
	}
	return best
}

// DecoyPlugin returns the plugin that an unknown user is asked for. It is that of some
// account, and the same each time, so that the question does not tell who exists.
func (r *Registry) DecoyPlugin(user string) string {
	plugin, best := defaultPlugin, uint64(0)
	for name, a := range *r.current.Load() {
		if rank := maphash.Comparable(decoySeed, [...]string{user, name.User, name.Host}); rank >= best {
			plugin, best = a.Plugin, rank
		}
	}
	return plugin
}

var decoySeed = maphash.MakeSeed()

// A Cursor finds one account, with the privileges of its active roles, quickly for as long as no account changes.
type Cursor struct {
	in      *accounts
	account *Account
	// roles are chosen at the first use, unless SetRoles has come before.
	roles  []Name
	chosen bool
}

// Current returns the account as it is now. One that was dropped has no privileges.
func (c *Cursor) Current(r *Registry, name Name) *Account {
	if all := r.current.Load(); all != c.in {
		a := cmp.Or((*all)[name], &Account{Name: name})
		if !c.chosen {
			c.SetRoles(r.initialRoles(a))
		}
		if (*all)[name] != nil {
			a = r.Using(a, c.roles)
		}
		c.in, c.account = all, a
	}
	return c.account
}

// SetRoles makes other roles the active ones.
func (c *Cursor) SetRoles(roles []Name) { *c = Cursor{roles: roles, chosen: true} }
