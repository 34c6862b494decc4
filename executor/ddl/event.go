package ddl

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// MySQL's limits on an event.
const (
	maxInterval     = 1_000_000_000
	maxEventComment = 2048
)

const inThePast = "Event execution time is in the past"

var (
	errEventExists   = sqlerr.Define(1537, "HY000", "Event '%s' already exists")
	errEventInterval = sqlerr.Define(1542, "HY000", "INTERVAL is either not positive or too big")
	errEventEnds     = sqlerr.Define(1543, "HY000", "ENDS is either invalid or before STARTS")
	errEventDisabled = sqlerr.Define(1544, "HY000", inThePast+". Event has been disabled")
	errEventSameName = sqlerr.Define(1551, "HY000", "Same old and new event name")
	errEventDropped  = sqlerr.Define(1588, "HY000", inThePast+
		" and ON COMPLETION NOT PRESERVE is set. The event was dropped immediately after creation.")
	errEventUnchanged = sqlerr.Define(1589, "HY000", inThePast+
		" and ON COMPLETION NOT PRESERVE is set. The event was not changed. Specify a time in the future.")
)

// DefineEvent is CREATE EVENT or ALTER EVENT.
func (r *Runner) DefineEvent(stmt *parse.DefineEvent) (err error) {
	var schedule *catalog.Schedule
	if stmt.Schedule != nil {
		if schedule, err = evaluateSchedule(r, stmt.Schedule); err != nil {
			return err
		}
	}
	database, old, err := r.lockProgram(parse.Event, stmt.Name)
	switch name := stmt.Name.Name.O; {
	case err != nil:
		return err
	case stmt.Alters && old == nil:
		return catalog.ErrNoSuchEvent.New(name)
	case !stmt.Alters && old != nil:
		return r.failUnless(stmt.IfNotExists, errEventExists.New(name))
	}
	p, err := r.newProgram(&stmt.ProgramHead, database)
	if err != nil {
		return err
	}
	if old == nil {
		schedule.ID, schedule.Status = r.services.Catalog.NewTableID(), parse.EventEnabled
		p.Schedule = schedule
	} else {
		p = alteredEvent(old, p, schedule)
	}
	if err := r.applyEventClauses(p, stmt); err != nil {
		return err
	}
	if stmt.Schedule != nil && isOver(p) {
		if !p.Schedule.Preserve && stmt.Alters {
			return errEventUnchanged.New()
		} else if !p.Schedule.Preserve {
			return r.failUnless(true, errEventDropped.New())
		}
		if p.Schedule.Status == parse.EventEnabled {
			p.Schedule.Status = parse.EventDisabled
			r.stmt.Note(errEventDisabled.New())
		}
	}
	return r.editor.Apply(func(change *catalog.Change) error {
		if old != nil {
			change.UnnameProgram(old)
		}
		change.PutProgram(p)
		return nil
	})
}

// alteredEvent copies old, with the definer and the time of fresh, and with the times of schedule unless that is nil.
func alteredEvent(old, fresh *catalog.Program, schedule *catalog.Schedule) *catalog.Program {
	p := *old
	p.DefinerUser, p.DefinerHost, p.Altered = fresh.DefinerUser, fresh.DefinerHost, fresh.Altered
	p.Schedule = new(*cmp.Or(schedule, old.Schedule))
	p.Schedule.ID, p.Schedule.Status, p.Schedule.Preserve = old.Schedule.ID, old.Schedule.Status, old.Schedule.Preserve
	return &p
}

func (r *Runner) applyEventClauses(p *catalog.Program, stmt *parse.DefineEvent) error {
	p.Schedule.Status = cmp.Or(stmt.Status, p.Schedule.Status)
	p.Schedule.Originator = r.stmt.Conn.Globals().Named("server_id").Uint()
	if origin, applying := r.stmt.Log.Replicates(); applying { // the log has what the event does on the source
		p.Schedule.Originator = uint64(origin)
		if p.Schedule.Status == parse.EventEnabled {
			p.Schedule.Status = parse.EventDisabledOnReplica
		}
	}
	if stmt.Preserve != nil {
		p.Schedule.Preserve = *stmt.Preserve
	}
	if stmt.Body != nil {
		if err := r.setBody(p, stmt.Body, nil); err != nil {
			return err
		}
	}
	if stmt.NewName != nil {
		if err := r.renameEvent(p, stmt.NewName); err != nil {
			return err
		}
	}
	return setComment(p, stmt.Comment, maxEventComment)
}

