package draft

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/sqlerr"
)

const maxNameLength = 64

var (
	errNameTooLong    = sqlerr.Define(1059, "42000", "Identifier name '%.100s' is too long")
	ErrDatabaseName   = sqlerr.Define(1102, "42000", "Incorrect database name '%s'")
	ErrTableName      = sqlerr.Define(1103, "42000", "Incorrect table name '%s'")
	errColumnName     = sqlerr.Define(1166, "42000", "Incorrect column name '%.100s'")
	ErrIndexName      = sqlerr.Define(1280, "42000", "Incorrect index name '%s'")
	errNameCharacters = sqlerr.Define(1300, "HY000", "Invalid utf8mb4 character string: '%X'")
)

// A Name is that of a table or view, with its database.
type Name struct{ Database, Table string }

// NameOf returns the name of a table.
func NameOf(t *catalog.Table) Name { return Name{t.Database, t.Name} }

// ParentOf returns the name of the table that a foreign key refers to.
func ParentOf(key *catalog.ForeignKey) Name { return Name{key.ParentDatabase, key.ParentTable} }

func (n Name) String() string { return n.Database + "." + n.Table }

// In returns the table of this name, or nil.
func (n Name) In(schema *catalog.Schema) *catalog.Table { return schema.Table(n.Database, n.Table) }

// CheckName refuses a bad identifier. malformed is the error for one that is
// empty, holds a zero byte or ends in a space.
func CheckName(identifier string, malformed sqlerr.Kind) error {
	switch {
	case !utf8.ValidString(identifier):
		return errNameCharacters.New(identifier)
	case identifier == "" || strings.HasSuffix(identifier, " ") || strings.Contains(identifier, "\x00"):
		return malformed.New(identifier)
	case utf8.RuneCountInString(identifier) > maxNameLength:
		return errNameTooLong.New(identifier)
	}
	return nil
}

// unusedName returns base, or else the first of base_2, base_3, ... that is not taken.
func unusedName(base string, taken func(string) bool) string {
	candidate := base
	for n := 2; taken(candidate); n++ {
		runes := []rune(base)
		candidate = string(runes[:min(len(runes), maxNameLength-3)]) + "_" + strconv.Itoa(n)
	}
	return candidate
}

// CheckFree reports why a new table cannot have a name.
func CheckFree(schema *catalog.Schema, n Name) error {
	switch {
	case schema.Database(n.Database) == nil:
		return sqlerr.UnknownDatabase.New(n.Database)
	case n.In(schema) != nil:
		return sqlerr.TableExists.New(n.Table)
	}
	return nil
}
