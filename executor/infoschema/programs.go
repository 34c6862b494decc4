package infoschema

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/format"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/temporal"
	"github.com/percolite/percolite/txn"
)

const (
	ofValue = `DATA_TYPE:text, CHARACTER_MAXIMUM_LENGTH:int, CHARACTER_OCTET_LENGTH:int, NUMERIC_PRECISION:uint32,
		NUMERIC_SCALE:uint32, DATETIME_PRECISION:uint32, CHARACTER_SET_NAME:64, COLLATION_NAME:64, DTD_IDENTIFIER:text`
	ofProgram = "CHARACTER_SET_CLIENT:64!, COLLATION_CONNECTION:64!, DATABASE_COLLATION:64!"
)

// programTables describe stored programs.
var programTables = []systemTable{
	{InformationSchema, "ROUTINES", `SPECIFIC_NAME:64!, ROUTINE_CATALOG:exact!, ROUTINE_SCHEMA:exact!, ROUTINE_NAME:64!,
		ROUTINE_TYPE:FUNCTION|PROCEDURE!, ` + ofValue + `, ROUTINE_BODY:8!, ROUTINE_DEFINITION:fulltext,
		EXTERNAL_NAME:bytes, EXTERNAL_LANGUAGE:exact!, PARAMETER_STYLE:3!, IS_DETERMINISTIC:3!,
		SQL_DATA_ACCESS:CONTAINS SQL|NO SQL|READS SQL DATA|MODIFIES SQL DATA!, SQL_PATH:bytes,
		SECURITY_TYPE:DEFAULT|INVOKER|DEFINER!, CREATED:timestamp!, LAST_ALTERED:timestamp!, SQL_MODE:520!,
		ROUTINE_COMMENT:text!, DEFINER:288!, ` + ofProgram, eachRoutine(addRoutine)},
	{InformationSchema, "PARAMETERS", `SPECIFIC_CATALOG:exact!, SPECIFIC_SCHEMA:exact!, SPECIFIC_NAME:64!,
		ORDINAL_POSITION:uint!, PARAMETER_MODE:5, PARAMETER_NAME:64, ` +
		strings.Replace(ofValue, "SCALE:uint32", "SCALE:int", 1) + ", ROUTINE_TYPE:FUNCTION|PROCEDURE!",
		eachRoutine(addParameters)},
	{InformationSchema, "TRIGGERS", `TRIGGER_CATALOG:exact!, TRIGGER_SCHEMA:exact!, TRIGGER_NAME:64!,
		EVENT_MANIPULATION:INSERT|UPDATE|DELETE!, EVENT_OBJECT_CATALOG:exact!, EVENT_OBJECT_SCHEMA:exact!,
		EVENT_OBJECT_TABLE:exact!, ACTION_ORDER:uint32!, ACTION_CONDITION:bytes, ACTION_STATEMENT:fulltext!,
		ACTION_ORIENTATION:3!, ACTION_TIMING:BEFORE|AFTER!, ACTION_REFERENCE_OLD_TABLE:bytes,
		ACTION_REFERENCE_NEW_TABLE:bytes, ACTION_REFERENCE_OLD_ROW:3!, ACTION_REFERENCE_NEW_ROW:3!, CREATED:hundredths!,
		SQL_MODE:520!, DEFINER:288!, ` + ofProgram, eachTable(addTriggers)},
	{InformationSchema, "EVENTS", `EVENT_CATALOG:exact!, EVENT_SCHEMA:exact!, EVENT_NAME:64!, DEFINER:288!,
		TIME_ZONE:exact!, EVENT_BODY:3!, EVENT_DEFINITION:fulltext!, EVENT_TYPE:9!, EXECUTE_AT:datetime, INTERVAL_VALUE,
		INTERVAL_FIELD:18, SQL_MODE:520!, STARTS:datetime, ENDS:datetime, STATUS:21!, ON_COMPLETION:12!,
		CREATED:timestamp!, LAST_ALTERED:timestamp!, LAST_EXECUTED:datetime, EVENT_COMMENT:2048!, ORIGINATOR:uint32!, ` +
		ofProgram, fillEvents},
}

// AddProgram appends a row that ends with the character sets of a program.
func (l *Lister) AddProgram(p *catalog.Program, cells ...any) {
	l.Add(append(cells, p.Client.Charset(), p.Collation.Name(), p.DatabaseCollation.Name())...)
}

// BodyOf returns the text of a program, without the bytes that are no characters.
func BodyOf(p *catalog.Program) string { return strings.ToValidUTF8(string(p.Body), "?") }

// SecurityOf spells whose privileges a routine has.
func SecurityOf(p *catalog.Program) string { return Choose(p.InvokerSecurity, "INVOKER", "DEFINER") }

// Routines lists those that the session may see.
func (l *Lister) Routines() (routines []*catalog.Program) {
	rights, schema := l.Stmt.Access.Rights(), l.Stmt.Tables.Schema()
	for _, database := range schema.Databases() {
		if l.onlyDatabase != "" && database.Name != l.onlyDatabase {
			continue
		}
		for _, p := range schema.Programs(database.Name) {
			if p.Kind != parse.Event && rights.SeesRoutine(p) {
				routines = append(routines, p)
			}
		}
	}
	return routines
}

