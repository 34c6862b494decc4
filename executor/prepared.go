package executor

import (
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/usage"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/wire"
)

const (
	// maxParameters is the most that the protocol can count.
	maxParameters = 65535
	// maxPreparedBytes bounds the prepared statements of all connections. Each is
	// charged for its text, and tokenBytes for the tree and plan of each token.
	maxPreparedBytes = 512 << 20
	tokenBytes       = 128
)

var (
	errUnknownStatement = sqlerr.Define(1243, "HY000", "Unknown prepared statement handler (%s) given to %s")
	errNotPreparable    = sqlerr.Define(1295, "HY000",
		"This command is not supported in the prepared statement protocol yet")
	errTooManyPrepared = sqlerr.Define(1461, "42000",
		"Can't create more than max_prepared_stmt_count statements (current value: %d)")
	errPreparedTooLarge = sqlerr.Define(1461, "42000",
		"Can't create more than %d bytes of prepared statements; close some")
	errUnboundParameter = sqlerr.Define(1064, "42000",
		"You have an error in your SQL syntax; check the manual that corresponds to your MySQL server version for "+
			"the right syntax to use near '?'")
)

// A prepared is one of a connection's prepared statements. It implements wire.Statement.
type prepared struct {
	conn      *connection
	statement *execute.Prepared
	isPlanned bool
	memo      usage.Memo
	// textWarnings are those about its strings. The binary protocol repeats them at each execution.
	textWarnings []sqlerr.Condition
}

