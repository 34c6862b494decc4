package account

import (
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/auth"

	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/wire"
)

var (
	errAnonymousPassword = sqlerr.Define(1131, "42000",
		"You are using MySQL as an anonymous user and anonymous users are not allowed to change passwords")
	errSystemRole   = sqlerr.Define(3880, "HY000", "Cannot set mandatory_roles: AuthId %s has 'SYSTEM_USER' privilege.")
	errWrongCurrent = sqlerr.Define(3891, "HY000",
		"Incorrect current password. Specify the correct password which has to be replaced.")
	errNeedsCurrent = sqlerr.Define(3892, "HY000",
		"Current password needs to be specified in the REPLACE clause in order to change it.")
	errOthersCurrent = sqlerr.Define(3893, "HY000",
		"Do not specify the current password while changing it for other users.")
)

// ForCreateUser checks CREATE USER, which also grants the default roles.
func ForCreateUser(c *Checker, n *parse.CreateUser) {
	c.global(CreateUser)
	c.administration(n.DefaultRoles)
	for _, spec := range n.Users {
		if c.Accounts.Find(c.NameOf(spec.User)) == nil {
			c.definerOf("CREATE USER", spec.User)
		}
	}
}

// ForDropUser checks DROP USER.
func ForDropUser(c *Checker, n *ast.DropUserStmt) {
	c.global(CreateUser)
	c.target(n.UserList...)
	for _, id := range n.UserList {
		if c.Accounts.Find(c.NameOf(id)) != nil {
			c.definerOf("DROP USER", id)
		}
	}
}

// ForRenameUser checks RENAME USER.
func ForRenameUser(c *Checker, n *ast.RenameUserStmt) {
	c.global(CreateUser)
	for _, pair := range n.UserToUsers {
		c.target(pair.OldUser)
		c.definerOf("RENAME USER", pair.OldUser)
		c.definerOf("RENAME USER", pair.NewUser)
	}
}

// ForAlterUser checks ALTER USER. Anyone may change their own password, and nothing else.
func ForAlterUser(c *Checker, n *parse.AlterUser) {
	for _, spec := range n.Users {
		if c.NameOf(spec.User) != c.Name || spec.Plugin != "" || !spec.Identifies() && !spec.DiscardOld ||
			n.Options != (parse.AccountOptions{}) {
			c.global(CreateUser)
		}
		c.passwordChange(spec)
	}
}

// ForSetPassword checks SET PASSWORD.
func ForSetPassword(c *Checker, n *parse.SetPassword) {
	if c.NameOf(n.User.User) != c.Name && !c.account.Has(CreateUser) {
		c.note(errDatabaseDenied.New(c.Name, "mysql"))
	}
	c.passwordChange(n.User)
}

func (c *Checker) passwordChange(spec *parse.UserSpec) {
	a, own := c.account, c.NameOf(spec.User) == c.Name
	if !own {
		c.target(spec.User)
	}
	switch {
	case !own && spec.Current != nil:
		c.note(errOthersCurrent.New())
	case !own:
	case a.User == "" && !a.Has(CreateUser):
		c.note(errAnonymousPassword.New())
	case spec.Current != nil:
		if !wire.MatchesPassword(string(a.Hash), *spec.Current) {
			c.note(errWrongCurrent.New())
		}
	case spec.Identifies() && len(a.Hash) > 0 && !a.Has(CreateUser) &&
		c.Accounts.policy(a.Password.RequireCurrent, "password_require_current") != 0:
		c.note(errNeedsCurrent.New())
	}
	if spec.Retain || spec.DiscardOld {
		c.global(CreateUser | ApplicationPasswordAdmin)
	}
}

// ForCreateRole checks CREATE ROLE.
func ForCreateRole(c *Checker, _ *parse.CreateRole) { c.global(CreateUser | CreateRole) }

// ForDropRole checks DROP ROLE. The privilege of that name reaches only locked accounts.
func ForDropRole(c *Checker, n *parse.DropRole) {
	c.global(CreateUser | DropRole)
	for _, id := range n.Roles {
		if a := c.Accounts.Find(c.NameOf(id)); a != nil && !a.Locked {
			c.global(CreateUser)
		}
	}
	c.target(n.Roles...)
}

// ForGrantRoles checks GRANT of roles.
func ForGrantRoles(c *Checker, n *parse.GrantRoles) {
	c.administration(n.Roles)
	c.target(n.Users...)
}

// ForRevokeRoles checks REVOKE of roles.
func ForRevokeRoles(c *Checker, n *parse.RevokeRoles) {
	c.administration(n.Roles)
	c.target(n.Users...)
}

// administration requires whoever grants or revokes roles to hold them WITH ADMIN OPTION, or to administer all.
func (c *Checker) administration(roles []*auth.UserIdentity) {
	for _, role := range c.namesOf(roles) {
		if !c.account.Has(Super|RoleAdmin) && !slices.Contains(c.account.Roles, RoleGrant{role, true}) {
			c.note(errNeedsPrivilege.New("WITH ADMIN, ROLE_ADMIN, SUPER"))
		}
	}
	c.target(roles...)
}

// ForSetDefaultRole checks SET DEFAULT ROLE.
func ForSetDefaultRole(c *Checker, n *parse.SetDefaultRole) {
	for _, id := range n.Users {
		if c.NameOf(id) != c.Name {
			c.global(CreateUser)
			c.target(id)
		}
	}
}

// mandatoryRoles checks an assignment to that variable, which grants roles to everyone.
func (c *Checker) mandatoryRoles(list ast.ExprNode) {
	c.global(Super | RoleAdmin)
	if literal, ok := list.(*parse.Literal); ok {
		for _, role := range c.namesOf(parse.Roles(literal.GetString())) {
			if c.Accounts.bringsSystemUser(role) {
				c.note(errSystemRole.New(role.quoted()))
			}
		}
	}
}

// ForGrant checks GRANT.
func ForGrant(c *Checker, n *ast.GrantStmt) {
	c.delegation(n.Privs, n.ObjectType, n.Level)
	c.targets(n.Users)
}

// ForRevoke checks REVOKE.
func ForRevoke(c *Checker, n *ast.RevokeStmt) {
	if revokesEverything(n) {
		c.global(CreateUser)
	} else {
		c.delegation(n.Privs, n.ObjectType, n.Level)
	}
	c.targets(n.Users)
}

// ForLenientRevoke checks REVOKE with IF EXISTS or IGNORE UNKNOWN USER.
func ForLenientRevoke(c *Checker, n *parse.LenientRevoke) {
	ForRevoke(c, n.Revoke)
}

// target keeps an account with SYSTEM_USER, such as root, from being taken over by one that only manages users.
func (c *Checker) target(ids ...*auth.UserIdentity) {
	if slices.ContainsFunc(c.namesOf(ids), c.Accounts.bringsSystemUser) {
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
		for _, column := range g.Columns {
			c.note(c.account.RequireOnColumn(g.Database, g.Table, column.Name, column.Privileges))
		}
	}
}
