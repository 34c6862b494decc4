package show

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/sql/value"
)

const (
	processColumns  = "ID:uint, USER, HOST, DB, COMMAND, TIME:int, STATE, INFO:text"
	variableColumns = "VARIABLE_NAME, VARIABLE_VALUE"
)

// serverTables describe the server's abilities and state.
var serverTables = []systemTable{
	{informationSchema, "CHARACTER_SETS", "CHARACTER_SET_NAME, DEFAULT_COLLATE_NAME, DESCRIPTION, MAXLEN:uint", func(l *listing) error {
		for _, c := range defaultCollations() {
			l.add(c.Charset(), c.Name(), charsetDescriptions[c.Charset()], c.MaxCharBytes())
		}
		return nil
	}},
	{informationSchema, "COLLATIONS", "COLLATION_NAME, CHARACTER_SET_NAME, ID:uint, IS_DEFAULT, IS_COMPILED, SORTLEN:uint, PAD_ATTRIBUTE", fillCollations},
	{informationSchema, "COLLATION_CHARACTER_SET_APPLICABILITY", "COLLATION_NAME, CHARACTER_SET_NAME", func(l *listing) error {
		for _, c := range value.Collations() {
			l.add(c.Name(), c.Charset())
		}
		return nil
	}},
	{informationSchema, "ENGINES", "ENGINE, SUPPORT, COMMENT, TRANSACTIONS, XA, SAVEPOINTS", fillEngines},
	{informationSchema, "PROCESSLIST", processColumns, processesUpTo(0)},
	{performanceSchema, "processlist", processColumns, processesUpTo(0)},
	{performanceSchema, "global_variables", variableColumns, variablesOf(true)},
	{performanceSchema, "session_variables", variableColumns, variablesOf(false)},
	{performanceSchema, "global_status", variableColumns, fillStatus},
	{performanceSchema, "session_status", variableColumns, fillStatus},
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
		pads := c.Compare("a", "a ") == 0
		l.add(c.Name(), c.Charset(), int(c), choose(isDefault(c), "Yes", ""), "Yes", value.Uint(value.Bool(pads).Uint()), choose(pads, "PAD SPACE", "NO PAD"))
	}
	return nil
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
				state = "Waiting for " + choose(wait.Key != nil, "row lock", "metadata lock")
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

// processes lists those that the session may see.
func (l *listing) processes() []session.Process {
	rights := l.session.Rights()
	return slices.DeleteFunc(l.session.Server.Processes(), func(p session.Process) bool {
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
				l.add(v.Name, v.Show(l.session.Variable(v, global)))
			}
		}
		return nil
	}
}

func fillStatus(l *listing) error {
	srv := l.session.Server
	connections, questions := srv.Totals()
	processes, running := srv.Processes(), 0
	for _, p := range processes {
		if p.Statement != "" {
			running++
		}
	}
	uptime := int(time.Since(srv.Started).Seconds())
	for _, status := range []struct {
		name  string
		value any
	}{
		{"Connections", connections}, {"Queries", questions}, {"Questions", questions}, {"Ssl_cipher", l.session.Client.TLSCipher},
		{"Threads_connected", len(processes)}, {"Threads_running", running}, {"Uptime", uptime},
	} {
		l.add(status.name, fmt.Sprint(status.value))
	}
	return nil
}
