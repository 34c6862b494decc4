package sysvar

import (
	"maps"
	"math"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/percolite/percolite/sql/value"
)

// Version is what the greeting and VERSION() report. Clients choose their dialect by it.
const Version = "8.4.0-Percolite"

const secondsInYear = 365 * 24 * 3600

// behaviour holds the variables that change what statements do.
var behaviour = []*Variable{
	both("sql_mode", sqlModes, text(value.DefaultMode.String())).sets(func(s *Settings, v value.Value) {
		s.Mode = modeOf(v)
	}),
	both("time_zone", timeZones, text("SYSTEM")).sets(func(s *Settings, v value.Value) { s.Zone = zoneOf(v) }),
	both("div_precision_increment", between(0, 30), count(4)).sets(func(s *Settings, v value.Value) {
		s.DivPrecisionIncrement = int(v.Uint())
	}),
	both("character_set_client", clientCharsets,
		text("utf8mb4")).sets(func(s *Settings, v value.Value) { s.Client = charsetOf(v) }),
	both("character_set_results", charsets.orNull(), text("utf8mb4")).sets(func(s *Settings, v value.Value) {
		s.Results = charsetOf(v)
	}),
	both("character_set_connection", charsets, text("utf8mb4")),
	both("character_set_database", charsets, text("utf8mb4")),
	both("character_set_server", charsets, text("utf8mb4")),
	both("collation_connection", collations, text("utf8mb4_0900_ai_ci")).sets(func(s *Settings, v value.Value) {
		s.Connection = collationOf(v)
	}),
	both("collation_database", collations, text("utf8mb4_0900_ai_ci")),
	both("collation_server", collations, text("utf8mb4_0900_ai_ci")).sets(func(s *Settings, v value.Value) {
		s.Server = collationOf(v)
	}),
	both("foreign_key_checks", onOff, on).sets(func(s *Settings, v value.Value) { s.ForeignKeyChecks = isOn(v) }),
	both("restrict_fk_on_non_standard_key", onOff, on),
	both("sql_safe_updates", onOff, off).sets(func(s *Settings, v value.Value) { s.SafeUpdates = isOn(v) }),
	both("sql_notes", onOff, on).sets(func(s *Settings, v value.Value) { s.Notes = isOn(v) }),
	both("sql_select_limit", anyCount, count(math.MaxUint64)).sets(func(s *Settings, v value.Value) {
		s.SelectLimit = v.Uint()
	}),
	both("default_storage_engine", storageEngines, text("InnoDB")),
	both("default_tmp_storage_engine", storageEngines, text("InnoDB")),
	both("sql_require_primary_key", onOff, off),
	both("xa_detach_on_prepare", onOff, on),
	both("sql_quote_show_create", onOff, on),
	both("auto_increment_increment", between(1, 65535), count(1)).sets(func(s *Settings, v value.Value) {
		s.AutoIncrementStep = v.Uint()
	}),
	both("auto_increment_offset", between(1, 65535), count(1)).sets(func(s *Settings, v value.Value) {
		s.AutoIncrementOffset = v.Uint()
	}),
	both("group_concat_max_len", between(4, math.MaxUint64), count(1024)),
	both("cte_max_recursion_depth", between(0, math.MaxUint32), count(1000)),
	both("default_week_format", between(0, 7), count(0)),
	both("lc_time_names", timeLocales, text("en_US")),
	both("block_encryption_mode", oneOf(cipherModes()...), text("aes-128-ecb")),
	global("regexp_time_limit", between(0, math.MaxInt32), count(32)).pin(),
	global("regexp_stack_limit", between(0, math.MaxInt32), count(8_000_000)).pin(),
	both("explain_format", oneOf("TRADITIONAL", "TRADITIONAL_STRICT", "JSON", "TREE"), text("TRADITIONAL")),
	both("tidb_dml_batch_size", between(0, math.MaxInt32), count(0)),
	session("timestamp", secondsUpTo(math.MaxInt32), value.Double(0)),
	session("insert_id", anyCount, count(0)).sets(func(s *Settings, v value.Value) { s.InsertID = v.Uint() }),
	session("last_insert_id", anyCount, count(0)),
	session("identity", anyCount, count(0)),
	session("warning_count", anyCount, count(0)).fix(),
	session("error_count", anyCount, count(0)).fix(),
	session("pseudo_thread_id", anyCount, count(0)),
}

