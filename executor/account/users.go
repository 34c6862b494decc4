package account

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/auth"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/wire"
)

// MySQL's limits.
const (
	maxUserName = 32
	maxHostName = 255
)

var (
	errNoSuchAccount   = sqlerr.Define(1133, "42000", "Can't find any matching row in the user table")
	errOperationFailed = sqlerr.Define(1396, "HY000", "Operation %s failed for %s")
	errNameTooLong     = sqlerr.Define(1470, "HY000", "String '%.70s' is too long for %s (should be no longer than %d)")
	errBadHash         = sqlerr.Define(1827, "HY000", "The password hash doesn't have the expected format.")
	errNoSuchID        = sqlerr.Define(3162, "HY000", "Authorization ID %s does not exist.")
	errIDExists        = sqlerr.Define(3163, "HY000", "Authorization ID %s already exists.")
)

// An Actor is the connection that runs a statement.
type Actor struct {
	Name     Name
	Accounts *Registry
	Schema   *catalog.Schema
	// Database is the selected one, or empty.
	Database    string
	Diagnostics *sqlerr.Diagnostics
	// CheckTable fails if a table does not exist.
	CheckTable func(database, name string) error
}

// NameOf resolves an account as a statement names it.
func (actor *Actor) NameOf(id *auth.UserIdentity) Name {
	if id == nil || id.CurrentUser {
		return actor.Name
	}
	if id.Hostname == "" {
		return Name{id.Username, "%"}
	}
	return Name{id.Username, strings.ToLower(id.Hostname)}
}

// Edit makes the changes of one statement, whose requirements were checked, or none of them.
func (r *Registry) Edit(ctx context.Context, actor *Actor, change func(Editor) error) error {
	return r.edit(ctx, func(all accounts) error { return change(Editor{actor, all}) })
}

// An Editor makes one statement's changes in a copy of the accounts.
type Editor struct {
	*Actor
	all accounts
}

// change replaces an account that exists with a copy that may be modified.
func (e Editor) change(name Name) *Account {
	a := *e.all[name]
	a.Grants = slices.Clone(a.Grants)
	e.all[name] = &a
	return &a
}

func checkName(n Name) error {
	switch {
	case n.User == "":
		return sqlerr.Unsupported("anonymous accounts")
	case utf8.RuneCountInString(n.User) > maxUserName || strings.Contains(n.User, "\x00") || !utf8.ValidString(n.User):
		return errNameTooLong.New(n.User, "user name", maxUserName)
	case len(n.Host) > maxHostName || !utf8.ValidString(n.Host):
		return errNameTooLong.New(n.Host, "host name", maxHostName)
	}
	return nil
}

// CreateUser is CREATE USER.
func (e Editor) CreateUser(n *ast.CreateUserStmt) error {
	options := userOptions{
		n.AuthTokenOrTLSOptions, n.ResourceOptions, n.PasswordOrLockOptions, n.CommentOrAttributeOption != nil ||
			n.ResourceGroupNameOption != nil,
	}
	for _, spec := range n.Specs {
		name := e.NameOf(spec.User)
		if err := checkName(name); err != nil {
			return err
		}
		if e.all[name] != nil {
			if !n.IfNotExists {
				return errOperationFailed.New("CREATE USER", name)
			}
			e.Diagnostics.Note(errIDExists.New(name))
			continue
		}
		e.all[name] = newAccount(name)
		if err := e.all[name].configure(spec.AuthOpt, &options); err != nil {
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

func alterOptions(n *ast.AlterUserStmt) *userOptions {
	return &userOptions{
		n.AuthTokenOrTLSOptions, n.ResourceOptions, n.PasswordOrLockOptions, n.CommentOrAttributeOption != nil ||
			n.ResourceGroupNameOption != nil,
	}
}

func specsOf(n *ast.AlterUserStmt) []*ast.UserSpec {
	if n.CurrentAuth != nil {
		return []*ast.UserSpec{{AuthOpt: n.CurrentAuth}}
	}
	return n.Specs
}

// AlterUser is ALTER USER.
func (e Editor) AlterUser(n *ast.AlterUserStmt) error {
	for _, spec := range specsOf(n) {
		name := e.NameOf(spec.User)
		exists, err := e.exists(name, "ALTER USER", n.IfExists)
		if exists {
			err = e.change(name).configure(spec.AuthOpt, alterOptions(n))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// DropUser is DROP USER.
func (e Editor) DropUser(n *ast.DropUserStmt) error {
	for _, id := range n.UserList {
		if _, err := e.exists(e.NameOf(id), "DROP USER", n.IfExists); err != nil {
			return err
		}
		delete(e.all, e.NameOf(id))
	}
	return nil
}

// RenameUser is RENAME USER.
func (e Editor) RenameUser(n *ast.RenameUserStmt) error {
	for _, pair := range n.UserToUsers {
		from, to := e.NameOf(pair.OldUser), e.NameOf(pair.NewUser)
		if err := checkName(to); err != nil {
			return err
		}
		if e.all[from] == nil || e.all[to] != nil {
			return errOperationFailed.New("RENAME USER", from)
		}
		a := e.change(from)
		a.ID = a.identity()
		delete(e.all, from)
		a.Name, e.all[to] = to, a
	}
	return nil
}

type userOptions struct {
	transport []*ast.AuthTokenOrTLSOption
	resources []*ast.ResourceOption
	password  []*ast.PasswordOrLockOption
	others    bool
}

func (o *userOptions) isEmpty() bool {
	return len(o.transport)+len(o.resources)+len(o.password) == 0 && !o.others
}

func (a *Account) configure(identity *ast.AuthOption, o *userOptions) error {
	if o.others || slices.ContainsFunc(o.resources, func(r *ast.ResourceOption) bool { return r.Count != 0 }) {
		return sqlerr.Unsupported("resource limits, comments and attributes of accounts")
	}
	for _, option := range o.transport {
		if option.Type != ast.TlsNone && option.Type != ast.Ssl {
			return sqlerr.Unsupported("client certificates")
		}
		a.RequireTLS = option.Type == ast.Ssl
	}
	for _, option := range o.password {
		switch option.Type {
		case ast.Lock, ast.Unlock:
			a.Locked = option.Type == ast.Lock
		case ast.PasswordExpireDefault, ast.PasswordExpireNever, ast.PasswordHistoryDefault, ast.PasswordReuseDefault,
			ast.PasswordRequireCurrentDefault:
			// These ask for what always holds.
		default:
			return sqlerr.Unsupported("password expiry, history and lockout")
		}
	}
	if identity == nil {
		return nil
	}
	return a.identify(identity)
}

func (a *Account) identify(identity *ast.AuthOption) error {
	if identity.AuthPlugin != "" {
		a.Plugin = strings.ToLower(identity.AuthPlugin)
	}
	switch {
	case a.Plugin != wire.PluginSHA2 && a.Plugin != wire.PluginNative:
		return sqlerr.UnknownPlugin.New(identity.AuthPlugin)
	case !identity.ByHashString:
		return a.setPassword(identity.AuthString)
	case identity.HashString != "" && !wire.ValidHash(a.Plugin, identity.HashString):
		return errBadHash.New()
	}
	a.Hash = []byte(identity.HashString)
	return nil
}

// SetPassword is SET PASSWORD.
func (e Editor) SetPassword(n *ast.SetPwdStmt) error {
	if e.all[e.NameOf(n.User)] == nil {
		return errNoSuchAccount.New()
	}
	return e.change(e.NameOf(n.User)).identify(&ast.AuthOption{ByAuthString: true, AuthString: n.Password})
}