func (r *Runner) renameEvent(p *catalog.Program, name *ast.TableName) error {
	database, other, err := r.lockProgram(parse.Event, name)
	switch {
	case err != nil:
		return err
	case database == p.Database && strings.EqualFold(name.Name.O, p.Name):
		return errEventSameName.New()
	case other != nil:
		return errEventExists.New(name.Name.O)
	case r.stmt.Tables.Schema().Database(database) == nil:
		return sqlerr.UnknownDatabase.New(database)
	}
	p.Database, p.Name = database, name.Name.O
	return nil
}

// isOver reports whether the last time of a schedule had passed when the event was defined.
func isOver(p *catalog.Program) bool {
	end := p.Schedule.Ends
	if p.Schedule.Unit == "" {
		end = p.Schedule.Starts
	}
	return !end.IsZero() && end.Before(p.Altered)
}

// evaluateSchedule reads times in the session's zone, which the schedule keeps.
func evaluateSchedule(r *Runner, written *parse.Schedule) (s *catalog.Schedule, err error) {
	defer r.stmt.Tx.Rollback() // the tables that an expression has read must not stay locked during a wait
	s = &catalog.Schedule{Zone: r.stmt.Vars.Named("time_zone").Str(), Starts: r.stmt.Eval.Now.UTC().Truncate(time.Second)}
	if written.At != nil {
		s.Starts, err = evaluateInstant(r, written.At, "AT")
		return s, err
	}
	if err := evaluateInterval(r, s, written); err != nil {
		return nil, err
	}
	if written.Starts != nil {
		if s.Starts, err = evaluateInstant(r, written.Starts, "STARTS"); err != nil {
			return nil, err
		}
	}
	if written.Ends != nil {
		s.Ends, err = evaluateInstant(r, written.Ends, "ENDS")
		if sqlerr.IncorrectConstant.Matches(err) || err == nil && !s.Ends.After(s.Starts) {
			return nil, errEventEnds.New()
		}
	}
	return s, err
}

func evaluateInstant(r *Runner, e ast.ExprNode, clause string) (time.Time, error) {
	values, _, err := r.evaluate(e)
	if err != nil {
		return time.Time{}, err
	}
	if v := values[0]; !v.IsNull() {
		if when := r.stmt.Eval.ToDateTime(v); !when.IsNull() && !when.DateTime().HasZeroPart() {
			if instant := when.Instant(r.stmt.Vars.Zone); instant.Unix() > 0 {
				return instant.UTC().Truncate(time.Second), nil
			}
		}
	}
	return time.Time{}, sqlerr.IncorrectConstant.New(clause, values[0].String())
}

func evaluateInterval(r *Runner, s *catalog.Schedule, written *parse.Schedule) error {
	if strings.HasSuffix(written.Unit, "MICROSECOND") {
		return sqlerr.Unsupported("MICROSECOND")
	}
	values, _, err := r.evaluate(written.Every)
	if err != nil {
		return err
	}
	v := values[0]
	if v.IsNull() || !s.SetInterval(written.Unit, numbersOf(r, v, written.Unit)) {
		return sqlerr.IncorrectConstant.New("INTERVAL", v.String())
	}
	if s.Every <= 0 || s.Every > maxInterval || strings.HasPrefix(strings.TrimSpace(v.String()), "-") {
		return errEventInterval.New()
	}
	return nil
}

// numbersOf returns the fields of an interval. Those of a compound unit are set off by anything but digits.
func numbersOf(r *Runner, v value.Value, unit string) (numbers []int64) {
	if !strings.Contains(unit, "_") {
		return []int64{r.stmt.Eval.ToInt(v)}
	}
	for digits := range strings.FieldsFuncSeq(v.String(), func(c rune) bool { return c < '0' || c > '9' }) {
		n, _ := strconv.ParseInt(digits, 10, 32) // which gives the largest value for too many digits
		numbers = append(numbers, n)
	}
	return numbers
}
