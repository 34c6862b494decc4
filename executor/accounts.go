package executor

import (
	"time"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var errMustResetPassword = sqlerr.Define(1820, "HY000",
	"You must reset your password using ALTER USER statement before executing this statement.")

// accountKinds are the statements that manage accounts.
func accountKinds() []kind {
	return []kind{
		accountChange(account.Editor.CreateUser, account.ForCreateUser),
		accountChange(account.Editor.AlterUser, account.ForAlterUser),
		accountChange(account.Editor.DropUser, account.ForDropUser),
		accountChange(account.Editor.RenameUser, account.ForRenameUser),
		accountChange(account.Editor.SetPassword, account.ForSetPassword),
		accountChange(account.Editor.Grant, account.ForGrant),
		accountChange(account.Editor.Revoke, account.ForRevoke),
		accountChange(account.Editor.LenientRevoke, account.ForLenientRevoke),
		accountChange(account.Editor.CreateRole, account.ForCreateRole),
		accountChange(account.Editor.DropRole, account.ForDropRole),
		accountChange(account.Editor.GrantRoles, account.ForGrantRoles),
		accountChange(account.Editor.RevokeRoles, account.ForRevokeRoles),
		accountChange(account.Editor.SetDefaultRole, account.ForSetDefaultRole),
		&entry[*parse.SetRole]{run: setRole, flags: public},
	}
}

func setRole(r *execute.Request, n *parse.SetRole) error { return r.Stmt.Access.SetRoles(n.RoleChoice) }

func accountChange[N ast.StmtNode](change func(account.Editor, N) error, privileges func(*account.Checker, N)) kind {
	run := func(r *execute.Request, node N) error {
		actor := r.Stmt.Access.Actor()
		actor.FindTable = r.Stmt.Tables.FindTable
		logged := r.Stmt.Log.Definition()
		written := logged.Text // an edit may run twice, and make another hash
		err := actor.Accounts.Edit(r.Stmt.Context(), actor, func(e account.Editor) error {
			err := change(e, node)
			if err == nil && r.Stmt.Log.Logs() {
				logged.Text = e.WithoutPasswords(node, written, r.Stmt.Vars.Mode)
			}
			return err
		})
		if err != nil || actor.Generated == nil {
			return err
		}
		return showPasswords(r, actor.Generated)
	}
	return &entry[N]{run: run, privileges: privileges, flags: defines}
}

func showPasswords(r *execute.Request, passwords []account.GeneratedPassword) error {
	text := value.VarcharType(255, value.CollationSystem)
	columns := []value.ResultColumn{
		{Name: "user", Type: text}, {Name: "host", Type: text}, {Name: "generated password", Type: text},
		{Name: "auth_factor", Type: value.BigIntType(true)},
	}
	var rows [][]value.Value
	for _, p := range passwords {
		rows = append(rows, []value.Value{value.Text(p.User), value.Text(p.Host), value.Text(p.Password), value.Uint(1)})
	}
	return r.Reply(columns, rows)
}

// admitStatement counts a statement of the client's against its account's limit. One who
// logged in with an expired password may do nothing but change it.
func (c *connection) admitStatement(sql string) error {
	s := c.session
	c.expired = c.expired && c.engine.server.Accounts.IsExpired(s.Stored(), time.Now())
	if !c.expired {
		return s.Spend(account.Queries)
	}
	stmt, err := c.parse(sql)
	if err != nil {
		return err
	}
	var specs []*parse.UserSpec
	switch n := stmt.Node.(type) {
	case *parse.SetPassword:
		specs = append(specs, n.User)
	case *parse.AlterUser:
		specs = n.Users
	}
	if len(specs) != 1 || !specs[0].Identifies() || c.frame.Stmt.Access.Actor().NameOf(specs[0].User) != s.Login {
		return errMustResetPassword.New()
	}
	return nil
}
