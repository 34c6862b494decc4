// Package account keeps the accounts and their privileges, runs the statements
// that change them, and says what each statement requires.
//
// An [Account] is immutable, and a [Registry] is safe for concurrent use.
// Connections look their account up for every check, so a REVOKE reaches them at once.
//
// The package is internal to Percolite and makes no promise to other programs.
package account

import (
	"slices"
	"strings"
	"time"

	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/value"
)

// A Name is a user and a pattern of hosts.
type Name struct{ User, Host string }

func (n Name) String() string { return "'" + n.User + "'@'" + n.Host + "'" }

func (n Name) quoted() string { return parse.QuoteName(n.User) + "@" + parse.QuoteName(n.Host) }

// An Account is who may log in, and what they may do.
type Account struct {
	Name
	// ID tells the account from others that have had its name. Without one, the name does.
	ID     string `json:",omitempty"`
	Plugin string
	// Hash is empty for no password.
	Hash       []byte `json:",omitempty"`
	Locked     bool   `json:",omitempty"`
	RequireTLS bool   `json:",omitempty"`

	Password  Password  `json:",omitzero"`
	Transport Transport `json:",omitzero"`
	Limits    Limits    `json:",omitzero"`
	Lockout   Lockout   `json:",omitzero"`
	// Attributes is a JSON object, or empty.
	Attributes string `json:",omitempty"`
	// Roles and DefaultRoles are sorted by name.
	Roles        []RoleGrant `json:",omitempty"`
	DefaultRoles []Name      `json:",omitempty"`
	// Grants are sorted by level, the most specific pattern of databases first, and none is empty.
	Grants []Grant `json:",omitempty"`

	// then, unless nil, is the account at the moment being read; see Past.
	then *Account
	// active lists the roles whose grants are among its own. mandatory are those that it need not hold for that.
	active, mandatory []Name
}

// A Level is what a grant applies to: everything if Database is empty, and a
// LIKE pattern of databases if only Table is.
type Level struct {
	Database string `json:",omitempty"`
	Table    string `json:",omitempty"`
	// Routine is set if Table is the name of a procedure or a function, in lower case.
	Routine parse.ProgramKind `json:",omitempty"`
}

// A Grant is the privileges held at one level.
type Grant struct {
	Level
	Privileges Privileges
	// Columns are sorted by name, and none is without privileges.
	Columns []ColumnGrant `json:",omitempty"`
	// Grantor is who last granted anything on a table or a routine.
	Grantor Name `json:",omitzero"`
}

// Administrator is the account under which the server runs its own statements.
func Administrator() *Account {
	return &Account{
		Name: Name{"root", "localhost"}, Plugin: defaultPlugin, Grants: []Grant{{Privileges: AllPrivileges}},
		Password: Password{Changed: time.Now()},
	}
}

// On returns the privileges that apply to a table, to a database if table is
// empty, or to the server if both are. Of the patterns that match the database, only the first counts.
func (a *Account) On(database, table string) Privileges {
	held := a.now(database, table)
	if a.then != nil && database != "" {
		held &= a.then.On(database, table)
	}
	return held
}

// now is On without regard to the past.
func (a *Account) now(database, table string) (held Privileges) {
	matched := false
	for i := range a.Grants {
		g := &a.Grants[i]
		isPattern := g.depth() == 1
		if (!isPattern || !matched) && (g.Table == "" || g.Table == table && g.Routine == "") && g.covers(database) {
			held, matched = held|g.Privileges, matched || isPattern
		}
	}
	return held
}

func (l *Level) covers(database string) bool {
	switch {
	case l.Database == "":
		return true
	case l.Table != "" || database == "":
		return l.Database == database
	}
	return value.CollationUTF8Bin.Like(database, l.Database, '\\')
}

// Has reports whether the account has any of the privileges on the whole server.
func (a *Account) Has(anyOf Privileges) bool { return a.On("", "")&anyOf != 0 }

// SeesTable reports whether the account may know that a table exists.
func (a *Account) SeesTable(database, table string) bool {
	return a.On(database, table)&TableLevel&^GrantOption != 0 || a.OnColumns(database, table) != 0
}

// SeesDatabase reports whether the account may select a database.
func (a *Account) SeesDatabase(database string) bool {
	if a.then != nil && !a.then.SeesDatabase(database) {
		return false
	}
	return isPublic(database) ||
		slices.ContainsFunc(a.Grants, func(g Grant) bool {
			return g.covers(database) && (g.Privileges&DatabaseLevel&^GrantOption != 0 || g.Columns != nil)
		})
}

// isPublic reports whether anyone may read a database, because its tables show each account only what it may see.
func isPublic(database string) bool {
	return strings.EqualFold(database, "information_schema") || database == "performance_schema"
}
