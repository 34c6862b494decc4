package format

import (
	"strings"
	"time"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/collate"
)

// ContainsSQL is the data access of a routine that declares none.
const ContainsSQL = "CONTAINS SQL"

// CreateProgram is the statement that makes a stored program, under the sql_mode that the program has.
// table names that of a trigger.
func (s Style) CreateProgram(p *catalog.Program, table string) string {
	s.Mode, _ = value.ParseMode(p.Mode)
	text := "CREATE DEFINER=" + s.name(p.DefinerUser) + "@" + s.name(p.DefinerHost) + " " + string(p.Kind) + " " +
		s.name(p.Name)
	switch p.Kind {
	case parse.Trigger:
		text += " " + p.Firing.Timing + " " + p.Firing.Change + " ON " + s.name(table) + " FOR EACH ROW "
	case parse.Event:
		text += s.eventClauses(p) + " DO "
	default:
		text += s.routineClauses(p)
	}
	return text + string(p.Body)
}

func (s Style) routineClauses(p *catalog.Program) string {
	lines := []string{"(" + p.ParameterText + ")"}
	if p.Returns != nil {
		lines[0] += " RETURNS " + returnType(p.Returns)
	}
	if p.DataAccess != ContainsSQL {
		lines = append(lines, p.DataAccess)
	}
	if p.Deterministic {
		lines = append(lines, "DETERMINISTIC")
	}
	if p.InvokerSecurity {
		lines = append(lines, "SQL SECURITY INVOKER")
	}
	if p.Comment != "" {
		lines = append(lines, "COMMENT "+s.comment(p.Comment))
	}
	return strings.Join(lines, "\n    ") + "\n"
}

func (s Style) comment(text string) string {
	if s.Mode.Has(value.ModeNoBackslashEscapes) {
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return parse.QuoteString(text)
}

func returnType(t *value.Type) string {
	if t.Collation == 0 || t.Collation == value.CollationBinary {
		return t.SQL()
	}
	text := t.SQL() + " CHARSET " + t.Collation.Charset()
	if usual, _ := collate.LookupCharset(t.Collation.Charset()); usual != t.Collation {
		text += " COLLATE " + t.Collation.Name()
	}
	return text
}

var eventStates = map[string]string{
	parse.EventEnabled: "ENABLE", parse.EventDisabled: "DISABLE", parse.EventDisabledOnReplica: "DISABLE ON REPLICA",
}

func (s Style) eventClauses(p *catalog.Program) string {
	schedule := p.Schedule
	instant := func(t time.Time) string { return "'" + t.In(schedule.Location()).Format(time.DateTime) + "'" }
	text := " ON SCHEDULE AT "
	if schedule.Unit != "" {
		text = " ON SCHEDULE EVERY " + schedule.Interval() + " " + schedule.Unit + " STARTS "
	}
	text += instant(schedule.Starts)
	if !schedule.Ends.IsZero() {
		text += " ENDS " + instant(schedule.Ends)
	}
	text += " ON COMPLETION " + OnCompletion(schedule) + " " + eventStates[schedule.Status]
	if p.Comment != "" {
		text += " COMMENT " + s.comment(p.Comment)
	}
	return text
}

// OnCompletion spells what becomes of an event after its last run.
func OnCompletion(schedule *catalog.Schedule) string {
	if schedule.Preserve {
		return "PRESERVE"
	}
	return "NOT PRESERVE"
}
