package show

import (
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/account"
)

// privilegeColumns are those of mysql.user, one for each privilege from account.Select on.
var privilegeColumns = strings.Fields(`Select Insert Update Delete Create Drop Reload Shutdown Process File Grant References Index
	Alter Show_db Super Create_tmp_table Lock_tables Execute Repl_slave Repl_client Create_view Show_view Create_routine
	Alter_routine Create_user Event Trigger Create_tablespace Create_role Drop_role`)

var ofPrivileges = strings.Join(privilegeColumns, "_priv, ") + "_priv"

// accountTables describe accounts and grants.
var accountTables = []systemTable{
	{mysqlSchema, "user", "Host, User:exact, " + ofPrivileges + `, ssl_type, max_questions:uint, max_updates:uint, max_connections:uint,
		max_user_connections:uint, plugin, authentication_string:text, password_expired, account_locked`, fillUsers},
	{mysqlSchema, "db", "Host, Db:exact, User:exact, " + ofPrivileges, eachGrant(1, func(l *listing, a *account.Account, g account.Grant) {
		l.add(append([]any{a.Host, g.Database, a.User}, privilegeCells(g.Privileges)...)...)
	})},
	{mysqlSchema, "tables_priv", "Host, Db:exact, User:exact, Table_name:exact, Table_priv", eachGrant(2, func(l *listing, a *account.Account, g account.Grant) {
		l.add(a.Host, g.Database, a.User, g.Table, strings.Join(g.Privileges.Names(), ","))
	})},
	{informationSchema, "USER_PRIVILEGES", "GRANTEE, TABLE_CATALOG, PRIVILEGE_TYPE, IS_GRANTABLE", eachGrant(0, addPrivileges)},
	{informationSchema, "SCHEMA_PRIVILEGES", "GRANTEE, TABLE_CATALOG, TABLE_SCHEMA, PRIVILEGE_TYPE, IS_GRANTABLE", eachGrant(1, addPrivileges)},
	{informationSchema, "TABLE_PRIVILEGES", "GRANTEE, " + ofTable + "PRIVILEGE_TYPE, IS_GRANTABLE", eachGrant(2, addPrivileges)},
}

func privilegeCells(held account.Privileges) []any {
	cells := make([]any, len(privilegeColumns))
	for i := range cells {
		cells[i] = choose(held&(account.Select<<i) != 0, "Y", "N")
	}
	return cells
}

func fillUsers(l *listing) error {
	for _, a := range l.session.Server.Accounts.All() {
		cells := append([]any{a.Host, a.User}, privilegeCells(a.On("", ""))...)
		l.add(append(cells, choose(a.RequireTLS, "ANY", ""), 0, 0, 0, 0, a.Plugin, string(a.Hash), "N", choose(a.Locked, "Y", "N"))...)
	}
	return nil
}

func (l *listing) seesAllAccounts() bool {
	return l.session.Rights().On(mysqlSchema, "")&account.Select != 0
}

func namesOf(level account.Level) (names []any) {
	for _, name := range []string{level.Database, level.Table} {
		if name != "" {
			names = append(names, name)
		}
	}
	return names
}

// eachGrant makes the fill function that calls add for the visible grants whose level has depth names.
func eachGrant(depth int, add func(*listing, *account.Account, account.Grant)) func(*listing) error {
	return func(l *listing) error {
		for _, a := range l.session.Server.Accounts.All() {
			for _, g := range a.Grants {
				if len(namesOf(g.Level)) == depth && (a.Name == l.session.Login || l.seesAllAccounts()) {
					add(l, a, g)
				}
			}
		}
		return nil
	}
}

func addPrivileges(l *listing, a *account.Account, g account.Grant) {
	for _, name := range (g.Privileges &^ account.GrantOption).Names() {
		cells := append([]any{a.String(), theCatalog}, namesOf(g.Level)...)
		l.add(append(cells, name, yesNo(g.Privileges&account.GrantOption != 0))...)
	}
}

// describeAccount is SHOW GRANTS or SHOW CREATE USER.
func (s *statement) describeAccount() error {
	actor := s.session.Actor()
	name := actor.NameOf(s.User)
	if name != actor.Name {
		if err := s.session.Rights().RequireOn(mysqlSchema, "", account.Select); err != nil {
			return err
		}
	}
	a, err := s.session.Server.Accounts.Lookup(name)
	if err != nil {
		return err
	}
	s.begin("Text:text")
	if s.Tp == ast.ShowCreateUser {
		s.nameFirstColumn("CREATE USER for " + name.User + "@" + name.Host)
		s.add(a.CreateStatement(s.seesAllAccounts()))
		return nil
	}
	s.nameFirstColumn("Grants for " + name.User + "@" + name.Host)
	for _, grant := range a.GrantStatements() {
		s.add(grant)
	}
	return nil
}
