package executor

import (
	"fmt"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/wire"
)

// RunScript runs statements with every privilege, and stops at the first that fails.
func (e *Engine) RunScript(script string) error {
	administrator := account.Administrator()
	s, err := e.server.Open(wire.Client{
		User: administrator.User, Host: administrator.Host, Local: true, Disconnect: func() {},
	}, administrator.Name)
	if err != nil {
		return err
	}
	s.Elevate()
	c := e.newConnection(s)
	defer c.Close()
	statements := parse.Script{Rest: script}
	for number := 1; ; number++ {
		statement, more := statements.Next(s.Vars.Mode)
		if !more {
			return nil
		}
		if _, _, err := c.Query(statement, false, execute.Discard{}); err != nil {
			if sqlerr.Syntax.Matches(err) && session.Redact(statement) != statement {
				err = sqlerr.Syntax.New("(a statement that may hold a password)", 1)
			}
			return fmt.Errorf("statement %d: %w", number, err)
		}
	}
}
