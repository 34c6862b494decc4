package infoschema

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/locks"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/collate"
	"github.com/percolite/percolite/sql/wire"
	"github.com/percolite/percolite/txn"
)

const (
	processColumns  = "ID:uint!, USER:32!, HOST:261!, DB:64, COMMAND:16!, TIME:int32!, STATE, INFO:fulltext"
	variableColumns = "VARIABLE_NAME:64!, VARIABLE_VALUE:1024"
)

// serverTables describe the server's abilities and state.
var serverTables = []systemTable{
	{InformationSchema, "CHARACTER_SETS", "CHARACTER_SET_NAME, DEFAULT_COLLATE_NAME, DESCRIPTION, MAXLEN:uint32",
		func(l *Lister) error {
			for _, c := range DefaultCollations() {
				l.Add(c.Charset(), c.Name(), c.CharsetDescription(), c.MaxCharBytes())
			}
			return nil
		}},
	{
		InformationSchema, "COLLATIONS", "COLLATION_NAME, CHARACTER_SET_NAME, ID:uint, IS_DEFAULT, IS_COMPILED, " +
			"SORTLEN:uint32, PAD_ATTRIBUTE", FillCollations,
	},
	{InformationSchema, "COLLATION_CHARACTER_SET_APPLICABILITY", "COLLATION_NAME, CHARACTER_SET_NAME",
		func(l *Lister) error {
			for _, c := range collate.All() {
				l.Add(c.Name(), c.Charset())
			}
			return nil
		}},
	{InformationSchema, "ENGINES", "ENGINE, SUPPORT, COMMENT, TRANSACTIONS, XA, SAVEPOINTS", FillEngines},
	{InformationSchema, "PLUGINS", `PLUGIN_NAME, PLUGIN_VERSION, PLUGIN_STATUS, PLUGIN_TYPE, PLUGIN_TYPE_VERSION,
		PLUGIN_LIBRARY, PLUGIN_LIBRARY_VERSION, PLUGIN_AUTHOR, PLUGIN_DESCRIPTION, PLUGIN_LICENSE,
		LOAD_OPTION`, func(l *Lister) error {
		for _, p := range Plugins {
			l.Add([]any{p.Name, "1.0", "ACTIVE", p.Kind, "1.0", 10: "FORCE"}...)
		}
		return nil
	}},
	{InformationSchema, "KEYWORDS", "WORD:128, RESERVED:int32", func(l *Lister) error {
		for word, reserved := range parse.MySQLKeywords() {
			l.Add(word, value.Bool(reserved))
		}
		return nil
	}},
	{InformationSchema, "PROCESSLIST", processColumns, ProcessesUpTo(0)},
	{PerformanceSchema, "processlist", processColumns, ProcessesUpTo(0)},
	{PerformanceSchema, "global_variables", variableColumns, VariablesOf(true)},
	{PerformanceSchema, "session_variables", variableColumns, VariablesOf(false)},
	{PerformanceSchema, "global_status", variableColumns, StatusOf(true)},
	{PerformanceSchema, "session_status", variableColumns, StatusOf(false)},
}

// Plugins are those that the server reports.
var Plugins = []struct{ Name, Kind string }{
	{wire.PluginSHA2, "AUTHENTICATION"}, {wire.PluginNative, "AUTHENTICATION"}, {"InnoDB", "STORAGE ENGINE"},
}

func isDefault(c value.Collation) bool {
	standard, _ := collate.LookupCharset(c.Charset())
	return c == standard
}

func collationsByName() []value.Collation {
	return slices.SortedFunc(slices.Values(collate.All()), func(a, b value.Collation) int {
		return cmp.Compare(a.Name(), b.Name())
	})
}

// DefaultCollations lists one collation for each character set.
func DefaultCollations() []value.Collation {
	return slices.DeleteFunc(collationsByName(), func(c value.Collation) bool { return !isDefault(c) })
}

// FillCollations lists the collations.
func FillCollations(l *Lister) error {
	for _, c := range collationsByName() {
		l.Add(c.Name(), c.Charset(), int(c), Choose(isDefault(c), "Yes", ""), "Yes", c.SortLength(),
			Choose(c.PadSpace(), "PAD SPACE", "NO PAD"))
	}
	return nil
}

// FillEngines lists the storage engines.
func FillEngines(l *Lister) error {
	l.Add("InnoDB", "DEFAULT", "Percolator transactions, with row-level locking and foreign keys", "YES", "YES", "YES")
	return nil
}

// ProcessesUpTo lists the connections, with statements cut to width characters unless that is zero.
func ProcessesUpTo(width int) func(*Lister) error {
	return func(l *Lister) error {
		states := l.WaitingStates()
		for _, p := range l.processes() {
			command, state, text := "Sleep", "", p.Statement
			if text != "" {
				command, state = "Query", cmp.Or(p.State, "executing")
			}
			state = cmp.Or(states[p.ID], state)
			if width > 0 {
				text = fmt.Sprintf("%.*s", width, text)
			}
			l.Add(p.ID, p.User, hostOf(&p), when(p.Database != "", p.Database), Choose(p.Killed, "Killed", command),
				int(time.Since(p.Since).Seconds()), state, when(text != "", text))
		}
		return nil
	}
}

// WaitingStates says, by connection, what each that waits for a lock is waiting for.
func (l *Lister) WaitingStates() map[uint64]string {
	states := map[uint64]string{}
	for id, wait := range l.waitsByClient() {
		states[id] = waitingState(wait)
	}
	return states
}

// waitingState words a wait as MySQL does, which has no words for a row lock.
func waitingState(wait *txn.WaitReport) string {
	if wait.Key != nil {
		return "Waiting for row lock"
	}
	switch kind, _, _ := strings.Cut(locks.Describe(wait.Name), " "); kind {
	case "table":
		return "Waiting for table metadata lock"
	case "database":
		return "Waiting for schema metadata lock"
	case "user":
		return "User lock"
	}
	return "Waiting for global read lock"
}

// processes lists those that the session may see.
func (l *Lister) processes() []session.Process {
	rights := l.Stmt.Access.Rights()
	return slices.DeleteFunc(l.System.Sources.Sessions.Processes(), func(p session.Process) bool {
		return p.User != rights.User && !rights.Has(account.Process)
	})
}

func hostOf(p *session.Process) string {
	if p.Port == 0 {
		return p.Host
	}
	return p.Host + ":" + strconv.Itoa(p.Port)
}

// VariablesOf lists the global or the session variables.
func VariablesOf(global bool) func(*Lister) error {
	return func(l *Lister) error {
		for _, v := range sysvar.All() {
			if !global || v.Scope&sysvar.GlobalScope != 0 {
				l.Add(v.Name, v.Show(l.Stmt.Conn.Variable(v, global)))
			}
		}
		return nil
	}
}
