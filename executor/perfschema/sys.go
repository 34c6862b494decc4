package perfschema

import (
	"regexp"
	"strings"

	"github.com/percolite/percolite/executor/infoschema"
)

// A view is one of sys. Its columns are "name: expression" with semicolons between, and rest
// follows FROM. One that has a duration, written TIME[x], has a twin named x$... with the bare number.
type view struct{ name, columns, rest string }

var duration = regexp.MustCompile(`TIME\[(.*?)\]`)

func (v view) addTo(system *infoschema.Schema) {
	system.AddView(v.name, func() (string, string) { return v.define("FORMAT_PICO_TIME($1)") })
	if strings.Contains(v.columns, "TIME[") {
		system.AddView("x$"+v.name, func() (string, string) { return v.define("$1") })
	}
}

func (v view) define(durationAs string) (columns, query string) {
	var names, items []string
	for column := range strings.SplitSeq(duration.ReplaceAllString(v.columns, durationAs), ";") {
		name, expression, _ := strings.Cut(strings.TrimSpace(column), ":")
		names, items = append(names, name), append(items, expression+" AS `"+name+"`")
	}
	query = "SELECT " + strings.Join(items, ", ") + " FROM " + v.rest
	return strings.Join(names, ", "), strings.Join(strings.Fields(query), " ")
}

const (
	ofDigest = "query: DIGEST_TEXT; db: SCHEMA_NAME; "
	ofCount  = "exec_count: COUNT_STAR; total_latency: TIME[SUM_TIMER_WAIT]; "
	ofSeen   = "first_seen: FIRST_SEEN; last_seen: LAST_SEEN; digest: DIGEST"
	ofRows   = `rows_sent: SUM_ROWS_SENT; rows_sent_avg: ROUND(SUM_ROWS_SENT / COUNT_STAR);
		rows_examined: SUM_ROWS_EXAMINED; rows_examined_avg: ROUND(SUM_ROWS_EXAMINED / COUNT_STAR); `
	ofCost = `full_scan: IF(SUM_NO_INDEX_USED > 0, '*', ''); exec_count: COUNT_STAR; err_count: SUM_ERRORS;
		warn_count: SUM_WARNINGS; total_latency: TIME[SUM_TIMER_WAIT]; max_latency: TIME[MAX_TIMER_WAIT];
		avg_latency: TIME[AVG_TIMER_WAIT]; `
	ofTable = "table_schema: OBJECT_SCHEMA; table_name: OBJECT_NAME; "
	ofKills = `sql_kill_blocking_query: CONCAT('KILL QUERY ', b.THREAD_ID);
		sql_kill_blocking_connection: CONCAT('KILL ', b.THREAD_ID)`

	// indexParts lists the indexes that are ordered by whole or leading parts of columns.
	indexParts = `(SELECT TABLE_SCHEMA s, TABLE_NAME t, INDEX_NAME name, MAX(NON_UNIQUE) repeats,
			GROUP_CONCAT(COLUMN_NAME ORDER BY SEQ_IN_INDEX) parts,
			GROUP_CONCAT(COLUMN_NAME, ' ', COLLATION, ' ', IFNULL(SUB_PART, 0), ',' ORDER BY SEQ_IN_INDEX SEPARATOR '') exact,
			MAX(SUB_PART IS NOT NULL) cut
		FROM information_schema.STATISTICS WHERE INDEX_TYPE = 'BTREE'
		GROUP BY TABLE_SCHEMA, TABLE_NAME, INDEX_NAME HAVING COUNT(COLUMN_NAME) = COUNT(*))`
	largestID = `~0 >> (COLUMN_TYPE NOT LIKE '%unsigned%') + 64 - 8 * FIELD(DATA_TYPE,
		'tinyint', 'smallint', 'mediumint', 'int', '', '', '', 'bigint')`
)

