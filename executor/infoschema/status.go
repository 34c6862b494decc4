package infoschema

import (
	"crypto/tls"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/percolite/percolite/executor/usage"
	"github.com/percolite/percolite/txn"
)

// Status holds status variables by name. One that has no real figure here is left out.
type Status map[string]any

// Each yields them in order, with their values as text.
func (s Status) Each(yield func(name, text string)) {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		yield(name, fmt.Sprint(s[name]))
	}
}

// sessionCounters are the variables that have a value for each connection, and a global one.
var sessionCounters = map[string]usage.Counter{
	"Bytes_received": usage.BytesReceived, "Bytes_sent": usage.BytesSent,
	"Created_tmp_disk_tables": usage.TmpDiskTables, "Created_tmp_tables": usage.TmpTables,
	"Handler_commit": usage.Commits, "Handler_rollback": usage.Rollbacks,
	"Handler_savepoint": usage.Savepoints, "Handler_savepoint_rollback": usage.SavepointRollbacks,
	"Handler_write": usage.Inserts, "Handler_update": usage.Updates, "Handler_delete": usage.Deletes,
	"Handler_read_first": usage.ReadFirst, "Handler_read_last": usage.ReadLast, "Handler_read_key": usage.ReadKey,
	"Handler_read_next": usage.ReadNext, "Handler_read_prev": usage.ReadPrev, "Handler_read_rnd_next": usage.ReadRndNext,
	"Select_scan": usage.SelectScan, "Select_range": usage.SelectRange,
	"Select_full_join": usage.SelectFullJoin, "Select_full_range_join": usage.SelectFullRangeJoin,
	"Sort_scan": usage.SortScan, "Sort_range": usage.SortRange, "Sort_rows": usage.SortRows,
	"Sort_merge_passes": usage.SortMergePasses, "Max_execution_time_exceeded": usage.TimeLimitsExceeded,
	"Questions": usage.Questions, "Slow_queries": usage.SlowQueries,
}

// globalCounters have only a global value.
var globalCounters = map[string]usage.Counter{
	"Created_tmp_files": usage.TmpFiles, "Table_locks_waited": usage.NameLockWaits,
	"Innodb_rows_read": usage.RowsExamined, "Innodb_rows_inserted": usage.Inserts,
	"Innodb_rows_updated": usage.Updates, "Innodb_rows_deleted": usage.Deletes,
	"Innodb_row_lock_waits": usage.RowLockWaits,
}

// StatusOfTotals returns the variables that a connection has its own values of.
func StatusOfTotals(totals *usage.Totals) Status {
	status := Status{}
	for name, counter := range sessionCounters {
		status[name] = totals.Counts[counter]
	}
	for command, count := range totals.Commands() {
		status["Com_"+command.String()] = count
	}
	return status
}

// StatusOf lists the status variables.
func StatusOf(global bool) func(*Lister) error {
	return func(l *Lister) error {
		status := l.GlobalStatus()
		if !global {
			totals := l.Stmt.Conn.Totals()
			totals.Counts[usage.Questions]++ // this one
			maps.Copy(status, StatusOfTotals(&totals))
			status["Compression"] = Choose(l.Stmt.Client.Compression != "", "ON", "OFF")
			status["Compression_algorithm"] = l.Stmt.Client.Compression
		}
		if read := l.System.Sources.PublicKey; read != nil {
			if key, err := read(); err == nil { // a login that needs the key reports the failure
				status["Caching_sha2_password_rsa_public_key"], status["Rsa_public_key"] = key, key
			}
		}
		status.Each(func(name, text string) { l.Add(name, text) })
		return nil
	}
}

