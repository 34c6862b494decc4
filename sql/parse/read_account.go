package parse

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/auth"

	"github.com/percolite/percolite/sql/sqlerr"
)

// MySQL's limits.
const (
	maxUserName = 32
	maxHostName = 255
)

var (
	errOptionTwice = sqlerr.Define(1225, "HY000", "Option '%s' used twice in statement")
	errAccountName = sqlerr.Define(1470, "HY000", "String '%.70s' is too long for %s (should be no longer than %d)")
	errOptionValue = sqlerr.Define(1525, "HY000", "Incorrect %s value: '%s'")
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
	if utf8.RuneCountInString(user.Username) > maxUserName || strings.Contains(user.Username, "\x00") ||
		!utf8.ValidString(user.Username) {
		r.failLater(errAccountName.New(user.Username, "user name", maxUserName))
	}
	if len(user.Hostname) > maxHostName || !utf8.ValidString(user.Hostname) {
		r.failLater(errAccountName.New(user.Hostname, "host name", maxHostName))
	}
	return user
}

func (r *reader) users() []*auth.UserIdentity { return listOf(r, r.user) }

func (r *reader) createUser() ast.StmtNode {
	if r.expectAny("USER", "ROLE") == "ROLE" {
		return &CreateRole{IfNotExists: r.accept("IF", "NOT", "EXISTS"), Roles: r.roles()}
	}
	node := &CreateUser{IfNotExists: r.accept("IF", "NOT", "EXISTS")}
	node.Users = listOf(r, func() *UserSpec { return r.identification(r.user()) })
	if r.accept("DEFAULT", "ROLE") {
		node.DefaultRoles = r.roles()
	}
	node.Options = r.accountOptions()
	return node
}

func (r *reader) alterUser() ast.StmtNode {
	r.expect("USER")
	node := &AlterUser{IfExists: r.accept("IF", "EXISTS")}
	if r.accept("USER", "(", ")") {
		r.require(r.follows("IDENTIFIED", "BY") || r.is("DISCARD"))
		node.Users = append(node.Users, r.alteredUser(nil))
		return node
	}
	first := r.user()
	if r.accept("DEFAULT", "ROLE") {
		return &SetDefaultRole{RoleChoice: r.roleChoice(), Users: []*auth.UserIdentity{first}, IfExists: node.IfExists}
	}
	node.Users = append(node.Users, r.alteredUser(first))
	for r.accept(",") {
		node.Users = append(node.Users, r.alteredUser(r.user()))
	}
	node.Options = r.accountOptions()
	return node
}

func (r *reader) dropUser() ast.StmtNode {
	if r.expectAny("USER", "ROLE") == "ROLE" {
		return &DropRole{IfExists: r.accept("IF", "EXISTS"), Roles: r.roles()}
	}
	return &ast.DropUserStmt{IfExists: r.accept("IF", "EXISTS"), UserList: r.users()}
}

func (r *reader) renameUser() ast.StmtNode {
	r.expect("USER")
	return &ast.RenameUserStmt{UserToUsers: listOf(r, func() *ast.UserToUser {
		old := r.user()
		r.expect("TO")
		return &ast.UserToUser{OldUser: old, NewUser: r.user()}
	})}
}

// identification reads any IDENTIFIED clause.
func (r *reader) identification(user *auth.UserIdentity) *UserSpec {
	spec := &UserSpec{User: user}
	if r.accept("IDENTIFIED") {
		if r.accept("WITH") {
			spec.Plugin = r.nameOrString()
		}
		switch {
		case r.accept("BY", "RANDOM", "PASSWORD"):
			spec.Random = true
		case r.accept("BY"):
			spec.Password = new(r.string())
		case spec.Plugin == "":
			r.reject()
		case r.accept("AS"):
			spec.Hash = new(r.bytes())
		}
	}
	if r.follows("AND", "IDENTIFIED") || r.is("ADD", "MODIFY", "DROP", "INITIAL") || r.word(r.at+1) == "FACTOR" {
		r.unsupported("multifactor authentication")
	}
	return spec
}

func (r *reader) alteredUser(user *auth.UserIdentity) *UserSpec {
	if r.accept("DISCARD", "OLD", "PASSWORD") {
		return &UserSpec{User: user, DiscardOld: true}
	}
	return r.passwordChange(r.identification(user))
}

// passwordChange reads what may follow a new password.
func (r *reader) passwordChange(spec *UserSpec) *UserSpec {
	inClear := spec.Password != nil || spec.Random
	if inClear && r.accept("REPLACE") {
		spec.Current = new(r.string())
	}
	spec.Retain = (inClear || spec.Hash != nil) && r.accept("RETAIN", "CURRENT", "PASSWORD")
	return spec
}