var sysViews = []view{
	{"version", "sys_version: '2.1.2'; mysql_version: VERSION()", "DUAL"},

	{"statement_analysis", ofDigest + ofCost + "lock_latency: TIME[SUM_LOCK_TIME]; " + ofRows + `
		rows_affected: SUM_ROWS_AFFECTED; rows_affected_avg: ROUND(SUM_ROWS_AFFECTED / COUNT_STAR);
		tmp_tables: SUM_CREATED_TMP_TABLES; tmp_disk_tables: SUM_CREATED_TMP_DISK_TABLES; rows_sorted: SUM_SORT_ROWS;
		sort_merge_passes: SUM_SORT_MERGE_PASSES; digest: DIGEST; first_seen: FIRST_SEEN; last_seen: LAST_SEEN`,
		summaryTable + " ORDER BY SUM_TIMER_WAIT DESC"},
	{"statements_with_runtimes_in_95th_percentile", ofDigest + ofCost + ofRows + ofSeen,
		"(SELECT *, CUME_DIST() OVER (ORDER BY AVG_TIMER_WAIT) place FROM " + summaryTable + `) d
		WHERE place > 0.95 ORDER BY AVG_TIMER_WAIT DESC`},
	{"statements_with_full_table_scans", ofDigest + ofCount + `no_index_used_count: SUM_NO_INDEX_USED;
		no_good_index_used_count: SUM_NO_GOOD_INDEX_USED; no_index_used_pct: ROUND(100 * SUM_NO_INDEX_USED / COUNT_STAR);
		` + ofRows + ofSeen,
		summaryTable + " WHERE SUM_NO_INDEX_USED > 0 ORDER BY no_index_used_pct DESC, SUM_TIMER_WAIT DESC"},
	{"statements_with_errors_or_warnings", ofDigest + `exec_count: COUNT_STAR; errors: SUM_ERRORS;
		error_pct: 100 * SUM_ERRORS / COUNT_STAR; warnings: SUM_WARNINGS; warning_pct: 100 * SUM_WARNINGS / COUNT_STAR;
		` + ofSeen, summaryTable + " WHERE SUM_ERRORS + SUM_WARNINGS > 0 ORDER BY SUM_ERRORS DESC, SUM_WARNINGS DESC"},
	{"statements_with_sorting", ofDigest + ofCount + `sort_merge_passes: SUM_SORT_MERGE_PASSES;
		avg_sort_merges: ROUND(SUM_SORT_MERGE_PASSES / COUNT_STAR); sorts_using_scans: SUM_SORT_SCAN;
		sort_using_range: SUM_SORT_RANGE; rows_sorted: SUM_SORT_ROWS; avg_rows_sorted: ROUND(SUM_SORT_ROWS / COUNT_STAR);
		` + ofSeen, summaryTable + " WHERE SUM_SORT_ROWS > 0 ORDER BY SUM_TIMER_WAIT DESC"},
	{"statements_with_temp_tables", ofDigest + ofCount + `memory_tmp_tables: SUM_CREATED_TMP_TABLES;
		disk_tmp_tables: SUM_CREATED_TMP_DISK_TABLES; avg_tmp_tables_per_query: ROUND(SUM_CREATED_TMP_TABLES / COUNT_STAR);
		tmp_tables_to_disk_pct: ROUND(100 * SUM_CREATED_TMP_DISK_TABLES / SUM_CREATED_TMP_TABLES); ` + ofSeen,
		summaryTable + ` WHERE SUM_CREATED_TMP_TABLES > 0
		ORDER BY SUM_CREATED_TMP_DISK_TABLES DESC, SUM_CREATED_TMP_TABLES DESC`},

	// A unique index is in use as a constraint, whether or not anything reads it.
	{"schema_unused_indexes", "object_schema: OBJECT_SCHEMA; object_name: OBJECT_NAME; index_name: u.INDEX_NAME",
		byIndexTable + ` u JOIN information_schema.STATISTICS s
			ON (TABLE_SCHEMA, TABLE_NAME, s.INDEX_NAME, SEQ_IN_INDEX) = (OBJECT_SCHEMA, OBJECT_NAME, u.INDEX_NAME, 1)
		WHERE COUNT_LOOKUP = 0 AND NON_UNIQUE = 1 ORDER BY 1, 2, 3`},
	{"schema_redundant_indexes", `table_schema: r.s; table_name: r.t; redundant_index_name: r.name;
		redundant_index_columns: r.parts; redundant_index_non_unique: r.repeats; dominant_index_name: d.name;
		dominant_index_columns: d.parts; dominant_index_non_unique: d.repeats; subpart_exists: r.cut OR d.cut;
		sql_drop_index: CONCAT('ALTER TABLE ', ` + quoted("r.s") + ", '.', " + quoted("r.t") + ", ' DROP INDEX ', " +
		quoted("r.name") + ")",
		indexParts + " r JOIN " + indexParts + ` d ON r.s = d.s AND r.t = d.t AND r.name <> d.name
		WHERE r.name <> 'PRIMARY' AND IF(r.exact = d.exact,
			d.name = 'PRIMARY' OR (r.repeats, r.name) > (d.repeats, d.name),
			r.repeats AND LEFT(d.exact, CHAR_LENGTH(r.exact)) = r.exact) ORDER BY 1, 2, 3`},
	{"schema_index_statistics", ofTable + "index_name: INDEX_NAME; rows_selected: COUNT_FETCH; lookups: COUNT_LOOKUP",
		byIndexTable + " WHERE INDEX_NAME IS NOT NULL ORDER BY COUNT_FETCH DESC"},
	{"schema_table_statistics", ofTable + `rows_fetched: COUNT_FETCH; rows_inserted: COUNT_INSERT;
		rows_updated: COUNT_UPDATE; rows_deleted: COUNT_DELETE`, byTableTable + " ORDER BY COUNT_STAR DESC"},
	{"schema_tables_with_full_table_scans",
		"object_schema: OBJECT_SCHEMA; object_name: OBJECT_NAME; rows_full_scanned: COUNT_READ",
		byIndexTable + " WHERE INDEX_NAME IS NULL AND COUNT_READ > 0 ORDER BY COUNT_READ DESC"},
	{"schema_auto_increment_columns", `table_schema: TABLE_SCHEMA; table_name: TABLE_NAME; column_name: COLUMN_NAME;
		data_type: DATA_TYPE; column_type: COLUMN_TYPE; is_signed: COLUMN_TYPE NOT LIKE '%unsigned%';
		is_unsigned: COLUMN_TYPE LIKE '%unsigned%'; max_value: ` + largestID + `; auto_increment: AUTO_INCREMENT;
		auto_increment_ratio: AUTO_INCREMENT / (` + largestID + ")",
		`information_schema.COLUMNS JOIN information_schema.TABLES USING (TABLE_SCHEMA, TABLE_NAME)
		WHERE EXTRA LIKE '%auto_increment%' AND DATA_TYPE LIKE '%int' AND TABLE_TYPE = 'BASE TABLE'
		ORDER BY auto_increment_ratio DESC`},

	{"innodb_lock_waits", `wait_started: wt.trx_wait_started; wait_age: TIMEDIFF(NOW(), wt.trx_wait_started);
		wait_age_secs: TIMESTAMPDIFF(SECOND, wt.trx_wait_started, NOW());
		locked_table: CONCAT(` + quoted("w.OBJECT_SCHEMA") + ", '.', " + quoted("w.OBJECT_NAME") + `);
		locked_table_schema: w.OBJECT_SCHEMA; locked_table_name: w.OBJECT_NAME; locked_table_partition: w.PARTITION_NAME;
		locked_table_subpartition: w.SUBPARTITION_NAME; locked_index: w.INDEX_NAME; locked_type: w.LOCK_TYPE;
		` + ofLocker("waiting", "w") + ofLocker("blocking", "b") + ofKills,
		`data_lock_waits JOIN data_locks w ON w.ENGINE_LOCK_ID = REQUESTING_ENGINE_LOCK_ID
		JOIN data_locks b ON b.ENGINE_LOCK_ID = BLOCKING_ENGINE_LOCK_ID
		JOIN information_schema.INNODB_TRX wt ON wt.trx_id = REQUESTING_ENGINE_TRANSACTION_ID
		LEFT JOIN information_schema.INNODB_TRX bt ON bt.trx_id = BLOCKING_ENGINE_TRANSACTION_ID
		ORDER BY wt.trx_wait_started`},
	{"schema_table_lock_waits", `object_schema: wl.OBJECT_SCHEMA; object_name: wl.OBJECT_NAME;
		` + ofHolder("waiting", "w") + "waiting_query: w.PROCESSLIST_INFO; waiting_query_secs: w.PROCESSLIST_TIME; " +
		ofHolder("blocking", "b") + ofKills,
		`metadata_locks wl JOIN metadata_locks bl USING (OBJECT_TYPE, OBJECT_SCHEMA, OBJECT_NAME)
		JOIN threads w ON w.THREAD_ID = wl.OWNER_THREAD_ID JOIN threads b ON b.THREAD_ID = bl.OWNER_THREAD_ID
		WHERE OBJECT_TYPE = 'TABLE' AND wl.LOCK_STATUS = 'PENDING' AND bl.LOCK_STATUS = 'GRANTED'
			AND w.THREAD_ID <> b.THREAD_ID AND ('EXCLUSIVE' IN (wl.LOCK_TYPE, bl.LOCK_TYPE)
				OR wl.LOCK_TYPE <> bl.LOCK_TYPE AND 'SHARED_READ' NOT IN (wl.LOCK_TYPE, bl.LOCK_TYPE))`},

	{"processlist", sessionColumns, sessionSources},
	{"session", sessionColumns, sessionSources},
}

