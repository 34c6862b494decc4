package table

import (
	"fmt"
	"slices"
	"time"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/value"
)

// A KeyDescription is a key as people read it.
type KeyDescription struct {
	Table  *catalog.Table
	Index  *catalog.Index
	Values []string
}

// Describe explains a key, if it belongs to a table of the schema. Collation weights are shown in hex.
// Values has one element for each of the index's parts that the key holds in full.
func Describe(key []byte, schema *catalog.Schema) (KeyDescription, bool) {
	tableID, indexID, rest, ok := catalog.CutIndexPrefix(key)
	t := schema.TableByID(tableID)
	if !ok || t == nil {
		return KeyDescription{}, false
	}
	i := slices.IndexFunc(t.Indexes, func(index *catalog.Index) bool { return index.ID == indexID })
	if i < 0 {
		return KeyDescription{}, false
	}
	description := KeyDescription{Table: t, Index: t.Indexes[i]}
	for _, part := range description.Index.Parts {
		typ := t.Columns[part.Column].Type
		length, err := value.KeyLength(rest, typ, part.Descending)
		if err != nil {
			break
		}
		description.Values = append(description.Values, describePart(rest[:length], typ, part.Descending))
		rest = rest[length:]
	}
	return description, true
}

func describePart(part []byte, t *value.Type, inverted bool) string {
	if t.KeyIsReversible() {
		if v, err := value.DecodeKey(part, t, inverted, time.UTC); err == nil {
			return v.String()
		}
	}
	return fmt.Sprintf("0x%X", part)
}
