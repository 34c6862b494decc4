package show

import (
	"slices"

	"github.com/percolite/percolite/sql/catalog"
)

// withHiddenColumns returns a table as SHOW EXTENDED COLUMNS describes it: with its row id and indexed expressions.
func withHiddenColumns(t *catalog.Table) *catalog.Table {
	shown := t.Clone()
	for _, c := range shown.Columns {
		if c.Role != catalog.RoleUser {
			c.Role, c.Invisible = catalog.RoleUser, false
		}
	}
	return shown
}

// withHiddenParts returns a table as SHOW EXTENDED INDEX describes it: with all the columns that each index holds.
func withHiddenParts(t *catalog.Table) *catalog.Table {
	shown := t.Clone()
	for i, index := range shown.Indexes {
		held := t.Indexes[0].Parts
		if i == 0 {
			held = nil
			for position, c := range t.Columns {
				if !c.IsVirtual() && c.Role == catalog.RoleUser {
					held = append(held, catalog.IndexPart{Column: position})
				}
			}
		}
		index.Parts = append(index.Parts,
			slices.DeleteFunc(slices.Clone(held), func(part catalog.IndexPart) bool { return index.Has(part.Column) })...)
	}
	if len(t.Indexes) > 0 && t.HasRowID() {
		shown.Indexes[0].Name, shown.Columns[t.Indexes[0].Parts[0].Column].Role = "PRIMARY", catalog.RoleUser
	}
	return shown
}
