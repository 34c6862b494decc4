package partition

import (
	"slices"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// maxColumnBytes is MySQL's limit on the columns of one scheme together.
const maxColumnBytes = 3072

// The errors that those who draft a definition raise too.
var (
	ErrNoSuchColumn = sqlerr.Define(1488, "HY000", "Field in list of fields for partition function not found in table")
	ErrNotAllowed   = sqlerr.Define(1564, "HY000", "This partition function is not allowed")
)

var (
	errResultType = sqlerr.Define(1491, "HY000", "The %s function returns the wrong type")
	errBlob       = sqlerr.Define(1502, "HY000", "A BLOB field is not allowed in partition function")
	errNotInKey   = sqlerr.Define(1503, "HY000",
		"A %s must include all columns in the table's partitioning function (prefixed columns are not considered).")
	errColumnType = sqlerr.Define(1659, "HY000", "Field '%s' is of a not allowed type for this type of partitioning")
	errTooLong    = sqlerr.Define(1660, "HY000", "The total length of the partitioning fields is too large")
)

func (l *level) checkTypes(clause string) error {
	size := 0
	for i, t := range l.types {
		switch {
		case t.IsLargeString() || t.Code == value.TypeJSON:
			return errBlob.New()
		case t.IsString():
			size += t.MaxBytes()
		case l.function == nil && l.HasValues() && !t.IsInteger() && (!t.IsTemporal() || t.Code == value.TypeTimestamp):
			return errColumnType.New(l.Columns[i])
		}
	}
	if l.function == nil {
		if size > maxColumnBytes {
			return errTooLong.New()
		}
		return nil
	}
	switch t := l.function.Type(); {
	case t.IsInteger() || t.Code == value.TypeYear || t.Code == value.TypeBit:
	case expr.IsTableColumn(l.function):
		return errColumnType.New(l.Columns[0])
	default:
		return errResultType.New(clause)
	}
	if slices.ContainsFunc(l.types, (*value.Type).IsString) {
		return ErrNotAllowed.New()
	}
	return nil
}

// CheckUniqueKeys requires that each unique index have all the columns that place a row.
// Rows that could clash then lie in the same fragment, whose own index finds them.
func CheckUniqueKeys(t *catalog.Table) error {
	for _, index := range t.DeclaredIndexes() {
		for position, column := range t.Columns {
			isWhole := func(part catalog.IndexPart) bool { return part.Column == position && part.Prefix == 0 }
			switch {
			case !index.Unique || !t.Partitioning.Reads(column.Name) || slices.ContainsFunc(index.Parts, isWhole):
			case index == t.EffectivePrimaryKey():
				return errNotInKey.New("PRIMARY KEY")
			default:
				return errNotInKey.New("UNIQUE INDEX")
			}
		}
	}
	return nil
}
