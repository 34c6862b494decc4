package infoschema

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/pingcap/tidb/pkg/parser"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/locks"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/tso"
	"github.com/percolite/percolite/txn"
)

const trxColumns = `ID:uint, START_TIME:instant, CURRENT_SQL_DIGEST, CURRENT_SQL_DIGEST_TEXT:text, STATE,
	WAITING_START_TIME:instant, MEM_BUFFER_KEYS:int, MEM_BUFFER_BYTES:int, SESSION_ID:uint, USER, DB,
	ALL_SQL_DIGESTS:text, RELATED_TABLE_IDS:text, WAITING_TIME:double`

// transactionTables answer "who is blocking me?".
var transactionTables = []systemTable{
	{InformationSchema, "TIDB_TRX", trxColumns, monitoring(fillTransactions)},
	{InformationSchema, "CLUSTER_TIDB_TRX", "INSTANCE, " + trxColumns, monitoring(fillClusterTransactions)},
	{InformationSchema, "DATA_LOCK_WAITS", `KEY:text, KEY_INFO:text, TRX_ID:uint, CURRENT_HOLDING_TRX_ID:uint,
		SQL_DIGEST, SQL_DIGEST_TEXT:text, SESSION_ID:uint, HOLDING_SESSION_ID:uint`, monitoring(fillLockWaits)},
	{InformationSchema, "DEADLOCKS", `DEADLOCK_ID:int, OCCUR_TIME:instant, RETRYABLE:int, TRY_LOCK_TRX_ID:uint,
		CURRENT_SQL_DIGEST, CURRENT_SQL_DIGEST_TEXT:text, KEY:text, KEY_INFO:text, TRX_HOLDING_LOCK:uint,
		SESSION_ID:uint, IS_VICTIM:int`, monitoring(fillDeadlocks)},
	{InformationSchema, "INNODB_TRX", `trx_id:uint, trx_state, trx_started:datetime, trx_requested_lock_id:fulltext,
		trx_wait_started:datetime, trx_weight:uint, trx_mysql_thread_id:uint, trx_query:fulltext, trx_operation_state,
		trx_tables_in_use:uint, trx_tables_locked:uint, trx_lock_structs:uint, trx_lock_memory_bytes:uint,
		trx_rows_locked:uint, trx_rows_modified:uint, trx_concurrency_tickets:uint, trx_isolation_level,
		trx_unique_checks:int, trx_foreign_key_checks:int, trx_last_foreign_key_error, trx_adaptive_hash_latched:int,
		trx_adaptive_hash_timeout:uint, trx_is_read_only:int, trx_autocommit_non_locking:int,
		trx_schedule_weight:uint`, monitoring(fillInnoDBTransactions)},
	{InformationSchema, "GC_STATUS", `SAFE_POINT:uint, SAFE_POINT_TIME:instant, LAST_RUN_TIME:instant,
		HOLDING_TRX_ID:uint, HOLDING_SESSION_ID:uint`, monitoring(fillGCStatus)},
}

// monitoring keeps a table that shows other users' work for accounts with PROCESS.
func monitoring(fill func(*Lister) error) func(*Lister) error {
	return func(l *Lister) error {
		if err := l.Stmt.Access.Rights().Require(account.Process); err != nil {
			return err
		}
		return fill(l)
	}
}

// A clientTransaction is an open transaction with the connection that runs it.
type clientTransaction struct {
	txn.TxnReport
	process session.Process
	// wait is nil unless it is waiting.
	wait *txn.WaitReport
}

func (l *Lister) waitsByClient() map[uint64]*txn.WaitReport {
	return waitsByClient(l.System.Sources.Store.Report())
}

func waitsByClient(report txn.Report) map[uint64]*txn.WaitReport {
	waits := map[uint64]*txn.WaitReport{}
	for i, wait := range report.Waits {
		waits[wait.WaiterID] = &report.Waits[i]
	}
	return waits
}

func processesByID(srv *Sources) map[uint64]session.Process {
	processes := map[uint64]session.Process{}
	for _, p := range srv.Sessions.Processes() {
		processes[p.ID] = p
	}
	return processes
}

func clientTransactions(srv *Sources) []clientTransaction {
	report := srv.Store.Report()
	waits, processes := waitsByClient(report), processesByID(srv)
	var open []clientTransaction
	for _, t := range report.Transactions {
		if p, found := processes[t.ClientID]; found {
			open = append(open, clientTransaction{t, p, waits[t.ClientID]})
		}
	}
	return open
}

// digestOf returns a hash of a statement without its literals, and that text; both are NULL for no statement.
func digestOf(statement string) (digest, text any) {
	if statement == "" {
		return nil, nil
	}
	shape := parser.Normalize(statement, "ON")
	return fmt.Sprintf("%x", sha256.Sum256([]byte(shape))), shape
}

// A transactionRow is a row of TIDB_TRX, in a form that servers can pass to each other.
type transactionRow struct {
	txn.TxnReport
	User, Database, State string
	// Digest and Shape are those of the running statement, if there is one.
	Digest, Shape string
	WaitingSince  time.Time
}

func transactionRows(srv *Sources) (rows []transactionRow) {
	for _, t := range clientTransactions(srv) {
		row := transactionRow{TxnReport: t.TxnReport, User: t.process.User, Database: t.process.Database, State: "Idle"}
		if digest, text := digestOf(t.process.Statement); digest != nil {
			row.State, row.Digest, row.Shape = "Running", digest.(string), text.(string)
		}
		if t.wait != nil {
			row.State, row.WaitingSince = "LockWaiting", t.wait.Since
		} else if t.Committing {
			row.State = "Committing"
		}
		rows = append(rows, row)
	}
	return rows
}

