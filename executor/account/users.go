package account

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/auth"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
)

var (
	errNoSuchAccount   = sqlerr.Define(1133, "42000", "Can't find any matching row in the user table")
	errOperationFailed = sqlerr.Define(1396, "HY000", "Operation %s failed for %s")
	errNoSuchID        = sqlerr.Define(3162, "HY000", "Authorization ID %s does not exist.")
	errIDExists        = sqlerr.Define(3163, "HY000", "Authorization ID %s already exists.")
	errRenamesRole     = sqlerr.Define(3532, "HY000", "Renaming of a role identifier is forbidden")
)

// An Actor is the connection that runs a statement.
type Actor struct {
	// Plugin, unless empty, is that of a new account that names none.
	Plugin   string
	Name     Name
	Accounts *Registry
	Schema   *catalog.Schema
	// Database is the selected one, or empty.
	Database    string
	Diagnostics *sqlerr.Diagnostics
	// FindTable fails if a table does not exist.
	FindTable func(database, name string) (*catalog.Table, error)
	// Generated lists the random passwords that the last Edit made.
	Generated []GeneratedPassword
}

// NameOf resolves an account as a statement names it.
func (actor *Actor) NameOf(id *auth.UserIdentity) Name {
	if id == nil || id.CurrentUser {
		return actor.Name
	}
	return Name{id.Username, strings.ToLower(id.Hostname)}
}

func (actor *Actor) namesOf(ids []*auth.UserIdentity) (names []Name) {
	for _, id := range ids {
		names = append(names, actor.NameOf(id))
	}
	return names
}

// Edit makes the changes of one statement, whose requirements were checked, or none of them.
func (r *Registry) Edit(ctx context.Context, actor *Actor, change func(Editor) error) error {
	return r.edit(ctx, func(all accounts) error {
		actor.Generated = nil
		return change(Editor{actor, all})
	})
}

// An Editor makes one statement's changes in a copy of the accounts.
type Editor struct {
	*Actor
	all accounts
}

// change replaces an account that exists with a copy whose fields may be set, and whose lists modified.
func (e Editor) change(name Name) *Account {
	a := *e.all[name]
	a.Grants, a.Roles, a.DefaultRoles = slices.Clone(a.Grants), slices.Clone(a.Roles), slices.Clone(a.DefaultRoles)
	if a.Password.Changed.IsZero() {
		a.Password.Changed = time.Now()
	}
	e.all[name] = &a
	return &a
}

// create makes an account. If it exists, that is a note under IF NOT EXISTS and otherwise an error, and the result nil.
func (e Editor) create(name Name, operation string, lenient bool) (*Account, error) {
	switch {
	case e.all[name] == nil:
		e.all[name] = newAccount(name)
		e.all[name].Plugin = cmp.Or(e.Plugin, defaultPlugin)
		return e.all[name], nil
	case lenient:
		e.Diagnostics.Note(errIDExists.New(name))
		return nil, nil
	}
	return nil, errOperationFailed.New(operation, name)
}

// CreateUser is CREATE USER.
func (e Editor) CreateUser(n *parse.CreateUser) error {
	roles := e.namesOf(n.DefaultRoles)
	for _, role := range roles {
		if e.all[role] == nil {
			return errNoSuchID.New(role.quoted())
		}
	}
	for _, spec := range n.Users {
		a, err := e.create(e.NameOf(spec.User), "CREATE USER", n.IfNotExists)
		if a != nil {
			for _, role := range roles {
				a.grantRole(role, false)
			}
			a.DefaultRoles = sortedNames(roles)
			err = e.configure(a, spec, &n.Options)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// exists reports whether an account does. If not, that is a note under IF EXISTS and otherwise an error.
func (e Editor) exists(name Name, operation string, lenient bool) (bool, error) {
	switch {
	case e.all[name] != nil:
		return true, nil
	case lenient:
		e.Diagnostics.Note(errNoSuchID.New(name))
		return false, nil
	}
	return false, errOperationFailed.New(operation, name)
}

// AlterUser is ALTER USER.
func (e Editor) AlterUser(n *parse.AlterUser) error {
	for _, spec := range n.Users {
		name := e.NameOf(spec.User)
		exists, err := e.exists(name, "ALTER USER", n.IfExists)
		if exists {
			a := e.change(name)
			err = e.configure(a, spec, &n.Options)
			// A new plugin with no password for it leaves the owner to choose one.
			if spec.Plugin != "" && spec.Password == nil && spec.Hash == nil && !spec.Random && name.User != "" {
				a.Password.Expired = true
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// SetPassword is SET PASSWORD.
func (e Editor) SetPassword(n *parse.SetPassword) error {
	name := e.NameOf(n.User.User)
	if e.all[name] == nil {
		return errNoSuchAccount.New()
	}
	return e.identify(e.change(name), n.User)
}

// DropUser is DROP USER.
func (e Editor) DropUser(n *ast.DropUserStmt) error {
	return e.drop(n.UserList, "DROP USER", n.IfExists)
}

func (e Editor) drop(ids []*auth.UserIdentity, operation string, lenient bool) error {
	for _, name := range e.namesOf(ids) {
		exists, err := e.exists(name, operation, lenient)
		if exists {
			err = e.refuseMandatory(name)
		}
		if err != nil {
			return err
		}
		delete(e.all, name)
		for _, holder := range e.all.holdersOf(name) {
			e.change(holder).revokeRole(name)
		}
	}
	return nil
}

// RenameUser is RENAME USER.
func (e Editor) RenameUser(n *ast.RenameUserStmt) error {
	for _, pair := range n.UserToUsers {
		from, to := e.NameOf(pair.OldUser), e.NameOf(pair.NewUser)
		switch {
		case e.all[from] == nil || e.all[to] != nil:
			return errOperationFailed.New("RENAME USER", from)
		case len(e.all.holdersOf(from)) > 0 || e.refuseMandatory(from) != nil:
			return errRenamesRole.New()
		}
		a := e.change(from)
		a.ID = a.identity()
		delete(e.all, from)
		a.Name, e.all[to] = to, a
	}
	return nil
}
