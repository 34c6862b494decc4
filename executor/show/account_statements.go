package show

import (
	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/auth"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/sql/parse"
)

// describeAccount is SHOW GRANTS or SHOW CREATE USER.
func (s *statement) describeAccount() error {
	actor := s.Stmt.Access.Actor()
	name := actor.NameOf(s.User)
	a, err := s.System.Sources.Accounts.Lookup(name, s.Tp)
	if err != nil {
		return err
	}
	s.begin("Text:1024!")
	if s.Tp == ast.ShowCreateUser {
		s.nameFirstColumn("CREATE USER for " + name.User + "@" + name.Host)
		s.Add(a.CreateStatement(s.SeesAllAccounts()))
		return nil
	}
	s.nameFirstColumn("Grants for " + name.User + "@" + name.Host)
	var using parse.RoleChoice
	for _, role := range s.Roles {
		using.Roles = append(using.Roles, &auth.UserIdentity{Username: role.Username, Hostname: role.Hostname})
	}
	roles, err := actor.Choose(a, using)
	if err != nil {
		return err
	}
	var mandatory []account.Name
	if s.User == nil || s.User.CurrentUser && roles == nil {
		roles, mandatory = s.Stmt.Access.Rights().ActiveRoles(), actor.Accounts.MandatoryRoles()
	}
	for _, grant := range actor.Accounts.Using(a, roles).GrantStatements(mandatory) {
		s.Add(grant)
	}
	return nil
}
