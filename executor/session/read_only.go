package session

import "github.com/percolite/percolite/sql/sqlerr"

var errReadOnlyDatabase = sqlerr.Define(3989, "HY000", "Schema '%s' is in read only mode.")

// CheckWritable refuses a change within a database that is READ ONLY. It must follow
// the lock on the database or on the table, since ALTER DATABASE waits for both.
func (t Tables) CheckWritable(database string) error {
	if db := t.Schema().Database(database); db != nil && db.ReadOnly {
		return errReadOnlyDatabase.New(database)
	}
	return nil
}
