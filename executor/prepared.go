package executor

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/catalog"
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
// when a table changes or its parameters come with other classes.
type prepared struct {
	conn *connection
	stmt *parse.Statement
	// settings are those under which it was prepared, and give its text its meaning.
	settings plan.Settings
	columns  []value.ResultColumn
	// textWarnings are those about its strings. The binary protocol repeats them at each execution.
	textWarnings []sqlerr.Condition
	// places are the types that the places of its parameters expect.
	places []*value.Type
	// views are those that it named, which a later temporary table does not hide.
	views []*catalog.Table
	// args is the buffer for the parameters of an execution.
	args arguments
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
		if err := c.checkText(sql); err != nil {
			return wire.Result{}, err
		}
		warnings := slices.Clone(c.session.Context.Conditions())
		if p, err = c.prepare(sql); err == nil {
			p.textWarnings = warnings
		}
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
	p := &prepared{conn: c, stmt: stmt, settings: c.session.PlanSettings()}
	if err := p.describe(); err != nil {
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

// describe checks the statement's names, and finds the types of its columns and parameters. It
// binds each parameter as NULL, which has the type of its place.
func (p *prepared) describe() (err error) {
	c := p.conn
	unknown := value.ClassOf(value.Null, p.settings.Collation)
	request := c.bindRequest(p.stmt, p.stmt.Node, arguments{
		values:  make([]value.Value, p.stmt.Params),
		classes: slices.Repeat([]value.Class{unknown}, p.stmt.Params),
	})
	if into, ok := p.stmt.Node.(*parse.SelectInto); ok {
		request.Node = into.Query
	}
	if hasPlan(request.Node) {
		err = p.describePlan(request)
	} else {
		p.columns, err = c.describeShow(p.stmt.Node)
	}
	for _, param := range request.Params {
		p.places = append(p.places, cmp.Or(param.Place, param.Typ))
	}
	return err
}

func (p *prepared) describePlan(request plan.Request) error {
	s := p.conn.session
	bound, err := plan.Bind(session.Describer{Session: s}, request)
	if err != nil {
		return err
	}
	if q, ok := bound.Statement.(*plan.Query); ok && request.Node == p.stmt.Node {
		p.columns = q.Columns
	}
	for _, use := range bound.Uses {
		if use.Table.View != nil && !use.InView {
			p.views = append(p.views, use.Table)
		}
	}
	return s.Authorize(bound.Uses)
}

// Params implements wire.Statement.
func (p *prepared) Params() []*value.Type { return p.places }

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
			v = value.Text(c.decode(v.Str()))
		}
		p.args.add(v, c.session.Vars.Client, p.settings.Collation, p.places[i])
	}
	defer p.args.reset()
	return c.statement(p.stmt.Text, func() (wire.Result, error) {
		for _, warning := range p.textWarnings {
			c.session.Context.Warn(warning.Err)
		}
		return p.run(out)
	})
}

// run executes the statement with p.args.
func (p *prepared) run(out wire.Output) (wire.Result, error) {
	c, s := p.conn, p.conn.session
	if s.Database() != p.settings.Database && !changesSelection(p.stmt.Node) {
		defer s.BorrowDatabase(p.settings.Database)()
	}
	if !hasPlan(p.stmt.Node) {
		return c.run(&request{connection: c, stmt: p.stmt, args: p.args, out: out})
	}
	x, err := p.executable()
	if err != nil {
		return wire.Result{}, err
	}
	c.raise(p.stmt)
	return x.execute(p.args.values, out)
}

// changesSelection reports whether a statement acts on the session's own choice of database.
func changesSelection(node ast.Node) bool {
	switch node.(type) {
	case *ast.UseStmt, *ast.DropDatabaseStmt:
		return true
	}
	return false
}

// executionModes are the flags of sql_mode that MySQL reads when a statement runs, not when it is prepared.
const executionModes = value.ModeStrict | value.ModePadCharToFullLength

// currentSettings are those under which the statement is bound now.
func (p *prepared) currentSettings() plan.Settings {
	settings := p.conn.session.PlanSettings()
	settings.Collation, settings.Client = p.settings.Collation, p.settings.Client
	settings.Mode = p.settings.Mode&^executionModes | settings.Mode&executionModes
	return settings
}

func (p *prepared) executable() (*executable, error) {
	c, s := p.conn, p.conn.session
	settings := p.currentSettings()
	if slices.ContainsFunc(p.views, func(v *catalog.Table) bool { return s.Temporary(v.Database, v.Name) != nil }) {
		return p.compile(viewKeeper{s, p.views}, settings)
	}
	c.key = appendContext(c.key[:0], &settings, &p.args)
	if p.last != nil && bytes.Equal(c.key, p.lastContext) && !s.InPast() {
		if ok, err := p.last.admit(s); ok || err != nil {
			return p.last, err
		}
	}
	p.last, p.lastContext = nil, append(p.lastContext[:0], c.key...)
	key := appendContext([]byte(p.stmt.Text), &settings, &p.args)
	x, err := c.cached(key)
	if x == nil && err == nil {
		if x, err = p.compile(viewKeeper{Session: s}, settings); err == nil {
			c.remember(key, x)
		}
	}
	if err == nil && x.reusable {
		p.last = x
	}
	return x, err
}

func (p *prepared) compile(env viewKeeper, settings plan.Settings) (*executable, error) {
	request := p.conn.bindRequest(p.stmt, p.stmt.Node, p.args)
	request.Settings = settings
	bound, err := plan.Bind(env, request)
	if err != nil {
		return nil, err
	}
	for i := range bound.Uses {
		use := &bound.Uses[i]
		use.InView = use.InView || env.keeps(use.Table.Database, use.Table.Name)
	}
	return p.conn.readyStatement(bound, p.stmt.Node)
}

// A viewKeeper resolves the names of some views as a view does, past the temporary tables.
type viewKeeper struct {
	*session.Session
	views []*catalog.Table
}

func (k viewKeeper) keeps(database, name string) bool {
	return slices.ContainsFunc(k.views, func(v *catalog.Table) bool { return v.Database == database && v.Name == name })
}

// Table implements plan.Environment.
func (k viewKeeper) Table(name plan.TableName) (*catalog.Table, error) {
	name.InView = name.InView || k.keeps(name.Database, name.Name)
	return k.Session.Table(name)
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
	params, columns, err := r.evaluate(n.UsingVars...)
	if err != nil {
		return wire.Result{}, err
	}
	for i, v := range params {
		p.args.add(v, columns[i].Type.TextCollation(), p.settings.Collation, p.places[i])
	}
	defer p.args.reset()
	return p.run(r.out)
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
