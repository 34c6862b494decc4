package account

import (
	"fmt"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/auth"

	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/value"
)

// Needs returns the check of a kind of statement that needs any one of some global privileges.
func Needs[N ast.StmtNode](anyOf Privileges) func(*Checker, N) {
	return func(c *Checker, _ N) { c.global(anyOf) }
}

// ForShowReplication checks the SHOW statements of the binary log and of replication.
func ForShowReplication(c *Checker, n *parse.ShowReplication) {
	if n.Listing == parse.ShowLogEvents || n.Listing == parse.ShowReplicas {
		c.global(ReplicationSlave)
	} else {
		c.global(Super | ReplicationClient)
	}
}

// WithoutPasswords spells a statement that has made its changes with hashes in the place of passwords.
func (e Editor) WithoutPasswords(node ast.StmtNode, text string, mode value.Mode) string {
	n, setsPassword := node.(*parse.SetPassword)
	if !setsPassword {
		return parse.HidePasswords(text, mode, e.identifiedAs)
	}
	text = fmt.Sprintf("ALTER USER %s %s", e.NameOf(n.User.User).quoted(), e.identifiedAs(n.User.User))
	if n.User.Retain {
		text += " RETAIN CURRENT PASSWORD"
	}
	return text
}

func (e Editor) identifiedAs(id *auth.UserIdentity) string {
	a := e.all[e.NameOf(id)]
	switch {
	case a == nil: // IF EXISTS has passed over it
		return ""
	case len(a.Hash) == 0:
		return fmt.Sprintf("IDENTIFIED WITH '%s'", a.Plugin)
	}
	return fmt.Sprintf("IDENTIFIED WITH '%s' AS 0x%X", a.Plugin, a.Hash)
}
