package account

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
)

// A Checker collects the first requirement of a statement that is not met. Its exported methods each say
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

// Show checks SHOW. What it lists is filtered by SeesDatabase, SeesTable and OnColumns.
func (c *Checker) Show(n *ast.ShowStmt) {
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

// ShowEngine checks SHOW ENGINE.
func (c *Checker) ShowEngine(*parse.ShowEngine) { c.global(Process) }

// Set checks SET.
func (c *Checker) Set(n *parse.Set) {
	if slices.ContainsFunc(n.Assignments, func(a parse.Assignment) bool { return a.IsGlobal }) {
		c.global(Super | SystemVariablesAdmin)
	}
	for _, a := range n.Assignments {
		if a.IsGlobal && strings.EqualFold(a.Name, "mandatory_roles") {
			c.mandatoryRoles(a.Value)
		}
	}
}

// SetTransaction checks SET TRANSACTION.
func (c *Checker) SetTransaction(n *parse.SetTransaction) {
	if n.Scope >= parse.ScopeGlobal {
		c.global(Super | SystemVariablesAdmin)
	}
}

// LockTables checks LOCK TABLES.
func (c *Checker) LockTables(n *parse.LockTables) {
	for _, lock := range n.Locks {
		c.tables(Select|LockTables, lock.Table)
	}
}

// SelectInto checks SELECT ... INTO.
func (c *Checker) SelectInto(n *parse.SelectInto) {
	if n.File != nil {
		c.global(File)
	}
}

// LoadData checks LOAD DATA.
func (c *Checker) LoadData(n *ast.LoadDataStmt) {
	if n.FileLocRef != ast.FileLocClient {
		c.global(File)
	}
}

// Analyze checks ANALYZE.
func (c *Checker) Analyze(n *ast.AnalyzeTableStmt) {
	c.tables(Select|Insert, n.TableNames...)
}

// Optimize checks OPTIMIZE.
func (c *Checker) Optimize(n *ast.OptimizeTableStmt) {
	c.tables(Select|Insert, n.Tables...)
}

// TableMaintenance checks CHECK, CHECKSUM and REPAIR TABLE.
func (c *Checker) TableMaintenance(n *parse.TableMaintenance) {
	c.tables(Select, n.Tables...)
	if n.Operation == "repair" {
		c.tables(Insert, n.Tables...)
	}
}

// Admin checks ADMIN CHECK TABLE, and refuses other forms.
func (c *Checker) Admin(n *ast.AdminStmt) {
	c.tables(Select, n.Tables...)
	if n.Tp != ast.AdminCheckTable {
		c.note(sqlerr.Unsupported("this form of ADMIN"))
	}
}

// XARecover checks XA RECOVER.
func (c *Checker) XARecover(*parse.XARecover) {
	c.global(XARecoverAdmin | Super)
}

// Backup checks BACKUP.
func (c *Checker) Backup(*ast.BRIEStmt) {
	c.global(BackupAdmin | Super)
}

// Shutdown checks SHUTDOWN.
func (c *Checker) Shutdown(*ast.ShutdownStmt) {
	c.global(Shutdown)
}

// flushPrivileges each stand in for RELOAD in one kind of FLUSH.
var flushPrivileges = map[ast.FlushStmtType]Privileges{
	ast.FlushTables: FlushTables, ast.FlushPrivileges: FlushPrivileges, ast.FlushStatus: FlushStatus,
	parse.FlushUserResources: FlushUserResources,
}

// Flush checks FLUSH.
func (c *Checker) Flush(n *ast.FlushStmt) {
	c.global(Reload | flushPrivileges[n.Tp])
	if n.ReadLock {
		c.tables(Select|LockTables, n.Tables...)
	}
}
