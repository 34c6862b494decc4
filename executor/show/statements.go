package show

import (
	"cmp"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/infoschema"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/format"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// A statement is one SHOW being answered.
type statement struct {
	infoschema.Lister
	*ast.ShowStmt
}

// emptyListings are the columns of the statements that list things which Percolite does not have.
var emptyListings = map[ast.ShowStmtType]string{
	ast.ShowOpenTables: "Database, Table, In_use:int, Name_locked:int",
	ast.ShowProfiles:   "Query_ID:uint, Duration:double, Query",
}

// list computes the rows of a SHOW, before its LIKE, WHERE and LIMIT.
func (show Statements) list(s *session.Statement, n *ast.ShowStmt) (*infoschema.Listing, error) {
	one := &statement{infoschema.Lister{Stmt: s, System: show.System}, n}
	return &one.Listing, one.run()
}

func (s *statement) run() error {
	switch s.Tp {
	case ast.ShowTriggers:
		return s.listTriggers()
	case ast.ShowEvents:
		return s.listEvents()
	case ast.ShowProcedureStatus, ast.ShowFunctionStatus:
		return s.listRoutines()
	case ast.ShowPrivileges:
		return s.list("Privilege!, Context!, Comment!", infoschema.FillPrivileges)
	case ast.ShowPlugins:
		s.begin("Name!, Status!, Type!, Library, License")
		for _, p := range infoschema.Plugins {
			s.Add(p.Name, "ACTIVE", p.Kind)
		}
		return nil
	case ast.ShowWarnings, ast.ShowErrors:
		return s.conditions()
	case ast.ShowDatabases:
		return s.listDatabases()
	case ast.ShowTables, ast.ShowTableStatus:
		return s.listTables()
	case ast.ShowColumns, ast.ShowIndex, ast.ShowCreateTable, ast.ShowCreateView:
		return s.describeTable()
	case ast.ShowCreateDatabase:
		return s.createDatabase()
	case ast.ShowGrants, ast.ShowCreateUser:
		return s.describeAccount()
	case ast.ShowVariables:
		return s.list("Variable_name:64!, Value:1024", infoschema.VariablesOf(s.GlobalScope))
	case ast.ShowStatus:
		return s.list("Variable_name:64!, Value:1024", infoschema.StatusOf(s.GlobalScope))
	case ast.ShowProcessList:
		width := 100
		if s.Full {
			width = 0
		}
		return s.list("Id:int!, User:32!, Host:261!, db:64, Command:16!, Time:int32!, State, Info:"+
			infoschema.Choose(s.Full, "fulltext", "100"), infoschema.ProcessesUpTo(width))
	case ast.ShowEngines:
		return s.list("Engine, Support, Comment, Transactions, XA, Savepoints", infoschema.FillEngines)
	case ast.ShowCollation:
		return s.list("Collation, Charset, Id:uint, Default, Compiled, Sortlen:uint32, Pad_attribute",
			infoschema.FillCollations)
	case ast.ShowCharset:
		s.begin("Charset, Description, Default collation, Maxlen:uint32")
		for _, c := range infoschema.DefaultCollations() {
			s.Add(c.Charset(), c.CharsetDescription(), c.Name(), c.MaxCharBytes())
		}
		return nil
	}
	if columns, known := emptyListings[s.Tp]; known {
		s.begin(columns)
		return nil
	}
	text, _ := format.Restore(s.ShowStmt)
	return sqlerr.Unsupported(cmp.Or(text, "this form of SHOW"))
}

func (s *statement) begin(columns string) {
	s.Listing.Table = s.System.Define(infoschema.InformationSchema, "<show>", columns)
}

func (s *statement) list(columns string, fill func(*infoschema.Lister) error) error {
	s.begin(columns)
	return fill(&s.Lister)
}

// nameFirstColumn gives the first column a name that also shows any LIKE pattern.
func (s *statement) nameFirstColumn(name string) {
	if s.Pattern != nil {
		if pattern, ok := s.Pattern.Pattern.(*parse.Literal); ok {
			name += " (" + pattern.GetString() + ")"
		}
	}
	s.Listing.Table.Columns[0].Name = name
}

func (s *statement) conditions() error {
	s.begin("Level:7!, Code:uint32!, Message:512!")
	for _, c := range s.Stmt.LastConditions() {
		if s.Tp == ast.ShowWarnings || c.Level == sqlerr.LevelError {
			s.Add(c.Level.String(), int(c.Err.Code), strings.ToValidUTF8(c.Err.Message, "?"))
		}
	}
	if s.CountWarningsOrErrors {
		name := infoschema.Choose(s.Tp == ast.ShowWarnings, "warning_count", "error_count")
		count, err := s.Stmt.Conn.SystemVariable(name, false)
		s.begin("@@session." + name + ":uint")
		s.Rows = [][]value.Value{{count}}
		return err
	}
	return nil
}

func (s *statement) listDatabases() error {
	s.begin("Database:exact!")
	s.nameFirstColumn("Database")
	for _, db := range s.Databases() {
		s.Add(db.Name)
	}
	return nil
}

func (s *statement) findDatabase(name string) (*catalog.Database, error) {
	name, err := s.Stmt.Tables.DatabaseOr(name)
	if err != nil {
		return nil, err
	}
	if db := s.Stmt.Tables.FindDatabase(name); db != nil {
		return db, nil
	}
	return nil, sqlerr.UnknownDatabase.New(name)
}

func (s *statement) createDatabase() error {
	db, err := s.findDatabase(s.DBName)
	if err == nil {
		s.begin("Database:64!, Create Database:1024!")
		s.Add(db.Name, s.style().CreateDatabase(db, s.IfNotExists))
	}
	return err
}

func (s *statement) style() format.Style {
	vars := s.Stmt.Vars
	return format.Style{
		Mode: vars.Mode, BareNames: vars.Named("sql_quote_show_create").Int() == 0, Zone: vars.Zone,
		Database: s.Stmt.Tables.Database(),
	}
}
