package replay

import (
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/value"
)

// A Filter says what a replica applies. It has lists by the names in sysvar.FilterRules, and follows MySQL's rules.
type Filter map[string][]string

// Rewrite returns the database that stands for one of the source's.
func (f Filter) Rewrite(database string) string {
	for _, rule := range f["rewrite_db"] {
		if from, to, _ := strings.Cut(rule, "->"); strings.TrimSpace(from) == database {
			return strings.TrimSpace(to)
		}
	}
	return database
}

// HasDatabase judges by the rules for databases alone.
func (f Filter) HasDatabase(database string) bool {
	if wanted := f["do_db"]; len(wanted) > 0 {
		return slices.Contains(wanted, database)
	}
	return !slices.Contains(f["ignore_db"], database)
}

// HasTables judges the tables that a statement changes, spelled as database.table, by the first that a rule names.
func (f Filter) HasTables(tables ...string) bool {
	for _, table := range tables {
		switch {
		case slices.Contains(f["do_table"], table):
			return true
		case slices.Contains(f["ignore_table"], table):
			return false
		case matchesAny(f["wild_do_table"], table):
			return true
		case matchesAny(f["wild_ignore_table"], table):
			return false
		}
	}
	return len(tables) == 0 || len(f["do_table"])+len(f["wild_do_table"]) == 0
}

// HasDatabaseStatement judges a statement that defines a database. Without
// rules for databases, a pattern such as "shop%.%" speaks for those too.
func (f Filter) HasDatabaseStatement(database string) bool {
	switch {
	case len(f["do_db"])+len(f["ignore_db"]) > 0:
		return f.HasDatabase(database)
	case matchesAny(f["wild_do_table"], database+"."):
		return true
	}
	return len(f["wild_do_table"]) == 0 && !matchesAny(f["wild_ignore_table"], database+".")
}

func matchesAny(patterns []string, name string) bool {
	matches := func(pattern string) bool { return value.CollationUTF8Bin.Like(name, pattern, '\\') }
	return slices.ContainsFunc(patterns, matches)
}