func fillTransactions(l *Lister) error {
	l.addTransactions(transactionRows(l.System.Sources))
	return nil
}

func (l *Lister) addTransactions(rows []transactionRow, leading ...any) {
	for _, t := range rows {
		running, waiting := t.Digest != "", !t.WaitingSince.IsZero()
		waited := max(l.Stmt.Eval.Now.Sub(t.WaitingSince).Seconds(), 0)
		l.Add(append(leading[:len(leading):len(leading)], t.StartTS, tso.Physical(t.StartTS), when(running, t.Digest),
			when(running, t.Shape),
			t.State, when(waiting, t.WaitingSince), t.BufferKeys, t.BufferBytes, t.ClientID, t.User, t.Database, nil,
			nil, when(waiting, waited))...)
	}
}

var isolationNames = map[txn.Isolation]string{
	txn.ReadCommitted: "READ COMMITTED", txn.RepeatableRead: "REPEATABLE READ", txn.Serializable: "SERIALIZABLE",
}

func fillInnoDBTransactions(l *Lister) error {
	for _, t := range clientTransactions(l.System.Sources) {
		state := Choose(t.Committing, "COMMITTING", "RUNNING")
		var requested, waitingSince any
		if t.wait != nil {
			state, requested, waitingSince = "LOCK WAIT", fmt.Sprintf("%X", t.wait.Key), t.wait.Since
		}
		l.Add([]any{
			t.StartTS, state, tso.Physical(t.StartTS), requested, waitingSince, t.ChangedRows, t.ClientID,
			when(t.process.Statement != "", t.process.Statement), 11: t.LocksHeld, 13: t.LocksHeld, t.ChangedRows, 0,
			isolationNames[t.Options.Isolation], 22: value.Bool(t.Options.AsOf != 0),
		}...)
	}
	return nil
}

func fillLockWaits(l *Lister) error {
	processes := processesByID(l.System.Sources)
	for _, wait := range l.System.Sources.Store.Report().Waits {
		digest, text := digestOf(processes[wait.WaiterID].Statement)
		key, info := l.describeWait(&wait)
		l.Add(key, info, wait.WaiterStartTS, wait.HolderStartTS, digest, text, wait.WaiterID, wait.HolderID)
	}
	return nil
}

func fillDeadlocks(l *Lister) error {
	for _, deadlock := range l.System.Sources.Store.Report().Deadlocks {
		for _, wait := range deadlock.Cycle {
			digest, text := digestOf(session.Redact(wait.WaiterLabel))
			key, info := l.describeWait(&wait)
			l.Add(deadlock.ID, deadlock.At, 0, wait.WaiterStartTS, digest, text, key, info, wait.HolderStartTS,
				wait.WaiterID, value.Bool(wait.WaiterID == deadlock.VictimID))
		}
	}
	return nil
}

// keyInfo has the fields of TiDB's KEY_INFO, and more for a named lock and a range.
type keyInfo struct {
	Database    string   `json:"db_name,omitempty"`
	TableID     uint64   `json:"table_id,omitempty"`
	Table       string   `json:"table_name,omitempty"`
	HandleType  string   `json:"handle_type,omitempty"`
	HandleValue string   `json:"handle_value,omitempty"`
	IndexID     uint32   `json:"index_id,omitempty"`
	Index       string   `json:"index_name,omitempty"`
	IndexValues []string `json:"index_values,omitempty"`
	Lock        string   `json:"lock_name,omitempty"`
	// Range is set if the wait is for the keys from those values on, up to about RangeEnd.
	Range    bool     `json:"range,omitempty"`
	RangeEnd []string `json:"range_end,omitempty"`
}

// describeWait returns the key waited for in hex, and what it means as JSON.
func (l *Lister) describeWait(wait *txn.WaitReport) (key string, info any) {
	var described keyInfo
	if wait.Key == nil {
		described.Lock = locks.Describe(wait.Name)
	} else if d, known := table.Describe(wait.Key, l.Stmt.Tables.Schema()); known {
		described = keyInfo{
			Database: d.Table.Database, TableID: d.Table.ID, Table: d.Table.Name, IndexID: d.Index.ID,
			Index: d.Index.Name, IndexValues: d.Values,
		}
		if end, known := table.Describe(wait.End, l.Stmt.Tables.Schema()); known && end.Index == d.Index {
			described.RangeEnd = end.Values
		}
		described.Range = wait.End != nil
		if d.Index == d.Table.Indexes[0] {
			described.HandleType, described.HandleValue = "common", "{"+strings.Join(d.Values, ", ")+"}"
			if len(d.Values) == 1 && d.Table.Columns[d.Index.Parts[0].Column].Type.IsInteger() {
				described.HandleType, described.HandleValue = "int", d.Values[0]
			}
		}
	}
	text, _ := json.Marshal(described) // strings and numbers always marshal
	return fmt.Sprintf("%X", wait.Key), string(text)
}

func fillGCStatus(l *Lister) error {
	status := l.System.Sources.Collector.Status()
	held := status.HolderStartTS != 0
	l.Add(status.SafePoint, when(status.SafePoint != 0, tso.Physical(status.SafePoint)),
		when(!status.LastRun.IsZero(), status.LastRun),
		when(held, status.HolderStartTS), when(held, status.HolderClientID))
	return nil
}