var transactions = []*Variable{
	both("autocommit", onOff, on).sets(func(s *Settings, v value.Value) { s.Autocommit = isOn(v) }),
	both("transaction_isolation", oneOf(ReadUncommitted, ReadCommitted, RepeatableRead, Serializable),
		text(RepeatableRead)).
		sets(func(s *Settings, v value.Value) { s.Isolation = v.Str() }),
	both("transaction_read_only", onOff, off).sets(func(s *Settings, v value.Value) { s.ReadOnly = isOn(v) }),
	both("completion_type", oneOf("NO_CHAIN", "CHAIN", "RELEASE"),
		text("NO_CHAIN")).sets(func(s *Settings, v value.Value) {
		s.ChainTransactions, s.ReleaseAfterTransaction = v.Str() == "CHAIN", v.Str() == "RELEASE"
	}),
	both("innodb_lock_wait_timeout", between(1, 1<<30), count(50)).sets(func(s *Settings, v value.Value) {
		s.RowLockWait = secondsOf(v)
	}),
	both("lock_wait_timeout", between(1, secondsInYear), count(secondsInYear)).sets(func(s *Settings, v value.Value) {
		s.MetadataLockWait = secondsOf(v)
	}),
	both("tidb_txn_mode", oneOf("pessimistic", "optimistic"), text("pessimistic")).sets(func(s *Settings, v value.Value) {
		s.Optimistic = v.Str() == "optimistic"
	}),
	both("tidb_enable_1pc", onOff, on).sets(func(s *Settings, v value.Value) { s.OnePhaseCommit = isOn(v) }),
	both("tidb_enable_async_commit", onOff, on).sets(func(s *Settings, v value.Value) { s.AsyncCommit = isOn(v) }),
	both("tidb_retry_limit", between(0, math.MaxInt32), count(10)).sets(func(s *Settings, v value.Value) {
		s.RetryLimit = int(v.Uint())
	}),
	session("tidb_snapshot", moments, text("")),
	session("tidb_current_ts", anyCount, count(0)).fix(),
	global("tidb_gc_run_interval", durations, text("10m0s")).sets(func(s *Settings, v value.Value) {
		s.GCRunInterval = durationOf(v)
	}),
	global("tidb_gc_life_time", durations, text("10m0s")).sets(func(s *Settings, v value.Value) {
		s.GCLifeTime = durationOf(v)
	}),
	global("tidb_gc_max_wait_time", between(1, secondsInYear), count(86400)).sets(func(s *Settings, v value.Value) {
		s.GCMaxWaitTime = secondsOf(v)
	}),
	global("read_only", onOff, off).sets(func(s *Settings, v value.Value) { s.ServerReadOnly = isOn(v) }),
}

