package bind

import (
	"slices"

	"github.com/percolite/percolite/sql/plan"
)

// noteUse records, for the privileges on columns, what the statement does with a column of a table or a view.
func (b *binder) noteUse(f *field, actions plan.Actions) {
	src := f.source
	if src.table == nil {
		return
	}
	use := &b.plan.Uses[src.use]
	if use.Columns == nil {
		use.Columns = make([]plan.Actions, len(src.table.Columns))
	}
	if src.scan != nil {
		use.Columns[f.position()] |= actions
	} else {
		use.Columns[slices.IndexFunc(src.fields, func(other field) bool { return other.slot == f.slot })] |= actions
	}
}

// noteWrite is noteUse for a column that is written, and for those that it shows through views.
func (b *binder) noteWrite(f *field, actions plan.Actions) *field {
	for at := f; at != nil; at = at.shows {
		b.noteUse(at, actions)
	}
	return f
}

// noteAllColumns records that the statement means f without naming it.
func (b *binder) noteAllColumns(f *field, actions plan.Actions) {
	if f.source.table != nil {
		b.plan.Uses[f.source.use].AllColumns |= actions
	}
}
