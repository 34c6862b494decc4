package usage

import (
	"iter"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// Totals are what the statements of one connection, or of several, have counted.
type Totals struct {
	Counts
	commands [maxCommands]uint64
}

// Count counts a command n times.
func (t *Totals) Count(c Command, n uint64) { t.commands[c] += n }

// Of returns the count of a command.
func (t *Totals) Of(c Command) uint64 { return t.commands[c] }

// Add adds other totals.
func (t *Totals) Add(other *Totals) {
	for i, n := range other.Counts {
		t.Counts[i] += n
	}
	for i, n := range other.commands {
		t.commands[i] += n
	}
}

// Commands yields the count of each.
func (t *Totals) Commands() iter.Seq2[Command, uint64] {
	return func(yield func(Command, uint64) bool) {
		for c := NoCommand + 1; int(c) < len(commandNames) && yield(c, t.commands[c]); {
			c++
		}
	}
}

// A Server has what the connections of one server share.
type Server struct {
	Digests Digests
	Tables  Tables
	// LongestRowLockWait is in nanoseconds.
	LongestRowLockWait atomic.Int64
}

// NoteRowLockWait may raise LongestRowLockWait.
func (s *Server) NoteRowLockWait(took time.Duration) { raise(&s.LongestRowLockWait, int64(took)) }

// A Memo remembers the digest and the command of a cached statement. The zero Memo knows nothing.
type Memo struct {
	digest  *Digest
	schema  string
	command Command
	known   bool
}

func (m *Memo) holds(schema string) bool {
	return m.known && m.schema == schema && (m.digest == nil || !m.digest.retired.Load())
}

// An Event is one statement that has ended.
type Event struct {
	// Number counts the connection's statements from 1.
	Number       uint64
	Text, Schema string
	Started      time.Time
	Took         time.Duration
	// Err is nil if it succeeded.
	Err *sqlerr.Error
	// The rest are filled in by Thread.Record. Digest may be nil.
	Command Command
	Digest  *Digest
	Counts  [digestCounters]uint64
}

// HistoryLength is how many statements a thread remembers.
const HistoryLength = 10

// A Thread has the totals and the last statements of one connection. Record and Count belong
// to the connection's goroutine, and any may call the other methods.
type Thread struct {
	// text is the buffer for the text of a digest.
	text []byte

	mu      sync.Mutex
	totals  Totals
	history [HistoryLength]Event
	events  int
}

// Count counts a command that Record does not find in the text.
func (t *Thread) Count(c Command) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.totals.commands[c]++
}

// Record counts a statement that has ended, and fills in the rest of e. Memo may be nil.
// A statement that does not parse has no digest, since any word of it may be a password.
func (t *Thread) Record(s *Server, e *Event, mode value.Mode, memo *Memo, m *Meter) {
	if memo == nil {
		memo = new(Memo)
	}
	if !memo.holds(e.Schema) && (e.Err == nil || !sqlerr.Syntax.Matches(e.Err)) {
		t.identify(s, e, mode, memo)
	}
	e.Digest, e.Command, e.Counts = memo.digest, memo.command, [digestCounters]uint64(m.counts[:])
	if d := e.Digest; d != nil {
		d.add(m, e.Started, e.Took)
		if d.Hash == "" {
			s.Digests.Lost.Add(1)
		}
	}
	t.mu.Lock()
	for c, n := range m.all() {
		t.totals.Counts[c] += n
	}
	t.totals.commands[e.Command]++
	kept := &t.history[t.events%HistoryLength]
	*kept = *e
	if len(e.Text) > parse.MaxDigestLength {
		kept.Text = strings.Clone(e.Text[:parse.MaxDigestLength])
	}
	t.events++
	t.mu.Unlock()
}

func (t *Thread) identify(s *Server, e *Event, mode value.Mode, memo *Memo) {
	t.text = parse.AppendDigest(t.text[:0], e.Text, mode)
	*memo = Memo{digest: s.Digests.find(e.Schema, t.text, e.Started), schema: e.Schema, known: true}
	if memo.digest != nil && memo.digest.Hash != "" {
		memo.command = memo.digest.command
	} else {
		memo.command = CommandOf(string(t.text))
	}
}

// Totals returns the connection's, and starts them again if reset is set.
func (t *Thread) Totals(reset bool) Totals {
	t.mu.Lock()
	defer t.mu.Unlock()
	totals := t.totals
	if reset {
		t.totals = Totals{}
	}
	return totals
}

// History returns the last statements, oldest first.
func (t *Thread) History() (events []Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for i := max(t.events-HistoryLength, 0); i < t.events; i++ {
		events = append(events, t.history[i%HistoryLength])
	}
	return events
}