func eachRoutine(add func(*Lister, *catalog.Program)) func(*Lister) error {
	return func(l *Lister) error {
		for _, p := range l.Routines() {
			add(l, p)
		}
		return nil
	}
}

// cellsOfType fills the columns of ofValue. A procedure has no type.
func cellsOfType(t *value.Type) []any {
	if t == nil {
		return []any{"", nil, nil, nil, nil, nil, nil, nil, nil}
	}
	spelling := t.SQL()
	dataType, _, _ := strings.Cut(strings.Replace(spelling, "(", " ", 1), " ")
	characters, octets := lengthsOf(t)
	precision, scale := digitsOf(t)
	charset, collation := CharsetOf(t)
	fraction := when(t.IsTemporal() && t.Code != value.TypeDate, t.Scale)
	return []any{dataType, characters, octets, precision, scale, fraction, charset, collation, spelling}
}

func addRoutine(l *Lister, p *catalog.Program) {
	l.AddProgram(p, slices.Concat([]any{p.Name, theCatalog, p.Database, p.Name, string(p.Kind)}, cellsOfType(p.Returns),
		[]any{
			"SQL", when(l.Stmt.Access.Rights().ReadsRoutine(p), BodyOf(p)), nil, "SQL", "SQL", YesNo(p.Deterministic),
			p.DataAccess, nil, SecurityOf(p), p.Created, p.Altered, p.Mode, p.Comment, p.Definer(),
		})...)
}

func addParameters(l *Lister, p *catalog.Program) {
	add := func(position int, mode, name any, t *value.Type) {
		l.Add(slices.Concat([]any{theCatalog, p.Database, p.Name, position, mode, name}, cellsOfType(t),
			[]any{string(p.Kind)})...)
	}
	if p.Returns != nil {
		add(0, nil, nil, p.Returns)
	}
	for i, parameter := range p.Parameters {
		add(i+1, parameter.Mode, parameter.Name, parameter.Type)
	}
}

var firings = []parse.Firing{
	parse.BeforeInsert, parse.AfterInsert, parse.BeforeUpdate, parse.AfterUpdate, parse.BeforeDelete, parse.AfterDelete,
}

// TriggersOf lists the triggers of a table by kind and order, if the session may see them.
func (l *Lister) TriggersOf(t *catalog.Table) []*catalog.Program {
	if len(t.Triggers) == 0 || l.Stmt.Access.Rights().On(t.Database, t.Name)&account.Trigger == 0 {
		return nil
	}
	return slices.SortedStableFunc(slices.Values(t.Triggers), func(a, b *catalog.Program) int {
		return cmp.Compare(slices.Index(firings, a.Firing), slices.Index(firings, b.Firing))
	})
}

func addTriggers(l *Lister, t *catalog.Table) error {
	order := map[parse.Firing]int{}
	for _, p := range l.TriggersOf(t) {
		order[p.Firing]++
		l.AddProgram(p, theCatalog, t.Database, p.Name, p.Firing.Change, theCatalog, t.Database, t.Name, order[p.Firing],
			nil, BodyOf(p), "ROW", p.Firing.Timing, nil, nil, "OLD", "NEW", p.Created, p.Mode, p.Definer())
	}
	return nil
}

// EventsOf lists those of a database, if the session may see them.
func (l *Lister) EventsOf(database string) []*catalog.Program {
	if l.Stmt.Access.Rights().On(database, "")&account.Event == 0 {
		return nil
	}
	return slices.DeleteFunc(l.Stmt.Tables.Schema().Programs(database), func(p *catalog.Program) bool {
		return p.Kind != parse.Event
	})
}

// ScheduleCells are the parts of an event's schedule as they are listed. Its times are in its own zone.
type ScheduleCells struct{ Type, At, Interval, Unit, Starts, Ends any }

// CellsOfSchedule describes a schedule.
func CellsOfSchedule(s *catalog.Schedule) ScheduleCells {
	if s.Unit == "" {
		return ScheduleCells{Type: "ONE TIME", At: localTime(s, s.Starts)}
	}
	return ScheduleCells{"RECURRING", nil, s.Interval(), s.Unit, localTime(s, s.Starts), localTime(s, s.Ends)}
}

func localTime(s *catalog.Schedule, t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return value.DateTime(temporal.DateTimeOf(t.In(s.Location())), 0)
}

func fillEvents(l *Lister) error {
	for _, database := range l.Databases() {
		for _, p := range l.EventsOf(database.Name) {
			lastRun, err := l.lastRunOf(p)
			if err != nil {
				return err
			}
			s, cells := p.Schedule, CellsOfSchedule(p.Schedule)
			l.AddProgram(p, theCatalog, p.Database, p.Name, p.Definer(), s.Zone, "SQL", BodyOf(p), cells.Type, cells.At,
				cells.Interval, cells.Unit, p.Mode, cells.Starts, cells.Ends, s.Status, format.OnCompletion(s), p.Created,
				p.Altered, localTime(s, lastRun), p.Comment, s.Originator)
		}
	}
	return nil
}

func (l *Lister) lastRunOf(event *catalog.Program) (lastRun time.Time, err error) {
	if l.reads("LAST_EXECUTED") {
		err = txn.Transact(l.Stmt.Context(), l.System.Sources.Store, func(t txn.Txn) (err error) {
			lastRun, err = catalog.LastRun(t, event)
			return err
		})
	}
	return lastRun, err
}