var limits = []*Variable{
	both("sql_big_selects", onOff, on).sets(func(s *Settings, v value.Value) { s.BigSelects = isOn(v) }),
	both("max_join_size", between(1, math.MaxUint64), count(math.MaxUint64)),
	both("max_execution_time", between(0, math.MaxUint32), count(0)).
		sets(func(s *Settings, v value.Value) { s.MaxExecutionTime = time.Duration(v.Uint()) * time.Millisecond }),
	both("tidb_mem_quota_query", between(0, math.MaxInt64),
		count(1<<30)).sets(func(s *Settings, v value.Value) { s.MemoryQuota = v.Int() }),
	both("percolite_gather_min_rows", between(1, math.MaxUint64), count(16384)).
		sets(func(s *Settings, v value.Value) { s.LeastGathered = v.Uint() }),
	both("max_allowed_packet", between(1024, 1<<30), count(64<<20)).setGlobally().sets(func(s *Settings, v value.Value) {
		s.MaxAllowedPacket = int(v.Uint())
	}),
	both("wait_timeout", between(1, secondsInYear), count(28800)).sets(func(s *Settings, v value.Value) {
		s.IdleTimeout = secondsOf(v)
	}),
	both("interactive_timeout", between(1, secondsInYear), count(28800)),
	both("net_read_timeout", between(1, secondsInYear), count(30)).sets(func(s *Settings, v value.Value) {
		s.NetReadTimeout = secondsOf(v)
	}),
	both("net_write_timeout", between(1, secondsInYear), count(60)).sets(func(s *Settings, v value.Value) {
		s.NetWriteTimeout = secondsOf(v)
	}),
	global("connect_timeout", between(2, secondsInYear), count(10)),
	global("max_connections", between(1, 100000), count(4096)).sets(func(s *Settings, v value.Value) {
		s.MaxConnections = int(v.Uint())
	}),
	global("max_prepared_stmt_count", between(0, 4194304), count(16382)).sets(func(s *Settings, v value.Value) {
		s.MaxPreparedStatements = int(v.Uint())
	}),
	global("require_secure_transport", onOff, off),
	global("local_infile", onOff, on),
	global("secure_file_priv", anyText, value.Null).fix(),
	both("long_query_time", secondsUpTo(secondsInYear), value.Double(10)).
		sets(func(s *Settings, v value.Value) { s.LongQueryTime = time.Duration(v.Double() * float64(time.Second)) }),
}

// facts describe the server, and cannot be set while it runs.
var facts = []*Variable{
	fact("version", anyText, text(Version)),
	fact("version_comment", anyText, text("Percolite")),
	fact("version_compile_os", anyText, text(runtime.GOOS)),
	fact("version_compile_machine", anyText, text(runtime.GOARCH)),
	fact("protocol_version", anyCount, count(10)),
	fact("license", anyText, text("")),
	fact("hostname", anyText, text("localhost")),
	fact("bind_address", anyText, text("")),
	fact("port", anyCount, count(0)),
	fact("socket", anyText, text("")),
	fact("datadir", anyText, text("")),
	fact("tmpdir", anyText, text("")),
	fact("system_time_zone", anyText, text("UTC")),
	fact("character_set_system", anyText, text("utf8mb3")).pin(),
	fact("lower_case_file_system", onOff, off).pin(),
	fact("skip_name_resolve", onOff, on).pin(),
	fact("have_query_cache", anyText, text("NO")).pin(),
	fact("have_geometry", anyText, text("YES")).pin(),
	fact("have_compress", anyText, text("YES")).pin(),
	fact("have_statement_timeout", anyText, text("YES")).pin(),
	fact("innodb_version", anyText, text("8.4.0")).pin(),
	fact("innodb_read_only", onOff, off).pin(),
	fact("innodb_rollback_on_timeout", onOff, off).pin(),
	fact("innodb_autoinc_lock_mode", anyCount, count(2)).pin(),
	fact("innodb_page_size", anyCount, count(16384)).pin(),
	fact("innodb_force_recovery", anyCount, count(0)).pin(),
	fact("ft_min_word_len", anyCount, count(4)).pin(),
	fact("ft_max_word_len", anyCount, count(84)).pin(),
	fact("have_dynamic_loading", anyText, text("NO")).pin(),
	fact("have_profiling", anyText, text("NO")).pin(),
	fact("have_rtree_keys", anyText, text("YES")).pin(),
	fact("have_symlink", anyText, text("DISABLED")).pin(),
	fact("large_files_support", onOff, on).pin(),
	fact("skip_show_database", onOff, off).pin(),
	fact("disabled_storage_engines", anyText, text("")).pin(),
	fact("basedir", anyText, text("")).pin(),
	fact("plugin_dir", anyText, text("")).pin(),
	fact("thread_handling", anyText, text("one-thread-per-connection")).pin(),
	fact("caching_sha2_password_digest_rounds", anyCount, count(5000)).pin(),
}

