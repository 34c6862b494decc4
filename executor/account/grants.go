package account

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/mysql"

	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
)

var (
	errCannotRevokeAll = sqlerr.Define(1269, "HY000",
		"Can't revoke all privileges for one or more of the requested users")
	errNoSuchGrant  = sqlerr.Define(1141, "42000", "There is no such grant defined for user '%s' on host '%s'")
	errIllegalGrant = sqlerr.Define(1144, "42000",
		"Illegal GRANT/REVOKE command; please consult the manual to see which privileges can be used")
	errNoSuchTableGrant = sqlerr.Define(1147, "42000",
		"There is no such grant defined for user '%s' on host '%s' on table '%s'")
	errGrantToNobody = sqlerr.Define(1410, "42000", "You are not allowed to create a user with GRANT")
	errIllegalLevel  = sqlerr.Define(3619, "HY000", "Illegal privilege level specified for %s")
)

func (l Level) grantable() Privileges {
	switch {
	case l.Database == "":
		return AllPrivileges
	case l.Table == "":
		return DatabaseLevel
	case l.Routine != "":
		return RoutineLevel
	}
	return TableLevel
}

func (l Level) depth() int { return min(len(l.Database), 1) + min(len(l.Table), 1) }

// literalPrefix is the position of the first wildcard in a pattern of databases, or else above any such.
func (l Level) literalPrefix() int {
	for i := 0; i < len(l.Database) && l.Table == ""; i++ {
		switch l.Database[i] {
		case '\\':
			i++
		case '%', '_':
			return i
		}
	}
	return math.MaxInt
}

func (l Level) String() string {
	quote := func(name string) string {
		if name == "" {
			return "*"
		}
		return parse.QuoteName(name)
	}
	return strings.TrimSpace(string(l.Routine) + " " + quote(l.Database) + "." + quote(l.Table))
}

// grantOf reads the privileges and the level of a GRANT or REVOKE.
func (actor *Actor) grantOf(
	privileges []*ast.PrivElem, object ast.ObjectTypeType, on *ast.GrantLevel,
) (g Grant, err error) {
	kind := routineKinds[object]
	if kind != "" && on.Level != ast.GrantLevelTable {
		return g, errIllegalGrant.New()
	}
	if on.Level != ast.GrantLevelGlobal {
		g.Level = Level{Database: cmp.Or(on.DBName, actor.Database), Table: on.TableName}
		if kind != "" {
			g.Level = LevelOfRoutine(kind, g.Database, g.Table)
		}
		if g.Database == "" {
			return g, sqlerr.NoDatabaseSelected.New()
		}
	}
	for _, element := range privileges {
		name := strings.ToUpper(cmp.Or(element.Name, element.Priv.String()))
		privilege, known := privilegeNamed(name)
		switch {
		case len(element.Cols) > 0 && (g.Table == "" || g.Routine != ""):
			return g, errIllegalGrant.New()
		case len(element.Cols) > 0:
			var named Grant
			for _, column := range element.Cols {
				named.Columns = append(named.Columns, ColumnGrant{column.Name.O, privilege})
			}
			g = g.with(named)
		case element.Priv == mysql.UsagePriv:
		case element.Priv == mysql.AllPriv:
			g.Privileges |= g.grantable() &^ GrantOption
		case !known:
			return g, sqlerr.Unsupported("the privilege " + name)
		case privilege&g.grantable() != 0:
			g.Privileges |= privilege
		case privilege > staticPrivileges:
			return g, errIllegalLevel.New(name)
		case g.Table != "":
			return g, errIllegalGrant.New()
		default:
			return g, sqlerr.WrongUsage.New("DB GRANT", "GLOBAL PRIVILEGES")
		}
	}
	return g, nil
}

// Grant is GRANT.
func (e Editor) Grant(n *ast.GrantStmt) error {
	g, err := e.grantOf(n.Privs, n.ObjectType, n.Level)
	if err != nil {
		return err
	}
	if len(n.AuthTokenOrTLSOptions) > 0 ||
		slices.ContainsFunc(n.Users, func(u *ast.UserSpec) bool { return u.AuthOpt != nil }) {
		return sqlerr.Syntax.New("IDENTIFIED or REQUIRE, which belong in CREATE USER", 1)
	}
	if g.Routine != "" && e.Schema.Program(g.Routine, g.Database, g.Table) == nil {
		return sqlerr.DoesNotExist.New(g.Routine, g.Database+"."+n.Level.TableName)
	}
	if g.Table != "" && g.Routine == "" && (g.Privileges&Create == 0 || g.Columns != nil) {
		t, err := e.FindTable(g.Database, g.Table)
		if err == nil {
			err = g.nameColumns(t)
		}
		if err != nil {
			return err
		}
	}
	if g.Table != "" {
		g.Grantor = e.Name
	}
	if n.WithGrant {
		g.Privileges |= GrantOption
	}
	for _, spec := range n.Users {
		name := e.NameOf(spec.User)
		if e.all[name] == nil {
			return errGrantToNobody.New()
		}
		a := e.change(name)
		a.setGrant(g.with(a.grantAt(g.Level)))
	}
	return nil
}

// revokesEverything recognizes REVOKE ALL, GRANT OPTION FROM, which the parser gives the global level.
func revokesEverything(n *ast.RevokeStmt) bool {
	return n.Level.Level == ast.GrantLevelGlobal && len(n.Privs) == 2 && n.Privs[0].Priv == mysql.AllPriv &&
		n.Privs[1].Priv == mysql.GrantPriv
}

