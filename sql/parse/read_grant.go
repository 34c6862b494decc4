package parse

import (
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/auth"
)

// roles reads names that are not those of privileges, unless they are quoted.
func (r *reader) roles() []*auth.UserIdentity {
	return listOf(r, func() *auth.UserIdentity {
		r.require(!r.is("CURRENT_USER", "EVENT", "EXECUTE", "FILE", "NONE", "PROCESS", "PROXY", "RELOAD",
			"REPLICATION", "RESOURCE", "RESTART", "SHUTDOWN", "SUPER"))
		return r.user()
	})
}

func (r *reader) roleChoice() RoleChoice {
	switch {
	case r.accept("NONE"):
		return RoleChoice{}
	case r.accept("ALL"):
		return RoleChoice{All: true}
	}
	return RoleChoice{Roles: r.roles()}
}

// startsSetRole reports whether what follows SET is about roles, and no variable of that name.
func (r *reader) startsSetRole() bool {
	return r.is("ROLE") && !r.isAt(r.at+1, "=", ":=") || r.follows("DEFAULT", "ROLE")
}

func (r *reader) setRole() ast.StmtNode {
	if r.accept("DEFAULT", "ROLE") {
		node := &SetDefaultRole{RoleChoice: r.roleChoice()}
		r.expect("TO")
		node.Users = r.users()
		return node
	}
	r.expect("ROLE")
	if r.accept("DEFAULT") {
		return &SetRole{RoleChoice: RoleChoice{Default: true}}
	}
	node := &SetRole{RoleChoice: r.roleChoice()}
	if node.All && r.accept("EXCEPT") {
		node.Roles = r.roles()
	}
	return node
}

// Roles reads a list of roles, such as the value of mandatory_roles. It returns nil for any other text.
func Roles(list string) []*auth.UserIdentity {
	if parsed, err := New().ParseStored("SET ROLE " + list); err == nil {
		if node, ok := parsed.Node.(*SetRole); ok && !node.All {
			return node.Roles
		}
	}
	return nil
}

// listsRoles reports whether the given word comes before any ON, as it does after roles and not after privileges.
func (r *reader) listsRoles(before string) bool {
	for i := r.at; r.kind(i) != tokenEnd && !r.isAt(i, "ON", ";", "ALL"); i++ {
		if r.word(i) == before {
			return true
		}
	}
	return false
}

func (r *reader) grant() ast.StmtNode {
	if r.listsRoles("TO") {
		node := &GrantRoles{Roles: r.roles()}
		r.expect("TO")
		node.Users, node.WithAdmin = r.users(), r.accept("WITH", "ADMIN", "OPTION")
		return node
	}
	from := r.mark()
	r.privilegesOn()
	r.expect("TO")
	r.users()
	r.accept("WITH", "GRANT", "OPTION")
	if r.is("AS") {
		r.unsupported("GRANT ... AS")
	}
	return r.take("GRANT", from)
}

func (r *reader) revoke() ast.StmtNode {
	ifExists := r.skip("IF", "EXISTS")
	if r.listsRoles("FROM") {
		node := &RevokeRoles{Roles: r.roles(), IfExists: ifExists}
		r.expect("FROM")
		node.Users, node.IgnoreUnknownUser = r.users(), r.accept("IGNORE", "UNKNOWN", "USER")
		return node
	}
	from := r.mark()
	if !r.accept("ALL", ",", "GRANT", "OPTION") && !r.accept("ALL", "PRIVILEGES", ",", "GRANT", "OPTION") {
		r.privilegesOn()
	}
	r.expect("FROM")
	r.users()
	node := &LenientRevoke{Revoke: r.take("REVOKE", from).(*ast.RevokeStmt), IfExists: ifExists}
	node.IgnoreUnknownUser = r.skip("IGNORE", "UNKNOWN", "USER")
	if !node.IfExists && !node.IgnoreUnknownUser {
		return node.Revoke
	}
	return node
}

// privilegesOn reads "privileges ON object".
func (r *reader) privilegesOn() {
	if r.follows("PROXY", "ON") {
		r.unsupported("proxy users")
	}
	if r.accept("ALL") {
		r.accept("PRIVILEGES")
	} else {
		r.list(r.privilege)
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

func (r *reader) privilege() {
	if r.acceptAny("SELECT", "INSERT", "UPDATE", "REFERENCES") {
		r.names()
		return
	}
	for _, privilege := range staticPrivileges {
		if r.accept(strings.Fields(privilege)...) {
			return
		}
	}
	from := r.mark()
	name := r.nameOrString()
	r.discard(from)
	r.writeName(name)
}
