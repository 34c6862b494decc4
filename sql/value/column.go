package value

// A ResultColumn describes one column of a result set.
type ResultColumn struct {
	Name string
	Type *Type
	// Origin is zero for a computed column.
	Origin Origin
}

// An Origin is the table column that a result column shows.
type Origin struct {
	Database, Table, TableAlias, Column string
	// Base is the column beneath any views and derived tables. It is zero if one of them computes the value.
	Base BaseColumn
	// Merged is set for a column of a view or derived table that is not materialized.
	Merged bool
	// Computed is set if such a column is an expression, or if it is a key of a ROLLUP.
	Computed bool

	PrimaryKey, UniqueKey, MultipleKey, PartOfKey bool
	AutoIncrement, NoDefault, OnUpdateNow         bool
}

// A BaseColumn names a column of a table that is not a view.
type BaseColumn struct{ Database, Table, Column string }
