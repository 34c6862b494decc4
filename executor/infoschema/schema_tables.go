package infoschema

import (
	"cmp"
	"strings"
	"time"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/format"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/jsonb"
	"github.com/percolite/percolite/tso"
)

// theCatalog is the one catalog that MySQL has.
const theCatalog = "def"

const (
	ofTable      = "TABLE_CATALOG:exact!, TABLE_SCHEMA:exact!, TABLE_NAME:exact!, "
	ofAttributes = "ENGINE_ATTRIBUTE:json, SECONDARY_ENGINE_ATTRIBUTE:json"
	TableTypes   = "BASE TABLE|VIEW|SYSTEM VIEW!"
	RowFormats   = "Fixed|Dynamic|Compressed|Redundant|Compact|Paged"
	ColumnKeys   = "|PRI|UNI|MUL!"
)

// schemaTables describe databases and tables.
var schemaTables = []systemTable{
	{InformationSchema, "SCHEMATA", `CATALOG_NAME:exact!, SCHEMA_NAME:exact!, DEFAULT_CHARACTER_SET_NAME:64!,
		DEFAULT_COLLATION_NAME:64!, SQL_PATH:null, DEFAULT_ENCRYPTION:NO|YES!`, fillSchemata},
	{InformationSchema, "SCHEMATA_EXTENSIONS", "CATALOG_NAME:exact!, SCHEMA_NAME:exact!, OPTIONS",
		func(l *Lister) error {
			for _, db := range l.Databases() {
				l.Add(theCatalog, db.Name, Choose(db.ReadOnly, "READ ONLY=1", ""))
			}
			return nil
		}},
	{InformationSchema, "TABLES", ofTable + "TABLE_TYPE:" + TableTypes +
		", ENGINE:64, VERSION:int32, ROW_FORMAT:" + RowFormats + `,
		TABLE_ROWS:uint, AVG_ROW_LENGTH:uint, DATA_LENGTH:uint, MAX_DATA_LENGTH:uint, INDEX_LENGTH:uint, DATA_FREE:uint,
		AUTO_INCREMENT:uint, CREATE_TIME:timestamp!, UPDATE_TIME:datetime, CHECK_TIME:datetime, TABLE_COLLATION:64,
		CHECKSUM:int, CREATE_OPTIONS, TABLE_COMMENT:2048`, eachTable(addTable)},
	{InformationSchema, "TABLES_EXTENSIONS", ofTable + ofAttributes, eachTable(func(l *Lister, t *catalog.Table) error {
		var attribute jsonb.Doc
		if setting := t.Option("SECONDARY_ENGINE_ATTRIBUTE"); setting != "" {
			attribute, _ = jsonb.Parse(parse.UnquoteString(setting)) // it was checked when it was set
		}
		l.Add(theCatalog, t.Database, t.Name, nil, value.JSON(attribute))
		return nil
	})},
	{InformationSchema, "COLUMN_STATISTICS", "SCHEMA_NAME:exact!, TABLE_NAME:exact!, COLUMN_NAME:64!, HISTOGRAM:json!",
		eachTable(addHistograms)},
	{InformationSchema, "COLUMNS", ofTable + `COLUMN_NAME:64, ORDINAL_POSITION:uint32!, COLUMN_DEFAULT:text,
		IS_NULLABLE:3!, DATA_TYPE:text, CHARACTER_MAXIMUM_LENGTH:int, CHARACTER_OCTET_LENGTH:int,
		NUMERIC_PRECISION:uint, NUMERIC_SCALE:uint, DATETIME_PRECISION:uint32, CHARACTER_SET_NAME:64, COLLATION_NAME:64,
		COLUMN_TYPE:text!, COLUMN_KEY:` + ColumnKeys + `, EXTRA, PRIVILEGES:154,
		COLUMN_COMMENT:text!, GENERATION_EXPRESSION:text!, SRS_ID:uint32`, eachTable(addColumns)},
	{InformationSchema, "COLUMNS_EXTENSIONS", ofTable + "COLUMN_NAME:64, " + ofAttributes,
		eachTable(func(l *Lister, t *catalog.Table) error {
			for _, c := range l.listedColumns(t) {
				if l.ColumnPrivileges(t, c) == "" {
					continue
				}
				l.Add(theCatalog, t.Database, t.Name, c.Name)
			}
			return nil
		})},
	{InformationSchema, "STATISTICS", ofTable + `NON_UNIQUE:int32!, INDEX_SCHEMA:exact!, INDEX_NAME:64,
		SEQ_IN_INDEX:uint32!, COLUMN_NAME:64, COLLATION:1, CARDINALITY:int, SUB_PART:int, PACKED:null, NULLABLE:3!,
		INDEX_TYPE:exact!, COMMENT:8!, INDEX_COMMENT:2048!, IS_VISIBLE:3!, EXPRESSION:text`, eachTable(addStatistics)},
	{InformationSchema, "PARTITIONS", ofTable + `PARTITION_NAME:64, SUBPARTITION_NAME:64,
		PARTITION_ORDINAL_POSITION:uint32, SUBPARTITION_ORDINAL_POSITION:uint32, PARTITION_METHOD:13,
		SUBPARTITION_METHOD:13, PARTITION_EXPRESSION, SUBPARTITION_EXPRESSION, PARTITION_DESCRIPTION:text,
		TABLE_ROWS:uint, AVG_ROW_LENGTH:uint, DATA_LENGTH:uint, MAX_DATA_LENGTH:uint, INDEX_LENGTH:uint, DATA_FREE:uint,
		CREATE_TIME:timestamp!, UPDATE_TIME:datetime, CHECK_TIME:datetime, CHECKSUM:int, PARTITION_COMMENT:text!,
		NODEGROUP, TABLESPACE_NAME`, eachTable(addPartition)},
}

