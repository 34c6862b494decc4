package infoschema

import (
	"slices"
	"strings"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/sql/value"
)

// privilegeColumns name the columns of mysql.user, one for each privilege from account.Select on.
var privilegeColumns = strings.Fields(`Select Insert Update Delete Create Drop Reload Shutdown Process File Grant
	References Index Alter Show_db Super Create_tmp_table Lock_tables Execute Repl_slave Repl_client Create_view
	Show_view Create_routine Alter_routine Create_user Event Trigger Create_tablespace Create_role Drop_role`)

// MySQL's tables have the privileges in these orders, with those of roles apart.
var (
	userPrivileges     = privilegeColumns[:len(privilegeColumns)-2]
	rolePrivileges     = privilegeColumns[len(userPrivileges):]
	databasePrivileges = strings.Fields(`Select Insert Update Delete Create Drop Grant References Index Alter
		Create_tmp_table Lock_tables Create_view Show_view Create_routine Alter_routine Execute Event Trigger`)
)

func ofPrivileges(names []string) string { return strings.Join(names, "_priv:1!, ") + "_priv:1!" }

// accountTables describe accounts and grants.
var accountTables = []systemTable{
	{MySQLSchema, "user", "Host!, User:exact!, " + ofPrivileges(userPrivileges) + `, ssl_type!, ssl_cipher:bytes!,
		x509_issuer:bytes!, x509_subject:bytes!, max_questions:uint32!, max_updates:uint32!, max_connections:uint32!,
		max_user_connections:uint32!, plugin:exact!, authentication_string:text, password_expired:1!,
		password_last_changed:timestamp, password_lifetime:uint32, account_locked:1!, ` +
		ofPrivileges(rolePrivileges) + `, Password_reuse_history:uint32, Password_reuse_time:uint32,
		Password_require_current:1, User_attributes:json`, eachAccount(addUser)},
	{MySQLSchema, "global_grants", "USER:exact!, HOST!, PRIV!, WITH_GRANT_OPTION:1!",
		eachGrant(0, func(l *Lister, a *account.Account, g account.Grant) {
			for _, name := range g.Privileges.Dynamic().Names() {
				l.Add(a.User, a.Host, name, Choose(g.Privileges&account.GrantOption != 0, "Y", "N"))
			}
		})},
	{MySQLSchema, "db", "Host!, Db:exact!, User:exact!, " + ofPrivileges(databasePrivileges),
		eachGrant(1, func(l *Lister, a *account.Account, g account.Grant) {
			l.Add(append([]any{a.Host, g.Database, a.User}, privilegeCells(databasePrivileges, g.Privileges)...)...)
		})},
	{MySQLSchema, "tables_priv", "Host!, Db:exact!, User:exact!, Table_name:exact!, Grantor!, Timestamp:timestamp, " +
		"Table_priv!, Column_priv!",
		eachGrant(2, func(l *Lister, a *account.Account, g account.Grant) {
			l.Add(a.Host, g.Database, a.User, g.Table, grantorOf(g), nil, spellSet(g.Privileges), spellSet(g.OnAnyColumn()))
		})},
	{MySQLSchema, "columns_priv", "Host!, Db:exact!, User:exact!, Table_name:exact!, Column_name!, " +
		"Timestamp:timestamp, Column_priv!",
		eachGrant(2, func(l *Lister, a *account.Account, g account.Grant) {
			for _, c := range g.Columns {
				l.Add(a.Host, g.Database, a.User, g.Table, c.Name, nil, spellSet(c.Privileges))
			}
		})},
	{MySQLSchema, "password_history", "Host!, User:exact!, Password_timestamp:instant!, Password:text",
		eachAccount(func(l *Lister, a *account.Account) {
			for _, used := range a.Password.Used {
				l.Add(a.Host, a.User, used.Set, string(used.Hash))
			}
		})},
	{InformationSchema, "COLUMN_PRIVILEGES", "GRANTEE:292!, " + ofTable + "COLUMN_NAME!, PRIVILEGE_TYPE!, IS_GRANTABLE:3!",
		eachGrant(2, func(l *Lister, a *account.Account, g account.Grant) {
			for _, c := range g.Columns {
				for _, name := range c.Privileges.Names() {
					l.Add(a.String(), theCatalog, g.Database, g.Table, c.Name, name, YesNo(g.Privileges&account.GrantOption != 0))
				}
			}
		})},
	{MySQLSchema, "procs_priv", "Host!, Db:exact!, User:exact!, Routine_name!, Routine_type:FUNCTION|PROCEDURE!, " +
		"Grantor!, Proc_priv!, Timestamp:timestamp", eachAccount(addRoutineGrants)},
	{
		InformationSchema, "USER_ATTRIBUTES", "USER:exact!, HOST!, ATTRIBUTE:text",
		eachAccount(func(l *Lister, a *account.Account) { l.Add(a.User, a.Host, when(a.Attributes != "", a.Attributes)) }),
	},
	{InformationSchema, "USER_PRIVILEGES", "GRANTEE:292!, TABLE_CATALOG!, PRIVILEGE_TYPE!, IS_GRANTABLE:3!",
		eachAccount(func(l *Lister, a *account.Account) {
			addPrivileges(l, a, account.Grant{Privileges: a.On("", "")})
		})},
	{
		InformationSchema, "SCHEMA_PRIVILEGES",
		"GRANTEE:292!, TABLE_CATALOG!, TABLE_SCHEMA!, PRIVILEGE_TYPE!, IS_GRANTABLE:3!", eachGrant(1, addPrivileges),
	},
	{
		InformationSchema, "TABLE_PRIVILEGES", "GRANTEE:292!, " + ofTable + "PRIVILEGE_TYPE!, IS_GRANTABLE:3!",
		eachGrant(2, addPrivileges),
	},
}

