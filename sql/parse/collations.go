package parse

import (
	"github.com/pingcap/tidb/pkg/parser/charset"

	"github.com/percolite/percolite/sql/value/collate"
)

// The grammar checks collations against a list, per process, that is older than MySQL 8.4's.
func init() {
	for _, c := range collate.All() {
		if _, err := charset.GetCollationByName(c.Name()); err != nil {
			charset.AddCollation(&charset.Collation{ID: int(c), CharsetName: c.Charset(), Name: c.Name()})
		}
	}
}
