package perfschema

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/percolite/percolite/executor/infoschema"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/value"
)

const attributeColumns = "PROCESSLIST_ID:uint!, ATTR_NAME:32!, ATTR_VALUE:1024, ORDINAL_POSITION:int32"

var threadTables = []table{
	{"threads", `THREAD_ID:uint!, NAME:128!, TYPE:10!, PROCESSLIST_ID:uint, PROCESSLIST_USER:32, PROCESSLIST_HOST:255,
		PROCESSLIST_DB:64, PROCESSLIST_COMMAND:16, PROCESSLIST_TIME:int, PROCESSLIST_STATE:64, PROCESSLIST_INFO:fulltext,
		PARENT_THREAD_ID:uint, ROLE:64, INSTRUMENTED:YES|NO!, HISTORY:YES|NO!, CONNECTION_TYPE:16, THREAD_OS_ID:uint,
		RESOURCE_GROUP:64, EXECUTION_ENGINE:PRIMARY|SECONDARY, CONTROLLED_MEMORY:uint, MAX_CONTROLLED_MEMORY:uint,
		TOTAL_MEMORY:uint, MAX_TOTAL_MEMORY:uint, TELEMETRY_ACTIVE:YES|NO!`, fillThreads},
	{"session_connect_attrs", attributeColumns, eachThread(addAttributes)},
	{"session_account_connect_attrs", attributeColumns, eachThread(func(l *lister, t session.Thread) {
		if t.Login() == l.Stmt.Access.Name() {
			addAttributes(l, t)
		}
	})},
	{"user_variables_by_thread", "THREAD_ID:uint!, VARIABLE_NAME:64!, VARIABLE_VALUE:blob", eachThread(addVariables)},
	{"status_by_thread", "THREAD_ID:uint!, VARIABLE_NAME:64!, VARIABLE_VALUE:1024",
		eachThread(func(l *lister, t session.Thread) {
			infoschema.StatusOfTotals(new(t.Totals())).Each(func(name, text string) { l.Add(t.ID, name, text) })
		})},
}

// eachThread makes the fill function that calls add for the connections that the account may see.
func eachThread(add func(*lister, session.Thread)) func(*lister) error {
	return func(l *lister) error {
		all, user := seesOthers(l), l.Stmt.Access.Name().User
		for _, t := range l.System.Sources.Sessions.Threads() {
			if all || t.User == user {
				add(l, t)
			}
		}
		return nil
	}
}

func fillThreads(l *lister) error {
	states := l.WaitingStates()
	return eachThread(func(l *lister, t session.Thread) {
		command, state := "Sleep", ""
		if t.Statement != "" {
			command, state = "Query", cmp.Or(states[t.ID], t.State, "executing")
		}
		transport := infoschema.Choose(t.Port == 0, "Socket", "TCP/IP")
		if t.Client().TLSVersion != 0 {
			transport = "SSL/TLS"
		}
		l.Add([]any{
			t.ID, "thread/sql/one_connection", "FOREGROUND", t.ID, t.User, t.Host, orNull(t.Database), command,
			int(time.Since(t.Since).Seconds()), orNull(state), orNull(t.Statement), 13: "YES", "YES", transport,
			18: "PRIMARY", 23: "NO",
		}...)
	})(l)
}

func addAttributes(l *lister, t session.Thread) {
	for i, attribute := range t.Client().ConnectAttributes {
		l.Add(t.ID, validText(attribute.Name), validText(attribute.Value.Str()), i)
	}
}

// addVariables asks for more than PROCESS, since a variable may hold any row of any table.
func addVariables(l *lister, t session.Thread) {
	if t.ID != l.Stmt.Conn.ConnectionID() && requireSelect(l) != nil {
		return
	}
	variables := t.UserVariables()
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		v := variables[name]
		l.Add(t.ID, name, infoschema.When(!v.IsNull(), value.Bytes(v.String())))
	}
}