const (
	sessionColumns = `thd_id: THREAD_ID; conn_id: PROCESSLIST_ID; user: CONCAT(PROCESSLIST_USER, '@', PROCESSLIST_HOST);
		db: PROCESSLIST_DB; command: PROCESSLIST_COMMAND; state: PROCESSLIST_STATE; time: PROCESSLIST_TIME;
		current_statement: PROCESSLIST_INFO; statement_latency: IF(END_EVENT_ID IS NULL, TIME[TIMER_WAIT], NULL);
		lock_latency: TIME[LOCK_TIME]; rows_examined: ROWS_EXAMINED; rows_sent: ROWS_SENT; rows_affected: ROWS_AFFECTED;
		tmp_tables: CREATED_TMP_TABLES; tmp_disk_tables: CREATED_TMP_DISK_TABLES;
		full_scan: ELT(NO_INDEX_USED + 1, 'NO', 'YES'); last_statement: IF(END_EVENT_ID IS NULL, NULL, SQL_TEXT);
		last_statement_latency: IF(END_EVENT_ID IS NULL, NULL, TIME[TIMER_WAIT]); pid: a.pid; program_name: a.program`
	sessionSources = `threads LEFT JOIN events_statements_current USING (THREAD_ID)
		LEFT JOIN (SELECT PROCESSLIST_ID, MAX(IF(ATTR_NAME = '_pid', ATTR_VALUE, NULL)) pid,
			MAX(IF(ATTR_NAME = 'program_name', ATTR_VALUE, NULL)) program
			FROM session_connect_attrs GROUP BY PROCESSLIST_ID) a USING (PROCESSLIST_ID)
		ORDER BY PROCESSLIST_TIME DESC`
)

