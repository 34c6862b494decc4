package executor

import (
	"errors"
	"reflect"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/ddl"
	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// An entry says all about the statements whose node has the type N.
type entry[N ast.StmtNode] struct {
	// One of these is the handler. The second is for one that needs the connection's prepared statements.
	run          func(*execute.Request, N) error
	onConnection func(*connection, *execute.Request, N) error
	// privileges says what the statement needs beyond the tables of its plans.
	// If it is nil, and the statement is not public, nobody may run it.
	privileges func(*account.Checker, N)
	flags      flags

	// These are optional, and serve PREPARE. query returns the part
	// that has a plan, and columns describes a result that has none.
	query   func(N) ast.Node
	columns func(*session.Statement, N) ([]value.ResultColumn, error)
}

type flags uint8

const (
	// public needs no privilege beyond those on the tables of its plans.
	public flags = 1 << iota
	// planned is bound whole by package plan, so its plan can be cached.
	planned
	// commits ends the open transaction first.
	commits
	// defines also needs the right to write, commits after itself and is logged as text,
	// unless its table is temporary.
	defines
	notPreparable
	// repeated is short and sent often, so a connection keeps its syntax tree.
	repeated
)

// A kind is an entry of any type.
type kind interface {
	nodeType() reflect.Type
	has(flags) bool
	authorize(*session.Statement, ast.StmtNode) error
	handle(*connection, *execute.Request) error
	prepare(*execute.Frame, *parse.Statement) (*execute.Prepared, error)
}

// kinds finds the entry of a node.
type kinds map[reflect.Type]kind

func indexKinds(entries ...kind) kinds {
	all := kinds{}
	for _, k := range entries {
		all[k.nodeType()] = k
	}
	return all
}

// of returns an empty entry, which refuses to run, for a node that has none.
func (all kinds) of(node ast.Node) kind {
	if k, known := all[reflect.TypeOf(node)]; known {
		return k
	}
	return &entry[ast.StmtNode]{}
}

func (all kinds) isPlanned(node ast.Node) bool { return all.of(node).has(planned) }

var errNoRule = errors.New("no rule says who may run this statement")

func (e *entry[N]) nodeType() reflect.Type { return reflect.TypeFor[N]() }

func (e *entry[N]) has(f flags) bool { return e.flags&f != 0 }

func (e *entry[N]) authorize(s *session.Statement, node ast.StmtNode) error {
	switch {
	case e.privileges != nil:
		checker := s.Access.Checker()
		e.privileges(checker, node.(N))
		return checker.Err()
	case e.has(public):
		return nil
	}
	return errNoRule
}

func (e *entry[N]) handle(c *connection, r *execute.Request) error {
	if e.onConnection != nil {
		return e.onConnection(c, r, r.Parsed.Node.(N))
	}
	return e.run(r, r.Parsed.Node.(N))
}

func (e *entry[N]) prepare(f *execute.Frame, stmt *parse.Statement) (*execute.Prepared, error) {
	var query ast.Node
	if e.has(planned) {
		query = stmt.Node
	} else if e.query != nil {
		query = e.query(stmt.Node.(N))
	}
	p, err := f.Prepare(stmt, query)
	if err != nil || e.columns == nil {
		return p, err
	}
	if err := e.authorize(f.Stmt, stmt.Node); err != nil {
		return nil, err
	}
	p.Columns, err = e.columns(f.Stmt, stmt.Node.(N))
	return p, err
}

// dispatch authorizes a parsed statement, makes any implicit commit, and calls its handler.
func (c *connection) dispatch(r *execute.Request) (value.Result, error) {
	raiseWarnings(r.Frame, r.Parsed)
	node := r.Parsed.Node
	k := c.engine.kinds.of(node)
	if r.Stmt.Log.Diverts() {
		if diverted, err := c.divert(k, r); diverted {
			return r.Result, err
		}
	}
	err := k.authorize(r.Stmt, node)
	if err == nil && k.has(commits) {
		err = r.Stmt.Tx.Commit()
	}
	switch {
	case errors.Is(err, errNoRule):
		err = unsupported(r.Parsed.Text)
	case err != nil:
	case k.has(defines) && !ddl.IsTemporary(node):
		err = logAsText(r, func() error { return c.define(k, r) })
	case k.has(defines):
		err = c.redefine(k, r)
	case k.has(commits) && r.Stmt.Log.IsAssigned(): // MySQL has logged it, as it does ANALYZE and FLUSH
		err = logAsText(r, func() error { return k.handle(c, r) })
	default:
		err = k.handle(c, r)
	}
	return r.Result, err
}

// define runs a statement in a transaction of its own.
func (c *connection) define(k kind, r *execute.Request) error {
	s := r.Stmt
	if err := s.BeginWrite(); err != nil {
		return err
	}
	if err := s.Tx.Commit(); err != nil {
		return err
	}
	if err := c.redefine(k, r); err != nil {
		s.Tx.Rollback()
		return err
	}
	if s.Log.Unfinished() != nil {
		return nil
	}
	return s.Tx.Commit()
}

// redefine calls the handler of a statement that defines.
func (c *connection) redefine(k kind, r *execute.Request) error {
	return c.handlers.Define(r.Stmt, func() error { return k.handle(c, r) })
}

func raiseWarnings(f *execute.Frame, stmt *parse.Statement) {
	for _, warning := range stmt.Warnings {
		f.Stmt.Warn(warning)
	}
}

// unsupported names a statement by its first words.
func unsupported(text string) error {
	words := strings.Fields(strings.ToUpper(text[:min(len(text), 64)]))
	return sqlerr.Unsupported(strings.Join(words[:min(len(words), 2)], " "))
}