func fillSchemata(l *Lister) error {
	for _, db := range l.Databases() {
		l.Add(theCatalog, db.Name, db.Collation.Charset(), db.Collation.Name(), nil, "NO")
	}
	return nil
}

// TableType is the TABLE_TYPE of a table or view.
func TableType(t *catalog.Table) string {
	switch {
	case t.Database == InformationSchema:
		return "SYSTEM VIEW"
	case t.View != nil:
		return "VIEW"
	}
	return "BASE TABLE"
}

func addTable(l *Lister, t *catalog.Table) error {
	status, err := l.TableStatus(t)
	l.Add(append([]any{theCatalog, t.Database, t.Name, TableType(t)}, status...)...)
	return err
}

// TableStatus returns the cells from ENGINE to TABLE_COMMENT.
func (l *Lister) TableStatus(t *catalog.Table) ([]any, error) {
	switch {
	case t.View != nil:
		return []any{10: l.createdAt(t), 16: "VIEW"}, nil
	case t.System:
		return []any{nil, 10, nil, 0, 0, 0, 0, 0, 0, nil, l.createdAt(t), 15: "", ""}, nil
	}
	size, err := l.sizeOf(t)
	if err != nil {
		return nil, err
	}
	var next uint64
	if l.reads("AUTO_INCREMENT") {
		next, err = l.NextID(t)
	}
	rowFormat, options := rowFormatOf(t), format.CreateOptions(t)
	return []any{
		t.EngineName(), 10, rowFormat, size.rows, size.averageRow(), size.data, 0, size.indexes, 0, when(next != 0, next),
		l.createdAt(t), nil, nil, t.Collation.Name(), nil, options, t.Comment,
	}, err
}

// rowFormatOf returns ROW_FORMAT.
func rowFormatOf(t *catalog.Table) string {
	setting := cmp.Or(t.Option("ROW_FORMAT"), "DYNAMIC")
	return setting[:1] + strings.ToLower(setting[1:])
}

func (l *Lister) createdAt(t *catalog.Table) time.Time {
	if t.BuiltAt == 0 {
		return l.System.Sources.Started
	}
	return tso.Physical(t.BuiltAt)
}

// NextID is zero for a table without AUTO_INCREMENT.
func (l *Lister) NextID(t *catalog.Table) (uint64, error) {
	if t.View != nil || t.AutoIncrementColumn() < 0 {
		return 0, nil
	}
	return l.Stmt.Tables.AutoIncrement(t).Peek()
}

type tableSize struct{ rows, data, indexes uint64 }

// pageSize is the least that an index is said to take, as in InnoDB. The store
// does not count rows that are only in memory.
const pageSize = 16 << 10

func (l *Lister) sizeOf(t *catalog.Table) (size tableSize, err error) {
	if l.reads("TABLE_ROWS", "AVG_ROW_LENGTH") {
		size.rows = l.System.Sources.Stats.RowCount(t)
	}
	for _, fragment := range t.Fragments() {
		part, err := l.bytesOf(fragment)
		if err != nil {
			return size, err
		}
		size.data, size.indexes = size.data+part.data, size.indexes+part.indexes
	}
	return size, nil
}

// bytesOf is the size of a fragment, without its rows.
func (l *Lister) bytesOf(t *catalog.Table) (size tableSize, err error) {
	srv := l.System.Sources
	if !l.reads("AVG_ROW_LENGTH", "DATA_LENGTH", "INDEX_LENGTH") && (t == t.Whole() || !l.reads("TABLE_ROWS")) {
		return size, nil
	}
	for i, index := range t.Indexes {
		bytes, err := srv.Store.ApproximateSize(catalog.IndexSpan(t.ID, index.ID))
		if err != nil {
			return size, err
		}
		if i == 0 {
			size.data = max(bytes, pageSize)
		} else {
			size.indexes += max(bytes, pageSize)
		}
	}
	for _, column := range t.Columns {
		if table.MayLieApart(column) {
			bytes, err := srv.Store.ApproximateSize(table.LargeSpan(t, column))
			if err != nil {
				return size, err
			}
			size.data += bytes
		}
	}
	return size, nil
}

func (s tableSize) averageRow() uint64 {
	if s.rows == 0 {
		return 0
	}
	return s.data / s.rows
}

func addPartition(l *Lister, t *catalog.Table) error {
	if t.Partitioning != nil {
		return addFragments(l, t)
	}
	if t.View != nil || t.System {
		l.Add([]any{theCatalog, t.Database, t.Name, 18: l.createdAt(t), 22: "", ""}...)
		return nil
	}
	size, err := l.sizeOf(t)
	l.Add([]any{theCatalog, t.Database, t.Name, 12: size.rows, size.averageRow(), size.data, 0, size.indexes, 0,
		l.createdAt(t), 22: "", ""}...)
	return err
}
