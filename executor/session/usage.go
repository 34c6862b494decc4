package session

import (
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/percolite/percolite/executor/usage"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/wire"
)

// maxSample bounds the text of a digest's sample.
const maxSample = 4096

// counting is a session's part in package usage.
type counting struct {
	meter  usage.Meter
	thread usage.Thread
	// event is the client's running or last statement. The rest say more of it until it ends.
	event  usage.Event
	memo   *usage.Memo
	params []value.Value
}

// Usage returns the counters of a table, or nil if it is not one to keep them for.
func (t Tables) Usage(of *catalog.Table) *usage.Table {
	if of.Temporary || of.System {
		return nil
	}
	return t.s.session.server.Usage.Tables.Of(of.ID)
}

// UseMemo spares the statement the work of finding its digest, if sql is what the client sent.
func (c Connection) UseMemo(sql string, memo *usage.Memo) {
	if counting := &c.s.session.counting; sql == counting.event.Text {
		counting.memo = memo
	}
}

// CountAs has the client's statement counted and logged as a prepared one with these parameters.
func (s *Session) CountAs(sql string, params []value.Value, memo *usage.Memo) {
	c := &s.counting
	c.event.Text, c.params, c.memo = sql, params, memo
}

// Count counts a command that is no statement of the client's.
func (s *Session) Count(command usage.Command) { s.counting.thread.Count(command) }

// BeginCounting follows BeginStatement. Measure and EndCounting then follow EndStatement.
func (s *Session) BeginCounting(text string, started time.Time) {
	s.counting.event = usage.Event{Number: s.activity.questions, Text: text, Schema: s.database, Started: started}
}

// Measure completes the meter and the event of a statement that EndStatement has ended with err.
func (s *Session) Measure(result value.Result, err error) *usage.Event {
	m, e := &s.counting.meter, &s.counting.event
	e.Took = time.Since(e.Started)
	m.Add(usage.Questions, 1)
	warnings := s.outermost.Eval.Count()
	if err == nil {
		m.Add(usage.RowsAffected, result.AffectedRows)
	} else {
		e.Err = sqlerr.From(err)
		warnings--
		s.measureFailure(e.Err)
	}
	m.Add(usage.Warnings, uint64(max(warnings, 0)))
	if waits := s.store.TakeWaits(); waits.Rows+waits.Names > 0 {
		m.Add(usage.RowLockWaits, uint64(waits.Rows))
		m.Add(usage.NameLockWaits, uint64(waits.Names))
		m.Add(usage.RowLockTime, uint64(waits.RowTime))
		m.Add(usage.LockTime, uint64(waits.RowTime+waits.NameTime))
		s.server.Usage.NoteRowLockWait(waits.LongestRow)
	}
	return e
}

func (s *Session) measureFailure(err *sqlerr.Error) {
	const lockWaitTimeout = 1205
	m := &s.counting.meter
	m.Add(usage.Errors, 1)
	switch {
	case err.Code == lockWaitTimeout:
		m.Add(usage.LockTimeouts, 1)
	case errTimeLimit.Matches(err):
		m.Add(usage.TimeLimitsExceeded, 1)
	}
}

// EndCounting adds a measured statement to the totals, unless it was only prepared.
func (s *Session) EndCounting(ran bool) {
	c := &s.counting
	if e := &c.event; ran {
		c.thread.Record(&s.server.Usage, e, s.outermost.Eval.Mode, c.memo, &c.meter)
		if e.Digest != nil && e.Digest.WantsSample(e.Started, e.Took) {
			e.Digest.SetSample(usage.Sample{Text: s.ShownStatement(maxSample), Seen: e.Started, Took: e.Took})
		}
	}
	c.meter.Reset()
	c.event.Text, c.memo, c.params = "", nil, nil
}

// ShownStatement returns a copy of the client's statement, with its parameters, as others may see it.
func (s *Session) ShownStatement(limit int) string {
	c := &s.counting
	text, mode := c.event.Text, s.outermost.Eval.Mode
	if len(c.params) > 0 {
		text = parse.FillParameters(text, mode, limit, func(i int) string {
			if i >= len(c.params) {
				return "?"
			}
			return literalOf(c.params[i], limit)
		})
	}
	if len(text) > limit {
		text = text[:limit] + "..."
	}
	return strings.Clone(Redact(text))
}

var quoteEscaper = strings.NewReplacer(`\`, `\\`, `'`, `''`, "\x00", `\0`)

func literalOf(v value.Value, limit int) string {
	text := v.String()
	switch v.Kind() {
	case value.KindNull, value.KindInt, value.KindUint, value.KindDouble, value.KindDecimal:
		return text
	}
	return "'" + quoteEscaper.Replace(text[:min(len(text), limit)]) + "'"
}

var protocolCommands = func() map[byte]usage.Command {
	commands := map[byte]usage.Command{}
	for number, name := range wire.CountedCommands {
		commands[number] = usage.CommandNamed(name)
	}
	return commands
}()

// totals returns the session's, with those of its connection. Any goroutine may call it.
func (s *Session) totals(reset bool) usage.Totals {
	totals := s.counting.thread.Totals(reset)
	link := s.Client.Link
	if link == nil {
		return totals
	}
	read := func(counter *atomic.Uint64) uint64 {
		if reset {
			return counter.Swap(0)
		}
		return counter.Load()
	}
	totals.Counts[usage.BytesReceived] += read(&link.Received)
	totals.Counts[usage.BytesSent] += read(&link.Sent)
	for number, command := range protocolCommands {
		totals.Count(command, read(&link.Commands[number]))
	}
	return totals
}

// Totals returns what the connection has counted since its login or FLUSH STATUS.
func (c Connection) Totals() usage.Totals { return c.s.session.totals(false) }

// QueryAttribute returns what the client sent under a name with the running statement, or NULL.
func (c Connection) QueryAttribute(name string) value.Value {
	if link := c.s.Client.Link; link != nil {
		if i := slices.IndexFunc(link.QueryAttributes, func(a wire.Attribute) bool { return a.Name == name }); i >= 0 {
			return link.QueryAttributes[i].Value
		}
	}
	return value.Null
}

// IsConnected reports whether this server has a connection with the id.
func (c Connection) IsConnected(id uint64) bool { return c.s.session.server.Session(id) != nil }
