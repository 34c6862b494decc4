package account

import (
	"cmp"
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
)

var errColumnDenied = sqlerr.Define(1143, "42000", "%s command denied to user %s for column '%s' in table '%s'")

// A ColumnGrant is the privileges held on one column, whose name has no letter case.
type ColumnGrant struct {
	Name       string
	Privileges Privileges
}

func compareColumns(a, b ColumnGrant) int {
	return cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name))
}

// OnColumn returns what is granted on one column by its name.
func (g *Grant) OnColumn(name string) Privileges {
	if i, found := slices.BinarySearchFunc(g.Columns, ColumnGrant{Name: name}, compareColumns); found {
		return g.Columns[i].Privileges
	}
	return 0
}

// OnAnyColumn returns what is granted on at least one column by its name.
func (g *Grant) OnAnyColumn() (held Privileges) {
	for _, c := range g.Columns {
		held |= c.Privileges
	}
	return held
}

// with returns the union of two grants at one level.
func (g Grant) with(other Grant) Grant {
	all := slices.SortedStableFunc(slices.Values(slices.Concat(g.Columns, other.Columns)), compareColumns)
	g.Privileges, g.Columns = g.Privileges|other.Privileges, nil
	for _, c := range all {
		if last := len(g.Columns) - 1; last >= 0 && compareColumns(g.Columns[last], c) == 0 {
			g.Columns[last].Privileges |= c.Privileges
		} else {
			g.Columns = append(g.Columns, c)
		}
	}
	return g
}

// without returns what a revoke leaves of a grant. What is revoked on a table goes from its columns too.
func (g Grant) without(revoked Grant) Grant {
	left := Grant{Level: g.Level, Privileges: g.Privileges &^ revoked.Privileges, Grantor: g.Grantor}
	for _, c := range g.Columns {
		c.Privileges &^= revoked.Privileges | revoked.OnColumn(c.Name)
		if c.Privileges != 0 {
			left.Columns = append(left.Columns, c)
		}
	}
	return left
}

// hasColumnsOf reports whether g has all that another grant has on columns.
func (g *Grant) hasColumnsOf(other Grant) bool {
	return !slices.ContainsFunc(other.Columns, func(c ColumnGrant) bool { return c.Privileges&^g.OnColumn(c.Name) != 0 })
}

// nameColumns gives the columns of a new grant the spelling that they have in their table.
func (g *Grant) nameColumns(t *catalog.Table) error {
	for i, granted := range g.Columns {
		position := slices.IndexFunc(t.Columns, func(c *catalog.Column) bool {
			return c.Role == catalog.RoleUser && strings.EqualFold(c.Name, granted.Name)
		})
		if position < 0 {
			return sqlerr.UnknownColumn.New(granted.Name, t.Name)
		}
		g.Columns[i].Name = t.Columns[position].Name
	}
	return nil
}

// spell lists the privileges as GRANT does, each on the table and then on columns.
func (g *Grant) spell() string {
	var list []string
	for _, name := range ((g.Privileges | g.OnAnyColumn()) &^ GrantOption).Names() {
		privilege, _ := privilegeNamed(name)
		var columns []string
		for _, c := range g.Columns {
			if c.Privileges&privilege != 0 {
				columns = append(columns, parse.QuoteName(c.Name))
			}
		}
		if g.Privileges&privilege != 0 {
			list = append(list, name)
		}
		if columns != nil {
			list = append(list, name+" ("+strings.Join(columns, ", ")+")")
		}
	}
	return strings.Join(list, ", ")
}

// OnColumn returns the privileges that apply to a column. An account without any may not list it.
func (a *Account) OnColumn(database, table, column string) Privileges {
	return a.onColumns(database, table, func(g *Grant) Privileges { return g.OnColumn(column) })
}

// OnColumns returns the privileges that apply to at least one of a table's columns.
func (a *Account) OnColumns(database, table string) Privileges {
	return a.onColumns(database, table, (*Grant).OnAnyColumn)
}

func (a *Account) onColumns(database, table string, byName func(*Grant) Privileges) Privileges {
	if isPublic(database) {
		return Select
	}
	g := a.grantAt(Level{Database: database, Table: table})
	held := a.now(database, table)&columnLevel | byName(&g)
	if a.then != nil {
		held &= a.then.onColumns(database, table, byName)
	}
	return held
}

// RequireOnColumn fails unless the account has all of the privileges on a column.
func (a *Account) RequireOnColumn(database, table, column string, all Privileges) error {
	if missing := all &^ a.OnColumn(database, table, column); missing != 0 {
		return errColumnDenied.New(missing.Names()[0], a.Name, column, table)
	}
	return nil
}

// checkColumns authorizes a use that needs privileges which the account lacks on the table as a whole.
func (a *Account) checkColumns(use *plan.Use, needed, missing Privileges) error {
	t := use.Table
	lacking := missing &^ a.OnColumns(t.Database, t.Name)
	// A change that may be made is refused for the column that it may not read.
	if lacking&^Select != 0 || lacking == needed || lacking != 0 && use.Columns == nil {
		return a.RequireOn(t.Database, t.Name, lacking)
	}
	for position, actions := range use.Columns {
		wanted := privilegesFor(actions) & missing
		if wanted == 0 {
			continue
		}
		err := a.RequireOnColumn(t.Database, t.Name, t.Columns[position].Name, wanted)
		if unnamed := privilegesFor(use.AllColumns) & wanted; err != nil && unnamed != 0 {
			return a.RequireOn(t.Database, t.Name, unnamed)
		}
		if err != nil {
			return err
		}
	}
	return a.RequireOn(t.Database, t.Name, lacking)
}
