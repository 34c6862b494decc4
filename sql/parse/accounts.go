package parse

import (
	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/auth"
)

// FlushUserResources is a kind of FLUSH that TiDB lacks.
const FlushUserResources ast.FlushStmtType = FlushOptimizerCosts - 1

// CreateUser is CREATE USER.
type CreateUser struct {
	statement
	IfNotExists  bool
	Users        []*UserSpec
	DefaultRoles []*auth.UserIdentity
	Options      AccountOptions
}

// AlterUser is ALTER USER, but for its form with DEFAULT ROLE.
type AlterUser struct {
	statement
	IfExists bool
	Users    []*UserSpec
	Options  AccountOptions
}

// SetPassword is SET PASSWORD.
type SetPassword struct {
	statement
	User *UserSpec
}

// A UserSpec is an account, and what a statement says of its password.
type UserSpec struct {
	// User is nil for the current one.
	User   *auth.UserIdentity
	Plugin string
	// At most one of these gives a new password.
	Password, Hash *string
	Random         bool
	// Current is the password after REPLACE.
	Current *string
	// Retain is RETAIN CURRENT PASSWORD, and DiscardOld is DISCARD OLD PASSWORD.
	Retain, DiscardOld bool
}

// Identifies reports whether the account gets a new password or plugin.
func (u *UserSpec) Identifies() bool {
	return u.Plugin != "" || u.Password != nil || u.Hash != nil || u.Random
}

// Unbounded is the PASSWORD_LOCK_TIME of that name, and ByDefault a setting that follows a global variable.
const Unbounded, ByDefault = -1, -1

// AccountOptions are the clauses that apply to all the accounts of a statement. Those that it lacks are nil.
type AccountOptions struct {
	Require *Requirement
	// These are MAX_QUERIES_PER_HOUR and its like.
	Queries, Updates, Connections, Sessions *int
	// Expire is PASSWORD EXPIRE with nothing after it.
	Expire bool
	// These may be ByDefault. A Lifetime of 0 is NEVER, and a RequireCurrent of 0 is OPTIONAL.
	Lifetime, History, ReuseDays, RequireCurrent *int
	FailedLogins, LockDays                       *int
	Locked                                       *bool
	Comment, Attributes                          *string
}

// A Requirement is a REQUIRE clause. Its zero value is NONE, and each field implies those before it.
type Requirement struct {
	TLS bool
	// Cipher does not ask for a certificate.
	Cipher          string
	Certificate     bool
	Subject, Issuer string
}

// CreateRole is CREATE ROLE.
type CreateRole struct {
	statement
	IfNotExists bool
	Roles       []*auth.UserIdentity
}

// DropRole is DROP ROLE.
type DropRole struct {
	statement
	IfExists bool
	Roles    []*auth.UserIdentity
}

// GrantRoles is GRANT of roles.
type GrantRoles struct {
	statement
	Roles, Users []*auth.UserIdentity
	WithAdmin    bool
}

// RevokeRoles is REVOKE of roles.
type RevokeRoles struct {
	statement
	Roles, Users                []*auth.UserIdentity
	IfExists, IgnoreUnknownUser bool
}

// A RoleChoice is a list of roles, ALL with any exceptions, or DEFAULT. Its zero value is NONE.
type RoleChoice struct {
	All, Default bool
	Roles        []*auth.UserIdentity
}

// SetRole is SET ROLE.
type SetRole struct {
	statement
	RoleChoice
}

// SetDefaultRole is SET DEFAULT ROLE, or ALTER USER ... DEFAULT ROLE.
type SetDefaultRole struct {
	statement
	RoleChoice
	Users    []*auth.UserIdentity
	IfExists bool
}