var tablePrivilegeSpelling = strings.NewReplacer("Grant option", "Grant", "Create view", "Create View",
	"Alter routine", "Alter Routine")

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
		cells[i] = Choose(held&(account.Select<<slices.Index(privilegeColumns, name)) != 0, "Y", "N")
	}
	return cells
}

func addUser(l *Lister, a *account.Account) {
	held, t, limits, p := a.On("", ""), a.Transport, a.Limits, &a.Password
	transport := Choose(t.IsSpecified(), "SPECIFIED", Choose(t.Certificate, "X509", Choose(a.RequireTLS, "ANY", "")))
	var requiresCurrent any
	if p.RequireCurrent != nil {
		requiresCurrent = Choose(*p.RequireCurrent != 0, "Y", "N")
	}
	l.Add(slices.Concat([]any{a.Host, a.User}, privilegeCells(userPrivileges, held), []any{
		transport, value.Bytes(t.Cipher), value.Bytes(t.Issuer), value.Bytes(t.Subject),
		limits.Queries, limits.Updates, limits.Connections, limits.Sessions, a.Plugin, string(a.Hash),
		Choose(p.Expired, "Y", "N"), when(!p.Changed.IsZero(), p.Changed), ownPolicy(p.Lifetime), Choose(a.Locked, "Y", "N"),
	}, privilegeCells(rolePrivileges, held), []any{
		ownPolicy(p.History), ownPolicy(p.ReuseDays), requiresCurrent, a.AllAttributes(),
	})...)
}

func ownPolicy(setting *int) any {
	if setting == nil {
		return nil
	}
	return *setting
}

func grantorOf(g account.Grant) string {
	return Choose(g.Grantor.Host != "", g.Grantor.User+"@"+g.Grantor.Host, "")
}

// FillPrivileges lists the privileges that can be granted.
func FillPrivileges(l *Lister) error {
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
		l.Add(name, context, "")
	}
	return nil
}

// SeesAllAccounts reports whether the account may list the others.
func (l *Lister) SeesAllAccounts() bool {
	return l.Stmt.Access.Rights().On(MySQLSchema, "")&account.Select != 0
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
func eachAccount(add func(*Lister, *account.Account)) func(*Lister) error {
	return func(l *Lister) error {
		for _, a := range l.System.Sources.Accounts.All() {
			if l.Table.Database == MySQLSchema || a.Name == l.Stmt.Access.Name() || l.SeesAllAccounts() {
				add(l, a)
			}
		}
		return nil
	}
}

// eachGrant is eachAccount for the grants whose level has depth names.
func eachGrant(depth int, add func(*Lister, *account.Account, account.Grant)) func(*Lister) error {
	return eachAccount(func(l *Lister, a *account.Account) {
		for _, g := range a.Grants {
			if len(namesOf(g.Level)) == depth && g.Routine == "" {
				add(l, a, g)
			}
		}
	})
}

func addPrivileges(l *Lister, a *account.Account, g account.Grant) {
	names := (g.Privileges &^ account.GrantOption).Names()
	if len(names) == 0 && g.Columns == nil {
		names = []string{"USAGE"}
	}
	for _, name := range names {
		cells := append([]any{a.String(), theCatalog}, namesOf(g.Level)...)
		l.Add(append(cells, name, YesNo(g.Privileges&account.GrantOption != 0))...)
	}
}

func addRoutineGrants(l *Lister, a *account.Account) {
	for _, g := range a.Grants {
		if g.Routine != "" {
			privileges := append(titled(g.Privileges&^account.GrantOption), titled(g.Privileges&account.GrantOption)...)
			l.Add(a.Host, g.Database, a.User, g.Table, string(g.Routine), grantorOf(g),
				tablePrivilegeSpelling.Replace(strings.Join(privileges, ",")))
		}
	}
}
