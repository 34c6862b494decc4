package account

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
)

// This file is the one place that says which privileges a statement requires.

var (
	errDatabaseDenied = sqlerr.Define(1044, "42000", "Access denied for user %s to database '%s'")
	errTableDenied    = sqlerr.Define(1142, "42000", "%s command denied to user %s for table '%s'")
	errNotOwner       = sqlerr.Define(1095, "HY000", "You are not owner of thread %d")
	errNeedsPrivilege = sqlerr.Define(1227, "42000", "Access denied; you need (at least one of) the %s privilege(s) for this operation")
	errInvalidView    = sqlerr.Define(1356, "HY000",
		"View '%s.%s' references invalid table(s) or column(s) or function(s) or definer/invoker of view lack rights to use them")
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
	case table == "" || missing&^tableLevel != 0:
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
func (r *Registry) CheckUse(a *Account, use *plan.Use) error {
	if use.Via == nil {
		return a.checkUse(use)
	}
	definer, err := r.DefinerOf(use.Via.View)
	if err != nil {
		return err
	}
	if definer.checkUse(use) != nil {
		return errInvalidView.New(use.Via.Database, use.Via.Name)
	}
	return nil
}

// DefinerOf returns the account whose privileges a view uses.
func (r *Registry) DefinerOf(view *catalog.View) (*Account, error) {
	name := Name{view.DefinerUser, view.DefinerHost}
	if definer := r.Find(name); definer != nil {
		return definer, nil
	}
	return nil, errNoDefiner.New(name)
}

func (a *Account) checkUse(use *plan.Use) error {
	t := use.Table
	if t.System && use.Actions.Writes() {
		return errDatabaseDenied.New(a.Name, t.Database)
	}
	if t.Temporary || t.Database == informationSchema || t.Database == performanceSchema {
		return nil
	}
	var needed Privileges
	for _, rule := range [...]struct {
		action    plan.Actions
		privilege Privileges
	}{{plan.Inserts, Insert}, {plan.Updates, Update}, {plan.Deletes, Delete}, {plan.Reads, Select}} {
		if use.Actions&rule.action != 0 {
			needed |= rule.privilege
		}
	}
	if needed == 0 {
		needed = Select
	}
	held := a.On(t.Database, t.Name)
	if use.Actions&plan.LocksForUpdate != 0 && (held|needed)&(Update|Delete|LockTables) == 0 {
		return errTableDenied.New("SELECT with locking clause", a.Name, t.Name)
	}
	if needed&^held == 0 {
		return nil
	}
	return a.RequireOn(t.Database, t.Name, needed)
}

// CheckKill lets an account end its own user's connections, and an administrator anyone's.
func (a *Account) CheckKill(id uint64, owner string) error {
	if owner == a.User || a.Has(ConnectionAdmin|Super) {
		return nil
	}
	return errNotOwner.New(id)
}

// A checker collects the first requirement of a statement that is not met.
type checker struct {
	*Actor
	account *Account
	// isTemporary reports whether a name is that of a temporary table, which needs no privileges.
	isTemporary func(database, name string) bool
	err         error
}

func (c *checker) note(err error) { c.err = cmp.Or(c.err, err) }

func (c *checker) global(anyOf Privileges) { c.note(c.account.Require(anyOf)) }

func (c *checker) database(name string, all Privileges) {
	if name = cmp.Or(name, c.Database); name == "" {
		c.note(sqlerr.NoDatabaseSelected.New())
	} else {
		c.note(c.account.RequireOn(name, "", all))
	}
}

// stored checks a name that means a stored table even if a temporary one has it.
func (c *checker) stored(t *ast.TableName, all Privileges) {
	if database := cmp.Or(t.Schema.O, c.Database); database == "" {
		c.note(sqlerr.NoDatabaseSelected.New())
	} else {
		c.note(c.account.RequireOn(database, t.Name.O, all))
	}
}

func (c *checker) tables(all Privileges, names ...*ast.TableName) {
	for _, t := range names {
		if !c.isTemporary(cmp.Or(t.Schema.O, c.Database), t.Name.O) {
			c.stored(t, all)
		}
	}
}

// CheckStatement authorizes all of a statement but the tables that its plans use, which pass through CheckUse.
func (a *Account) CheckStatement(actor *Actor, node ast.Node, isTemporary func(database, name string) bool) error {
	c := checker{Actor: actor, account: a, isTemporary: isTemporary}
	if !c.definition(node) && !c.administration(node) && !c.accounts(node) && !needsNothing(node) {
		// A kind of statement that nobody has thought about is for administrators.
		c.global(Super)
	}
	return c.err
}

func needsNothing(node ast.Node) bool {
	switch node.(type) {
	case *ast.SelectStmt, *ast.SetOprStmt, *ast.InsertStmt, *ast.UpdateStmt, *ast.DeleteStmt, *ast.NonTransactionalDMLStmt,
		*ast.ExplainStmt, *ast.DoStmt, *ast.PrepareStmt, *ast.ExecuteStmt, *ast.DeallocateStmt,
		*parse.Begin, *ast.CommitStmt, *ast.RollbackStmt, *ast.SavepointStmt, *ast.ReleaseSavepointStmt, *ast.UnlockTablesStmt,
		*parse.Empty, *parse.DropStoredProgram,
		*ast.UseStmt, *ast.KillStmt, *ast.ShowStmt: // these depend on what they find
		return true
	}
	return false
}

func (c *checker) definition(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.CreateDatabaseStmt:
		c.database(n.Name.O, Create)
	case *ast.AlterDatabaseStmt:
		c.database(n.Name.O, Alter)
	case *ast.DropDatabaseStmt:
		c.database(n.Name.O, Drop)
	case *ast.CreateTableStmt:
		c.createTable(n)
	case *ast.AlterTableStmt:
		c.alterTable(n)
	case *ast.DropTableStmt:
		for _, t := range n.Tables {
			if n.IsView {
				c.stored(t, Drop)
			} else if n.TemporaryKeyword == ast.TemporaryNone {
				c.tables(Drop, t)
			}
		}
	case *ast.TruncateTableStmt:
		c.tables(Drop, n.Table)
	case *ast.RenameTableStmt:
		for _, pair := range n.TableToTables {
			c.stored(pair.OldTable, Alter|Drop)
			c.stored(pair.NewTable, Create|Insert)
		}
	case *ast.CreateIndexStmt:
		c.tables(Index, n.Table)
	case *ast.DropIndexStmt:
		c.tables(Index, n.Table)
	case *ast.CreateViewStmt:
		c.createView(n, n.OrReplace)
	case *parse.AlterView:
		c.createView(n.View, true)
	case *ast.FlashBackTableStmt:
		c.stored(n.Table, Select|Drop)
		c.stored(&ast.TableName{Schema: n.Table.Schema, Name: ast.NewCIStr(cmp.Or(n.NewName, n.Table.Name.O))}, Create|Insert)
	default:
		return false
	}
	return true
}

