package infoschema

import (
	"slices"
	"strings"

	"github.com/percolite/percolite/executor/account"
)

const (
	ofRole    = "USER, HOST, GRANTEE, GRANTEE_HOST, ROLE_NAME, ROLE_HOST, IS_GRANTABLE, IS_DEFAULT, IS_MANDATORY"
	ofGrantor = "GRANTOR, GRANTOR_HOST, GRANTEE, GRANTEE_HOST, "
)

// roleTables describe who holds which role. Those of information_schema are about the session's own account.
var roleTables = []systemTable{
	{MySQLSchema, "role_edges", "FROM_HOST!, FROM_USER:exact!, TO_HOST!, TO_USER:exact!, WITH_ADMIN_OPTION:1!",
		eachAccount(func(l *Lister, a *account.Account) {
			for _, g := range a.Roles {
				l.Add(g.Host, g.User, a.Host, a.User, Choose(g.Admin, "Y", "N"))
			}
		})},
	{MySQLSchema, "default_roles", "HOST!, USER:exact!, DEFAULT_ROLE_HOST!, DEFAULT_ROLE_USER:exact!",
		eachAccount(func(l *Lister, a *account.Account) {
			for _, role := range a.DefaultRoles {
				l.Add(a.Host, a.User, role.Host, role.User)
			}
		})},
	{InformationSchema, "APPLICABLE_ROLES", ofRole, applicableRoles(false)},
	{InformationSchema, "ADMINISTRABLE_ROLE_AUTHORIZATIONS", ofRole, applicableRoles(true)},
	{InformationSchema, "ENABLED_ROLES", "ROLE_NAME, ROLE_HOST, IS_DEFAULT, IS_MANDATORY", func(l *Lister) error {
		own, mandatory := l.Stmt.Access.Rights(), l.System.Sources.Accounts.MandatoryRoles()
		for _, role := range own.ActiveRoles() {
			l.Add(role.User, role.Host, YesNo(slices.Contains(own.DefaultRoles, role)),
				YesNo(slices.Contains(mandatory, role)))
		}
		return nil
	}},
	{InformationSchema, "ROLE_TABLE_GRANTS", ofGrantor + ofTable + "PRIVILEGE_TYPE, IS_GRANTABLE",
		eachRoleGrant(func(g account.Grant, add func(account.Privileges, ...any)) {
			if g.Routine == "" {
				add(g.Privileges, theCatalog, g.Database, g.Table)
			}
		})},
	{InformationSchema, "ROLE_COLUMN_GRANTS", ofGrantor + ofTable + "COLUMN_NAME, PRIVILEGE_TYPE, IS_GRANTABLE",
		eachRoleGrant(func(g account.Grant, add func(account.Privileges, ...any)) {
			for _, c := range g.Columns {
				add(c.Privileges, theCatalog, g.Database, g.Table, c.Name)
			}
		})},
	{InformationSchema, "ROLE_ROUTINE_GRANTS", ofGrantor + `SPECIFIC_CATALOG, SPECIFIC_SCHEMA, SPECIFIC_NAME,
		ROUTINE_CATALOG, ROUTINE_SCHEMA, ROUTINE_NAME, PRIVILEGE_TYPE, IS_GRANTABLE`,
		eachRoleGrant(func(g account.Grant, add func(account.Privileges, ...any)) {
			if g.Routine != "" {
				add(g.Privileges, theCatalog, g.Database, g.Table, theCatalog, g.Database, g.Table)
			}
		})},
}

// applicableRoles lists the roles that the account holds, and those that they hold.
func applicableRoles(onlyAdministered bool) func(*Lister) error {
	return func(l *Lister) error {
		accounts := l.System.Sources.Accounts
		own, mandatory := accounts.Find(l.Stmt.Access.Name()), accounts.MandatoryRoles()
		if own == nil {
			return nil
		}
		add := func(holder *account.Account, role account.Name) {
			admin := slices.Contains(holder.Roles, account.RoleGrant{Name: role, Admin: true})
			if admin || !onlyAdministered {
				l.Add(own.User, own.Host, holder.User, holder.Host, role.User, role.Host, YesNo(admin),
					YesNo(holder == own && slices.Contains(own.DefaultRoles, role)),
					YesNo(holder == own && slices.Contains(mandatory, role)))
			}
		}
		available := accounts.AvailableRoles(own)
		for _, role := range available {
			add(own, role)
		}
		for _, holder := range accounts.Reach(available) {
			for _, g := range holder.Roles {
				add(holder, g.Name)
			}
		}
		return nil
	}
}

// eachRoleGrant makes the fill function that calls list for each grant on an object that an active role brings.
func eachRoleGrant(list func(g account.Grant, add func(held account.Privileges, object ...any))) func(*Lister) error {
	return func(l *Lister) error {
		for _, role := range l.System.Sources.Accounts.Reach(l.Stmt.Access.Rights().ActiveRoles()) {
			for _, g := range role.Grants {
				list(g, func(held account.Privileges, object ...any) {
					if held &^= account.GrantOption; held != 0 && g.Table != "" {
						l.Add(slices.Concat([]any{g.Grantor.User, g.Grantor.Host, role.User, role.Host}, object,
							[]any{spellSet(held), YesNo(g.Privileges&account.GrantOption != 0)})...)
					}
				})
			}
		}
		return nil
	}
}

// spellSet spells privileges as the SET columns of the grant tables do.
func spellSet(privileges account.Privileges) string {
	return tablePrivilegeSpelling.Replace(strings.Join(titled(privileges), ","))
}