func (r *reader) setPassword() ast.StmtNode {
	spec := &UserSpec{}
	r.expect("PASSWORD")
	if r.accept("FOR") {
		spec.User = r.user()
	}
	spec.Random = r.accept("TO", "RANDOM")
	if !spec.Random {
		r.equals()
		spec.Password = new(r.string())
	}
	return &SetPassword{User: r.passwordChange(spec)}
}

func (r *reader) accountOptions() (o AccountOptions) {
	if r.accept("REQUIRE") {
		o.Require = r.requirement()
	}
	if r.accept("WITH") {
		limits := map[string]**int{
			"MAX_QUERIES_PER_HOUR": &o.Queries, "MAX_UPDATES_PER_HOUR": &o.Updates,
			"MAX_CONNECTIONS_PER_HOUR": &o.Connections, "MAX_USER_CONNECTIONS": &o.Sessions,
		}
		for more := true; more; more = limits[r.next()] != nil {
			limit := choose(r, limits)
			*limit = new(int(min(r.number(64), math.MaxUint32)))
		}
	}
	for r.acceptPasswordPolicy(&o) {
	}
	if r.accept("COMMENT") {
		o.Comment = new(r.string())
	} else if r.accept("ATTRIBUTE") {
		o.Attributes = new(r.string())
	}
	return o
}

func (r *reader) requirement() *Requirement {
	switch {
	case r.accept("NONE"):
		return &Requirement{}
	case r.accept("SSL"):
		return &Requirement{TLS: true}
	case r.accept("X509"):
		return &Requirement{TLS: true, Certificate: true}
	}
	required := &Requirement{TLS: true}
	parts := map[string]*string{"SUBJECT": &required.Subject, "ISSUER": &required.Issuer, "CIPHER": &required.Cipher}
	for more := true; more; more = r.accept("AND") || parts[r.next()] != nil {
		word, part := r.next(), choose(r, parts)
		if *part != "" {
			r.failLater(errOptionTwice.New(word))
		}
		*part, required.Certificate = r.string(), required.Certificate || word != "CIPHER"
	}
	return required
}

func (r *reader) acceptPasswordPolicy(o *AccountOptions) bool {
	switch {
	case r.accept("ACCOUNT"):
		o.Locked = new(r.expectAny("LOCK", "UNLOCK") == "LOCK")
	case r.accept("PASSWORD", "EXPIRE", "INTERVAL"):
		o.Lifetime = r.numberWithin("DAY", 1, math.MaxUint16)
		r.expect("DAY")
	case r.accept("PASSWORD", "EXPIRE", "NEVER"):
		o.Lifetime = new(0)
	case r.accept("PASSWORD", "EXPIRE", "DEFAULT"):
		o.Lifetime = new(ByDefault)
	case r.accept("PASSWORD", "EXPIRE"):
		o.Expire = true
	case r.accept("PASSWORD", "HISTORY"):
		o.History = r.countOrDefault()
	case r.accept("PASSWORD", "REUSE", "INTERVAL"):
		o.ReuseDays = r.countOrDefault()
		r.require(*o.ReuseDays == ByDefault || r.accept("DAY"))
	case r.accept("PASSWORD", "REQUIRE", "CURRENT", "DEFAULT"):
		o.RequireCurrent = new(ByDefault)
	case r.accept("PASSWORD", "REQUIRE", "CURRENT", "OPTIONAL"):
		o.RequireCurrent = new(0)
	case r.accept("PASSWORD", "REQUIRE", "CURRENT"):
		o.RequireCurrent = new(1)
	case r.accept("FAILED_LOGIN_ATTEMPTS"):
		o.FailedLogins = r.numberWithin("FAILED_LOGIN_ATTEMPTS", 0, math.MaxInt16)
	case r.accept("PASSWORD_LOCK_TIME", "UNBOUNDED"):
		o.LockDays = new(Unbounded)
	case r.accept("PASSWORD_LOCK_TIME"):
		o.LockDays = r.numberWithin("PASSWORD_LOCK_TIME", 0, math.MaxInt16)
	default:
		return false
	}
	return true
}

func (r *reader) countOrDefault() *int {
	if r.accept("DEFAULT") {
		return new(ByDefault)
	}
	return new(int(min(r.number(64), math.MaxUint16)))
}

func (r *reader) numberWithin(option string, least, most uint64) *int {
	n := r.number(64)
	if n < least || n > most {
		r.failLater(errOptionValue.New(option, strconv.FormatUint(n, 10)))
	}
	return new(int(n))
}
