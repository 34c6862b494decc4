package sysvar

import (
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// operations holds the variables by which a server is started, watched and logged.
var operations = []*Variable{
	both("session_track_schema", onOff, on),
	both("session_track_state_change", onOff, off),
	both("session_track_transaction_info", oneOf("OFF", "STATE", "CHARACTERISTICS"), text("OFF")).
		sets(func(s *Settings, v value.Value) { s.TrackTransactions = v.Str() != "OFF" }),
	both("session_track_system_variables", anyText.orNull(),
		text("time_zone,autocommit,character_set_client,character_set_results,character_set_connection")),
	global("protocol_compression_algorithms", anyText, text("zlib,zstd,uncompressed")).pin(),

	global("slow_query_log", onOff, off).sets(func(s *Settings, v value.Value) { s.SlowQueryLog = isOn(v) }),
	global("slow_query_log_file", anyText, text("slow.log")),
	global("log_slow_admin_statements", onOff, on),
	global("log_slow_extra", onOff, off),
	global("log_queries_not_using_indexes", onOff, off).sets(func(s *Settings, v value.Value) {
		s.LogsUnindexed = isOn(v)
	}),
	both("min_examined_row_limit", anyCount, count(0)).sets(func(s *Settings, v value.Value) {
		s.MinExaminedRows = v.Uint()
	}),
	global("general_log", onOff, off).sets(func(s *Settings, v value.Value) { s.GeneralLog = isOn(v) }),
	global("general_log_file", anyText, text("general.log")),
	both("sql_log_off", onOff, off),
	global("log_output", anyText, text("FILE")).pin(),
	global("log_timestamps", oneOf("UTC", "SYSTEM"), text("UTC")),
	global("innodb_print_all_deadlocks", onOff, off),
	global("init_connect", anyText, text("")),

	global("authentication_policy", policies, text("*,,")).sets(func(s *Settings, v value.Value) {
		s.DefaultPlugin = strings.Trim(v.Str(), "*:,")
	}),
	fact("lower_case_table_names", nameCases, count(0)).sets(func(s *Settings, v value.Value) {
		s.LowerCaseNames = v.Uint() == 1
	}),
	fact("performance_schema", onOff, on),
	fact("performance_schema_digests_size", between(0, 1<<20), count(10_000)),
	fact("max_digest_length", anyCount, count(1024)).pin(),
	fact("skip_networking", onOff, off),
	fact("allow_empty_password", onOff, off),
	fact("tls_version", oneOf("TLSv1.2,TLSv1.3", "TLSv1.3,TLSv1.2", "TLSv1.2", "TLSv1.3", ""), text("TLSv1.2,TLSv1.3")),
	fact("ssl_ca", anyText, text("")),
	fact("ssl_cert", anyText, text("server.pem")),
	fact("ssl_key", anyText, text("server.pem")),
	fact("caching_sha2_password_private_key_path", anyText, text("private_key.pem")),
	fact("log_error", anyText, text("stderr")),
	fact("pid_file", anyText, text("")),
}

// policies choose the plugin of new accounts. There is one factor, and any plugin may be named for it.
var policies = domain{typ: textType, normalize: normalizePolicy}

func normalizePolicy(name string, v value.Value, _ *sqlerr.Diagnostics) (value.Value, error) {
	plugin := strings.TrimPrefix(strings.TrimRight(strings.ToLower(v.String()), ", "), "*:")
	switch plugin {
	case "*":
		return value.Text("*,,"), nil
	case "caching_sha2_password", "mysql_native_password":
		return value.Text("*:" + plugin + ",,"), nil
	}
	return v, sqlerr.Unsupported(name + " = " + v.String())
}

// nameCases lack 2, which keeps a name's capitals and ignores them.
var nameCases = domain{typ: anyCount.typ, normalize: normalizeNameCase}

func normalizeNameCase(name string, v value.Value, d *sqlerr.Diagnostics) (value.Value, error) {
	v, err := anyCount.normalize(name, v, d)
	if err == nil && v.Uint() > 1 {
		err = sqlerr.Unsupported(name + " = " + v.String())
	}
	return v, err
}

// IsHint reports whether nothing depends on the variable's value.
func (v *Variable) IsHint() bool { return slices.Contains(hints, v) }