// Prepare implements wire.Session.
func (c *connection) Prepare(sql string) (wire.Statement, error) {
	sql = c.decodeStatement(sql)
	var p *prepared
	_, err := c.statement(sql, func() (_ value.Result, err error) {
		c.frame.Stmt.KeepResults()
		c.preparing = true
		if err := c.checkText(sql); err != nil {
			return value.Result{}, err
		}
		warnings := slices.Clone(c.frame.Stmt.Eval.Conditions())
		if p, err = c.prepare(c.frame, sql); err == nil {
			p.textWarnings = warnings
		}
		return value.Result{}, err
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

func (c *connection) prepare(f *execute.Frame, sql string) (*prepared, error) {
	stmt, err := execute.Parse(f.Stmt, c.session.Vars.Mode, sql)
	if err != nil {
		return nil, err
	}
	kind := c.engine.kinds.of(stmt.Node)
	if kind.has(notPreparable) {
		return nil, errNotPreparable.New()
	}
	if stmt.Params > maxParameters {
		return nil, sqlerr.TooManyParameters.New()
	}
	p := &prepared{conn: c, isPlanned: kind.has(planned)}
	_, err = withHints(f, stmt, func() (_ value.Result, err error) {
		p.statement, err = kind.prepare(f, stmt)
		return value.Result{}, err
	})
	if err != nil {
		return nil, err
	}
	if c.statements == nil {
		c.statements = map[*prepared]struct{}{}
	}
	c.statements[p] = struct{}{}
	count, size := p.charge(1)
	switch limit := c.engine.server.Globals.Settings().MaxPreparedStatements; {
	case count > int64(limit):
		err = errTooManyPrepared.New(limit)
	case size > maxPreparedBytes:
		err = errPreparedTooLarge.New(maxPreparedBytes)
	case !c.preparedMemory.Covers(c.preparedBytes):
		err = sqlerr.ServerMemory.New()
	default:
		return p, nil
	}
	p.Close()
	return nil, err
}

// charge adds the statement to the server's totals, or takes it off if sign is -1, and returns them.
func (p *prepared) charge(sign int64) (count, size int64) {
	e, stmt := p.conn.engine, p.statement.Parsed
	size = int64(len(stmt.Text) + tokenBytes*stmt.Tokens)
	p.conn.preparedBytes += sign * size
	return e.server.Counters.Prepared.Add(sign), e.preparedBytes.Add(sign * size)
}

// Params implements wire.Statement.
func (p *prepared) Params() []*value.Type { return p.statement.Places }

// Columns implements wire.Statement.
func (p *prepared) Columns() []value.ResultColumn { return p.statement.Columns }

// Close implements wire.Statement.
func (p *prepared) Close() {
	if _, open := p.conn.statements[p]; open {
		delete(p.conn.statements, p)
		p.charge(-1)
		p.conn.preparedMemory.Shrink(p.conn.preparedBytes)
	}
}

// Execute implements wire.Statement. It decodes the text in params in place.
func (p *prepared) Execute(params []value.Value, out wire.Output) (value.Result, error) {
	c := p.conn
	for i, v := range params {
		if v.Kind() == value.KindText {
			params[i] = value.Text(c.decode(v.Str()))
		}
	}
	return c.statement(p.statement.Parsed.Text, func() (value.Result, error) {
		c.session.CountAs(p.statement.Parsed.Text, params, &p.memo)
		if err := c.admitStatement(p.statement.Parsed.Text); err != nil {
			return value.Result{}, err
		}
		for _, warning := range p.textWarnings {
			c.frame.Stmt.Warn(warning.Err)
		}
		return p.run(c.frame, params, func(int) value.Collation { return c.session.Vars.Client }, out)
	})
}

// run executes the statement in f. Text in params[i] is in the character set of source(i).
func (p *prepared) run(
	f *execute.Frame, params []value.Value, source func(i int) value.Collation, out wire.Output,
) (value.Result, error) {
	stmt := p.statement
	args := stmt.Begin(f, params, source)
	defer stmt.End(f)
	return withHints(f, stmt.Parsed, func() (value.Result, error) { return p.runWith(f, args, out) })
}

func (p *prepared) runWith(f *execute.Frame, args execute.Arguments, out wire.Output) (value.Result, error) {
	stmt := p.statement
	if !p.isPlanned {
		return p.conn.dispatch(&execute.Request{Frame: f, Parsed: stmt.Parsed, Args: args, Out: out})
	}
	x, err := stmt.Executable(f)
	if err != nil {
		return value.Result{}, err
	}
	raiseWarnings(f, stmt.Parsed)
	return x.Execute(args.Values, out)
}

func (c *connection) prepareNamed(r *execute.Request, n *ast.PrepareStmt) error {
	name, sql := strings.ToLower(n.Name), n.SQLText
	if n.SQLVar != nil {
		text, _ := r.Stmt.Conn.UserVariable(strings.ToLower(n.SQLVar.Name))
		sql = text.String()
	}
	if old := c.named[name]; old != nil {
		old.Close()
		delete(c.named, name)
	}
	p, err := c.prepare(r.Frame, sql)
	if err != nil {
		return err
	}
	if c.named == nil {
		c.named = map[string]*prepared{}
	}
	c.named[name] = p
	c.session.NoteStateChange()
	r.Result.Info = "Statement prepared"
	return nil
}

// executeNamed runs the prepared statement in place of the EXECUTE, in the same frame.
func (c *connection) executeNamed(r *execute.Request, n *ast.ExecuteStmt) error {
	p := c.named[strings.ToLower(n.Name)]
	if p == nil {
		return errUnknownStatement.New(n.Name, "EXECUTE")
	}
	if len(n.UsingVars) != p.statement.Parsed.Params {
		return sqlerr.WrongArguments.New("EXECUTE")
	}
	params, columns, err := r.Evaluate(n.UsingVars...)
	if err != nil {
		return err
	}
	if r.Frame == c.frame {
		c.session.Count(executeCommand)
		c.session.CountAs(p.statement.Parsed.Text, params, &p.memo)
	}
	source := func(i int) value.Collation { return columns[i].Type.TextCollation() }
	r.Result, err = p.run(r.Frame, params, source, usingOutput{r.Out, r.Stmt, n.UsingVars})
	return err
}

func (c *connection) deallocate(_ *execute.Request, n *ast.DeallocateStmt) error {
	name := strings.ToLower(n.Name)
	if c.named[name] == nil {
		return errUnknownStatement.New(n.Name, "DEALLOCATE PREPARE")
	}
	c.named[name].Close()
	c.session.NoteStateChange()
	delete(c.named, name)
	return nil
}