// GlobalStatus returns the global values.
func (l *Lister) GlobalStatus() Status {
	srv, client := l.System.Sources, l.Stmt.Client
	totals := srv.Sessions.UsageTotals()
	totals.Counts[usage.Questions]++ // this one
	status := StatusOfTotals(&totals)
	for name, counter := range globalCounters {
		status[name] = totals.Counts[counter]
	}
	connections, queries := srv.Sessions.Totals()
	processes, running := srv.Sessions.Processes(), 0
	for _, p := range processes {
		if p.Statement != "" {
			running++
		}
	}
	rowWaiters := 0
	for _, wait := range l.waitsByClient() {
		if wait.Key != nil {
			rowWaiters++
		}
	}
	waited := time.Duration(totals.Counts[usage.RowLockTime])
	flushedAt := time.Unix(0, max(srv.Counters.FlushedAt.Load(), srv.Started.UnixNano()))
	maps.Copy(status, Status{
		"Aborted_clients":                   srv.Counters.AbortedClients.Load(),
		"Aborted_connects":                  srv.Counters.FailedLogins.Load(),
		"Connection_errors_max_connections": srv.Counters.RefusedConnections.Load(),
		"Connections":                       connections,
		"Flush_commands":                    status["Com_flush"],
		"Innodb_row_lock_current_waits":     rowWaiters,
		"Innodb_row_lock_time":              waited.Milliseconds(),
		"Innodb_row_lock_time_avg":          waited.Milliseconds() / int64(max(totals.Counts[usage.RowLockWaits], 1)),
		"Innodb_row_lock_time_max":          time.Duration(srv.Usage.LongestRowLockWait.Load()).Milliseconds(),
		"Max_used_connections":              srv.Counters.MostConnections.Load(),
		"Performance_schema_digest_lost":    srv.Usage.Digests.Lost.Load(),
		"Prepared_stmt_count":               srv.Counters.Prepared.Load(),
		"Queries":                           queries,
		"Ssl_cipher":                        client.TLSCipher,
		"Ssl_version": Choose(client.TLSVersion == 0, "",
			strings.Replace(tls.VersionName(client.TLSVersion), " ", "v", 1)),
		"Threads_cached":            0,
		"Threads_connected":         len(processes),
		"Threads_created":           connections,
		"Threads_running":           running,
		"Uptime":                    int(time.Since(srv.Started).Seconds()),
		"Uptime_since_flush_status": int(time.Since(flushedAt).Seconds()),
	})
	maps.Copy(status, srv.Replication.StatusVariables())
	status["Open_tables"], status["Opened_tables"] = srv.Usage.Tables.Counts()
	maps.Copy(status, storageStatus(srv.Store.Measure()))
	return status
}

// storageStatus shows Pebble's blocks and memtables as the buffer pool, in units of InnoDB's pages.
// The memtables are what has not been flushed. A server on a cluster has neither, and so zeros.
func storageStatus(measurements []txn.Measurement) Status {
	const pageSize = 16 << 10
	pebble := map[string]uint64{}
	for _, m := range measurements {
		pebble[strings.TrimPrefix(m.Name, "pebble_")] = uint64(m.Value)
	}
	dirty, limit := pebble["memtable_bytes"], pebble["cache_limit_bytes"]
	data, misses := pebble["block_cache_bytes"]+dirty, pebble["block_cache_misses_total"]
	return Status{
		"Innodb_page_size":                 pageSize,
		"Innodb_buffer_pool_bytes_data":    data,
		"Innodb_buffer_pool_bytes_dirty":   dirty,
		"Innodb_buffer_pool_pages_total":   limit / pageSize,
		"Innodb_buffer_pool_pages_data":    data / pageSize,
		"Innodb_buffer_pool_pages_dirty":   dirty / pageSize,
		"Innodb_buffer_pool_pages_free":    (limit - min(data, limit)) / pageSize,
		"Innodb_buffer_pool_read_requests": pebble["block_cache_hits_total"] + misses,
		"Innodb_buffer_pool_reads":         misses,
		"Innodb_os_log_written":            pebble["wal_written_bytes_total"],
	}
}
