// Package edit locks the names that a DDL statement touches, and makes its changes to the catalog.
//
// The package is internal to Percolite and makes no promise to other programs.
package edit

import (
	"log/slog"

	"github.com/percolite/percolite/executor/ddl/draft"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/txn"
)

// Services are the parts of the server that definitions are made with.
type Services struct {
	Catalog *catalog.Catalog
	Store   txn.Store
	Log     *slog.Logger
}

// An Editor makes the changes of one statement.
type Editor struct {
	Stmt     *session.Statement
	Services *Services
	builder  *draft.Builder
	// Locked lists the tables that lockTables has locked.
	Locked []draft.Name
}

// New returns an editor that has locked nothing.
func New(stmt *session.Statement, services *Services) *Editor {
	return &Editor{Stmt: stmt, Services: services, builder: draft.NewBuilder(stmt)}
}

// Apply makes one change of the catalog, wholly or not at all.
func (e *Editor) Apply(edit func(*catalog.Change) error) error {
	return e.Services.Catalog.Apply(e.Stmt.Context(), edit)
}

// ApplyTo is apply for a change to t alone. If t is temporary, the change is no business of other connections.
func (e *Editor) ApplyTo(t *catalog.Table, edit func(*catalog.Change) error) error {
	if t.Temporary {
		return e.Services.Catalog.ApplyTemporary(e.Stmt.Context(), edit)
	}
	return e.Apply(edit)
}

// Reserve makes spans of t scratch ranges, to be filled before a definition owns them.
func (e *Editor) Reserve(t *catalog.Table, spans ...txn.Span) error {
	return e.ApplyTo(t, func(change *catalog.Change) error {
		for _, span := range spans {
			change.ReserveScratch(span)
		}
		return nil
	})
}

// Abandon gives up the scratch ranges of a statement that has failed. Should that fail too, the next start drops them.
func (e *Editor) Abandon(spans ...txn.Span) {
	if err := e.Services.Catalog.DropScratch(spans...); err != nil {
		e.Services.Log.Warn("could not drop the data of a failed DDL statement", "error", err)
	}
}

// Renumber gives t a range of its own, and its columns and indexes the lowest ids.
func (e *Editor) Renumber(t *catalog.Table) (err error) {
	t.BuiltAt, t.NextColumnID = 0, uint32(len(t.Columns))
	for i, c := range t.Columns {
		c.ID, c.Fill = uint32(i), nil
	}
	for i, index := range t.Indexes {
		index.ID, index.BuiltAt = uint32(i+1), 0
	}
	if t.Temporary {
		t.ID, err = e.Services.Catalog.NewTemporaryID(e.Stmt.Context())
		return err
	}
	t.ID = e.Services.Catalog.NewTableID()
	for i := 0; t.Partitioning != nil && i < t.FragmentCount(); i++ {
		t.Partitioning.Fragments[i].ID = 0
	}
	e.NumberFragments(t)
	return nil
}

// NumberFragments gives a range to each fragment of t that has none.
func (e *Editor) NumberFragments(t *catalog.Table) {
	for i := 0; t.Partitioning != nil && i < t.FragmentCount(); i++ {
		if f := &t.Partitioning.Fragments[i]; f.ID == 0 {
			f.ID, f.Unvalidated, f.ForeignRowIDs = e.Services.Catalog.NewTableID(), false, false
		}
	}
}

// PutTable adds a table under a free name, or changes it under its own. No lock
// protects the names of constraints, so they are checked here, where changes take turns.
func PutTable(change *catalog.Change, t *catalog.Table) error {
	if err := draft.CheckConstraintNames(change.Schema(), t, t); err != nil {
		return err
	}
	change.PutTable(t)
	return nil
}

// DropTemporaries drops all of a session's temporary tables.
func (services *Services) DropTemporaries(s *session.Statement) error {
	var spans []txn.Span
	for _, t := range s.Tables.Temporaries() {
		spans = append(spans, table.Span(t))
		s.Tables.SetTemporary(t.Database, t.Name, nil)
	}
	return services.Catalog.DropScratch(spans...)
}
