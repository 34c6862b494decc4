package account

import (
	"strings"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
)

var (
	errDatabaseDenied = sqlerr.Define(1044, "42000", "Access denied for user %s to database '%s'")
	errGrantDenied    = sqlerr.Define(1045, "28000", "Access denied for user %s (using password: %s)")
	errTableDenied    = sqlerr.Define(1142, "42000", "%s command denied to user %s for table '%s'")
	errNotOwner       = sqlerr.Define(1095, "HY000", "You are not owner of thread %d")
	errNeedsPrivilege = sqlerr.Define(1227, "42000",
		"Access denied; you need (at least one of) the %s privilege(s) for this operation")
	errInvalidView = sqlerr.Define(1356, "HY000",
		"View '%s.%s' references invalid table(s) or column(s) or function(s) or definer/invoker of view lack rights "+
			"to use them")
	errNoDefiner = sqlerr.Define(1449, "HY000", "The user specified as a definer (%s) does not exist")
)

// Require fails unless the account has one of the privileges on the whole server.
func (a *Account) Require(anyOf Privileges) error {
	if a.Has(anyOf) {
		return nil
	}
	return errNeedsPrivilege.New(strings.Join(anyOf.Names(), " or "))
}

// RequireOn fails unless the account has all of the privileges on a table, or on a database if table is empty.
func (a *Account) RequireOn(database, table string, all Privileges) error {
	missing := all &^ a.On(database, table)
	switch {
	case missing == 0:
		return nil
	case table == "" || missing&^TableLevel != 0:
		return errDatabaseDenied.New(a.Name, database)
	}
	return errTableDenied.New(strings.TrimSuffix(strings.Join(missing.Names(), ", "), " OPTION"), a.Name, table)
}

// RequireSightOf fails unless the account may know of a table, or of a database if table is empty.
func (a *Account) RequireSightOf(database, table string) error {
	if table == "" && a.SeesDatabase(database) || table != "" && a.SeesTable(database, table) {
		return nil
	}
	return a.RequireOn(database, table, Select)
}

// CheckUse authorizes one table of a plan: for the definer of the view that it is reached through, or else for a.
// A definer is limited by past, as a already is.
func (r *Registry) CheckUse(a *Account, past *Past, use *plan.Use) error {
	if use.Via == nil {
		return a.checkUse(use)
	}
	definer, err := r.DefinerOf(use.Via.View)
	if err != nil {
		return err
	}
	if past.Limit(definer).checkUse(use) != nil {
		return errInvalidView.New(use.Via.Database, use.Via.Name)
	}
	return nil
}

// DefinerOf returns the account whose privileges a view uses.
func (r *Registry) DefinerOf(view *catalog.View) (*Account, error) {
	name := Name{view.DefinerUser, view.DefinerHost}
	if definer := r.Find(name); definer != nil {
		return r.Using(definer, r.initialRoles(definer)), nil
	}
	return nil, errNoDefiner.New(name)
}

func (a *Account) checkUse(use *plan.Use) error {
	t := use.Table
	if t.System && use.Actions.Writes() {
		return errDatabaseDenied.New(a.Name, t.Database)
	}
	if t.Temporary || isPublic(t.Database) {
		return nil
	}
	needed := privilegesFor(use.Actions)
	if needed == 0 {
		needed = Select
	}
	held := a.On(t.Database, t.Name)
	if use.Actions&plan.LocksForUpdate != 0 && (held|needed)&(Update|Delete|LockTables) == 0 &&
		a.OnColumns(t.Database, t.Name)&Update == 0 {
		return errTableDenied.New("SELECT with locking clause", a.Name, t.Name)
	}
	if needed&^held == 0 {
		return nil
	}
	return a.checkColumns(use, needed, needed&^held)
}

func privilegesFor(actions plan.Actions) (needed Privileges) {
	for _, rule := range [...]struct {
		action    plan.Actions
		privilege Privileges
	}{{plan.Inserts, Insert}, {plan.Updates, Update}, {plan.Deletes, Delete}, {plan.Reads, Select}} {
		if actions&rule.action != 0 {
			needed |= rule.privilege
		}
	}
	return needed
}

// CheckKill lets an account end its own user's connections, and an administrator anyone's.
func (a *Account) CheckKill(id uint64, owner *Account) error {
	if owner.Has(SystemUser) && !a.Has(SystemUser) || owner.User != a.User && !a.Has(ConnectionAdmin|Super) {
		return errNotOwner.New(id)
	}
	return nil
}
