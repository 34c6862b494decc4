package session

import (
	"context"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pingcap/tidb/pkg/parser"

	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
)

var errTimeLimit = sqlerr.Define(3024, "HY000",
	"Query execution was interrupted, maximum statement execution time exceeded")

// activity is the part of a session that other connections can see and interrupt.
type activity struct {
	mu       sync.Mutex
	database string
	// statement is empty between statements.
	statement, state string
	since            time.Time
	questions        uint64
	killed           bool
	// plan is the one that the statement runs, or nil.
	plan atomic.Pointer[plan.Plan]
	// ctx outlives statements, and is replaced only after it was cancelled.
	ctx, root context.Context
	cancel    context.CancelCauseFunc
}

// A Process is one row of the process list.
type Process struct {
	ID       uint64
	User     string
	Host     string
	Port     int
	Database string
	// Statement is empty while the connection is idle, and State says more of a long one.
	Statement, State string
	Since            time.Time
	Questions        uint64
	Killed           bool
}

func (a *activity) start(root context.Context) {
	a.since, a.root = time.Now(), root
	a.ctx, a.cancel = context.WithCancelCause(a.root)
}

func (a *activity) context() context.Context { return a.ctx }

func (a *activity) begin(statement string, now time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.statement, a.state, a.since = statement, "", now
	a.questions++
	if a.ctx.Err() != nil && !a.killed {
		a.ctx, a.cancel = context.WithCancelCause(a.root)
	}
}

func (a *activity) end() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.statement = ""
	a.plan.Store(nil)
}

func (a *activity) setDatabase(name string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.database = name
}

// Process describes the session. Any goroutine may call it.
func (s *Session) Process() Process {
	p := s.unredactedProcess()
	p.Statement = Redact(p.Statement)
	return p
}

func (s *Session) unredactedProcess() Process {
	a := &s.activity
	a.mu.Lock()
	defer a.mu.Unlock()
	return Process{
		ID: s.ConnectionID(), User: s.Client.User, Host: s.Client.Host, Port: s.Client.Port,
		Database: a.database, Statement: a.statement, State: a.state, Since: a.since,
		Questions: a.questions, Killed: a.killed,
	}
}

// Interrupt fails the running statement, if there is one. Any goroutine may call it.
func (s *Session) Interrupt() {
	s.activity.mu.Lock()
	defer s.activity.mu.Unlock()
	s.activity.cancel(sqlerr.Interrupted.New())
}

// Kill fails the running statement and all later ones, and closes the
// connection. Any goroutine may call it.
func (s *Session) Kill() {
	s.activity.mu.Lock()
	s.activity.killed = true
	s.activity.mu.Unlock()
	s.Client.Disconnect()
	s.Interrupt()
}

// maxShownStatement is MySQL's limit in the process list. It also bounds the
// recursion of the parser's lexer, which has no guard of its own.
const maxShownStatement = 65535

var passwordClause = regexp.MustCompile(`^set password| identified`)

// Redact makes a statement fit to be shown to others: it is cut short, and loses
// its literals if one may be a password.
func Redact(statement string) string {
	statement = strings.ToValidUTF8(statement[:min(len(statement), maxShownStatement)], "?")
	if lower := strings.ToLower(statement); strings.Contains(lower, "identified") ||
		strings.Contains(lower, "password") {
		statement = parser.Normalize(statement, "ON")
		// A password that lacks its quotes would pass for a name.
		if at := passwordClause.FindStringIndex(statement); at != nil {
			return statement[:at[1]] + " ..."
		}
	}
	return statement
}

// SetProgress tells the process list how far a long statement has come.
func (s *Statement) SetProgress(state string) {
	s.session.activity.mu.Lock()
	defer s.session.activity.mu.Unlock()
	s.session.activity.state = state
}

// LimitTime interrupts the running statement after limit, unless stop is called first.
func (s *Statement) LimitTime(limit time.Duration) (stop func()) {
	if s.program != nil {
		return func() {} // as in MySQL, only the client's own queries have a limit
	}
	a := &s.session.activity
	question := a.questions
	timer := time.AfterFunc(limit, func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		if a.questions == question {
			a.cancel(errTimeLimit.New())
		}
	})
	return func() { timer.Stop() }
}
