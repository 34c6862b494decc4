package show

import (
	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/sqlerr"
)

// describeAccount is SHOW GRANTS or SHOW CREATE USER.
func (s *statement) describeAccount() error {
	actor := s.Stmt.Access.Actor()
	name := actor.NameOf(s.User)
	if len(s.Roles) > 0 {
		return sqlerr.Unsupported("roles")
	}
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
	for _, grant := range a.GrantStatements() {
		s.Add(grant)
	}
	return nil
}
