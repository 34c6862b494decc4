// Package perfschema shows what package usage has counted, and the locks of the store, in the forms that
// MySQL's tools read: the tables of performance_schema, the views of sys, and SHOW ENGINE INNODB STATUS.
//
// A connection's thread has the connection's id. Times are in picoseconds. A column that is not
// measured here is NULL, or is zero if setup_instruments or setup_consumers says that it is off.
//
// The package is internal to Percolite and makes no promise to other programs.
package perfschema

import (
	"slices"
	"time"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/infoschema"
)

type lister = infoschema.Lister

// A table is a list of columns, as infoschema.DefineTable reads it, and the function that fills them.
type table struct {
	name, columns string
	fill          func(*lister) error
}

// AddTo adds the tables and the views to a schema that is not yet in use.
func AddTo(system *infoschema.Schema) {
	for _, t := range slices.Concat(threadTables, statementTables, lockTables, indexTables, setupTables) {
		system.AddTable(infoschema.PerformanceSchema, t.name, t.columns, t.fill)
	}
	for _, t := range innodbTables {
		system.AddTable(infoschema.InformationSchema, t.name, t.columns, t.fill)
	}
	for _, v := range sysViews {
		v.addTo(system)
	}
}

// requireSelect fails unless the account has SELECT on the table being filled.
func requireSelect(l *lister) error {
	return l.Stmt.Access.Rights().RequireOn(l.Table.Database, l.Table.Name, account.Select)
}

// seesOthers reports whether the account may see the work of other users in the table being filled.
func seesOthers(l *lister) bool {
	return l.Stmt.Access.Rights().Has(account.Process) || requireSelect(l) == nil
}

// restricted keeps a table of all users' work for those who may see it.
func restricted(fill func(*lister) error) func(*lister) error {
	return func(l *lister) error {
		if !seesOthers(l) {
			return requireSelect(l)
		}
		return fill(l)
	}
}

func picoseconds[T time.Duration | uint64](nanoseconds T) uint64 { return 1000 * uint64(nanoseconds) }

func orNull(text string) any { return infoschema.When(text != "", text) }

var setupTables = []table{
	{"setup_consumers", "NAME:64!, ENABLED:YES|NO!", func(l *lister) error {
		l.Add("events_statements_cpu", "NO")
		for _, name := range []string{
			"events_statements_current", "events_statements_history", "global_instrumentation", "thread_instrumentation",
		} {
			l.Add(name, "YES")
		}
		l.Add("statements_digest", infoschema.YesNo(l.System.Sources.Usage.Digests.Limit > 0))
		return nil
	}},
	{"setup_instruments", "NAME:128!, ENABLED:YES|NO!, TIMED:YES|NO", func(l *lister) error {
		l.Add("wait/io/table/sql/handler", "YES", "NO")
		l.Add("wait/lock/metadata/sql/mdl", "YES", "YES")
		totals := l.Stmt.Conn.Totals()
		for command := range totals.Commands() {
			l.Add(eventName(command), "YES", "YES")
		}
		return nil
	}},
}
