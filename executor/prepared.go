package executor

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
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
	errNotPreparable    = sqlerr.Define(1295, "HY000", "This command is not supported in the prepared statement protocol yet")
	errTooManyPrepared  = sqlerr.Define(1461, "42000", "Can't create more than max_prepared_stmt_count statements (current value: %d)")
	errPreparedTooLarge = sqlerr.Define(1461, "42000", "Can't create more than %d bytes of prepared statements; close some")
	errUnboundParameter = sqlerr.Define(1064, "42000",
		"You have an error in your SQL syntax; check the manual that corresponds to your MySQL server version for the right syntax to use near '?'")
)

// A prepared statement keeps its syntax tree, so that it can be bound again
// when a table changes or its parameters come with other types.
type prepared struct {
	conn *connection
	stmt *parse.Statement
	// database was selected, and mode set, when it was prepared.
	database string
	mode     value.Mode
	columns  []value.ResultColumn
	// last is the executable that ran last, and lastContext the end of its key.
	last        *executable
	lastContext []byte
}

// Prepare implements wire.Session.
func (c *connection) Prepare(sql string) (wire.Statement, error) {
	sql = c.decodeStatement(sql)
	var p *prepared
	_, err := c.statement(sql, func() (_ wire.Result, err error) {
		c.session.PassOver()
		c.preparing = true
		p, err = c.prepare(sql)
		return wire.Result{}, err
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

func (c *connection) prepare(sql string) (*prepared, error) {
	stmt, err := c.parse(sql)
	if err != nil {
		return nil, err
	}
	switch stmt.Node.(type) {
	case *ast.PrepareStmt, *ast.ExecuteStmt, *ast.DeallocateStmt:
		return nil, errNotPreparable.New()
	}
	if stmt.Params > maxParameters {
		return nil, sqlerr.TooManyParameters.New()
	}
	p := &prepared{conn: c, stmt: stmt, database: c.session.Database(), mode: c.session.Vars.Mode}
	if p.columns, err = c.describe(stmt); err != nil {
		return nil, err
	}
	if c.statements == nil {
		c.statements = map[*prepared]struct{}{}
	}
	c.statements[p] = struct{}{}
	switch count, size := p.charge(1); {
	case count > int64(c.session.Server.Globals.Settings().MaxPreparedStatements):
		err = errTooManyPrepared.New(c.session.Server.Globals.Settings().MaxPreparedStatements)
	case size > maxPreparedBytes:
		err = errPreparedTooLarge.New(maxPreparedBytes)
	default:
		return p, nil
	}
	p.Close()
	return nil, err
}

// charge adds the statement to the server's totals, or takes it off if sign is -1, and returns them.
func (p *prepared) charge(sign int64) (count, size int64) {
	e := p.conn.engine
	return e.server.Counters.Prepared.Add(sign), e.preparedBytes.Add(sign * int64(len(p.stmt.Text)+tokenBytes*p.stmt.Tokens))
}

// describe checks a statement's names and returns its columns, taking its parameters for strings.
func (c *connection) describe(stmt *parse.Statement) ([]value.ResultColumn, error) {
	if !hasPlan(stmt.Node) {
		return c.describeShow(stmt.Node)
	}
	params := slices.Repeat([]value.Value{value.Text("")}, stmt.Params)
	p, err := plan.Bind(session.Describer{Session: c.session}, c.bindRequest(stmt, stmt.Node, params))
	if err == nil {
		err = c.session.Authorize(p.Uses)
	}
	if err != nil {
		return nil, err
	}
	if q, ok := p.Statement.(*plan.Query); ok {
		return q.Columns, nil
	}
	return nil, nil
}

// ParamCount implements wire.Statement.
func (p *prepared) ParamCount() int { return p.stmt.Params }

// Columns implements wire.Statement.
func (p *prepared) Columns() []value.ResultColumn { return p.columns }

// Close implements wire.Statement.
func (p *prepared) Close() {
	if _, open := p.conn.statements[p]; open {
		delete(p.conn.statements, p)
		p.charge(-1)
	}
}

// Execute implements wire.Statement.
func (p *prepared) Execute(params []value.Value, out wire.Output) (wire.Result, error) {
	c := p.conn
	for i, v := range params {
		if v.Kind() == value.KindText {
			params[i] = value.Text(c.decode(v.Str()))
		}
	}
	return c.statement(p.stmt.Text, func() (wire.Result, error) { return p.run(params, out) })
}

func (p *prepared) run(params []value.Value, out wire.Output) (wire.Result, error) {
	c, s := p.conn, p.conn.session
	normalizeParameters(params, s.Vars.Connection)
	if s.Database() != p.database && !changesSelection(p.stmt.Node) {
		defer s.BorrowDatabase(p.database)()
	}
	if !hasPlan(p.stmt.Node) {
		return c.run(&request{connection: c, stmt: p.stmt, params: params, out: out})
	}
	x, err := p.executable(params)
	if err != nil {
		return wire.Result{}, err
	}
	c.raise(p.stmt)
	return x.execute(params, out)
}

// changesSelection reports whether a statement acts on the session's own choice of database.
func changesSelection(node ast.Node) bool {
	switch node.(type) {
	case *ast.UseStmt, *ast.DropDatabaseStmt:
		return true
	}
	return false
}

func (p *prepared) executable(params []value.Value) (*executable, error) {
	c, s := p.conn, p.conn.session
	settings := s.PlanSettings()
	c.key = appendContext(c.key[:0], &settings, params)
	if p.last != nil && bytes.Equal(c.key, p.lastContext) && !s.InPast() {
		if ok, err := p.last.admit(s); ok || err != nil {
			return p.last, err
		}
	}
	p.last, p.lastContext = nil, append(p.lastContext[:0], c.key...)
	// The tree was parsed under the sql_mode of its own time, so that belongs in the key too.
	key := appendContext(fmt.Appendf(nil, "%s\x00%d", p.stmt.Text, p.mode), &settings, params)
	x, err := c.cached(key)
	if x == nil && err == nil {
		if x, err = c.compile(p.stmt, p.stmt.Node, params); err == nil {
			c.remember(key, x)
		}
	}
	if err == nil && x.reusable {
		p.last = x
	}
	return x, err
}

func (r *request) prepareNamed(n *ast.PrepareStmt) error {
	c, name, sql := r.connection, strings.ToLower(n.Name), n.SQLText
	if n.SQLVar != nil {
		text, _ := c.session.UserVariable(strings.ToLower(n.SQLVar.Name))
		sql = text.String()
	}
	if old := c.named[name]; old != nil {
		old.Close()
		delete(c.named, name)
	}
	p, err := c.prepare(sql)
	if err != nil {
		return err
	}
	if c.named == nil {
		c.named = map[string]*prepared{}
	}
	c.named[name] = p
	return nil
}

func (r *request) executeNamed(n *ast.ExecuteStmt) (wire.Result, error) {
	p := r.named[strings.ToLower(n.Name)]
	if p == nil {
		return wire.Result{}, errUnknownStatement.New(n.Name, "EXECUTE")
	}
	if len(n.UsingVars) != p.stmt.Params {
		return wire.Result{}, sqlerr.WrongArguments.New("EXECUTE")
	}
	params, _, err := r.evaluate(n.UsingVars...)
	if err != nil {
		return wire.Result{}, err
	}
	return p.run(params, r.out)
}

func (r *request) deallocate(n *ast.DeallocateStmt) error {
	name := strings.ToLower(n.Name)
	if r.named[name] == nil {
		return errUnknownStatement.New(n.Name, "DEALLOCATE PREPARE")
	}
	r.named[name].Close()
	delete(r.named, name)
	return nil
}
