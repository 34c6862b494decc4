package catalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/value"
)

// A Database is a namespace of tables and views.
type Database struct {
	Name      string
	Collation value.Collation
	ReadOnly  bool `json:",omitempty"`
}

// A Table defines a table or a view. Once published it is immutable: DDL makes a
// new one, so two pointers are equal exactly when the definition is unchanged.
type Table struct {
	// ID prefixes the table's keys. TRUNCATE and a rebuild give it a new one.
	ID             uint64
	Database, Name string
	// Columns are in the order of a row, hidden ones last.
	Columns []*Column
	// Indexes begin with the clustered one, which holds the rows: the primary key, a unique key that
	// can stand for it, or else one on a hidden row id. Views and system tables have none.
	Indexes     []*Index
	ForeignKeys []*ForeignKey `json:",omitempty"`
	Checks      []*Check      `json:",omitempty"`
	Collation   value.Collation
	Comment     string `json:",omitempty"`
	// Engine is the one that the definition named, or empty for InnoDB. All tables are stored alike,
	// but only InnoDB's have foreign keys, and only MyISAM's can number rows by group.
	Engine string `json:",omitempty"`
	// Options are those that change nothing but SHOW CREATE TABLE, such as "ROW_FORMAT=DYNAMIC".
	Options []string `json:",omitempty"`
	// NextColumnID is above the id of every column that the table has or had.
	NextColumnID uint32
	// Partitioning is nil if the table's own range holds its rows.
	Partitioning *Partitioning `json:",omitempty"`
	// BuiltAt is a timestamp: snapshots before it do not see the table's rows.
	BuiltAt uint64

	// Triggers are in the order in which they run. The slice is shared by the table's later definitions.
	Triggers []*Program `json:",omitempty"`

	View      *View `json:",omitempty"`
	Temporary bool  `json:"-"`
	// ChangeLog, unless zero, is the id of an index-like range in which writers note
	// the key of each row that they change, while DDL reads the table without a lock.
	ChangeLog uint32 `json:",omitempty"`
	// System marks a table whose rows the server computes on each read.
	System bool `json:"-"`
	// partOf is set in a [Table.Fragment].
	partOf *Table
}

// EngineMyISAM is one of the values of [Table.Engine].
const EngineMyISAM = "MyISAM"

// EngineName is the engine as SHOW gives it.
func (t *Table) EngineName() string { return cmp.Or(t.Engine, "InnoDB") }

// Option returns the setting of one of Options, or "".
func (t *Table) Option(name string) string {
	for _, option := range t.Options {
		if setting, found := strings.CutPrefix(option, name+"="); found {
			return setting
		}
	}
	return ""
}

// A Column defines one column. Expressions are SQL text that names other columns.
type Column struct {
	// ID addresses the column in stored rows, and is never reused.
	ID   uint32
	Name string
	Type *value.Type
	Role ColumnRole `json:",omitempty"`
	// Invisible keeps the column out of * and of INSERT without a column list.
	Invisible bool `json:",omitempty"`
	// OwnCollation is set if the definition named a character set or collation.
	OwnCollation bool `json:",omitempty"`

	// Default is nil if there is none: then a nullable column gets NULL.
	Default *Default `json:",omitempty"`
	// NoDefault is left by DROP DEFAULT: a row must then give even a nullable column its value.
	NoDefault     bool `json:",omitempty"`
	AutoIncrement bool `json:",omitempty"`
	OnUpdateNow   bool `json:",omitempty"`
	// Generated is the expression of a generated column. Its value is kept in
	// the row whether or not it was declared STORED.
	Generated string `json:",omitempty"`
	Stored    bool   `json:",omitempty"`
	// Element is set for the hidden column of a multi-valued index, which holds Generated as an array of that type.
	Element *value.Type `json:",omitempty"`
	// Fill is the stored form of the value in rows written before the column was added; nil for NULL.
	Fill      []byte
	Comment   string     `json:",omitempty"`
	Histogram *Histogram `json:",omitempty"`
}

// A ColumnRole tells users' columns from the hidden ones.
type ColumnRole uint8

