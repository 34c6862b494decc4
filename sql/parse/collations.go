package parse

import (
	"github.com/pingcap/tidb/pkg/parser/charset"

	"github.com/percolite/percolite/sql/value/collate"
)

// The grammar checks character sets and collations against lists, per process, that are shorter than MySQL 8.4's.
func init() {
	for _, c := range collate.All() {
		if _, err := charset.GetCharsetInfo(c.Charset()); err != nil {
			usual, _ := collate.LookupCharset(c.Charset())
			charset.AddCharset(&charset.Charset{
				Name: c.Charset(), DefaultCollation: usual.Name(), Collations: map[string]*charset.Collation{},
			})
		}
		if _, err := charset.GetCollationByName(c.Name()); err != nil {
			charset.AddCollation(&charset.Collation{ID: int(c), CharsetName: c.Charset(), Name: c.Name()})
		}
	}
}
