package session

import (
	"regexp"
	"strings"

	"github.com/pingcap/tidb/pkg/parser"
	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/plan"
)

// access is what the session knows of its privileges.
type access struct {
	cursor account.Cursor
	// fixed, unless nil, stands in for the stored account: the server's own sessions use it.
	fixed *account.Account
}

// Rights returns the session's account as it is now, limited by what it was at the time being read.
func (s *Session) Rights() *account.Account {
	if s.access.fixed != nil {
		return s.access.fixed
	}
	now := s.access.cursor.Current(s.Server.Accounts, s.Login)
	past, err := s.pastAccounts()
	if err != nil {
		return now.WithoutPast()
	}
	return past.Limit(now)
}

// Elevate gives the session every privilege, whatever becomes of its account.
func (s *Session) Elevate() { s.access.fixed = account.Administrator() }

// Actor describes the session to package account.
func (s *Session) Actor() account.Actor {
	return account.Actor{Name: s.Login, Accounts: s.Server.Accounts, Database: s.database, Diagnostics: &s.Context.Diagnostics}
}

// AuthorizeStatement checks the privileges that a statement needs beyond those of its plans.
func (s *Session) AuthorizeStatement(node ast.Node) error {
	actor := s.Actor()
	return s.Rights().CheckStatement(&actor, node, func(database, name string) bool { return s.Temporary(database, name) != nil })
}

// Authorize checks the privileges on the tables that a plan uses.
func (s *Session) Authorize(uses []plan.Use) error {
	past, err := s.pastAccounts()
	if err != nil {
		return err
	}
	rights := s.Rights()
	for i := range uses {
		if err := s.Server.Accounts.CheckUse(rights, past, &uses[i]); err != nil {
			return err
		}
	}
	return nil
}

// resolve finds a table for binding. It refuses a name that the account may not
// know of before it looks, so that no error tells whether the table exists. A
// view's tables need not be known to its user, and are never temporary ones.
func (s *Session) resolve(name plan.TableName, find func(database, name string) (*catalog.Table, error)) (*catalog.Table, error) {
	database, err := s.DatabaseOr(name.Database)
	if err != nil {
		return nil, err
	}
	if name.InView {
		temporaries := s.temporaries
		s.temporaries = nil
		defer func() { s.temporaries = temporaries }()
	} else if err := s.RequireSightOf(database, name.Name); err != nil {
		return nil, err
	}
	return find(database, name.Name)
}

// RequireSightOf fails unless the session may know of a table, or of a database if name is empty.
func (s *Session) RequireSightOf(database, name string) error {
	if s.Temporary(database, name) != nil {
		return nil
	}
	if err := s.loadPastSchema(); err != nil {
		return err
	}
	return s.Rights().RequireSightOf(database, name)
}

// maxShownStatement is MySQL's limit in the process list. It also bounds the
// recursion of the parser's lexer, which has no guard of its own.
const maxShownStatement = 65535

var passwordClause = regexp.MustCompile(`^set password| identified`)

// Redact makes a statement fit to be shown to others: it is cut short, and loses
// its literals if one may be a password.
func Redact(statement string) string {
	statement = strings.ToValidUTF8(statement[:min(len(statement), maxShownStatement)], "?")
	if lower := strings.ToLower(statement); strings.Contains(lower, "identified") || strings.Contains(lower, "password") {
		statement = parser.Normalize(statement, "ON")
		// A password that lacks its quotes would pass for a name.
		if at := passwordClause.FindStringIndex(statement); at != nil {
			return statement[:at[1]] + " ..."
		}
	}
	return statement
}
