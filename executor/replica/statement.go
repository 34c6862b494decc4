package replica

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/binlog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/sql/value"
)

var errOtherOutcome = sqlerr.Define(3002, "HY000",
	"Query caused different errors on source and replica. Error on source: %d; on replica: none")

// shownBytes bounds the text of a statement in a message.
const shownBytes = 256

type variable struct {
	name  string
	value value.Value
}

func setVariables(s *session.Statement, variables []variable) error {
	for _, assignment := range variables {
		v, err := sysvar.Lookup(assignment.name)
		if err != nil {
			return err
		}
		val, err := v.Validate(sysvar.SessionScope, assignment.value, &s.Eval.Diagnostics)
		if err == nil {
			err = s.Conn.SetVariable(v, val)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// variablesOf returns the settings under which the source ran a statement.
func variablesOf(h binlog.Header, s *binlog.Settings) []variable {
	number := func(n uint16) value.Value { return value.Uint(uint64(n)) }
	variables := []variable{
		{"timestamp", value.Double(float64(h.Time) + float64(s.Microseconds)/1e6)},
		{"sql_mode", value.Uint(s.Mode)}, {"foreign_key_checks", value.Bool(!s.NoForeignKeyChecks)},
		{"auto_increment_increment", number(max(s.AutoIncrementStep, 1))},
		{"auto_increment_offset", number(max(s.AutoIncrementOffset, 1))},
		{"time_zone", value.Text(cmp.Or(s.Zone, "SYSTEM"))}, {"lc_time_names", number(s.Locale)},
		{"explicit_defaults_for_timestamp", value.Bool(!s.ImplicitTimestamps)},
		{"sql_require_primary_key", value.Bool(s.RequirePrimary)},
	}
	if s.Client != 0 {
		variables = append(variables, variable{"character_set_client", number(s.Client)},
			variable{"collation_connection", number(s.Connection)}, variable{"collation_server", number(s.Server)})
	}
	if s.DefaultUTF8MB4 != 0 {
		variables = append(variables, variable{"default_collation_for_utf8mb4", number(s.DefaultUTF8MB4)})
	}
	return variables
}

// applyStatement runs one as the source did, unless the filter leaves it out.
func (w *worker) applyStatement(h binlog.Header, q binlog.Query) error {
	settings := cmp.Or(q.Settings, &binlog.Settings{})
	mode, _ := value.ModeOfNumber(settings.Mode) // setting it reports any flag that is unknown
	database, text := w.filter.Rewrite(q.Database), q.Text
	if !w.wants(database, text, mode) {
		return nil
	}
	if settings.InvokerUser != "" {
		text = parse.NameCurrentUser(text, mode, settings.InvokerUser, settings.InvokerHost)
	}
	err := w.session.Do(func(s *session.Statement) error {
		if s.Tables.FindDatabase(database) == nil {
			database = ""
		}
		return cmp.Or(s.Tables.UseDatabase(database), setVariables(s, variablesOf(h, settings)))
	})
	if err == nil {
		err = w.session.Exec(text)
	}
	reset := func(s *session.Statement) error { return setVariables(s, []variable{{"timestamp", value.Int(0)}}) }
	switch {
	case err == nil && q.ErrorCode != 0:
		return errOtherOutcome.New(q.ErrorCode)
	case err == nil, sqlerr.From(err).Code == q.ErrorCode:
		return w.session.Do(reset)
	}
	failure := *sqlerr.From(err)
	failure.Message = fmt.Sprintf("Error '%s' on query. Default database: '%s'. Query: '%.*s'",
		failure.Message, q.Database, shownBytes, session.Redact(q.Text))
	return &failure
}

// wants judges a statement by its default database, and then by the tables that it changes.
func (w *worker) wants(database, text string, mode value.Mode) bool {
	if len(w.filter) == 0 || strings.HasPrefix(text, "SAVEPOINT ") || strings.HasPrefix(text, "ROLLBACK TO ") {
		return true
	}
	stmt, err := parse.New().Parse(text, mode)
	if err != nil { // running it reports that
		return database == "" || w.filter.HasDatabase(database)
	}
	switch stmt.Node.(type) {
	case *ast.CreateDatabaseStmt, *ast.AlterDatabaseStmt, *ast.DropDatabaseStmt:
		return w.filter.HasDatabaseStatement(database)
	}
	var tables []string
	for _, t := range changedTables(stmt.Node) {
		tables = append(tables, cmp.Or(t.Schema.O, database)+"."+t.Name.O)
	}
	return (database == "" || w.filter.HasDatabase(database)) && w.filter.HasTables(tables...)
}

// accountsTable stands for all the tables in which MySQL keeps accounts.
var accountsTable = &ast.TableName{Schema: ast.NewCIStr("mysql"), Name: ast.NewCIStr("user")}

func changedTables(node ast.StmtNode) (tables []*ast.TableName) {
	switch n := node.(type) {
	case *parse.CreateTable:
		return []*ast.TableName{n.Table}
	case *parse.AlterTable:
		return []*ast.TableName{n.Table}
	case *parse.CreateTrigger:
		return []*ast.TableName{n.Table}
	case *parse.CreateView:
		return []*ast.TableName{n.Name}
	case *ast.CreateIndexStmt:
		return []*ast.TableName{n.Table}
	case *ast.DropIndexStmt:
		return []*ast.TableName{n.Table}
	case *ast.TruncateTableStmt:
		return []*ast.TableName{n.Table}
	case *ast.DropTableStmt:
		return n.Tables
	case *ast.AnalyzeTableStmt:
		return n.TableNames
	case *ast.OptimizeTableStmt:
		return n.Tables
	case *ast.RenameTableStmt:
		for _, pair := range n.TableToTables {
			tables = append(tables, pair.OldTable, pair.NewTable)
		}
	case *parse.CreateUser, *parse.AlterUser, *ast.DropUserStmt, *ast.RenameUserStmt, *parse.SetPassword,
		*ast.GrantStmt, *ast.RevokeStmt, *parse.LenientRevoke,
		*parse.CreateRole, *parse.DropRole, *parse.GrantRoles, *parse.RevokeRoles, *parse.SetDefaultRole:
		return []*ast.TableName{accountsTable}
	case *ast.InsertStmt:
		return firstTable(n.Table)
	case *ast.UpdateStmt:
		return firstTable(n.TableRefs)
	case *ast.DeleteStmt:
		return firstTable(n.TableRefs)
	}
	return tables
}

func firstTable(refs *ast.TableRefsClause) []*ast.TableName {
	for node := ast.ResultSetNode(refs.TableRefs); ; {
		switch n := node.(type) {
		case *ast.Join:
			node = n.Left
		case *ast.TableSource:
			node = n.Source
		case *ast.TableName:
			return []*ast.TableName{n}
		default:
			return nil
		}
	}
}
