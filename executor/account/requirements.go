package account

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
)

// A Checker collects the first requirement of a statement that is not met. The functions named For each say
// what one kind of statement requires, apart from the tables that its plans use, which pass through CheckUse.
type Checker struct {
	*Actor
	account *Account
	// isTemporary reports whether a name is that of a temporary table, which needs no privileges.
	isTemporary func(database, name string) bool
	err         error
}

// NewChecker returns a checker of what actor may do with the privileges of account.
func NewChecker(actor *Actor, account *Account, isTemporary func(database, name string) bool) *Checker {
	return &Checker{Actor: actor, account: account, isTemporary: isTemporary}
}

// Err returns the first requirement that was not met, or nil.
func (c *Checker) Err() error { return c.err }

func (c *Checker) note(err error) { c.err = cmp.Or(c.err, err) }

func (c *Checker) global(anyOf Privileges) { c.note(c.account.Require(anyOf)) }

func (c *Checker) database(name string, all Privileges) {
	name = cmp.Or(name, c.Database)
	if name == "" {
		c.note(sqlerr.NoDatabaseSelected.New())
	} else {
		c.note(c.account.RequireOn(name, "", all))
	}
}

// stored checks a name that means a stored table even if a temporary one has it.
func (c *Checker) stored(t *ast.TableName, all Privileges) {
	if database := cmp.Or(t.Schema.O, c.Database); database == "" {
		c.note(sqlerr.NoDatabaseSelected.New())
	} else {
		c.note(c.account.RequireOn(database, t.Name.O, all))
	}
}

func (c *Checker) tables(all Privileges, names ...*ast.TableName) {
	for _, t := range names {
		if !c.isTemporary(cmp.Or(t.Schema.O, c.Database), t.Name.O) {
			c.stored(t, all)
		}
	}
}

// ForShow checks SHOW. What it lists is filtered by SeesDatabase, SeesTable and OnColumns.
func ForShow(c *Checker, n *ast.ShowStmt) {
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
		case (n.Tp == ast.ShowCreateTable || n.Tp == ast.ShowCreateView) && !isPublic(database) &&
			c.account.On(database, name)&TableLevel&^GrantOption == 0:
			c.note(errTableDenied.New("SHOW", c.Name, name))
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
	}
}

// ForShowEngine checks SHOW ENGINE.
func ForShowEngine(c *Checker, _ *parse.ShowEngine) { c.global(Process) }

// ForSet checks SET.
func ForSet(c *Checker, n *parse.Set) {
	if slices.ContainsFunc(n.Assignments, func(a parse.Assignment) bool { return a.IsGlobal }) {
		c.global(Super | SystemVariablesAdmin)
	}
	for _, a := range n.Assignments {
		if a.IsGlobal && strings.EqualFold(a.Name, "mandatory_roles") {
			c.mandatoryRoles(a.Value)
		}
	}
}

// ForSetTransaction checks SET TRANSACTION.
func ForSetTransaction(c *Checker, n *parse.SetTransaction) {
	if n.Scope >= parse.ScopeGlobal {
		c.global(Super | SystemVariablesAdmin)
	}
}

// ForLockTables checks LOCK TABLES.
func ForLockTables(c *Checker, n *parse.LockTables) {
	for _, lock := range n.Locks {
		c.tables(Select|LockTables, lock.Table)
	}
}

// ForSelectInto checks SELECT ... INTO.
func ForSelectInto(c *Checker, n *parse.SelectInto) {
	if n.File != nil {
		c.global(File)
	}
}

// ForLoadData checks LOAD DATA.
func ForLoadData(c *Checker, n *ast.LoadDataStmt) {
	if n.FileLocRef != ast.FileLocClient {
		c.global(File)
	}
}

// ForAnalyze checks ANALYZE.
func ForAnalyze(c *Checker, n *ast.AnalyzeTableStmt) {
	c.tables(Select|Insert, n.TableNames...)
}

// ForOptimize checks OPTIMIZE.
func ForOptimize(c *Checker, n *ast.OptimizeTableStmt) {
	c.tables(Select|Insert, n.Tables...)
}

// ForTableMaintenance checks CHECK, CHECKSUM and REPAIR TABLE.
func ForTableMaintenance(c *Checker, n *parse.TableMaintenance) {
	c.tables(Select, n.Tables...)
	if n.Operation == "repair" {
		c.tables(Insert, n.Tables...)
	}
}

// ForAdmin checks ADMIN CHECK TABLE, and refuses other forms.
func ForAdmin(c *Checker, n *ast.AdminStmt) {
	c.tables(Select, n.Tables...)
	if n.Tp != ast.AdminCheckTable {
		c.note(sqlerr.Unsupported("this form of ADMIN"))
	}
}

// ForXARecover checks XA RECOVER.
func ForXARecover(c *Checker, _ *parse.XARecover) {
	c.global(XARecoverAdmin | Super)
}

// ForBackup checks BACKUP.
func ForBackup(c *Checker, _ *ast.BRIEStmt) {
	c.global(BackupAdmin | Super)
}

// ForShutdown checks SHUTDOWN.
func ForShutdown(c *Checker, _ *ast.ShutdownStmt) {
	c.global(Shutdown)
}

// flushPrivileges each stand in for RELOAD in one kind of FLUSH.
var flushPrivileges = map[ast.FlushStmtType]Privileges{
	ast.FlushTables: FlushTables, ast.FlushPrivileges: FlushPrivileges, ast.FlushStatus: FlushStatus,
	parse.FlushUserResources: FlushUserResources,
}

// ForFlush checks FLUSH.
func ForFlush(c *Checker, n *ast.FlushStmt) {
	c.global(Reload | flushPrivileges[n.Tp])
	if n.ReadLock {
		c.tables(Select|LockTables, n.Tables...)
	}
}
