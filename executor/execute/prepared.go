package execute

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/bind"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

// A Prepared statement keeps its syntax tree, so that it can be bound again
// when a table changes or its parameters come with other classes.
type Prepared struct {
	Parsed  *parse.Statement
	Columns []value.ResultColumn
	// Places are the types that the places of its parameters expect.
	Places []*value.Type

	// settings are those under which it was prepared, and give its text its meaning.
	settings bind.Settings
	// views are those that it named, which a later temporary table does not hide.
	views []*catalog.Table
	// last is the executable that ran last, and lastContext the end of its key.
	last        *Executable
	lastContext []byte
}

// Prepare checks the names in planned, which is stmt, a part of it, or nil, and finds the types of
// its columns and parameters. It binds each parameter as NULL, which has the type of its place.
func (f *Frame) Prepare(stmt *parse.Statement, planned ast.Node) (*Prepared, error) {
	p := &Prepared{Parsed: stmt, settings: f.Stmt.PlanSettings()}
	unknown := value.ClassOf(value.Null, p.settings.Collation)
	request := f.BindRequest(stmt, planned, Arguments{
		Values:  make([]value.Value, stmt.Params),
		classes: slices.Repeat([]value.Class{unknown}, stmt.Params),
	})
	if planned != nil {
		if err := p.describe(f.Stmt, request); err != nil {
			return nil, err
		}
	}
	for _, param := range request.Params {
		p.Places = append(p.Places, cmp.Or(param.Place, param.Typ))
	}
	return p, nil
}

func (p *Prepared) describe(s *session.Statement, request bind.Request) error {
	bound, err := bind.Statement(s.Describer(), request)
	if err != nil {
		return err
	}
	if q, ok := bound.Statement.(*plan.Query); ok && request.Node == p.Parsed.Node {
		p.Columns = q.Columns
	}
	for _, use := range bound.Uses {
		if use.Table.View != nil && !use.InView {
			p.views = append(p.views, use.Table)
		}
	}
	return s.Access.Authorize(bound.Uses)
}

// Begin starts an execution in f, under the statement's own default database. It returns the
// arguments, which last until End. Text in params[i] is in the character set of source(i).
func (p *Prepared) Begin(f *Frame, params []value.Value, source func(i int) value.Collation) Arguments {
	f.Stmt.Tables.SetDatabase(p.settings.Database)
	for i, v := range params {
		f.params.add(v, source(i), p.settings.Collation, p.Places[i])
	}
	return f.params
}

// End lets go of the arguments.
func (p *Prepared) End(f *Frame) { f.params.reset() }

// executionModes are the flags of sql_mode that MySQL reads when a statement runs, not when it is prepared.
const executionModes = value.ModeStrict | value.ModePadCharToFullLength

// currentSettings are those under which the statement is bound now.
func (p *Prepared) currentSettings(s *session.Statement) bind.Settings {
	settings := s.PlanSettings()
	settings.Collation, settings.Client = p.settings.Collation, p.settings.Client
	settings.Mode = p.settings.Mode&^executionModes | settings.Mode&executionModes
	return settings
}

// Executable finds or makes the plan for the arguments of Begin.
func (p *Prepared) Executable(f *Frame) (*Executable, error) {
	s := f.Stmt
	settings := p.currentSettings(s)
	isHidden := func(v *catalog.Table) bool { return s.Tables.Temporary(v.Database, v.Name) != nil }
	if slices.ContainsFunc(p.views, isHidden) {
		return p.compile(f, viewKeeper{s.Environment(), p.views}, settings)
	}
	f.key = appendContext(f.key[:0], &settings, &f.params)
	if p.last != nil && p.last.frame == f && bytes.Equal(f.key, p.lastContext) && !s.InPast() {
		if ok, err := p.last.admit(s); ok && p.last.suits(f.params.Values) || err != nil {
			return p.last, err
		}
	}
	p.last, p.lastContext = nil, append(p.lastContext[:0], f.key...)
	key := appendContext([]byte(p.Parsed.Text), &settings, &f.params)
	x, key, err := f.cachedFor(key, f.params.Values)
	if x == nil && err == nil {
		if x, err = p.compile(f, viewKeeper{Environment: s.Environment()}, settings); err == nil {
			f.remember(key, x)
		}
	}
	if err == nil && x.reusable {
		p.last = x
	}
	return x, err
}

func (p *Prepared) compile(f *Frame, env viewKeeper, settings bind.Settings) (*Executable, error) {
	request := f.BindRequest(p.Parsed, p.Parsed.Node, f.params)
	request.Settings = settings
	bound, err := bind.Statement(env, request)
	if err != nil {
		return nil, err
	}
	for i := range bound.Uses {
		use := &bound.Uses[i]
		use.InView = use.InView || env.keeps(use.Table.Database, use.Table.Name)
	}
	return f.readyStatement(bound, p.Parsed.Node)
}

// A viewKeeper resolves the names of some views as a view does, past the temporary tables.
type viewKeeper struct {
	bind.Environment
	views []*catalog.Table
}

func (k viewKeeper) keeps(database, name string) bool {
	return slices.ContainsFunc(k.views, func(v *catalog.Table) bool { return v.Database == database && v.Name == name })
}

// Table implements plan.Environment.
func (k viewKeeper) Table(name bind.TableName) (*catalog.Table, error) {
	name.InView = name.InView || k.keeps(name.Database, name.Name)
	return k.Environment.Table(name)
}
