package account

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/auth"

	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
)

// This file is the one place that says which privileges a statement requires.

// ErrNoRule refuses, even to root, a kind of statement whose requirements this file does not give.
var ErrNoRule = errors.New("no rule says who may run this statement")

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
	if needsNothing(node) {
		return nil
	}
	c := checker{Actor: actor, account: a, isTemporary: isTemporary}
	if !c.definition(node) && !c.inspection(node) && !c.administration(node) && !c.accounts(node) {
		return ErrNoRule
	}
	return c.err
}

func needsNothing(node ast.Node) bool {
	switch node.(type) {
	case *ast.SelectStmt, *ast.SetOprStmt, *ast.InsertStmt, *ast.UpdateStmt, *ast.DeleteStmt, *ast.NonTransactionalDMLStmt,
		*ast.DoStmt, *ast.PrepareStmt, *ast.ExecuteStmt, *ast.DeallocateStmt,
		*parse.Begin, *ast.CommitStmt, *ast.RollbackStmt, *ast.SavepointStmt, *ast.ReleaseSavepointStmt, *ast.UnlockTablesStmt,
		*parse.Empty, *parse.DropStoredProgram,
		*ast.UseStmt, *ast.KillStmt: // see RequireSightOf and CheckKill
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
	case *parse.CreateTable:
		c.createTable(n)
	case *parse.AlterTable:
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
	case *parse.CreateView:
		c.createView(n)
	case *ast.FlashBackTableStmt:
		c.stored(n.Table, Select|Drop)
		c.stored(&ast.TableName{Schema: n.Table.Schema, Name: ast.NewCIStr(cmp.Or(n.NewName, n.Table.Name.O))}, Create|Insert)
	default:
		return false
	}
	return true
}

func (c *checker) createTable(n *parse.CreateTable) {
	switch {
	case n.Temporary:
		c.database(n.Table.Schema.O, CreateTemporaryTables)
	case n.Select != nil:
		c.stored(n.Table, Create|Insert)
	default:
		c.stored(n.Table, Create)
	}
	if n.Like != nil {
		c.tables(Select, n.Like)
	}
	c.references(n.Table, n.Constraints)
}

func (c *checker) references(child *ast.TableName, constraints []*parse.Constraint) {
	for _, constraint := range constraints {
		if constraint.Refer != nil {
			parent := constraint.Refer.Table
			c.stored(&ast.TableName{Schema: ast.NewCIStr(cmp.Or(parent.Schema.O, child.Schema.O)), Name: parent.Name}, References)
		}
	}
}

func (c *checker) alterTable(n *parse.AlterTable) {
	c.tables(Alter, n.Table)
	for _, clause := range n.Alterations {
		switch clause := clause.(type) {
		case *parse.Add:
			c.references(n.Table, clause.Constraints)
		case *parse.RenameTable:
			if !c.isTemporary(cmp.Or(n.Table.Schema.O, c.Database), n.Table.Name.O) {
				c.stored(n.Table, Drop)
				c.stored(clause.NewName, Create|Insert)
			}
		}
	}
}

func (c *checker) createView(n *parse.CreateView) {
	c.stored(n.Name, CreateView)
	if n.OrReplace {
		c.stored(n.Name, Drop)
	}
	if c.NameOf(n.Definer) != c.Name {
		c.global(Super | SetAnyDefiner)
		c.target(n.Definer)
		if c.Accounts.Find(c.NameOf(n.Definer)) == nil {
			c.global(Super | AllowNonexistentDefiner)
		}
	}
}

// inspection covers SHOW and EXPLAIN. What they list is filtered by SeesDatabase, SeesTable and OnColumns.
func (c *checker) inspection(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.ExplainStmt:
		c.inspection(n.Stmt) // DESCRIBE holds a SHOW
	case *ast.ShowStmt:
		c.show(n)
	default:
		return false
	}
	return true
}