// The roles.
const (
	RoleUser      ColumnRole = iota
	RoleRowID                // the BIGINT that clusters a table with no primary key
	RoleIndexExpr            // a generated column that an expression index is on
)

// A Default is a column's DEFAULT: exactly one of its fields is set.
type Default struct {
	// Null is an explicit DEFAULT NULL.
	Null bool `json:",omitempty"`
	// Constant is the value in stored form; see [value.DecodeStored].
	Constant []byte
	// Now is CURRENT_TIMESTAMP, at the column's scale.
	Now        bool   `json:",omitempty"`
	Expression string `json:",omitempty"`
}

// An Index defines the clustered index or a secondary one.
type Index struct {
	ID     uint32
	Name   string
	Kind   IndexKind `json:",omitempty"`
	Parts  []IndexPart
	Unique bool `json:",omitempty"`
	// Primary marks a declared PRIMARY KEY.
	Primary   bool   `json:",omitempty"`
	Invisible bool   `json:",omitempty"`
	Comment   string `json:",omitempty"`
	// Using is the index type, if the definition named one.
	Using string `json:",omitempty"`
	// Implicit marks an index made for a foreign key, which gives way to any other that can serve it.
	Implicit bool `json:",omitempty"`
	// Text is set for a full-text index.
	Text *TextOptions `json:",omitempty"`
	// BuiltAt is a timestamp: snapshots before it must not read the index.
	BuiltAt uint64
}

// An IndexPart is one column of an index.
type IndexPart struct {
	// Column is a position in Table.Columns.
	Column int
	// Prefix, unless zero, is how many characters of a string are indexed.
	Prefix     int  `json:",omitempty"`
	Descending bool `json:",omitempty"`
}

// A ForeignKey names its parent, which need not exist, rather than pointing at it.
type ForeignKey struct {
	Name string
	// Columns are positions in the child's Table.Columns.
	Columns                     []int
	ParentDatabase, ParentTable string
	ParentColumns               []string
	OnDelete, OnUpdate          ReferentialAction
}

// A ReferentialAction is what becomes of children when their parent changes.
type ReferentialAction uint8

// The actions. All but Cascade and SetNull refuse the change.
const (
	NoAction ReferentialAction = iota
	Restrict
	Cascade
	SetNull
	SetDefault
)

func (a ReferentialAction) String() string {
	return [...]string{"NO ACTION", "RESTRICT", "CASCADE", "SET NULL", "SET DEFAULT"}[a]
}

// A Check is a CHECK constraint.
type Check struct {
	Name       string
	Expression string
	Enforced   bool
}

// A View is a stored query. Its Table's Columns give the names of its columns.
type View struct {
	// Query has its stars expanded, and is bound with DefaultDatabase selected.
	Query           string
	DefaultDatabase string
	// Definition is the query as SHOW CREATE VIEW prints it.
	Definition               string
	Algorithm                string
	DefinerUser, DefinerHost string
	InvokerSecurity          bool
	// NamesColumns is set if the definition listed the view's columns.
	NamesColumns bool `json:",omitempty"`
	// Updatable says that a table could be written through the view when it was made.
	Updatable bool
	// CheckOption is empty, LOCAL or CASCADED.
	CheckOption string
	// Collation is collation_connection when the view was made.
	Collation value.Collation
}

// FindColumn returns the position of a user's column, ignoring case, or -1.
func (t *Table) FindColumn(name string) int {
	return slices.IndexFunc(t.Columns, func(c *Column) bool {
		return c.Role == RoleUser && strings.EqualFold(c.Name, name)
	})
}

// AutoIncrementColumn returns the position of the AUTO_INCREMENT column, or -1.
func (t *Table) AutoIncrementColumn() int {
	return slices.IndexFunc(t.Columns, func(c *Column) bool { return c.AutoIncrement })
}

// EffectivePrimaryKey returns the index that MySQL treats as the primary key, or
// nil: failing a declared one, the first unique index on whole NOT NULL columns.
func (t *Table) EffectivePrimaryKey() *Index {
	for _, index := range t.Indexes {
		if index.Primary || index.Unique && !slices.ContainsFunc(index.Parts, func(part IndexPart) bool {
			column := t.Columns[part.Column]
			return part.Prefix != 0 || !column.Type.NotNull || column.Role != RoleUser || column.IsVirtual()
		}) {
			return index
		}
	}
	return nil
}

