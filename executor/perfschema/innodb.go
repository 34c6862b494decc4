package perfschema

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/infoschema"
	"github.com/percolite/percolite/executor/locks"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/executor/usage"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/tso"
	"github.com/percolite/percolite/txn"
)

var errUnknownEngine = sqlerr.Define(1286, "42000", "Unknown storage engine '%s'")

// innodbTables are in information_schema. No page is compressed here, so the first two are empty.
var innodbTables = []table{
	{"INNODB_CMP", `page_size:int32!, compress_ops:int32!, compress_ops_ok:int32!, compress_time:int32!,
		uncompress_ops:int32!, uncompress_time:int32!`, nil},
	{"INNODB_CMPMEM", `page_size:int32!, buffer_pool_instance:int32!, pages_used:int32!, pages_free:int32!,
		relocation_ops:int!, relocation_time:int32!`, nil},
	{"INNODB_METRICS", "NAME:193!, SUBSYSTEM:193!, COUNT:int!, STATUS:193!, TYPE:193!, COMMENT:193!", fillMetrics},
}

func fillMetrics(l *lister) error {
	if err := l.Stmt.Access.Rights().Require(account.Process); err != nil {
		return err
	}
	srv := l.System.Sources
	counts, report := srv.Sessions.UsageTotals().Counts, srv.Store.Report()
	var deadlocks uint64
	if n := len(report.Deadlocks); n > 0 {
		deadlocks = report.Deadlocks[n-1].ID
	}
	add := func(name, subsystem string, count uint64, comment string) {
		l.Add(name, subsystem, count, "enabled", "counter", comment)
	}
	add("lock_deadlocks", "lock", deadlocks, "Deadlocks ended")
	add("lock_timeouts", "lock", counts[usage.LockTimeouts], "Lock waits that timed out")
	add("lock_row_lock_waits", "lock", counts[usage.RowLockWaits], "Waits for row locks")
	add("lock_row_lock_time", "lock", counts[usage.RowLockTime]/1e6, "Milliseconds of those waits")
	add("dml_reads", "dml", counts[usage.RowsExamined], "Rows read")
	add("dml_inserts", "dml", counts[usage.Inserts], "Rows inserted")
	add("dml_updates", "dml", counts[usage.Updates], "Rows updated")
	add("dml_deletes", "dml", counts[usage.Deletes], "Rows deleted")
	add("trx_rollbacks", "transaction", counts[usage.Rollbacks], "Transactions rolled back")
	l.Add("trx_active_transactions", "transaction", len(report.Transactions), "enabled", "value", "Open transactions")
	return nil
}

// Engines runs SHOW ENGINE.
type Engines struct{ Sources *infoschema.Sources }

// Describe returns the columns of SHOW ENGINE.
func (Engines) Describe(*session.Statement, *parse.ShowEngine) ([]value.ResultColumn, error) {
	columns := execute.TextColumns("Type", "Name", "Status")
	columns[2].Type = value.VarcharType(1<<20, value.CollationDefault)
	return columns, nil
}

// Show has a row for InnoDB's STATUS alone, as no mutex is watched and no other engine keeps tables.
func (e Engines) Show(r *execute.Request, n *parse.ShowEngine) error {
	var rows [][]value.Value
	switch engine := strings.ToUpper(n.Engine); {
	case engine == "INNODB" || engine == "ALL":
		if n.Status {
			text := validText(e.status(r.Stmt.Tables.Schema(), r.Stmt.Vars.Zone))
			rows = append(rows, []value.Value{value.Text("InnoDB"), value.Text(""), value.Text(text)})
		}
	case !slices.Contains([]string{"MYISAM", "MEMORY", "CSV", "PERFORMANCE_SCHEMA"}, engine):
		return errUnknownEngine.New(n.Engine)
	}
	columns, _ := e.Describe(r.Stmt, n)
	return r.Reply(columns, rows)
}

// A monitor writes the text of SHOW ENGINE INNODB STATUS. Tools match its lines by their words,
// so the numbers of a page and its bits, which do not exist here, are written as 0.
type monitor struct {
	strings.Builder
	schema *catalog.Schema
}

func (m *monitor) line(format string, args ...any) { _, _ = fmt.Fprintf(m, format+"\n", args...) }

func (m *monitor) section(title string) {
	rule := strings.Repeat("-", len(title))
	m.line("%s\n%s\n%s", rule, title, rule)
}

