// Package handler runs HANDLER, which reads a table's rows in the order of an index, from where it last stopped.
//
// An open handler is a position and nothing more. It holds no lock, iterator or snapshot between statements,
// so each read sees what a SELECT would. A [Set] belongs to one connection.
//
// The package is internal to Percolite and makes no promise to other programs.
package handler

import (
	"maps"
	"strings"

	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
)

// maxOpen bounds what a connection can make the server keep.
const maxOpen = 4096

var (
	errUnknown = sqlerr.Define(1109, "42S02", "Unknown table '%s' in HANDLER")
	errTooMany = sqlerr.Define(1116, "HY000", "Too many tables; a connection can have only %d handlers open")
)

// A Set is the open handlers of a connection. The zero value has none.
type Set struct {
	// byAlias ignores letter case, as MySQL does here.
	byAlias map[string]*handler
}

type handler struct {
	alias string
	table *catalog.Table
	// index is the one last read, in lower case. It is empty for the table's own order.
	index string
	cursor
}

// Open is HANDLER ... OPEN.
func (set *Set) Open(r *execute.Request, n *parse.HandlerOpen) error {
	s := r.Stmt
	if err := s.Locks.CheckNoTableLocks(); err != nil {
		return err
	}
	switch {
	case set.byAlias[strings.ToLower(n.Alias)] != nil:
		return sqlerr.NotUniqueTable.New(n.Alias)
	case len(set.byAlias) == maxOpen:
		return errTooMany.New(maxOpen)
	}
	database, err := s.Tables.DatabaseOr(n.Table.Schema.O)
	if err != nil {
		return err
	}
	t, err := s.Tables.FindTable(database, n.Table.Name.O)
	if err != nil {
		return err
	}
	if t.View != nil || t.System {
		return sqlerr.WrongObject.New(t.Database, t.Name, "BASE TABLE")
	}
	if set.byAlias == nil {
		set.byAlias = map[string]*handler{}
	}
	set.byAlias[strings.ToLower(n.Alias)] = &handler{alias: strings.Clone(n.Alias), table: t, cursor: anywhere}
	return nil
}

func (set *Set) find(s *session.Statement, alias string) (*handler, error) {
	if err := s.Locks.CheckNoTableLocks(); err != nil {
		return nil, err
	}
	h := set.byAlias[strings.ToLower(alias)]
	if h == nil {
		return nil, errUnknown.New(alias)
	}
	return h, nil
}

// Close is HANDLER ... CLOSE.
func (set *Set) Close(r *execute.Request, n *parse.HandlerClose) error {
	_, err := set.find(r.Stmt, n.Alias)
	if err == nil {
		delete(set.byAlias, strings.ToLower(n.Alias))
	}
	return err
}

// Define runs a statement that may redefine tables, and closes the handlers of those that it does.
// A handler whose table another connection redefines stays open, and starts again.
func (set *Set) Define(s *session.Statement, run func() error) error {
	if len(set.byAlias) == 0 {
		return run()
	}
	before := map[*handler]*catalog.Table{}
	for _, h := range set.byAlias {
		before[h] = h.definition(s)
	}
	defer maps.DeleteFunc(set.byAlias, func(_ string, h *handler) bool { return h.definition(s) != before[h] })
	return run()
}

// definition returns what the handler's table is now, or nil.
func (h *handler) definition(s *session.Statement) *catalog.Table {
	if h.table.Temporary {
		return s.Tables.Temporary(h.table.Database, h.table.Name)
	}
	return s.Tables.Schema().Table(h.table.Database, h.table.Name)
}
