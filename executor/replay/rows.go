// Package replay applies the rows of a binary log, for a replica and for the BINLOG statement.
//
// It writes through package write, so indexes and cascades follow as they do for any statement. Triggers do not
// fire, since the log has what they did. [Rows] belongs to one session.
//
// The package is internal to Percolite and makes no promise to other programs.
package replay

import (
	"errors"
	"fmt"
	"slices"

	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/binlog"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

var errCannotConvert = sqlerr.Define(13146, "HY000",
	"Column %d of table '%s.%s' cannot be converted from type '%s' to type '%s'")

// maxMappings bounds the table maps that are kept in case they come again.
const maxMappings = 1024

// Rows applies events in one frame.
type Rows struct {
	Stmt   *session.Statement
	Filter Filter

	byID   map[uint64]*mapping
	byBody map[string]*mapping
}

// A mapping is a table map, with the table that it was last found to stand for.
type mapping struct {
	*binlog.TableMap
	ignored bool
	target  *target
}

// A Change is a decoded event of rows.
type Change struct {
	kind      binlog.Type
	target    *target
	unchecked bool
	// before and after say which columns the images have, and are nil for an image that there is none of.
	before, after binlog.Bitmap
	// olds and news have a row of the table for each image.
	olds, news [][]value.Value
}

// Decode takes the next event, which must be a table map or have rows. It locks the definition of a table that
// is changed, and returns nil if nothing is.
func (r *Rows) Decode(e binlog.Event) (*Change, error) {
	if e.Type == binlog.TypeTableMap {
		return nil, r.addMap(e.Body)
	}
	rows, err := binlog.DecodeRows(e)
	if err != nil {
		return nil, err
	}
	m := r.byID[rows.TableID]
	if binlog.EndsStatement(e.Body) {
		clear(r.byID)
	}
	switch {
	case !rows.More() || m != nil && m.ignored:
		return nil, nil
	case m == nil:
		return nil, fmt.Errorf("%w: its rows have no table map", binlog.ErrCorrupt)
	}
	if err := r.open(m); err != nil {
		return nil, err
	}
	c := &Change{
		kind: e.Type, target: m.target, unchecked: rows.Flags&binlog.RowsUnchecked != 0,
		before: rows.Before, after: rows.After,
	}
	c.before, c.after = slices.Clone(c.before), slices.Clone(c.after)
	for err == nil && rows.More() {
		if c.olds, err = m.readImage(rows, c.before, c.olds); err == nil {
			c.news, err = m.readImage(rows, c.after, c.news)
		}
	}
	return c, err
}

func (r *Rows) addMap(body []byte) error {
	m := r.byBody[string(body)]
	if m == nil {
		decoded, err := binlog.DecodeTableMap(body)
		database := r.Filter.Rewrite(decoded.Database)
		decoded.Database = database
		m = &mapping{TableMap: decoded}
		m.ignored = !r.Filter.HasDatabase(database) || !r.Filter.HasTables(database+"."+m.Name)
		if err != nil && (!m.ignored || errors.Is(err, binlog.ErrCorrupt)) {
			return fmt.Errorf("table %s.%s: %w", database, m.Name, err)
		}
		if r.byBody == nil || len(r.byBody) >= maxMappings {
			r.byBody = map[string]*mapping{}
		}
		r.byBody[string(body)] = m
	}
	if r.byID == nil {
		r.byID = map[uint64]*mapping{}
	}
	r.byID[m.ID] = m
	return nil
}

func (r *Rows) open(m *mapping) error {
	t, err := r.findTable(m.Database, m.Name)
	if err != nil || m.target != nil && m.target.table == t {
		return err
	}
	columns := binlog.LoggedColumns(t)
	columns = columns[:min(len(columns), len(m.Columns))]
	for i, column := range columns {
		if !m.Columns[i].FitsIn(column.Type) {
			return errCannotConvert.New(i, m.Database, m.Name, m.Columns[i], column.Type.SQL())
		}
	}
	m.target, err = newTarget(r.Stmt, t, columns)
	return err
}

func (r *Rows) findTable(database, name string) (*catalog.Table, error) {
	if d := r.Stmt.Log.Unfinished(); d != nil && d.Table.Database == database && d.Table.Name == name {
		return d.Table, nil
	}
	t, err := r.Stmt.Tables.OpenStored(database, name, true)
	switch {
	case err != nil:
		return nil, err
	case t == nil:
		return nil, sqlerr.NoSuchTable.New(database, name)
	case t.View != nil:
		return nil, sqlerr.WrongObject.New(database, name, "BASE TABLE")
	}
	return t, r.Stmt.Tx.CheckVisibleToWrites(t)
}

func (m *mapping) readImage(rows *binlog.Rows, present binlog.Bitmap, to [][]value.Value) ([][]value.Value, error) {
	if present == nil {
		return nil, nil
	}
	row := make([]value.Value, len(m.target.table.Columns))
	return append(to, row), rows.ReadImage(m.TableMap, present, m.target.types, row)
}

// Apply makes changes, as one statement of the session's transaction.
func (r *Rows) Apply(changes []*Change) error {
	if len(changes) == 0 {
		return nil
	}
	vars := r.Stmt.Vars
	defer func(checks bool) { vars.ForeignKeyChecks = checks }(vars.ForeignKeyChecks)
	_, err := r.Stmt.Run(application{r.Stmt, changes})
	return err
}

type application struct {
	stmt    *session.Statement
	changes []*Change
}

// Run implements session.Work.
func (a application) Run(t txn.Txn) (value.Result, error) {
	for _, c := range a.changes {
		a.stmt.Vars.ForeignKeyChecks = !c.unchecked
		err := c.target.apply(t, c)
		if failure, ok := errors.AsType[*sqlerr.Error](err); ok && a.stmt.Context().Err() == nil {
			worded := *failure
			worded.Message = fmt.Sprintf("Could not execute %s event on table %s.%s; %s, Error_code: %d",
				c.kind, c.target.table.Database, c.target.table.Name, failure.Message, failure.Code)
			err = &worded
		}
		if err != nil {
			return value.Result{}, err
		}
	}
	return value.Result{}, nil
}

// ApplyEvent is Decode and then Apply.
func (r *Rows) ApplyEvent(e binlog.Event) error {
	if err := r.Stmt.BeginWrite(); err != nil {
		return err
	}
	change, err := r.Decode(e)
	if change == nil || err != nil {
		return err
	}
	return r.Apply([]*Change{change})
}
