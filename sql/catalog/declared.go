// Package catalog keeps the schema: immutable snapshots in memory, and their
// definitions in the store, where they change only by transaction.
//
// The package is internal to Percolite and makes no promise to other programs.
package catalog

import (
	"context"

	"github.com/percolite/percolite/txn"
)

// Signatures that are settled but not yet implemented. Each moves to its own file with its body.

// The first byte of a key says whose it is.
const (
	KeyspaceAccounts   = 'a'
	KeyspaceGlobals    = 'g'
	KeyspaceSchema     = 'm'
	KeyspaceStatistics = 's'
	KeyspaceTables     = 't'
)

// A Catalog publishes the newest schema. It is safe for concurrent use.
type Catalog struct{}

// Open loads the schema, making the database test in a new store, and drops what unfinished DDL left behind.
func Open(ctx context.Context, store txn.Store) (*Catalog, error) { panic("declared") }

// Close gives back unused auto-increment values.
func (c *Catalog) Close() error { panic("declared") }

// Schema returns the newest schema. It takes no lock.
func (c *Catalog) Schema() *Schema { panic("declared") }

// Load reads the schema as t's snapshot sees it.
func Load(t txn.Txn) (*Schema, error) { panic("declared") }

// AutoIncrement returns the counter of t's AUTO_INCREMENT column.
func (c *Catalog) AutoIncrement(t *Table) *Counter { panic("declared") }

// RowIDs returns the counter of t's hidden row id.
func (c *Catalog) RowIDs(t *Table) *Counter { panic("declared") }

// A Counter hands out values that never repeat, even after a crash. It is safe for concurrent use.
type Counter struct{}

// Take reserves n values of the series offset, offset+step, ... and returns the first.
func (c *Counter) Take(n, step, offset uint64) (first uint64, err error) { panic("declared") }

// Observe makes later values larger than used.
func (c *Counter) Observe(used uint64) error { panic("declared") }

// Peek returns the next value.
func (c *Counter) Peek() (uint64, error) { panic("declared") }

// A Schema is an immutable set of databases and tables. Names are case-sensitive.
type Schema struct{}

// Database returns the database, or nil.
func (s *Schema) Database(name string) *Database { panic("declared") }

// Databases lists the databases by name.
func (s *Schema) Databases() []*Database { panic("declared") }

// Table returns the table or view, or nil.
func (s *Schema) Table(database, name string) *Table { panic("declared") }

// TableByID returns the table, or nil.
func (s *Schema) TableByID(id uint64) *Table { panic("declared") }

// Tables lists a database's tables and views by name.
func (s *Schema) Tables(database string) []*Table { panic("declared") }

// A Reference is a foreign key with the table that it belongs to.
type Reference struct {
	Child *Table
	Key   *ForeignKey
}

// References lists the foreign keys that name the table as their parent.
func (s *Schema) References(database, name string) []Reference { panic("declared") }

// FindColumn returns the position of a user's column, ignoring case, or -1.
func (t *Table) FindColumn(name string) int { panic("declared") }

// FindIndex returns the index, ignoring case, or nil.
func (t *Table) FindIndex(name string) *Index { panic("declared") }

// IndexOn returns an index, unique if possible, that begins with these whole columns in order, or nil.
func (t *Table) IndexOn(columns []int) *Index { panic("declared") }
