package show

import (
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/infoschema"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

const ofProgram = "character_set_client:32!, collation_connection:32!, Database Collation:32!"

// listRoutines is SHOW PROCEDURE STATUS or SHOW FUNCTION STATUS.
func (s *statement) listRoutines() error {
	s.begin(`Db:exact!, Name:64!, Type:FUNCTION|PROCEDURE!, Language:exact!, Definer:288!, Modified:timestamp!,
		Created:timestamp!, Security_type:DEFAULT|INVOKER|DEFINER!, Comment:text!, ` + ofProgram)
	s.LikeColumn = 1
	for _, p := range s.Routines() {
		if (p.Kind == parse.Function) == (s.Tp == ast.ShowFunctionStatus) {
			s.AddProgram(p, p.Database, p.Name, string(p.Kind), "SQL", p.Definer(), p.Altered, p.Created,
				infoschema.SecurityOf(p), p.Comment)
		}
	}
	return nil
}

func (s *statement) listTriggers() error {
	db, err := s.findDatabase(s.DBName)
	if err != nil {
		return err
	}
	s.begin(`Trigger:64!, Event:INSERT|UPDATE|DELETE!, Table:exact!, Statement:fulltext!, Timing:BEFORE|AFTER!,
		Created:hundredths!, sql_mode:520!, Definer:288!, ` + ofProgram)
	s.LikeColumn, s.OnlyTable = 2, s.soleMatch()
	for _, t := range s.TablesOf(db.Name) {
		for _, p := range s.TriggersOf(t) {
			s.AddProgram(p, p.Name, p.Firing.Change, t.Name, infoschema.BodyOf(p), p.Firing.Timing, p.Created, p.Mode,
				p.Definer())
		}
	}
	return nil
}

func (s *statement) listEvents() error {
	db, err := s.findDatabase(s.DBName)
	if err != nil {
		return err
	}
	if db.Name != infoschema.InformationSchema {
		if err := s.Stmt.Access.Rights().RequireOn(db.Name, "", account.Event); err != nil {
			return err
		}
	}
	s.begin(`Db:exact!, Name:64!, Definer:288!, Time zone:exact!, Type:9!, Execute at:datetime, Interval value,
		Interval field:18, Starts:datetime, Ends:datetime, Status:21!, Originator:uint32!, ` + ofProgram)
	s.LikeColumn = 1
	for _, p := range s.EventsOf(db.Name) {
		schedule, cells := p.Schedule, infoschema.CellsOfSchedule(p.Schedule)
		s.AddProgram(p, p.Database, p.Name, p.Definer(), schedule.Zone, cells.Type, cells.At, cells.Interval, cells.Unit,
			cells.Starts, cells.Ends, schedule.Status, schedule.Originator)
	}
	return nil
}

// CreateProgram is SHOW CREATE of a stored program.
func (show Statements) CreateProgram(r *execute.Request, n *parse.ShowCreateProgram) error {
	listing, err := show.listProgram(r.Stmt, n)
	if err != nil {
		return err
	}
	return r.Reply(listing.ResultColumns(), listing.Rows)
}

// DescribeProgram returns the columns of such a statement.
func (show Statements) DescribeProgram(s *session.Statement, n *parse.ShowCreateProgram) ([]value.ResultColumn, error) {
	listing, err := show.listProgram(s, n)
	return listing.ResultColumns(), err
}

func (show Statements) listProgram(stmt *session.Statement, n *parse.ShowCreateProgram) (*infoschema.Listing, error) {
	s := &statement{Lister: infoschema.Lister{Stmt: stmt, System: show.System}}
	title, text := string(n.Kind[:1])+strings.ToLower(string(n.Kind[1:])), 2
	switch n.Kind {
	case parse.Trigger:
		s.begin("Trigger:64!, sql_mode:520!, SQL Original Statement:1024!, " + ofProgram + ", Created:hundredths!")
	case parse.Event:
		s.begin("Event:64!, sql_mode:520!, time_zone:64!, Create Event:1024!, " + ofProgram)
		text++
	default:
		s.begin(title + ":64!, sql_mode:520!, Create " + title + ":1024, " + ofProgram)
	}
	p, table, err := findProgram(stmt, n)
	if err != nil {
		return &s.Listing, err
	}
	// Dump tools ask for the bytes, and then load them in the character set that the program was written in.
	if column := s.Listing.Table.Columns[text]; p.Client != value.CollationBinary {
		column.Type = value.VarcharType(column.Type.Length, p.Client).WithNotNull(column.Type.NotNull)
	}
	definition := s.style().CreateProgram(p, table)
	switch {
	case n.Kind == parse.Trigger:
		s.Add(p.Name, p.Mode, definition, p.Client.Charset(), p.Collation.Name(), p.DatabaseCollation.Name(), p.Created)
	case n.Kind == parse.Event:
		s.AddProgram(p, p.Name, p.Mode, p.Schedule.Zone, definition)
	case stmt.Access.Rights().ReadsRoutine(p):
		s.AddProgram(p, p.Name, p.Mode, definition)
	default:
		s.AddProgram(p, p.Name, p.Mode, nil)
	}
	return &s.Listing, nil
}

// findProgram returns a program that the session may know of, and the name of its table if it is a trigger.
func findProgram(s *session.Statement, n *parse.ShowCreateProgram) (p *catalog.Program, table string, err error) {
	database, err := s.Tables.DatabaseOr(n.Name.Schema.O)
	if err != nil {
		return nil, "", err
	}
	name, schema, rights := n.Name.Name.O, s.Tables.Schema(), s.Access.Rights()
	p = schema.Program(n.Kind, database, name)
	switch n.Kind {
	case parse.Trigger:
		if p == nil {
			return nil, "", catalog.ErrNoSuchTrigger.New()
		}
		table = schema.ConstraintOwner(database, catalog.TriggerName, name).Name
		if rights.On(database, table)&account.Trigger == 0 {
			err = rights.Require(account.Trigger)
		}
	case parse.Event:
		if err = rights.RequireOn(database, "", account.Event); err == nil && p == nil {
			err = catalog.ErrNoSuchEvent.New(name)
		}
	default:
		if p == nil || !rights.SeesRoutine(p) {
			err = sqlerr.DoesNotExist.New(n.Kind, name)
		}
	}
	return p, table, err
}
