package main

import (
	"slices"
	"strings"
)

// fixedOptions are those of mysqld that change behaviour, with the one value that describes Percolite.
var fixedOptions = map[string]string{
	"mysqlx": "OFF", "mysql-native-password": "ON", "symbolic-links": "OFF", "external-locking": "OFF",
	"skip-grant-tables": "OFF", "daemonize": "OFF", "chroot": "", "sysdate-is-now": "OFF", "safe-user-create": "OFF",
	"character-set-client-handshake": "ON", "allow-suspicious-udfs": "OFF", "check-proxy-users": "OFF",
	"persisted-globals-load": "ON", "upgrade": "AUTO", "log-raw": "OFF", "log-short-format": "OFF",
	"plugin-load": "", "plugin-load-add": "", "early-plugin-load": "", "federated": "OFF", "ndbcluster": "OFF",
	"admin-address": "", "ssl": "ON", "ssl-fips-mode": "OFF", "ssl-capath": "", "ssl-cipher": "", "ssl-crl": "",
	"ssl-crlpath": "", "tls-ciphersuites": "", "auto-generate-certs": "ON",
	"caching-sha2-password-auto-generate-rsa-keys": "ON", "innodb": "ON", "innodb-redo-log-encrypt": "OFF",
	"innodb-undo-log-encrypt": "OFF", "innodb-ft-server-stopword-table": "", "innodb-ft-user-stopword-table": "",
}

// idleFamilies begin the names of options that size or tune parts of MySQL which Percolite lacks.
var idleFamilies = []string{
	"myisam-", "key-cache-", "mysqlx-", "performance-schema-max-", "performance-schema-events-", "temptable-",
	"delayed-", "ssl-session-cache-", "select-into-", "innodb-adaptive-", "innodb-buffer-pool-", "innodb-change-buffer",
	"innodb-compression-", "innodb-doublewrite", "innodb-flush", "innodb-log-", "innodb-max-", "innodb-monitor-",
	"innodb-old-blocks-", "innodb-purge-", "innodb-spin-", "innodb-stats-", "innodb-status-", "innodb-sync-",
	"innodb-temp-", "innodb-undo-",
}

// idleOptions are the other options that no result depends on.
var idleOptions = strings.Fields(`
	basedir character-sets-dir lc-messages-dir plugin-dir console core-file gdb verbose no-defaults
	host-cache open-files-limit port-open-timeout large-pages memlock slow-launch-time flush-time concurrent-insert
	delay-key-write preload-buffer-size range-alloc-block-size transaction-alloc-block-size transaction-prealloc-size
	table-open-cache-instances schema-definition-cache tablespace-definition-cache stored-program-cache
	stored-program-definition-cache set-operations-buffer-size max-write-lock-count log-error-suppression-list
	log-throttle-queries-not-using-indexes caching-sha2-password-public-key-path
	innodb-autoextend-increment innodb-checksum-algorithm innodb-cmp-per-index-enabled innodb-commit-concurrency
	innodb-concurrency-tickets innodb-data-file-path innodb-data-home-dir innodb-dedicated-server innodb-directories
	innodb-disable-sort-file-cache innodb-extend-and-initialize innodb-fill-factor innodb-fsync-threshold
	innodb-ft-cache-size innodb-ft-total-cache-size innodb-ft-sort-pll-degree innodb-ft-result-cache-limit
	innodb-idle-flush-pct innodb-lru-scan-depth innodb-numa-interleave innodb-online-alter-log-max-size
	innodb-open-files innodb-page-cleaners innodb-print-ddl-logs innodb-random-read-ahead innodb-read-ahead-threshold
	innodb-read-io-threads innodb-write-io-threads innodb-rollback-segments innodb-segment-reserve-factor
	innodb-sort-buffer-size innodb-thread-sleep-delay innodb-tmpdir innodb-use-fdatasync innodb-use-native-aio
	innodb-validate-tablespace-paths`)

func isIdle(name string) bool {
	return slices.Contains(idleOptions, name) ||
		slices.ContainsFunc(idleFamilies, func(family string) bool { return strings.HasPrefix(name, family) })
}