func (e Editor) revoke(n *ast.RevokeStmt, leniency *parse.LenientRevoke) error {
	g, err := e.grantOf(n.Privs, n.ObjectType, n.Level)
	if err != nil {
		return err
	}
	for _, spec := range n.Users {
		name := e.NameOf(spec.User)
		missing := errNoSuchGrant.New(name.User, name.Host)
		if g.Routine != "" {
			missing = errNoSuchRoutineGrant.New(name.User, name.Host, g.Table)
		} else if g.Table != "" {
			missing = errNoSuchTableGrant.New(name.User, name.Host, g.Table)
		}
		a := e.all[name]
		switch held := cmp.Or(a, &Account{}).grantAt(g.Level); {
		case a == nil && leniency.IgnoreUnknownUser:
			e.Diagnostics.Warn(errNoSuchID.New(name))
		case a == nil && revokesEverything(n):
			return errCannotRevokeAll.New()
		case a == nil:
			return missing
		case revokesEverything(n):
			e.change(name).Grants = nil
		case g.Database == "" || !held.isEmpty() && held.hasColumnsOf(g):
			e.change(name).setGrant(held.without(g))
		case leniency.IfExists:
			e.Diagnostics.Warn(missing)
		default:
			return missing
		}
	}
	return nil
}

func (g *Grant) isEmpty() bool { return g.Privileges == 0 && g.Columns == nil }

// grantAt returns what was granted at exactly this level.
func (a *Account) grantAt(level Level) Grant {
	for i := range a.Grants {
		if a.Grants[i].Level == level {
			return a.Grants[i]
		}
	}
	return Grant{Level: level}
}

func (a *Account) at(level Level) Privileges { return a.grantAt(level).Privileges }

// setGrant replaces the grant at g's level.
func (a *Account) setGrant(g Grant) {
	a.Grants = slices.DeleteFunc(a.Grants, func(old Grant) bool { return old.Level == g.Level })
	if !g.isEmpty() {
		a.Grants = combined(append(a.Grants, g))
	}
}

// combined sorts grants, and makes one of those at each level.
func combined(grants []Grant) (each []Grant) {
	slices.SortFunc(grants, func(x, y Grant) int {
		return cmp.Or(cmp.Compare(x.depth(), y.depth()), cmp.Compare(y.literalPrefix(), x.literalPrefix()),
			cmp.Compare(x.Routine, y.Routine), cmp.Compare(x.Database, y.Database), cmp.Compare(x.Table, y.Table))
	})
	for _, g := range grants {
		if last := len(each) - 1; last >= 0 && each[last].Level == g.Level {
			each[last] = each[last].with(g)
		} else {
			each = append(each, g)
		}
	}
	return each
}

// Lookup returns the account that SHOW GRANTS or SHOW CREATE USER names.
func (r *Registry) Lookup(name Name, show ast.ShowStmtType) (*Account, error) {
	if a := r.Find(name); a != nil {
		return a, nil
	}
	if show == ast.ShowCreateUser {
		return nil, errOperationFailed.New("SHOW CREATE USER", name)
	}
	return nil, errNoSuchGrant.New(name.User, name.Host)
}

// GrantStatements are the rows of SHOW GRANTS, which also names the given mandatory roles.
func (a *Account) GrantStatements(mandatory []Name) []string {
	statement := func(list string, g Grant) string {
		text := fmt.Sprintf("GRANT %s ON %s TO %s", cmp.Or(list, "USAGE"), g.Level, a.quoted())
		if g.Privileges&GrantOption != 0 {
			text += " WITH GRANT OPTION"
		}
		return text
	}
	global := Grant{Privileges: a.at(Level{})}
	statements := []string{
		statement(strings.Join((global.Privileges&staticPrivileges&^GrantOption).Names(), ", "), global),
	}
	if dynamic := global.Privileges.Dynamic(); dynamic != 0 {
		statements = append(statements, statement(strings.Join(dynamic.Names(), ","), global))
	}
	for _, g := range a.Grants {
		switch {
		case g.Database == "":
		case g.Privileges|GrantOption == g.grantable() && g.Routine == "" && g.Columns == nil:
			statements = append(statements, statement("ALL PRIVILEGES", g))
		default:
			statements = append(statements, statement(g.spell(), g))
		}
	}
	var administered []Name
	plain := slices.DeleteFunc(slices.Clone(mandatory), a.holds)
	for _, role := range a.Roles {
		if role.Admin {
			administered = append(administered, role.Name)
		} else {
			plain = append(plain, role.Name)
		}
	}
	if len(plain) > 0 {
		statements = append(statements, "GRANT "+JoinNames(sortedNames(plain))+" TO "+a.quoted())
	}
	if len(administered) > 0 {
		statements = append(statements, "GRANT "+JoinNames(administered)+" TO "+a.quoted()+" WITH ADMIN OPTION")
	}
	return statements
}

// Revoke is REVOKE.
func (e Editor) Revoke(n *ast.RevokeStmt) error { return e.revoke(n, &parse.LenientRevoke{}) }

// LenientRevoke is REVOKE with IF EXISTS or IGNORE UNKNOWN USER.
func (e Editor) LenientRevoke(n *parse.LenientRevoke) error { return e.revoke(n.Revoke, n) }
