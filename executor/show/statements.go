package show

import (
	"cmp"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// A statement is one SHOW being answered.
type statement struct {
	listing
	*ast.ShowStmt
}

const programStatus = `Db, Name, Type, Language, Definer, Modified:datetime, Created:datetime, Security_type, Comment,
	character_set_client, collation_connection, Database Collation`

// emptyListings are the columns of the statements that list things which Percolite does not have.
var emptyListings = map[ast.ShowStmtType]string{
	ast.ShowTriggers: `Trigger, Event, Table, Statement, Timing, Created:datetime, sql_mode, Definer, character_set_client,
		collation_connection, Database Collation`,
	ast.ShowEvents: `Db, Name, Definer, Time zone, Type, Execute at:datetime, Interval value, Interval field, Starts:datetime,
		Ends:datetime, Status, Originator:uint, character_set_client, collation_connection, Database Collation`,
	ast.ShowProcedureStatus: programStatus,
	ast.ShowFunctionStatus:  programStatus,
	ast.ShowPlugins:         "Name, Status, Type, Library, License",
	ast.ShowOpenTables:      "Database, Table, In_use:int, Name_locked:int",
	ast.ShowProfiles:        "Query_ID:uint, Duration:double, Query",
	ast.ShowMasterStatus:    "File, Position:uint, Binlog_Do_DB, Binlog_Ignore_DB, Executed_Gtid_Set",
	ast.ShowBinlogStatus:    "File, Position:uint, Binlog_Do_DB, Binlog_Ignore_DB, Executed_Gtid_Set",
	ast.ShowReplicaStatus:   "Replica_IO_State, Source_Host, Source_User, Source_Port:uint, Replica_IO_Running, Replica_SQL_Running",
}

// List computes the rows of a SHOW, before its LIKE, WHERE and LIMIT.
func List(s *session.Session, n *ast.ShowStmt) (*Listing, error) {
	show := &statement{listing{session: s}, n}
	return &show.Listing, show.run()
}

func (s *statement) run() error {
	switch s.Tp {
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
		return s.list("Variable_name, Value", variablesOf(s.GlobalScope))
	case ast.ShowStatus:
		return s.list("Variable_name, Value", fillStatus)
	case ast.ShowProcessList:
		width := 100
		if s.Full {
			width = 0
		}
		return s.list("Id:uint, User, Host, db, Command, Time:int, State, Info:text", processesUpTo(width))
	case ast.ShowEngines:
		return s.list("Engine, Support, Comment, Transactions, XA, Savepoints", fillEngines)
	case ast.ShowCollation:
		return s.list("Collation, Charset, Id:uint, Default, Compiled, Sortlen:uint, Pad_attribute", fillCollations)
	case ast.ShowCharset:
		s.begin("Charset, Description, Default collation, Maxlen:uint")
		for _, c := range defaultCollations() {
			s.add(c.Charset(), charsetDescriptions[c.Charset()], c.Name(), c.MaxCharBytes())
		}
		return nil
	}
	if columns, known := emptyListings[s.Tp]; known {
		s.begin(columns)
		return nil
	}
	text, _ := parse.Restore(s.ShowStmt)
	return sqlerr.Unsupported(cmp.Or(text, "this form of SHOW"))
}

func (s *statement) begin(columns string) {
	s.Listing.Table = defineTable(informationSchema, "<show>", columns)
}

func (s *statement) list(columns string, fill func(*listing) error) error {
	s.begin(columns)
	return fill(&s.listing)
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
	s.begin("Level, Code:uint, Message")
	for _, c := range s.session.Conditions() {
		if s.Tp == ast.ShowWarnings || c.Level == sqlerr.LevelError {
			s.add(c.Level.String(), int(c.Err.Code), strings.ToValidUTF8(c.Err.Message, "?"))
		}
	}
	if s.CountWarningsOrErrors {
		name := choose(s.Tp == ast.ShowWarnings, "warning_count", "error_count")
		count, err := s.session.SystemVariable(name, false)
		s.begin("@@session." + name + ":uint")
		s.Rows = [][]value.Value{{count}}
		return err
	}
	return nil
}

func (s *statement) listDatabases() error {
	s.begin("Database:exact")
	s.nameFirstColumn("Database")
	for _, db := range s.databases() {
		s.add(db.Name)
	}
	return nil
}

func (s *statement) findDatabase(name string) (*catalog.Database, error) {
	name, err := s.session.DatabaseOr(name)
	if err == nil {
		err = s.session.RequireSightOf(name, "")
	}
	if err != nil {
		return nil, err
	}
	if db := s.session.FindDatabase(name); db != nil {
		return db, nil
	}
	return nil, sqlerr.UnknownDatabase.New(name)
}

func (s *statement) listTables() error {
	db, err := s.findDatabase(s.DBName)
	if err != nil {
		return err
	}
	if s.Tp == ast.ShowTableStatus {
		return s.tableStatuses(db)
	}
	s.begin("Tables:exact" + choose(s.Full, ", Table_type", ""))
	s.nameFirstColumn("Tables_in_" + db.Name)
	for _, t := range s.tablesOf(db.Name) {
		s.add([]any{t.Name, tableType(t)}[:len(s.Listing.Table.Columns)]...)
	}
	return nil
}

func (s *statement) tableStatuses(db *catalog.Database) error {
	s.begin(`Name:exact, Engine, Version:int, Row_format, Rows:uint, Avg_row_length:uint, Data_length:uint, Max_data_length:uint,
		Index_length:uint, Data_free:uint, Auto_increment:uint, Create_time:timestamp, Update_time:datetime, Check_time:datetime,
		Collation, Checksum:int, Create_options, Comment`)
	for _, t := range s.tablesOf(db.Name) {
		// Dump tools ask about each of thousands of tables in turn.
		if !s.mayMatch(t.Name) {
			continue
		}
		status, err := s.tableStatus(t)
		if err != nil {
			return err
		}
		s.add(append([]any{t.Name}, status...)...)
	}
	return nil
}

func (s *statement) mayMatch(name string) bool {
	if s.Pattern == nil {
		return true
	}
	pattern, literal := s.Pattern.Pattern.(*parse.Literal)
	return !literal || value.CollationSystem.Like(name, pattern.GetString(), rune(s.Pattern.Escape))
}

func (s *statement) describeTable() error {
	database, err := s.session.DatabaseOr(cmp.Or(s.DBName, s.ShowStmt.Table.Schema.O))
	if err == nil {
		err = s.session.RequireSightOf(database, s.ShowStmt.Table.Name.O)
	}
	if err != nil {
		return err
	}
	t, err := s.session.FindTable(database, s.ShowStmt.Table.Name.O)
	switch {
	case err != nil:
		return err
	case s.Tp == ast.ShowColumns:
		return s.columns(t)
	case s.Tp == ast.ShowIndex:
		return s.indexes(t)
	case t.View != nil:
		s.begin("View, Create View, character_set_client, collation_connection")
		s.add(t.Name, s.style().CreateView(t), t.View.Collation.Charset(), t.View.Collation.Name())
		return s.session.Rights().RequireOn(database, t.Name, account.Select|account.ShowView)
	case s.Tp == ast.ShowCreateView:
		return sqlerr.WrongObject.New(database, t.Name, "VIEW")
	}
	next, err := s.nextID(t)
	s.begin("Table, Create Table:text")
	s.add(t.Name, s.style().CreateTable(t, next))
	return err
}

func (s *statement) columns(t *catalog.Table) error {
	columns, err := s.columnsOf(t)
	if err != nil {
		return err
	}
	s.begin(choose(s.Full, "Field, Type:text, Collation, Null, Key, Default:text, Extra, Privileges, Comment:text",
		"Field, Type:text, Null, Key, Default:text, Extra"))
	for i, c := range columns {
		if s.Column != nil && !value.CollationSystem.Like(c.Name, s.Column.Name.O, '\\') {
			continue
		}
		nullable, key, byDefault := yesNo(!c.Type.NotNull), columnKey(t, i), c.DefaultText(s.session.Vars.Zone)
		if s.Full {
			_, collation := charsetOf(c.Type)
			s.add(c.Name, c.Type.SQL(), collation, nullable, key, byDefault, c.Extra(), s.columnPrivileges(t), c.Comment)
		} else {
			s.add(c.Name, c.Type.SQL(), nullable, key, byDefault, c.Extra())
		}
	}
	return nil
}

func (s *statement) indexes(t *catalog.Table) error {
	s.begin(`Table, Non_unique:int, Key_name, Seq_in_index:uint, Column_name, Collation, Cardinality:int, Sub_part:int, Packed,
		Null, Index_type, Comment, Index_comment, Visible, Expression:text`)
	s.eachIndexPart(t, func(index *catalog.Index, cells []any) {
		s.add(append([]any{t.Name, nonUnique(index)}, cells...)...)
	})
	return nil
}

func (s *statement) createDatabase() error {
	db, err := s.findDatabase(s.DBName)
	if err == nil {
		s.begin("Database, Create Database")
		s.add(db.Name, s.style().CreateDatabase(db, s.IfNotExists))
	}
	return err
}

func (s *statement) style() catalog.Style {
	vars := &s.session.Vars
	return catalog.Style{Mode: vars.Mode, BareNames: vars.Named("sql_quote_show_create").Int() == 0, Zone: vars.Zone, Database: s.session.Database()}
}