func (c *checker) createTable(n *ast.CreateTableStmt) {
	switch {
	case n.TemporaryKeyword != ast.TemporaryNone:
		c.database(n.Table.Schema.O, CreateTemporaryTables)
	case n.Select != nil:
		c.stored(n.Table, Create|Insert)
	default:
		c.stored(n.Table, Create)
	}
	if n.ReferTable != nil {
		c.tables(Select, n.ReferTable)
	}
	c.references(n.Table, n.Constraints)
}

func (c *checker) references(child *ast.TableName, constraints []*ast.Constraint) {
	for _, constraint := range constraints {
		if constraint != nil && constraint.Refer != nil {
			parent := constraint.Refer.Table
			c.stored(&ast.TableName{Schema: ast.NewCIStr(cmp.Or(parent.Schema.O, child.Schema.O)), Name: parent.Name}, References)
		}
	}
}

func (c *checker) alterTable(n *ast.AlterTableStmt) {
	c.tables(Alter, n.Table)
	for _, spec := range n.Specs {
		c.references(n.Table, append(slices.Clip(spec.NewConstraints), spec.Constraint))
		if spec.Tp == ast.AlterTableRenameTable && !c.isTemporary(cmp.Or(n.Table.Schema.O, c.Database), n.Table.Name.O) {
			c.stored(n.Table, Drop)
			c.stored(spec.NewTable, Create|Insert)
		}
	}
}

