package show

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pingcap/tidb/pkg/parser"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/locks"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/wire"
	"github.com/percolite/percolite/txn"
)

const (
	processColumns  = "ID:uint!, USER:32!, HOST:261!, DB:64, COMMAND:16!, TIME:int32!, STATE, INFO:fulltext"
	variableColumns = "VARIABLE_NAME:64!, VARIABLE_VALUE:1024"
)

// serverTables describe the server's abilities and state.
var serverTables = []systemTable{
	{informationSchema, "CHARACTER_SETS", "CHARACTER_SET_NAME, DEFAULT_COLLATE_NAME, DESCRIPTION, MAXLEN:uint32", func(l *listing) error {
		for _, c := range defaultCollations() {
			l.add(c.Charset(), c.Name(), charsetDescriptions[c.Charset()], c.MaxCharBytes())
		}
		return nil
	}},
	{informationSchema, "COLLATIONS", "COLLATION_NAME, CHARACTER_SET_NAME, ID:uint, IS_DEFAULT, IS_COMPILED, SORTLEN:uint32, PAD_ATTRIBUTE", fillCollations},
	{informationSchema, "COLLATION_CHARACTER_SET_APPLICABILITY", "COLLATION_NAME, CHARACTER_SET_NAME", func(l *listing) error {
		for _, c := range value.Collations() {
			l.add(c.Name(), c.Charset())
		}
		return nil
	}},
	{informationSchema, "ENGINES", "ENGINE, SUPPORT, COMMENT, TRANSACTIONS, XA, SAVEPOINTS", fillEngines},
	{informationSchema, "PLUGINS", `PLUGIN_NAME, PLUGIN_VERSION, PLUGIN_STATUS, PLUGIN_TYPE, PLUGIN_TYPE_VERSION, PLUGIN_LIBRARY,
		PLUGIN_LIBRARY_VERSION, PLUGIN_AUTHOR, PLUGIN_DESCRIPTION, PLUGIN_LICENSE, LOAD_OPTION`, func(l *listing) error {
		for _, p := range plugins {
			l.add([]any{p.name, "1.0", "ACTIVE", p.kind, "1.0", 10: "FORCE"}...)
		}
		return nil
	}},
	{informationSchema, "KEYWORDS", "WORD:128, RESERVED:int32", func(l *listing) error {
		for _, keyword := range parser.Keywords {
			l.add(keyword.Word, value.Bool(keyword.Reserved))
		}
		return nil
	}},
	{informationSchema, "PROCESSLIST", processColumns, processesUpTo(0)},
	{performanceSchema, "processlist", processColumns, processesUpTo(0)},
	{performanceSchema, "global_variables", variableColumns, variablesOf(true)},
	{performanceSchema, "session_variables", variableColumns, variablesOf(false)},
	{performanceSchema, "global_status", variableColumns, statusOf(true)},
	{performanceSchema, "session_status", variableColumns, statusOf(false)},
}

var plugins = []struct{ name, kind string }{
	{wire.PluginSHA2, "AUTHENTICATION"}, {wire.PluginNative, "AUTHENTICATION"}, {"InnoDB", "STORAGE ENGINE"},
}

var charsetDescriptions = map[string]string{
	"ascii": "US ASCII", "binary": "Binary pseudo charset", "latin1": "cp1252 West European",
	"utf8mb3": "UTF-8 Unicode", "utf8mb4": "UTF-8 Unicode",
}

func isDefault(c value.Collation) bool {
	standard, _ := value.LookupCharset(c.Charset())
	return c == standard
}

func collationsByName() []value.Collation {
	return slices.SortedFunc(slices.Values(value.Collations()), func(a, b value.Collation) int { return cmp.Compare(a.Name(), b.Name()) })
}

func defaultCollations() []value.Collation {
	return slices.DeleteFunc(collationsByName(), func(c value.Collation) bool { return !isDefault(c) })
}

func fillCollations(l *listing) error {
	for _, c := range collationsByName() {
		l.add(c.Name(), c.Charset(), int(c), choose(isDefault(c), "Yes", ""), "Yes", sortLength(c), choose(c.PadSpace(), "PAD SPACE", "NO PAD"))
	}
	return nil
}

// sortLength is MySQL's estimate of the weights of one character.
func sortLength(c value.Collation) int {
	switch name := c.Name(); {
	case c.IsBin() || strings.Contains(name, "_general_") || c.MaxCharBytes() == 1:
		return 1
	case !c.PadSpace():
		return 0
	}
	return 8
}

func fillEngines(l *listing) error {
	l.add("InnoDB", "DEFAULT", "Percolator transactions, with row-level locking and foreign keys", "YES", "NO", "YES")
	return nil
}

// processesUpTo lists the connections, with statements cut to width characters unless that is zero.
func processesUpTo(width int) func(*listing) error {
	return func(l *listing) error {
		waits := l.waitsByClient()
		for _, p := range l.processes() {
			command, state, text := "Sleep", "", p.Statement
			if text != "" {
				command, state = "Query", cmp.Or(p.State, "executing")
			}
			if wait, waiting := waits[p.ID]; waiting {
				state = waitingState(wait)
			}
			if width > 0 {
				text = fmt.Sprintf("%.*s", width, text)
			}
			l.add(p.ID, p.User, hostOf(&p), when(p.Database != "", p.Database), choose(p.Killed, "Killed", command),
				int(time.Since(p.Since).Seconds()), state, when(text != "", text))
		}
		return nil
	}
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
func (l *listing) processes() []session.Process {
	rights := l.stmt.Access.Rights()
	return slices.DeleteFunc(l.system.sources.Sessions.Processes(), func(p session.Process) bool {
		return p.User != rights.User && !rights.Has(account.Process)
	})
}

func hostOf(p *session.Process) string {
	if p.Port == 0 {
		return p.Host
	}
	return p.Host + ":" + strconv.Itoa(p.Port)
}

func variablesOf(global bool) func(*listing) error {
	return func(l *listing) error {
		for _, v := range sysvar.All() {
			if !global || v.Scope&sysvar.GlobalScope != 0 {
				l.add(v.Name, v.Show(l.stmt.Conn.Variable(v, global)))
			}
		}
		return nil
	}
}