func (e Engines) status(schema *catalog.Schema, zone *time.Location) string {
	m, now := &monitor{schema: schema}, time.Now()
	rule := strings.Repeat("=", 37)
	m.line("\n%s\n%s 0 INNODB MONITOR OUTPUT\n%s", rule, now.In(zone).Format(time.DateTime), rule)
	if d := e.Sources.Sessions.LastDeadlock(); d != nil {
		m.section("LATEST DETECTED DEADLOCK")
		m.line("%s 0", d.At.In(zone).Format(time.DateTime))
		m.deadlock(d)
	}
	m.section("TRANSACTIONS")
	m.line("LIST OF TRANSACTIONS FOR EACH SESSION:")
	m.transactions(e.Sources, now)
	m.section("ROW OPERATIONS")
	counts := e.Sources.Sessions.UsageTotals().Counts
	m.line("Number of rows inserted %d, updated %d, deleted %d, read %d",
		counts[usage.Inserts], counts[usage.Updates], counts[usage.Deletes], counts[usage.RowsExamined])
	const end = "END OF INNODB MONITOR OUTPUT"
	m.line("%s\n%s\n%s", strings.Repeat("-", len(end)), end, strings.Repeat("=", len(end)))
	return m.String()
}

func secondsSince(startTS uint64, now time.Time) int {
	if startTS == 0 {
		return 0
	}
	return int(max(now.Sub(tso.Physical(startTS)).Seconds(), 0))
}

func (m *monitor) deadlock(d *session.Deadlock) {
	victim := 0
	for i, wait := range d.Cycle {
		m.line("*** (%d) TRANSACTION:\nTRANSACTION %d, ACTIVE %d sec", i+1, wait.WaiterStartTS,
			secondsSince(wait.WaiterStartTS, d.At))
		process := d.Processes[wait.WaiterID]
		process.ID, process.Statement = wait.WaiterID, session.Redact(wait.WaiterLabel)
		m.thread(&process)
		m.line("\n*** (%d) WAITING FOR THIS LOCK TO BE GRANTED:", i+1)
		m.wanted(&wait)
		m.line("")
		if wait.WaiterID == d.VictimID {
			victim = i + 1
		}
	}
	m.line("*** WE ROLL BACK TRANSACTION (%d)", victim)
}

// oneLine keeps a user's text from passing for a line of the monitor's own.
func oneLine(text string) string {
	return fmt.Sprintf("%.1024s", strings.Join(strings.Fields(text), " "))
}

func (m *monitor) thread(p *session.Process) {
	m.line("MySQL thread id %d, query id %d %s %s", p.ID, p.Questions, p.Host, oneLine(p.User))
	if p.Statement != "" {
		m.line(" %s", oneLine(p.Statement))
	}
}

func (m *monitor) wanted(wait *txn.WaitReport) {
	k := wantedBy(wait)
	mode := infoschema.Choose(k.Mode == txn.LockShared, "S", "X")
	d, data, known := describeKeys(k, m.schema)
	switch {
	case k.Key == nil:
		m.line("METADATA LOCK %s trx id %d waiting", oneLine(locks.Describe(k.Name)), k.StartTS)
	case known:
		m.line("RECORD LOCKS space id %d page no 0 n bits 0 index %s of table %s.%s trx id %d lock_mode %s%s waiting",
			d.Table.ID, oneLine(d.Index.Name), oneLine(parse.QuoteName(d.Table.Database)),
			oneLine(parse.QuoteName(d.Table.Name)), k.StartTS, mode,
			infoschema.Choose(k.End == nil, " locks rec but not gap", ""))
		m.line("Record lock, key (%s)", oneLine(data))
	default:
		m.line("RECORD LOCKS of a table since dropped, trx id %d lock_mode %s waiting", k.StartTS, mode)
	}
}

func (m *monitor) transactions(srv *infoschema.Sources, now time.Time) {
	report := srv.Store.Report()
	processes, waits := map[uint64]*session.Process{}, map[uint64]*txn.WaitReport{}
	for _, p := range srv.Sessions.Processes() {
		processes[p.ID] = &p
	}
	for _, wait := range report.Waits {
		waits[wait.WaiterID] = &wait
	}
	maps.DeleteFunc(waits, func(_ uint64, wait *txn.WaitReport) bool { return wait.Key == nil })
	for _, t := range slices.Backward(report.Transactions) {
		process, wait := processes[t.ClientID], waits[t.ClientID]
		if process == nil {
			continue
		}
		m.line("---TRANSACTION %d, ACTIVE %d sec", t.StartTS, secondsSince(t.StartTS, now))
		m.line("%s%d lock struct(s), heap size %d, %[2]d row lock(s), undo log entries %[4]d",
			infoschema.Choose(wait != nil, "LOCK WAIT ", ""), t.LocksHeld, t.BufferBytes, t.ChangedRows)
		m.thread(process)
		if wait != nil {
			m.line("------- TRX HAS BEEN WAITING %d SEC FOR THIS LOCK TO BE GRANTED:", int(now.Sub(wait.Since).Seconds()))
			m.wanted(wait)
			m.line("------------------")
		}
	}
}
