package usage

import (
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/parse"
)

// A Command is a kind of statement, as the Com_ status variables tell them apart.
type Command uint8

// commandPatterns has the name of each command and the keywords that its statements have, in that order,
// from their first word on. Other words may stand between.
const commandPatterns = `
	select: SELECT | TABLE | VALUES
	insert_select: INSERT SELECT
	insert: INSERT
	replace_select: REPLACE SELECT
	replace: REPLACE
	update_multi: UPDATE JOIN SET | UPDATE , SET
	update: UPDATE
	delete_multi: DELETE JOIN | DELETE USING | DELETE , FROM
	delete: DELETE
	begin: BEGIN | START TRANSACTION
	commit: COMMIT
	rollback_to_savepoint: ROLLBACK TO
	rollback: ROLLBACK
	savepoint: SAVEPOINT
	release_savepoint: RELEASE
	set_password: SET PASSWORD
	set_role: SET ROLE
	set_option: SET
	change_db: USE
	do: DO
	call_procedure: CALL
	load: LOAD
	lock_instance: LOCK INSTANCE FOR
	lock_tables: LOCK
	unlock_instance: UNLOCK INSTANCE
	unlock_tables: UNLOCK
	prepare_sql: PREPARE
	execute_sql: EXECUTE
	dealloc_sql: DEALLOCATE | DROP PREPARE
	create_db: CREATE DATABASE | CREATE SCHEMA
	create_table: CREATE TABLE
	create_view: CREATE VIEW
	create_trigger: CREATE TRIGGER
	create_procedure: CREATE PROCEDURE
	create_function: CREATE FUNCTION
	create_event: CREATE EVENT
	create_index: CREATE INDEX
	create_user: CREATE USER
	create_role: CREATE ROLE
	alter_db: ALTER DATABASE | ALTER SCHEMA
	alter_table: ALTER TABLE
	alter_procedure: ALTER PROCEDURE
	alter_function: ALTER FUNCTION
	alter_event: ALTER EVENT
	alter_user: ALTER USER
	drop_db: DROP DATABASE | DROP SCHEMA
	drop_table: DROP TABLE | DROP TABLES
	drop_view: DROP VIEW
	drop_trigger: DROP TRIGGER
	drop_procedure: DROP PROCEDURE
	drop_function: DROP FUNCTION
	drop_event: DROP EVENT
	drop_index: DROP INDEX
	drop_user: DROP USER
	drop_role: DROP ROLE
	rename_table: RENAME TABLE | RENAME TABLES
	rename_user: RENAME USER
	truncate: TRUNCATE
	grant: GRANT
	revoke: REVOKE
	analyze: ANALYZE
	check: CHECK
	checksum: CHECKSUM
	optimize: OPTIMIZE
	repair: REPAIR
	flush: FLUSH
	kill: KILL
	shutdown: SHUTDOWN
	reset: RESET
	purge: PURGE
	binlog: BINLOG
	signal: SIGNAL
	resignal: RESIGNAL
	get_diagnostics: GET
	change_replication_source: CHANGE
	replica_start: START REPLICA
	replica_stop: STOP REPLICA
	ha_open: HANDLER OPEN
	ha_close: HANDLER CLOSE
	ha_read: HANDLER
	xa_start: XA START | XA BEGIN
	xa_end: XA END
	xa_prepare: XA PREPARE
	xa_commit: XA COMMIT
	xa_rollback: XA ROLLBACK
	xa_recover: XA
	show_create_db: SHOW CREATE DATABASE | SHOW CREATE SCHEMA
	show_create_table: SHOW CREATE TABLE | SHOW CREATE VIEW
	show_create_proc: SHOW CREATE PROCEDURE
	show_create_func: SHOW CREATE FUNCTION
	show_create_trigger: SHOW CREATE TRIGGER
	show_create_event: SHOW CREATE EVENT
	show_create_user: SHOW CREATE USER
	show_fields: SHOW COLUMNS | SHOW FIELDS | DESCRIBE | DESC | EXPLAIN
	show_keys: SHOW INDEX | SHOW INDEXES | SHOW KEYS
	show_table_status: SHOW TABLE STATUS
	show_open_tables: SHOW OPEN TABLES
	show_tables: SHOW TABLES
	show_databases: SHOW DATABASES | SHOW SCHEMAS
	show_procedure_status: SHOW PROCEDURE STATUS
	show_function_status: SHOW FUNCTION STATUS
	show_engine_status: SHOW ENGINE STATUS
	show_binary_log_status: SHOW BINARY LOG STATUS | SHOW MASTER STATUS
	show_replica_status: SHOW REPLICA STATUS | SHOW SLAVE STATUS
	show_status: SHOW STATUS
	show_variables: SHOW VARIABLES
	show_binlog_events: SHOW BINLOG
	show_binlogs: SHOW BINARY LOGS
	show_replicas: SHOW REPLICAS
	show_warnings: SHOW WARNINGS
	show_errors: SHOW ERRORS
	show_processlist: SHOW PROCESSLIST
	show_grants: SHOW GRANTS
	show_triggers: SHOW TRIGGERS
	show_events: SHOW EVENTS
	show_charsets: SHOW CHARSET | SHOW CHARACTER SET
	show_collations: SHOW COLLATION
	show_storage_engines: SHOW ENGINES
	show_plugins: SHOW PLUGINS
	show_privileges: SHOW PRIVILEGES
	empty_query:
	admin_commands:
	stmt_prepare:
	stmt_execute:
	stmt_fetch:
	stmt_reset:
	stmt_close:
	stmt_send_long_data:`