func (c *checker) show(n *ast.ShowStmt) {
	switch n.Tp {
	case ast.ShowTables, ast.ShowTableStatus, ast.ShowCreateDatabase, ast.ShowTriggers, ast.ShowEvents:
		if database := cmp.Or(n.DBName, c.Database); database != "" {
			c.note(c.account.RequireSightOf(database, ""))
		}
	case ast.ShowColumns, ast.ShowIndex, ast.ShowCreateTable, ast.ShowCreateView:
		database, name := cmp.Or(n.DBName, n.Table.Schema.O, c.Database), n.Table.Name.O
		switch {
		case database == "" || c.isTemporary(database, name):
		case n.Tp == ast.ShowColumns && c.account.OnColumns(database, name) == 0:
			c.note(c.account.RequireOn(database, name, Select))
		default:
			c.note(c.account.RequireSightOf(database, name))
		}
	case ast.ShowGrants, ast.ShowCreateUser:
		switch {
		case c.NameOf(n.User) == c.Name:
		case n.Tp == ast.ShowGrants:
			c.note(c.account.RequireOn("mysql", "user", Select))
		default:
			c.database("mysql", Select)
		}
	case ast.ShowMasterStatus, ast.ShowBinlogStatus, ast.ShowReplicaStatus:
		c.global(Super | ReplicationClient)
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
	case *ast.AdminStmt:
		c.tables(Select, n.Tables...)
		return n.Tp == ast.AdminCheckTable
	case *ast.BRIEStmt:
		c.global(BackupAdmin | Super)
	case *ast.ShutdownStmt:
		c.global(Shutdown)
	default:
		return false
	}
	return true
}

// flushPrivileges each stand in for RELOAD in one kind of FLUSH.
var flushPrivileges = map[ast.FlushStmtType]Privileges{ast.FlushTables: FlushTables, ast.FlushPrivileges: FlushPrivileges, ast.FlushStatus: FlushStatus}

func (c *checker) flush(n *ast.FlushStmt) {
	c.global(Reload | flushPrivileges[n.Tp])
	if n.ReadLock {
		c.tables(Select|LockTables, n.Tables...)
	}
}

func (c *checker) accounts(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.CreateUserStmt:
		c.global(CreateUser)
	case *ast.DropUserStmt:
		c.global(CreateUser)
		for _, id := range n.UserList {
			c.target(id)
		}
	case *ast.RenameUserStmt:
		c.global(CreateUser)
		for _, pair := range n.UserToUsers {
			c.target(pair.OldUser)
		}
	case *ast.AlterUserStmt:
		// Anyone may change their own password, and nothing else.
		if !alterOptions(n).isEmpty() || slices.ContainsFunc(specsOf(n), func(spec *ast.UserSpec) bool {
			return c.NameOf(spec.User) != c.Name || spec.AuthOpt == nil || spec.AuthOpt.AuthPlugin != ""
		}) {
			c.global(CreateUser)
		}
		c.targets(n.Specs)
	case *ast.SetPwdStmt:
		if c.NameOf(n.User) != c.Name && !c.account.Has(CreateUser) {
			c.note(errDatabaseDenied.New(c.Name, "mysql"))
		}
		c.target(n.User)
	case *ast.GrantStmt:
		c.delegation(n.Privs, n.ObjectType, n.Level)
		c.targets(n.Users)
	case *ast.RevokeStmt:
		if revokesEverything(n) {
			c.global(CreateUser)
		} else {
			c.delegation(n.Privs, n.ObjectType, n.Level)
		}
		c.targets(n.Users)
	case *parse.LenientRevoke:
		return c.accounts(n.Revoke)
	default:
		return false
	}
	return true
}

// target keeps an account with SYSTEM_USER, such as root, from being taken over by one that only manages users.
func (c *checker) target(id *auth.UserIdentity) {
	if a := c.Accounts.Find(c.NameOf(id)); a != nil && a.Has(SystemUser) {
		c.global(SystemUser)
	}
}

func (c *checker) targets(specs []*ast.UserSpec) {
	for _, spec := range specs {
		c.target(spec.User)
	}
}

// delegation requires whoever grants or revokes to hold those privileges, with GRANT OPTION.
func (c *checker) delegation(privileges []*ast.PrivElem, object ast.ObjectTypeType, on *ast.GrantLevel) {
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
	case g.Table == "" && strings.ContainsAny(g.Database, `%_\`):
		// A pattern may reach further than one that it matches, so only the same pattern will do.
		if needed&^(c.account.On("", "")|c.account.at(g.Level)) != 0 {
			c.note(errDatabaseDenied.New(c.Name, g.Database))
		}
	default:
		c.note(c.account.RequireOn(g.Database, g.Table, needed))
	}
}
