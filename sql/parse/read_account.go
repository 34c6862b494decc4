package parse

import (
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/auth"
)

// user reads the name of an account.
func (r *reader) user() *auth.UserIdentity {
	if r.accept("CURRENT_USER") {
		r.accept("(", ")")
		return &auth.UserIdentity{CurrentUser: true}
	}
	user := &auth.UserIdentity{Username: r.nameOrString(), Hostname: "%"}
	if r.isUserVariable() { // which is what the scanner makes of "@host"
		user.Hostname = strings.ToLower(r.userVariable())
	}
	return user
}

func (r *reader) users() { listOf(r, r.user) }

// accountStatement reads by the given rule what follows a verb, and has TiDB's parser build the statement.
func (r *reader) accountStatement(verb string, rule func()) ast.StmtNode {
	from := r.mark()
	rule()
	return r.take(verb, from)
}

func (r *reader) createUser() {
	r.expect("USER")
	r.accept("IF", "NOT", "EXISTS")
	r.list(r.userAndPassword)
	r.accountOptions()
}

func (r *reader) alterUser() {
	r.expect("USER")
	r.accept("IF", "EXISTS")
	if r.accept("USER", "(", ")") {
		if r.accept("IDENTIFIED", "BY") {
			r.password()
		} else {
			r.refusePasswordOptions()
			r.reject()
		}
		return
	}
	r.list(r.userAndPassword)
	r.accountOptions()
}

func (r *reader) dropUser() {
	r.expect("USER")
	r.accept("IF", "EXISTS")
	r.users()
}

func (r *reader) renameUser() {
	r.expect("USER")
	r.list(func() {
		r.user()
		r.expect("TO")
		r.user()
	})
}

func (r *reader) userAndPassword() {
	r.user()
	switch {
	case r.accept("IDENTIFIED", "BY"):
		r.password()
	case r.accept("IDENTIFIED", "WITH"):
		r.nameOrString()
		if r.accept("BY") {
			r.password()
		} else if r.accept("AS") {
			r.require(r.isKind(tokenString) || r.isKind(tokenBits))
			r.advance()
		}
	}
	r.refusePasswordOptions()
}

func (r *reader) password() {
	if r.is("RANDOM") {
		r.unsupported("random passwords")
	}
	r.string()
	r.refusePasswordOptions()
}

// refusePasswordOptions names the features whose clauses may follow an account or its password.
func (r *reader) refusePasswordOptions() {
	switch {
	case r.is("RETAIN", "DISCARD"):
		r.unsupported("dual passwords")
	case r.is("REPLACE"):
		r.unsupported("REPLACE of the current password")
	case r.follows("AND", "IDENTIFIED"), r.is("ADD", "MODIFY", "DROP", "INITIAL"), r.word(r.at+1) == "FACTOR":
		r.unsupported("multifactor authentication")
	case r.follows("DEFAULT", "ROLE"):
		r.unsupported("roles")
	}
}

func (r *reader) accountOptions() {
	if r.accept("REQUIRE") && !r.acceptAny("NONE", "SSL", "X509") {
		for more := true; more; more = r.accept("AND") || r.is("SUBJECT", "ISSUER", "CIPHER") {
			r.expectAny("SUBJECT", "ISSUER", "CIPHER")
			r.string()
		}
	}
	if r.accept("WITH") {
		limits := []string{
			"MAX_QUERIES_PER_HOUR", "MAX_UPDATES_PER_HOUR", "MAX_CONNECTIONS_PER_HOUR", "MAX_USER_CONNECTIONS",
		}
		for more := true; more; more = r.is(limits...) {
			r.expectAny(limits...)
			r.number(63)
		}
	}
	for r.acceptPasswordPolicy() {
	}
	if r.acceptAny("COMMENT", "ATTRIBUTE") {
		r.string()
	}
}