// maxCommands has room for the lines above, and for NoCommand.
const maxCommands = 136

// NoCommand is that of a statement that MySQL lacks, or that did not parse.
const NoCommand Command = 0

type commandForm struct {
	command Command
	words   []string
}

// commandNames is indexed by Command, and commandForms by a statement's first word.
var commandNames, commandForms = func() ([]string, map[string][]commandForm) {
	names, forms := []string{""}, map[string][]commandForm{}
	for line := range strings.Lines(strings.TrimSpace(commandPatterns)) {
		name, patterns, _ := strings.Cut(strings.TrimSpace(line), ":")
		for pattern := range strings.SplitSeq(patterns, "|") {
			if words := strings.Fields(pattern); len(words) > 0 {
				forms[words[0]] = append(forms[words[0]], commandForm{Command(len(names)), words[1:]})
			}
		}
		names = append(names, name)
	}
	return names, forms
}()

// CommandNamed returns a command that is known to exist.
func CommandNamed(name string) Command { return Command(slices.Index(commandNames, name)) }

func (c Command) String() string { return commandNames[c] }

// IsAdministrative reports whether log_slow_admin_statements governs the command.
func (c Command) IsAdministrative() bool {
	return slices.Contains([]string{"alter_table", "analyze", "check", "create_index", "drop_index", "optimize", "repair"},
		c.String())
}

var dataVerbs = []string{"SELECT", "INSERT", "REPLACE", "UPDATE", "DELETE"}

// CommandOf goes by the text of a digest.
func CommandOf(text string) Command {
	if text == "" {
		return CommandNamed("empty_query")
	}
	words := strings.Fields(parse.Outline(text))
	// As in MySQL, EXPLAIN counts as the statement that it explains.
	if verb := slices.IndexFunc(words, func(word string) bool { return slices.Contains(dataVerbs, word) }); verb > 0 &&
		slices.Contains([]string{"WITH", "EXPLAIN", "DESCRIBE", "DESC"}, words[0]) {
		words = words[verb:]
	}
	if len(words) == 0 {
		return NoCommand
	}
	// The body of a view or a program may have any words, so the form that ends soonest is the statement's own.
	found, soonest := NoCommand, len(words)
	for _, form := range commandForms[words[0]] {
		if end, matches := form.matches(words[1:]); matches && (found == NoCommand || end > 0 && end < soonest) {
			found, soonest = form.command, end
		}
	}
	return found
}

// matches returns how many words it takes to find those of the form.
func (f commandForm) matches(words []string) (end int, ok bool) {
	for _, wanted := range f.words {
		at := slices.Index(words[end:], wanted)
		if at < 0 {
			return 0, false
		}
		end += at + 1
	}
	return end, true
}