// quoted is the expression that puts a name in backquotes.
func quoted(name string) string { return "'`', REPLACE(" + name + ", '`', '``'), '`'" }

// ofLocker has the columns of one side of a wait for a row. Its lock has the alias, and its transaction alias + "t".
func ofLocker(side, alias string) string {
	return strings.NewReplacer("@", side, "#", alias).Replace(`@_trx_id: #.ENGINE_TRANSACTION_ID;
		@_trx_started: #t.trx_started; @_trx_age: TIMEDIFF(NOW(), #t.trx_started); @_trx_rows_locked: #t.trx_rows_locked;
		@_trx_rows_modified: #t.trx_rows_modified; @_pid: #.THREAD_ID; @_query: #t.trx_query;
		@_lock_id: #.ENGINE_LOCK_ID; @_lock_mode: #.LOCK_MODE; `)
}

// ofHolder has the columns of one side of a wait for a table. Its thread has the alias, and its lock alias + "l".
func ofHolder(side, alias string) string {
	return strings.NewReplacer("%", side, "#", alias).Replace(`%_thread_id: #.THREAD_ID; %_pid: #.PROCESSLIST_ID;
		%_account: CONCAT(#.PROCESSLIST_USER, '@', #.PROCESSLIST_HOST); %_lock_type: #l.LOCK_TYPE; `)
}