func (c *checker) createView(n *ast.CreateViewStmt, replaces bool) {
	c.stored(n.ViewName, CreateView)
	if replaces {
		c.stored(n.ViewName, Drop)
	}
	if c.NameOf(n.Definer) != c.Name {
		c.global(Super | SetAnyDefiner)
	}
}

func (c *checker) administration(node ast.Node) bool {
	switch n := node.(type) {
	case *parse.Set:
		if slices.ContainsFunc(n.Assignments, func(a parse.Assignment) bool { return a.IsGlobal }) {
			c.global(Super | SystemVariablesAdmin)
		}
	case *parse.SetTransaction:
		if n.Scope >= parse.ScopeGlobal {
			c.global(Super | SystemVariablesAdmin)
		}
	case *parse.LockTables:
		for _, lock := range n.Locks {
			c.tables(Select|LockTables, lock.Table)
		}
	case *parse.SelectInto:
		if n.File != nil {
			c.global(File)
		}
	case *ast.LoadDataStmt:
		if n.FileLocRef != ast.FileLocClient {
			c.global(File)
		}
	case *ast.AnalyzeTableStmt:
		c.tables(Select|Insert, n.TableNames...)
	case *ast.OptimizeTableStmt:
		c.tables(Select|Insert, n.Tables...)
	case *parse.TableMaintenance:
		c.tables(Select, n.Tables...)
		if n.Operation == "repair" {
			c.tables(Insert, n.Tables...)
		}
	case *ast.FlushStmt:
		c.flush(n)
	case *ast.ShutdownStmt:
		c.global(Shutdown)
	default:
		return false
	}
	return true
}

func (c *checker) flush(n *ast.FlushStmt) {
	if n.Tp != ast.FlushTables {
		c.global(Reload)
		return
	}
	c.global(Reload | FlushTables)
	if n.ReadLock {
		c.tables(Select|LockTables, n.Tables...)
	}
}

func (c *checker) accounts(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.CreateUserStmt, *ast.DropUserStmt, *ast.RenameUserStmt:
		c.global(CreateUser)
	case *ast.AlterUserStmt:
		// Anyone may change their own password, and nothing else.
		if !alterOptions(n).isEmpty() || slices.ContainsFunc(specsOf(n), func(spec *ast.UserSpec) bool {
			return c.NameOf(spec.User) != c.Name || spec.AuthOpt == nil || spec.AuthOpt.AuthPlugin != ""
		}) {
			c.global(CreateUser)
		}
	case *ast.SetPwdStmt:
		if c.NameOf(n.User) != c.Name {
			c.global(CreateUser)
		}
	case *ast.GrantStmt:
		c.delegation(n.Privs, n.ObjectType, n.Level)
	case *ast.RevokeStmt:
		if revokesEverything(n) {
			c.global(CreateUser)
		} else {
			c.delegation(n.Privs, n.ObjectType, n.Level)
		}
	case *parse.LenientRevoke:
		return c.accounts(n.Revoke)
	default:
		return false
	}
	return true
}

// delegation requires whoever grants or revokes to hold those privileges, with GRANT OPTION.
func (c *checker) delegation(privileges []*ast.PrivElem, object ast.ObjectTypeType, on *ast.GrantLevel) {
	g, err := c.grantOf(privileges, object, on)
	needed := g.Privileges | GrantOption
	switch {
	case err != nil:
		c.note(err)
	case g.Database == "":
		if needed&^c.account.On("", "") != 0 {
			c.note(errNeedsPrivilege.New("GRANT OPTION"))
		}
	case g.Table == "" && strings.ContainsAny(g.Database, `%_\`):
		// A pattern may reach further than one that it matches, so only the same pattern will do.
		if needed&^(c.account.On("", "")|c.account.at(g.Level)) != 0 {
			c.note(errDatabaseDenied.New(c.Name, g.Database))
		}
	default:
		c.note(c.account.RequireOn(g.Database, g.Table, needed))
	}
}
