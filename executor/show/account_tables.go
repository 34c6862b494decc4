package show

import (
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// privilegeColumns name the columns of mysql.user, one for each privilege from account.Select on.
var privilegeColumns = strings.Fields(`Select Insert Update Delete Create Drop Reload Shutdown Process File Grant References Index
	Alter Show_db Super Create_tmp_table Lock_tables Execute Repl_slave Repl_client Create_view Show_view Create_routine
	Alter_routine Create_user Event Trigger Create_tablespace Create_role Drop_role`)

// MySQL's tables have the privileges in these orders, with those of roles apart.
var (
	userPrivileges     = privilegeColumns[:len(privilegeColumns)-2]
	rolePrivileges     = privilegeColumns[len(userPrivileges):]
	databasePrivileges = strings.Fields(`Select Insert Update Delete Create Drop Grant References Index Alter Create_tmp_table
		Lock_tables Create_view Show_view Create_routine Alter_routine Execute Event Trigger`)
)

func ofPrivileges(names []string) string { return strings.Join(names, "_priv:1!, ") + "_priv:1!" }

// accountTables describe accounts and grants.
var accountTables = []systemTable{
	{mysqlSchema, "user", "Host!, User:exact!, " + ofPrivileges(userPrivileges) + `, ssl_type!, ssl_cipher:bytes!, x509_issuer:bytes!,
		x509_subject:bytes!, max_questions:uint32!, max_updates:uint32!, max_connections:uint32!, max_user_connections:uint32!, plugin:exact!,
		authentication_string:text, password_expired:1!, password_last_changed:timestamp, password_lifetime:uint32, account_locked:1!, ` +
		ofPrivileges(rolePrivileges) + `, Password_reuse_history:uint32, Password_reuse_time:uint32, Password_require_current:1,
		User_attributes:json`, eachAccount(addUser)},
	{mysqlSchema, "global_grants", "USER:exact!, HOST!, PRIV!, WITH_GRANT_OPTION:1!", eachGrant(0, func(l *listing, a *account.Account, g account.Grant) {
		for _, name := range g.Privileges.Dynamic().Names() {
			l.add(a.User, a.Host, name, choose(g.Privileges&account.GrantOption != 0, "Y", "N"))
		}
	})},
	{mysqlSchema, "db", "Host!, Db:exact!, User:exact!, " + ofPrivileges(databasePrivileges), eachGrant(1, func(l *listing, a *account.Account, g account.Grant) {
		l.add(append([]any{a.Host, g.Database, a.User}, privilegeCells(databasePrivileges, g.Privileges)...)...)
	})},
	{mysqlSchema, "tables_priv", "Host!, Db:exact!, User:exact!, Table_name:exact!, Grantor!, Timestamp:timestamp, Table_priv!, Column_priv!",
		eachGrant(2, func(l *listing, a *account.Account, g account.Grant) {
			l.add(a.Host, g.Database, a.User, g.Table, "", nil, tablePrivilegeSpelling.Replace(strings.Join(titled(g.Privileges), ",")), "")
		})},
	{informationSchema, "USER_ATTRIBUTES", "USER:exact!, HOST!, ATTRIBUTE:text", eachAccount(func(l *listing, a *account.Account) { l.add(a.User, a.Host) })},
	{informationSchema, "USER_PRIVILEGES", "GRANTEE:292!, TABLE_CATALOG!, PRIVILEGE_TYPE!, IS_GRANTABLE:3!", eachAccount(func(l *listing, a *account.Account) {
		addPrivileges(l, a, account.Grant{Privileges: a.On("", "")})
	})},
	{informationSchema, "SCHEMA_PRIVILEGES", "GRANTEE:292!, TABLE_CATALOG!, TABLE_SCHEMA!, PRIVILEGE_TYPE!, IS_GRANTABLE:3!", eachGrant(1, addPrivileges)},
	{informationSchema, "TABLE_PRIVILEGES", "GRANTEE:292!, " + ofTable + "PRIVILEGE_TYPE!, IS_GRANTABLE:3!", eachGrant(2, addPrivileges)},
}

var tablePrivilegeSpelling = strings.NewReplacer("Grant option", "Grant", "Create view", "Create View")

// titled spells privileges as "Show view".
func titled(privileges account.Privileges) []string {
	names := privileges.Names()
	for i, name := range names {
		names[i] = name[:1] + strings.ToLower(name[1:])
	}
	return names
}

func privilegeCells(columns []string, held account.Privileges) []any {
	cells := make([]any, len(columns))
	for i, name := range columns {
		cells[i] = choose(held&(account.Select<<slices.Index(privilegeColumns, name)) != 0, "Y", "N")
	}
	return cells
}

func addUser(l *listing, a *account.Account) {
	held, none := a.On("", ""), value.Bytes("")
	l.add(slices.Concat([]any{a.Host, a.User}, privilegeCells(userPrivileges, held), []any{
		choose(a.RequireTLS, "ANY", ""), none, none, none, 0, 0, 0, 0, a.Plugin, string(a.Hash), "N", nil, nil, choose(a.Locked, "Y", "N"),
	}, privilegeCells(rolePrivileges, held))...)
}

func fillPrivileges(l *listing) error {
	for privilege := account.Select; privilege < account.AllPrivileges; privilege <<= 1 {
		name, context := titled(privilege)[0], "Server Admin"
		switch {
		case privilege.Dynamic() != 0:
			name = privilege.Names()[0]
		case privilege&account.TableLevel != 0:
			context = "Tables"
		case privilege&account.DatabaseLevel != 0:
			context = "Databases"
		}
		l.add(name, context, "")
	}
	return nil
}

func (l *listing) seesAllAccounts() bool {
	return l.stmt.Access.Rights().On(mysqlSchema, "")&account.Select != 0
}

func namesOf(level account.Level) (names []any) {
	for _, name := range []string{level.Database, level.Table} {
		if name != "" {
			names = append(names, name)
		}
	}
	return names
}

// eachAccount makes the fill function that calls add for the visible accounts.
// A table of the mysql database hides none, since reading it takes a privilege of its own.
func eachAccount(add func(*listing, *account.Account)) func(*listing) error {
	return func(l *listing) error {
		for _, a := range l.system.sources.Accounts.All() {
			if l.Table.Database == mysqlSchema || a.Name == l.stmt.Access.Name() || l.seesAllAccounts() {
				add(l, a)
			}
		}
		return nil
	}
}

// eachGrant is eachAccount for the grants whose level has depth names.
func eachGrant(depth int, add func(*listing, *account.Account, account.Grant)) func(*listing) error {
	return eachAccount(func(l *listing, a *account.Account) {
		for _, g := range a.Grants {
			if len(namesOf(g.Level)) == depth {
				add(l, a, g)
			}
		}
	})
}

func addPrivileges(l *listing, a *account.Account, g account.Grant) {
	names := (g.Privileges &^ account.GrantOption).Names()
	if len(names) == 0 {
		names = []string{"USAGE"}
	}
	for _, name := range names {
		cells := append([]any{a.String(), theCatalog}, namesOf(g.Level)...)
		l.add(append(cells, name, yesNo(g.Privileges&account.GrantOption != 0))...)
	}
}

// describeAccount is SHOW GRANTS or SHOW CREATE USER.
func (s *statement) describeAccount() error {
	actor := s.stmt.Access.Actor()
	name := actor.NameOf(s.User)
	if len(s.Roles) > 0 {
		return sqlerr.Unsupported("roles")
	}
	a, err := s.system.sources.Accounts.Lookup(name, s.Tp)
	if err != nil {
		return err
	}
	s.begin("Text:1024!")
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
