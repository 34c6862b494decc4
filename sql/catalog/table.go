package catalog

import "github.com/percolite/percolite/sql/value"

// A Database is a namespace of tables and views.
type Database struct {
	Name      string
	Collation value.Collation
}

// A Table defines a table or a view. Once published it is immutable: DDL makes a
// new one, so two pointers are equal exactly when the definition is unchanged.
type Table struct {
	// ID prefixes the table's keys. TRUNCATE and a rebuild give it a new one.
	ID             uint64
	Database, Name string
	// Columns are in the order of a row, hidden ones last.
	Columns []*Column
	// Indexes begin with the clustered one, which holds the rows. A table with
	// no primary key is clustered on a hidden row id. Views and system tables have none.
	Indexes     []*Index
	ForeignKeys []*ForeignKey `json:",omitempty"`
	Checks      []*Check      `json:",omitempty"`
	Collation   value.Collation
	Comment     string `json:",omitempty"`
	// BuiltAt is a timestamp: snapshots before it do not see the table's rows.
	BuiltAt uint64

	View      *View `json:",omitempty"`
	Temporary bool  `json:"-"`
	// System marks a table whose rows the server computes on each read.
	System bool `json:"-"`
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

	// Default is nil if there is none: then a nullable column gets NULL.
	Default       *Default `json:",omitempty"`
	AutoIncrement bool     `json:",omitempty"`
	OnUpdateNow   bool     `json:",omitempty"`
	// Generated is the expression of a generated column. Its value is kept in
	// the row whether or not it was declared STORED.
	Generated string `json:",omitempty"`
	Stored    bool   `json:",omitempty"`
	// Fill is the stored form of the value in rows written before the column was added; nil for NULL.
	Fill    []byte
	Comment string `json:",omitempty"`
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
	Parts  []IndexPart
	Unique bool `json:",omitempty"`
	// Primary marks a declared PRIMARY KEY.
	Primary   bool   `json:",omitempty"`
	Invisible bool   `json:",omitempty"`
	Comment   string `json:",omitempty"`
	// Building marks an index that writes maintain but reads may not use yet.
	Building bool `json:",omitempty"`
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
	// CheckOption is empty, LOCAL or CASCADED.
	CheckOption string
	// Collation is collation_connection when the view was made.
	Collation value.Collation
}
