package replication

import (
	"cmp"
	"strings"

	"github.com/percolite/percolite/executor/infoschema"
	"github.com/percolite/percolite/executor/replica"
	"github.com/percolite/percolite/sql/gtid"
	"github.com/percolite/percolite/sql/value"
)

// A cell is a column of SHOW REPLICA STATUS, as infoschema.DefineTable reads it, with its value.
type cell struct {
	column string
	value  any
}

func statusColumns() string {
	var columns []string
	for _, c := range statusCells(&replica.Report{}, nil, 0) {
		columns = append(columns, c.column)
	}
	return strings.Join(columns, ",")
}

func (t *Tasks) listReplicaStatus(l *infoschema.Lister) error {
	report, err := t.Replica.Report(l.Stmt.Context())
	if report.Host == "" || err != nil {
		return err
	}
	executed, err := t.History.Executed(l.Stmt.Context())
	var row []any
	for _, c := range statusCells(&report, executed, l.Stmt.Conn.Globals().Named("sql_replica_skip_counter").Uint()) {
		row = append(row, c.value)
	}
	l.Add(row...)
	return err
}

func statusCells(r *replica.Report, executed gtid.Set, skips uint64) []cell {
	yes := func(b bool) string { return infoschema.Choose(b, "Yes", "No") }
	oneIf := map[bool]int{true: 1}
	rules := func(kind string) string { return strings.Join(r.Filter[kind], ",") }
	var rewrites []string
	for _, rule := range r.Filter["rewrite_db"] {
		rewrites = append(rewrites, "("+strings.Replace(rule, "->", ",", 1)+")")
	}
	receiving, receiverState := receiverState(r)
	in, out := r.ReceiverError, r.ApplierError
	return []cell{
		{"Replica_IO_State", receiverState}, {"Source_Host", r.Host}, {"Source_User", r.User},
		{"Source_Port:uint32", uint64(r.Port)}, {"Connect_Retry:uint32", uint64(r.ConnectRetry.Seconds())},
		{"Source_Log_File", r.Received.File}, {"Read_Source_Log_Pos:uint", uint64(r.Received.Offset)},
		{"Relay_Log_File", r.RelayFile}, {"Relay_Log_Pos:uint", uint64(r.Applied.At.Offset)},
		{"Relay_Source_Log_File", r.Applied.Source.File},
		{"Replica_IO_Running", receiving}, {"Replica_SQL_Running", yes(r.Running.Applier)},
		{"Replicate_Do_DB", rules("do_db")}, {"Replicate_Ignore_DB", rules("ignore_db")},
		{"Replicate_Do_Table", rules("do_table")}, {"Replicate_Ignore_Table", rules("ignore_table")},
		{"Replicate_Wild_Do_Table", rules("wild_do_table")}, {"Replicate_Wild_Ignore_Table", rules("wild_ignore_table")},
		{"Last_Errno:uint32", uint64(out.Code)}, {"Last_Error:text", out.Message}, {"Skip_Counter:uint32", skips},
		{"Exec_Source_Log_Pos:uint", uint64(r.Applied.Source.Offset)}, {"Relay_Log_Space:uint", uint64(r.RelayBytes)},
		{"Until_Condition", cmp.Or(r.Until.Name(), "None")}, {"Until_Log_File", r.Until.Position.File},
		{"Until_Log_Pos:uint", uint64(r.Until.Position.Offset)},
		{"Source_SSL_Allowed", yes(r.TLS)}, {"Source_SSL_CA_File", r.CA}, {"Source_SSL_CA_Path", ""},
		{"Source_SSL_Cert", r.Certificate}, {"Source_SSL_Cipher", ""}, {"Source_SSL_Key", r.Key},
		{"Seconds_Behind_Source:uint", unlessNegative(r.Lag)}, {"Source_SSL_Verify_Server_Cert", yes(r.VerifyName)},
		{"Last_IO_Errno:uint32", uint64(in.Code)}, {"Last_IO_Error:text", in.Message},
		{"Last_SQL_Errno:uint32", uint64(out.Code)}, {"Last_SQL_Error:text", out.Message},
		{"Replicate_Ignore_Server_Ids", ""}, {"Source_Server_Id:uint32", r.SourceID}, {"Source_UUID", r.SourceUUID},
		{"Source_Info_File", ""}, {"SQL_Delay:uint32", uint64(r.Delay.Seconds())},
		{"SQL_Remaining_Delay:uint32", unlessNegative(r.DelayLeft)}, {"Replica_SQL_Running_State", applierState(r)},
		{"Source_Retry_Count:uint", r.RetryCount}, {"Source_Bind", r.Bind},
		{"Last_IO_Error_Timestamp", timeOf(in)}, {"Last_SQL_Error_Timestamp", timeOf(out)},
		{"Source_SSL_Crl", ""}, {"Source_SSL_Crlpath", ""},
		{"Retrieved_Gtid_Set:text", r.Retrieved.String()}, {"Executed_Gtid_Set:text", executed.String()},
		{"Auto_Position:uint32", oneIf[r.AutoPosition]}, {"Replicate_Rewrite_DB", strings.Join(rewrites, ",")},
		{"Channel_Name", ""}, {"Source_TLS_Version", r.TLSVersions}, {"Source_public_key_path", ""},
		{"Get_Source_public_key:uint32", oneIf[r.GetPublicKey]}, {"Network_Namespace", ""},
	}
}

func unlessNegative(n int64) value.Value {
	if n < 0 {
		return value.Null
	}
	return value.Uint(uint64(n))
}

func timeOf(f replica.Failure) string {
	if f.Code == 0 {
		return ""
	}
	return f.At.Format("060102 15:04:05")
}

func receiverState(r *replica.Report) (running, state string) {
	switch {
	case r.Connected:
		return "Yes", "Waiting for source to send event"
	case r.Running.Receiver:
		return "Connecting", "Connecting to source"
	}
	return "No", ""
}

func applierState(r *replica.Report) string {
	switch {
	case !r.Running.Applier:
		return ""
	case r.DelayLeft >= 0:
		return "Waiting until SOURCE_DELAY seconds after source executed event"
	case r.CaughtUp:
		return "Replica has read all relay log; waiting for more updates"
	}
	return "Reading event from the relay log"
}