func (r *reader) acceptPasswordPolicy() bool {
	switch {
	case r.accept("ACCOUNT"):
		r.expectAny("LOCK", "UNLOCK")
	case r.accept("PASSWORD", "REUSE", "INTERVAL", "DEFAULT"), r.accept("PASSWORD", "HISTORY", "DEFAULT"),
		r.accept("PASSWORD", "REQUIRE", "CURRENT", "DEFAULT"), r.accept("PASSWORD_LOCK_TIME", "UNBOUNDED"):
	case r.accept("PASSWORD", "EXPIRE", "INTERVAL"), r.accept("PASSWORD", "REUSE", "INTERVAL"):
		r.number(63)
		r.expect("DAY")
	case r.accept("PASSWORD", "EXPIRE"):
		r.acceptAny("NEVER", "DEFAULT")
	case r.accept("PASSWORD", "HISTORY"), r.acceptAny("FAILED_LOGIN_ATTEMPTS", "PASSWORD_LOCK_TIME"):
		r.number(63)
	case r.accept("PASSWORD", "REQUIRE", "CURRENT"):
		r.unsupported("PASSWORD REQUIRE CURRENT")
	default:
		return false
	}
	return true
}

func (r *reader) setPassword() ast.StmtNode {
	node := &ast.SetPwdStmt{}
	r.expect("PASSWORD")
	if r.accept("FOR") {
		node.User = r.user()
	}
	if r.follows("TO", "RANDOM") {
		r.unsupported("random passwords")
	}
	r.equals()
	node.Password = r.string()
	r.refusePasswordOptions()
	return node
}

func (r *reader) grant() ast.StmtNode {
	return r.accountStatement("GRANT", func() {
		r.privilegesOn("TO")
		r.expect("TO")
		r.users()
		r.accept("WITH", "GRANT", "OPTION")
		if r.is("AS") {
			r.unsupported("GRANT ... AS")
		}
	})
}

func (r *reader) revoke() ast.StmtNode {
	node := &LenientRevoke{IfExists: r.skip("IF", "EXISTS")}
	node.Revoke = r.accountStatement("REVOKE", func() {
		if !r.accept("ALL", ",", "GRANT", "OPTION") && !r.accept("ALL", "PRIVILEGES", ",", "GRANT", "OPTION") {
			r.privilegesOn("FROM")
		}
		r.expect("FROM")
		r.users()
	}).(*ast.RevokeStmt)
	node.IgnoreUnknownUser = r.skip("IGNORE", "UNKNOWN", "USER")
	if !node.IfExists && !node.IgnoreUnknownUser {
		return node.Revoke
	}
	return node
}

// privilegesOn reads "privileges ON object". Names that the given word follows instead are those of roles.
func (r *reader) privilegesOn(afterRoles string) {
	if r.follows("PROXY", "ON") {
		r.unsupported("proxy users")
	}
	roles := false
	if r.accept("ALL") {
		r.accept("PRIVILEGES")
	} else {
		r.list(func() { roles = !r.privilege() })
	}
	if roles && r.is(afterRoles) {
		r.unsupported("roles")
	}
	r.expect("ON")
	r.acceptAny("TABLE", "FUNCTION", "PROCEDURE")
	if r.accept("*") {
		r.accept(".", "*")
		return
	}
	r.name()
	if r.accept(".") && !r.accept("*") {
		r.name()
	}
}

// staticPrivileges are those that the grammar spells out. One that starts like another comes before it.
var staticPrivileges = strings.Split("CREATE TEMPORARY TABLES, CREATE VIEW, CREATE ROUTINE, CREATE USER, "+
	"CREATE TABLESPACE, CREATE ROLE, CREATE, ALTER ROUTINE, ALTER, DROP ROLE, DROP, DELETE, USAGE, INDEX, EXECUTE, "+
	"RELOAD, SHUTDOWN, PROCESS, FILE, GRANT OPTION, SHOW DATABASES, SHOW VIEW, SUPER, LOCK TABLES, "+
	"REPLICATION SLAVE, REPLICATION CLIENT, EVENT, TRIGGER", ", ")

// privilege reads a privilege or a role, and reports whether it was one that the grammar spells out.
func (r *reader) privilege() (static bool) {
	if r.acceptAny("SELECT", "INSERT", "UPDATE", "REFERENCES") {
		r.names()
		return true
	}
	for _, privilege := range staticPrivileges {
		if r.accept(strings.Fields(privilege)...) {
			return true
		}
	}
	from := r.mark()
	r.require(!r.is("CURRENT_USER"))
	name := r.user().Username
	if r.at > from.token+1 {
		r.unsupported("roles")
	}
	r.discard(from)
	r.writeName(name)
	if r.is("(") {
		r.unsupported("column privileges")
	}
	return false
}
