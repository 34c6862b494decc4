package session

import (
	"cmp"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
)

// An identity is an account that statements run as.
type identity struct {
	name   account.Name
	cursor account.Cursor
	// fixed, unless nil, stands in for the stored account: the server's own sessions use it.
	fixed *account.Account
}

// Access is a statement's security context.
type Access struct{ s *Statement }

// Name returns the account that the statement runs as.
func (a Access) Name() account.Name { return a.s.identity.name }

// RunAs gives the rest of the statement, and those inside it, the privileges of another account.
func (a Access) RunAs(name account.Name) { a.s.identity = &identity{name: name} }

// SetRoles is SET ROLE.
func (a Access) SetRoles(choice parse.RoleChoice) error {
	roles, err := a.Actor().Choose(cmp.Or(a.accounts().Find(a.Name()), &account.Account{Name: a.Name()}), choice)
	if err == nil {
		a.s.identity.cursor.SetRoles(roles)
	}
	return err
}

func (a Access) accounts() *account.Registry { return a.s.session.server.Accounts }

// Rights returns the account as it is now, limited by what it was at the time being read.
func (a Access) Rights() *account.Account {
	id := a.s.identity
	if id.fixed != nil {
		return id.fixed
	}
	now := id.cursor.Current(a.accounts(), id.name)
	past, err := a.s.Tables.pastAccounts()
	if err != nil {
		return now.WithoutPast()
	}
	return past.Limit(now)
}

// Checker returns what checks the privileges that the statement needs beyond those of its plans.
func (a Access) Checker() *account.Checker {
	return account.NewChecker(a.Actor(), a.Rights(), func(database, name string) bool {
		return a.s.Tables.Temporary(database, name) != nil
	})
}

// Actor describes the statement to package account.
func (a Access) Actor() *account.Actor {
	return &account.Actor{
		Name: a.Name(), Accounts: a.accounts(), Database: a.s.database, Diagnostics: &a.s.Eval.Diagnostics,
		Plugin: a.s.session.server.Globals.Settings().DefaultPlugin,
		Schema: a.s.Tables.Schema(),
	}
}

// Authorize checks the privileges on the tables that a plan uses.
func (a Access) Authorize(uses []plan.Use) error {
	past, err := a.s.Tables.pastAccounts()
	if err != nil {
		return err
	}
	rights := a.Rights()
	for i := range uses {
		if err := a.accounts().CheckUse(rights, past, &uses[i]); err != nil {
			return err
		}
	}
	return nil
}

// CheckDefiner fails if the account that a view runs as does not exist.
func (a Access) CheckDefiner(view *catalog.View) error {
	_, err := a.accounts().DefinerOf(view)
	return err
}

// RequireSightOf fails unless the account may know of a table, or of a database if name is empty.
func (a Access) RequireSightOf(database, name string) error {
	if a.s.Tables.Temporary(database, name) != nil {
		return nil
	}
	if err := a.s.Tables.loadPastSchema(); err != nil {
		return err
	}
	return a.Rights().RequireSightOf(database, name)
}
