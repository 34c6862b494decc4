package value

import (
	"time"

	"github.com/percolite/percolite/sql/sqlerr"
)

// A Context is what conversions need to know of the statement that they serve,
// and where they report bad data.
type Context struct {
	sqlerr.Diagnostics
	Mode Mode
	Zone *time.Location
	// Now is when the statement began. It gives a TIME its date.
	Now time.Time
}