// pinnedChoices would change behaviour, so any value but the default gets error 1235.
var pinnedChoices = []*Variable{
	both("sql_auto_is_null", onOff, off).pin(),
	both("explicit_defaults_for_timestamp", onOff, on).pin(),
	both("sql_generate_invisible_primary_key", onOff, off).pin(),
	both("default_collation_for_utf8mb4", collations, text("utf8mb4_0900_ai_ci")).pin(),
	both("character_set_filesystem", charsets, text("binary")).pin(),
	both("lc_messages", anyText, text("en_US")).pin(),
	both("max_error_count", between(0, 65535), count(1024)).pin(),
	both("max_user_connections", anyCount, count(0)).setGlobally(),
	both("default_table_encryption", onOff, off).pin(),
	global("password_require_current", onOff, off),
	both("print_identified_with_as_hex", onOff, off).pin(),
	both("optimizer_trace", anyText, text("enabled=off,one_line=off")).pin(),
	both("updatable_views_with_limit", oneOf("NO", "YES"), text("YES")).pin(),
	both("explain_json_format_version", between(1, 2), count(1)).pin(),
	global("default_password_lifetime", between(0, 65535), count(0)),
	global("password_history", anyCount, count(0)),
	global("password_reuse_interval", anyCount, count(0)),
	global("generated_random_password_length", between(5, 255), count(20)),
	fact("disconnect_on_expired_password", onOff, on),
	global("mandatory_roles", anyText, text("")),
	global("activate_all_roles_on_login", onOff, off),
	both("show_create_table_verbosity", onOff, off).pin(),
	both("profiling", onOff, off).pin(),
	both("session_track_gtids", oneOf("OFF", "OWN_GTID", "ALL_GTIDS"), text("OFF")).pin(),
	session("resultset_metadata", oneOf("NONE", "FULL"), text("FULL")).pin(),
	global("offline_mode", onOff, off).pin(),
	global("event_scheduler", oneOf("OFF", "ON", "DISABLED"), text("ON")),
	global("automatic_sp_privileges", onOff, on),
	global("innodb_deadlock_detect", onOff, on).pin(),
	global("partial_revokes", onOff, off).pin(),
}

var byName = func() map[string]*Variable {
	all := map[string]*Variable{}
	tables := slices.Concat(fullText, behaviour, transactions, limits, operations, facts, pinnedChoices, hints)
	for _, v := range append(tables, replication...) {
		all[v.Name] = v
	}
	return all
}()

var sorted = slices.SortedFunc(maps.Values(byName), func(a, b *Variable) int { return strings.Compare(a.Name, b.Name) })

var (
	on, off = value.Int(1), value.Int(0)
	text    = value.Text
	count   = value.Uint
)

func both(name string, d domain, initial value.Value) *Variable {
	return &Variable{Name: name, Scope: bothScopes, domain: d, initial: initial}
}

func global(name string, d domain, initial value.Value) *Variable {
	return &Variable{Name: name, Scope: GlobalScope, domain: d, initial: initial}
}

func session(name string, d domain, initial value.Value) *Variable {
	return &Variable{Name: name, Scope: SessionScope, domain: d, initial: initial}
}

// fact is a global variable that SET cannot change.
func fact(name string, d domain, initial value.Value) *Variable {
	return global(name, d, initial).fix()
}

// sets mirrors the variable in a field of Settings.
func (v *Variable) sets(apply func(*Settings, value.Value)) *Variable {
	v.apply = apply
	return v
}

// fix refuses SET. [Globals.Configure] may still give a value.
func (v *Variable) fix() *Variable {
	v.readOnly = true
	return v
}

// pin refuses every value but the default, at start-up too.
func (v *Variable) pin() *Variable {
	v.pinned = true
	return v
}

// setGlobally refuses SET SESSION: a connection keeps the value that it got at login.
func (v *Variable) setGlobally() *Variable {
	v.globalWrite = true
	return v
}

func cipherModes() []string {
	var modes []string
	for _, mode := range []string{"ecb", "cbc", "cfb1", "cfb8", "cfb128", "ofb"} {
		for _, bits := range []string{"128", "192", "256"} {
			modes = append(modes, "aes-"+bits+"-"+mode)
		}
	}
	return modes
}
