package bind

import (
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

// A relation is a FROM clause, or a part of one.
type relation struct {
	node    plan.Node
	sources []*source
	// fields are what * and a bare name can mean: of the columns that USING pairs, only one.
	fields []*field
	// scans are the tables whose rows a Lock above node can lock.
	scans []*plan.Scan
	// hasOuterJoin keeps a view from being updatable.
	hasOuterJoin bool
}

// A source is one name in a FROM clause.
type source struct {
	database, alias string
	fields          []field
	// table is the table or view. Its entry in Plan.Uses is at position use.
	table *catalog.Table
	use   int
	// uses is the number of entries, from use on, that a view and its expansion made.
	uses int
	// scan is set for a table.
	scan *plan.Scan
	// merged is the query of a view or derived table, if each of its rows is one row of its FROM clause.
	merged *block
	// rolledUp is set for a query WITH ROLLUP, whose columns are no longer those of its tables.
	rolledUp bool
	// recursive marks the mention of a common table expression within itself.
	recursive bool
	// within is the outermost view through which the statement reaches this source.
	within *catalog.Table
}

// A field is a column of a source.
type field struct {
	name      string
	slot      int
	typ       *value.Type
	invisible bool
	source    *source
	// shows is the column that a column of a view or derived table repeats, if it computes nothing.
	shows *field
	// computed is set for an expression of a merged view or derived table.
	computed bool
}

// relationOf is the relation of one source.
func relationOf(node plan.Node, src *source) *relation {
	r := &relation{node: node, sources: []*source{src}, fields: make([]*field, len(src.fields))}
	for i := range src.fields {
		r.fields[i] = &src.fields[i]
	}
	return r
}

// addColumnsOf gives src the columns of t that users can name, column i in slot base+i.
func (src *source) addColumnsOf(t *catalog.Table, base int) {
	src.fields = make([]field, 0, len(t.Columns))
	for i, c := range t.Columns {
		if c.Role == catalog.RoleUser {
			src.fields = append(src.fields,
				field{name: c.Name, slot: base + i, typ: c.Type, invisible: c.Invisible, source: src})
		}
	}
}

// answersTo reports whether a qualifier, whose database may be empty, names src.
func (src *source) answersTo(database, alias string) bool {
	if src.table != nil && src.table.System {
		return strings.EqualFold(src.alias, alias) && (database == "" || strings.EqualFold(src.database, database))
	}
	return src.alias == alias && (database == "" || src.database == database || src.database == "")
}

// answersTo reports whether a name could mean f.
func (f *field) answersTo(name *ast.ColumnName) bool {
	return strings.EqualFold(f.name, name.Name.O) &&
		(name.Table.O == "" || f.source.answersTo(name.Schema.O, name.Table.O))
}

// find returns the column that a name means, or nil, and whether it could mean another.
func (r *relation) find(name *ast.ColumnName) (found *field, ambiguous bool) {
	consider := func(f *field) {
		if strings.EqualFold(f.name, name.Name.O) {
			found, ambiguous = f, found != nil
		}
	}
	if name.Table.O == "" {
		for _, f := range r.fields {
			consider(f)
		}
		return found, ambiguous
	}
	for _, src := range r.sources {
		if src.answersTo(name.Schema.O, name.Table.O) {
			for i := range src.fields {
				consider(&src.fields[i])
			}
		}
	}
	return found, ambiguous
}

// findOne is find that refuses an ambiguous name. place is the clause, for the error.
func (r *relation) findOne(name *ast.ColumnName, place string) *field {
	f, ambiguous := r.find(name)
	if ambiguous {
		throw(errAmbiguous.New(spelling(name), place))
	}
	if f == nil && name.Name.L == "_rowid" {
		return r.rowID(name)
	}
	return f
}

// rowID returns the column that _rowid stands for: a table's clustered key, if that is one integer.
func (r *relation) rowID(name *ast.ColumnName) *field {
	for _, src := range r.sources {
		named := len(r.sources) == 1 && name.Table.O == "" || src.answersTo(name.Schema.O, name.Table.O)
		if !named || src.scan == nil || src.table.System || len(src.table.Indexes[0].Parts) != 1 {
			continue
		}
		for i := range src.fields {
			if f := &src.fields[i]; f.position() == src.table.Indexes[0].Parts[0].Column && f.typ.IsInteger() {
				return f
			}
		}
	}
	return nil
}

// spelling is a column's name as it was written, without quotes.
func spelling(name *ast.ColumnName) string { return dotted(name.Schema.O, name.Table.O, name.Name.O) }

// dotted joins the parts of a name from the first that is not empty.
func dotted(parts ...string) string {
	for len(parts) > 1 && parts[0] == "" {
		parts = parts[1:]
	}
	return strings.Join(parts, ".")
}

// fullName names f in errors about grouping.
func (f *field) fullName() string { return dotted(f.source.database, f.source.alias, f.name) }

// quotedName names f within a printed expression.
func (f *field) quotedName() string {
	switch src := f.source; {
	case src.alias == "":
		return "`" + f.name + "`"
	case src.database == "":
		return "`" + src.alias + "`.`" + f.name + "`"
	default:
		return "`" + src.database + "`.`" + src.alias + "`.`" + f.name + "`"
	}
}

// stored returns the column of a table that f is, or shows through merged queries. It is nil if there is none.
func (f *field) stored() *field {
	for f != nil && f.source.scan == nil {
		if f.source.merged == nil {
			return nil
		}
		f = f.shows
	}
	return f
}

// shown is like stored, but also sees through the queries that are not merged.
func (f *field) shown() *field {
	for f != nil && f.source.scan == nil {
		if f.source.rolledUp {
			return nil
		}
		f = f.shows
	}
	return f
}

// position is the place of a table's column in its rows.
func (f *field) position() int { return f.slot - f.source.scan.Base }

// definition is the definition of a table's column.
func (f *field) definition() *catalog.Column { return f.source.table.Columns[f.position()] }

// origin describes, for clients, a result column that shows f.
func (f *field) origin() value.Origin {
	src := f.source
	if src.alias == "" {
		return value.Origin{}
	}
	o := value.Origin{Database: src.database, TableAlias: src.alias, Column: f.name, Merged: src.merged != nil}
	if src.table != nil {
		o.Table = src.table.Name
	}
	o.Computed = f.computed || src.rolledUp
	if shown := f.shown(); shown != nil {
		o.Base = value.BaseColumn{Database: shown.source.database, Table: shown.source.table.Name, Column: shown.name}
	}
	stored := f.stored()
	if stored == nil {
		return o
	}
	t, c := stored.source.table, stored.definition()
	if src.table == nil {
		o.Database, o.Table = t.Database, t.Name
	}
	o.AutoIncrement, o.OnUpdateNow = c.AutoIncrement, c.OnUpdateNow
	o.NoDefault = c.Type.NotNull && c.Default == nil && !c.AutoIncrement && c.Generated == ""
	describeKeys(&o, t, stored.position())
	return o
}

func describeKeys(o *value.Origin, t *catalog.Table, column int) {
	for _, index := range t.Indexes {
		for i, part := range index.Parts {
			if part.Column != column {
				continue
			}
			o.PartOfKey = true
			switch {
			case index.Primary:
				o.PrimaryKey = true
			case index.Unique && len(index.Parts) == 1:
				o.UniqueKey = true
			case i == 0:
				o.MultipleKey = true
			}
		}
	}
}
