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

	PrimaryKey, UniqueKey, MultipleKey, PartOfKey bool
	AutoIncrement, NoDefault, OnUpdateNow         bool
}
