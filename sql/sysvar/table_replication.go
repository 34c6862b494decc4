package sysvar

import (
	"math"
	"strings"
	"time"

	"github.com/percolite/percolite/sql/gtid"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// Replication is the part of Settings that the binary log and its readers use often.
type Replication struct {
	LogsSession, LogsRowsQuery bool
	RowImage                   string
	// FirstCommitted is original_commit_timestamp, or zero.
	FirstCommitted int64

	// The rest are global only.
	ServerID                                  uint32
	SuperReadOnly, FullMetadata, Expires      bool
	MaxLogSize                                int64
	ExpireAfter, SemiSyncTimeout              time.Duration
	SemiSyncSource, SemiSyncAlone, Idempotent bool
	SemiSyncReplicas                          int
}

// The values of binlog_row_image.
const (
	MinimalImage = "MINIMAL"
	NoBlobImage  = "NOBLOB"
	FullImage    = "FULL"
)

// FilterRules names the kinds of rule that say what a replica applies. Each has a variable, "replicate_" and
// its name, which holds a list.
var FilterRules = []string{
	"do_db", "ignore_db", "do_table", "ignore_table", "wild_do_table", "wild_ignore_table", "rewrite_db",
}

const unknownCommitTime, unknownServerVersion = 1 << 55, 999999

var replication = append(filterVariables(),
	global("server_id", between(0, math.MaxUint32), count(1)).
		sets(func(s *Settings, v value.Value) { s.Replication.ServerID = uint32(v.Uint()) }),
	fact("server_uuid", anyText, text("")).pin(),
	global("super_read_only", onOff, off).
		sets(func(s *Settings, v value.Value) { s.Replication.SuperReadOnly = isOn(v) }),

	fact("log_bin", logNames, off),
	fact("log_bin_basename", anyText.orNull(), value.Null),
	session("sql_log_bin", onOff, on).sets(func(s *Settings, v value.Value) { s.Replication.LogsSession = isOn(v) }),
	both("binlog_format", oneOf("MIXED", "STATEMENT", "ROW"), text("ROW")),
	global("binlog_checksum", oneOf("NONE", "CRC32"), text("CRC32")),
	both("binlog_row_image", oneOf(MinimalImage, NoBlobImage, FullImage), text(FullImage)).
		sets(func(s *Settings, v value.Value) { s.Replication.RowImage = v.Str() }),
	global("binlog_row_metadata", oneOf("MINIMAL", "FULL"), text("MINIMAL")).
		sets(func(s *Settings, v value.Value) { s.Replication.FullMetadata = v.Str() == "FULL" }),
	both("binlog_rows_query_log_events", onOff, off).
		sets(func(s *Settings, v value.Value) { s.Replication.LogsRowsQuery = isOn(v) }),
	both("binlog_row_value_options", anyText, text("")).pin(),
	both("binlog_transaction_compression", onOff, off).pin(),
	global("binlog_encryption", onOff, off).pin(),
	global("max_binlog_size", between(4096, 1<<30), count(1<<30)).
		sets(func(s *Settings, v value.Value) { s.Replication.MaxLogSize = v.Int() }),
	global("binlog_expire_logs_seconds", between(0, math.MaxUint32), count(30*24*3600)).
		sets(func(s *Settings, v value.Value) { s.Replication.ExpireAfter = secondsOf(v) }),
	global("binlog_expire_logs_auto_purge", onOff, on).
		sets(func(s *Settings, v value.Value) { s.Replication.Expires = isOn(v) }),

	global("gtid_mode", oneOf("OFF", "OFF_PERMISSIVE", "ON_PERMISSIVE", "ON"), text("OFF")),
	global("enforce_gtid_consistency", oneOf("OFF", "ON", "WARN").orSwitch(), text("OFF")),
	session("gtid_next", nextGTIDs, text("AUTOMATIC")),
	fact("gtid_executed", anyText, text("")).pin(),
	global("gtid_purged", gtidSets, text("")),
	session("original_commit_timestamp", between(0, unknownCommitTime), count(unknownCommitTime)).
		sets(func(s *Settings, v value.Value) { s.Replication.FirstCommitted = v.Int() % unknownCommitTime }),

	global("rpl_semi_sync_source_enabled", onOff, off).
		sets(func(s *Settings, v value.Value) { s.Replication.SemiSyncSource = isOn(v) }),
	global("rpl_semi_sync_source_timeout", between(0, math.MaxUint32), count(10000)).
		sets(func(s *Settings, v value.Value) {
			s.Replication.SemiSyncTimeout = time.Duration(v.Uint()) * time.Millisecond
		}),
	global("rpl_semi_sync_source_wait_for_replica_count", between(1, math.MaxUint16), count(1)).
		sets(func(s *Settings, v value.Value) { s.Replication.SemiSyncReplicas = int(v.Uint()) }),
	global("rpl_semi_sync_source_wait_no_replica", onOff, on).
		sets(func(s *Settings, v value.Value) { s.Replication.SemiSyncAlone = isOn(v) }),
	global("rpl_semi_sync_source_wait_point", oneOf("AFTER_SYNC", "AFTER_COMMIT"), text("AFTER_COMMIT")).pin(),
	global("rpl_semi_sync_replica_enabled", onOff, off),

	fact("log_replica_updates", onOff, off),
	fact("log_slave_updates", onOff, off),
	fact("skip_replica_start", onOff, off),
	fact("report_host", anyText, text("")),
	fact("report_port", between(0, math.MaxUint16), count(0)),
	global("replica_parallel_workers", between(0, 1024), count(4)),
	global("replica_net_timeout", between(1, secondsInYear), count(60)),
	global("replica_transaction_retries", anyCount, count(10)),
	global("replica_exec_mode", oneOf("STRICT", "IDEMPOTENT"), text("STRICT")).
		sets(func(s *Settings, v value.Value) { s.Replication.Idempotent = v.Str() == "IDEMPOTENT" }),
	global("replica_type_conversions", anyText, text("")).pin(),
	global("sql_replica_skip_counter", between(0, math.MaxUint32), count(0)),
)

func filterVariables() (variables []*Variable) {
	for _, rule := range FilterRules {
		variables = append(variables, fact("replicate_"+rule, anyText, text("")))
	}
	return variables
}

// logNames is ON and OFF, and takes any other text for ON: the name of the log's files.
var logNames = domain{
	typ: onOff.typ, boolean: true,
	normalize: func(name string, v value.Value, d *sqlerr.Diagnostics) (value.Value, error) {
		if isString(v) && LogName(v.Str()) != "" || v.String() == "" {
			return on, nil
		}
		return onOff.normalize(name, v, d)
	},
}

// LogName returns the name in an option of log_bin, or "" if that only says on or off.
func LogName(option string) string {
	switch strings.ToUpper(option) {
	case "ON", "OFF", "TRUE", "FALSE", "0", "1":
		return ""
	}
	return option
}

// orSwitch lets a domain that begins with OFF and ON take the other spellings of those.
func (d domain) orSwitch() domain {
	inner := d.normalize
	d.normalize = func(name string, v value.Value, diag *sqlerr.Diagnostics) (value.Value, error) {
		if isString(v) && LogName(v.Str()) == "" {
			v = value.Bool(!strings.ContainsAny(v.Str(), "0fF"))
		}
		return inner(name, v, diag)
	}
	return d
}

var nextGTIDs = textOf(func(_, text string) (string, error) {
	if upper := strings.ToUpper(text); upper == "AUTOMATIC" || upper == "ANONYMOUS" {
		return upper, nil
	}
	g, err := gtid.Parse(text)
	return g.String(), err
})

// gtidSets may begin with a plus, which adds them to what there is.
var gtidSets = textOf(func(name, text string) (string, error) {
	if _, err := gtid.ParseSet(strings.TrimPrefix(strings.TrimSpace(text), "+")); err != nil {
		return "", errWrongValue.New(name, text)
	}
	return text, nil
})
