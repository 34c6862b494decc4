package account

import (
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/auth"

	"github.com/percolite/percolite/sql/parse"
)

// CreateUser checks CREATE USER.
func (c *Checker) CreateUser(*ast.CreateUserStmt) {
	c.global(CreateUser)
}

// DropUser checks DROP USER.
func (c *Checker) DropUser(n *ast.DropUserStmt) {
	c.global(CreateUser)
	for _, id := range n.UserList {
		c.target(id)
	}
}

// RenameUser checks RENAME USER.
func (c *Checker) RenameUser(n *ast.RenameUserStmt) {
	c.global(CreateUser)
	for _, pair := range n.UserToUsers {
		c.target(pair.OldUser)
	}
}

// AlterUser checks ALTER USER.
func (c *Checker) AlterUser(n *ast.AlterUserStmt) {
	// Anyone may change their own password, and nothing else.
	changesMore := func(spec *ast.UserSpec) bool {
		return c.NameOf(spec.User) != c.Name || spec.AuthOpt == nil || spec.AuthOpt.AuthPlugin != ""
	}
	if !alterOptions(n).isEmpty() || slices.ContainsFunc(specsOf(n), changesMore) {
		c.global(CreateUser)
	}
	c.targets(n.Specs)
}

// SetPassword checks SET PASSWORD.
func (c *Checker) SetPassword(n *ast.SetPwdStmt) {
	if c.NameOf(n.User) != c.Name && !c.account.Has(CreateUser) {
		c.note(errDatabaseDenied.New(c.Name, "mysql"))
	}
	c.target(n.User)
}

// Grant checks GRANT.
func (c *Checker) Grant(n *ast.GrantStmt) {
	c.delegation(n.Privs, n.ObjectType, n.Level)
	c.targets(n.Users)
}

// Revoke checks REVOKE.
func (c *Checker) Revoke(n *ast.RevokeStmt) {
	if revokesEverything(n) {
		c.global(CreateUser)
	} else {
		c.delegation(n.Privs, n.ObjectType, n.Level)
	}
	c.targets(n.Users)
}

// LenientRevoke checks REVOKE with IF EXISTS or IGNORE UNKNOWN USER.
func (c *Checker) LenientRevoke(n *parse.LenientRevoke) {
	c.Revoke(n.Revoke)
}

// target keeps an account with SYSTEM_USER, such as root, from being taken over by one that only manages users.
func (c *Checker) target(id *auth.UserIdentity) {
	if a := c.Accounts.Find(c.NameOf(id)); a != nil && a.Has(SystemUser) {
		c.global(SystemUser)
	}
}

func (c *Checker) targets(specs []*ast.UserSpec) {
	for _, spec := range specs {
		c.target(spec.User)
	}
}

// delegation requires whoever grants or revokes to hold those privileges, with GRANT OPTION.
func (c *Checker) delegation(privileges []*ast.PrivElem, object ast.ObjectTypeType, on *ast.GrantLevel) {
	g, err := c.grantOf(privileges, object, on)
	needed := g.Privileges | GrantOption
	switch {
	case err != nil:
		c.note(err)
	case strings.EqualFold(g.Database, "information_schema"):
		c.note(errDatabaseDenied.New(c.Name, g.Database))
	case g.Database == "":
		if needed&^c.account.On("", "") != 0 {
			c.note(errGrantDenied.New(c.Name, map[bool]string{true: "YES", false: "NO"}[len(c.account.Hash) > 0]))
		}
	case g.Routine != "":
		c.note(c.account.RequireOnRoutine(g.Routine, g.Database, g.Table, needed))
	case g.Table == "" && strings.ContainsAny(g.Database, `%_\`):
		// A pattern may reach further than one that it matches, so only the same pattern will do.
		if needed&^(c.account.On("", "")|c.account.at(g.Level)) != 0 {
			c.note(errDatabaseDenied.New(c.Name, g.Database))
		}
	default:
		c.note(c.account.RequireOn(g.Database, g.Table, needed))
	}
}