// IsVirtual reports whether the column is generated and was not declared STORED.
func (c *Column) IsVirtual() bool { return c.Generated != "" && !c.Stored }

// DeclaredIndexes lists the indexes that users see, in the order that MySQL
// shows them: all but one on the hidden row id.
func (t *Table) DeclaredIndexes() []*Index {
	return slices.DeleteFunc(slices.Clone(t.Indexes), func(index *Index) bool {
		return t.Columns[index.Parts[0].Column].Role == RoleRowID
	})
}

// IndexOn returns an index, unique if possible, that begins with these whole columns in order, or nil.
func (t *Table) IndexOn(columns []int) *Index {
	var found *Index
	for _, index := range t.Indexes {
		switch {
		case !index.beginsWith(columns):
		case index.Unique && len(index.Parts) == len(columns):
			return index
		case found == nil:
			found = index
		}
	}
	return found
}

// Has reports whether the column at a position is a part of the index.
func (index *Index) Has(position int) bool {
	return slices.ContainsFunc(index.Parts, func(part IndexPart) bool { return part.Column == position })
}

// IsIndexed reports whether the column at a position is a part of any index.
func (t *Table) IsIndexed(position int) bool {
	return slices.ContainsFunc(t.Indexes, func(index *Index) bool { return index.Has(position) })
}

// HasRowID reports whether the table is clustered on a hidden row id.
func (t *Table) HasRowID() bool { return t.Columns[t.Indexes[0].Parts[0].Column].Role == RoleRowID }

// GroupedAutoIncrement returns the index in which the AUTO_INCREMENT column follows others, if it begins none.
// MyISAM then numbers each group of rows with the same earlier parts by itself. Otherwise it returns nil.
func (t *Table) GroupedAutoIncrement() *Index {
	position := t.AutoIncrementColumn()
	if t.Engine != EngineMyISAM || position < 0 || t.IndexOn([]int{position}) != nil {
		return nil
	}
	for _, index := range t.Indexes {
		if index.Kind == OrderedIndex && index.Has(position) {
			return index
		}
	}
	return nil
}

// beginsWith reports whether the index's first parts are these whole columns in order.
func (index *Index) beginsWith(columns []int) bool {
	return index.Kind == OrderedIndex && len(index.Parts) >= len(columns) &&
		slices.EqualFunc(index.Parts[:len(columns)], columns, func(part IndexPart, column int) bool {
			return part.Column == column && part.Prefix == 0
		})
}

// ParentPositions returns where in parent the key's columns are, or nil if one is missing.
func (key *ForeignKey) ParentPositions(parent *Table) []int {
	positions := make([]int, len(key.ParentColumns))
	for i, name := range key.ParentColumns {
		positions[i] = parent.FindColumn(name)
		if positions[i] < 0 {
			return nil
		}
	}
	return positions
}

// ParentIndex returns the index of parent that the key refers to, or nil.
func (key *ForeignKey) ParentIndex(parent *Table) *Index {
	if positions := key.ParentPositions(parent); positions != nil {
		return parent.IndexOn(positions)
	}
	return nil
}

// Clone returns an unpublished copy whose columns, indexes and constraints may be changed in place.
// Types, defaults and the view are shared.
func (t *Table) Clone() *Table {
	clone := *t
	clone.Columns, clone.Indexes = cloneEach(t.Columns), cloneEach(t.Indexes)
	clone.ForeignKeys, clone.Checks = cloneEach(t.ForeignKeys), cloneEach(t.Checks)
	clone.Options, clone.Partitioning = slices.Clone(t.Options), t.Partitioning.Clone()
	for _, index := range clone.Indexes {
		index.Parts = slices.Clone(index.Parts)
	}
	for _, key := range clone.ForeignKeys {
		key.Columns, key.ParentColumns = slices.Clone(key.Columns), slices.Clone(key.ParentColumns)
	}
	return &clone
}

func cloneEach[T any](items []*T) []*T {
	clones := slices.Clone(items)
	for i, item := range items {
		clones[i] = new(*item)
	}
	return clones
}
