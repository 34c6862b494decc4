package infoschema

import (
	"strconv"
	"strings"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/value"
)

// CollationSystemBin is that of names which differ by letter case.
const CollationSystemBin value.Collation = 83 // utf8mb3_bin

// columnTypes are the types that a list of columns can name. Without one, a column is a short string that ignores case.
var columnTypes = map[string]*value.Type{
	"":      value.VarcharType(256, value.CollationSystem),
	"exact": value.VarcharType(64, CollationSystemBin),
	"text": {
		Code: value.TypeLongText, Length: 1<<32 - 1, Collation: value.CollationUTF8Bin,
		Coercibility: value.CoercibilityColumn,
	},
	"fulltext": {
		Code: value.TypeLongText, Length: 1<<32 - 1, Collation: value.CollationDefault,
		Coercibility: value.CoercibilityColumn,
	},
	"null":       {Code: value.TypeNull},
	"bytes":      value.VarcharType(0, value.CollationBinary),
	"blob":       {Code: value.TypeLongText, Length: 1<<32 - 1, Collation: value.CollationBinary},
	"int":        value.BigIntType(false),
	"uint":       value.BigIntType(true),
	"int32":      {Code: value.TypeInt, Length: 11},
	"uint32":     {Code: value.TypeInt, Length: 10, Unsigned: true},
	"double":     value.DoubleType(),
	"datetime":   {Code: value.TypeDateTime, Length: 19},
	"timestamp":  {Code: value.TypeTimestamp, Length: 19},
	"hundredths": {Code: value.TypeTimestamp, Length: 22, Scale: 2},
	"instant":    {Code: value.TypeTimestamp, Length: 26, Scale: 6},
	"json":       {Code: value.TypeJSON},
}

// DefineTable reads a list of columns such as "NAME:exact!, ROWS:uint, KIND:BASE TABLE|VIEW, COMMENT:2048".
// A type is one of columnTypes, the members of an ENUM, or the length of a VARCHAR. A final ! is NOT NULL.
func DefineTable(database, name, columns string) *catalog.Table {
	t := &catalog.Table{Database: database, Name: name, Collation: value.CollationSystem, System: true}
	for column := range strings.SplitSeq(columns, ",") {
		column, notNull := strings.CutSuffix(strings.TrimSpace(column), "!")
		columnName, typeName, _ := strings.Cut(column, ":")
		t.Columns = append(t.Columns,
			&catalog.Column{
				ID: uint32(len(t.Columns) + 1), Name: columnName, Type: typeNamed(typeName).WithNotNull(notNull),
			})
	}
	return t
}

func typeNamed(name string) *value.Type {
	if t := columnTypes[name]; t != nil {
		return t
	}
	if length, err := strconv.Atoi(name); err == nil {
		return value.VarcharType(length, value.CollationSystem)
	}
	t := &value.Type{
		Code: value.TypeEnum, Members: strings.Split(name, "|"), Collation: CollationSystemBin,
		Coercibility: value.CoercibilityColumn,
	}
	for _, member := range t.Members {
		t.Length = max(t.Length, len(member))
	}
	return t
}
