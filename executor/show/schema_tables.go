package show

import (
	"cmp"
	"strings"
	"time"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/tso"
)

// theCatalog is the one catalog that MySQL has.
const theCatalog = "def"

const ofTable = "TABLE_CATALOG:exact, TABLE_SCHEMA:exact, TABLE_NAME:exact, "

// schemaTables describe databases, tables and views.
var schemaTables = []systemTable{
	{informationSchema, "SCHEMATA", `CATALOG_NAME:exact, SCHEMA_NAME:exact, DEFAULT_CHARACTER_SET_NAME, DEFAULT_COLLATION_NAME,
		SQL_PATH, DEFAULT_ENCRYPTION`, fillSchemata},
	{informationSchema, "TABLES", ofTable + `TABLE_TYPE:exact, ENGINE, VERSION:int, ROW_FORMAT, TABLE_ROWS:uint, AVG_ROW_LENGTH:uint,
		DATA_LENGTH:uint, MAX_DATA_LENGTH:uint, INDEX_LENGTH:uint, DATA_FREE:uint, AUTO_INCREMENT:uint, CREATE_TIME:timestamp,
		UPDATE_TIME:datetime, CHECK_TIME:datetime, TABLE_COLLATION, CHECKSUM:int, CREATE_OPTIONS, TABLE_COMMENT`, eachTable(addTable)},
	{informationSchema, "COLUMNS", ofTable + `COLUMN_NAME, ORDINAL_POSITION:uint, COLUMN_DEFAULT:text, IS_NULLABLE, DATA_TYPE:text,
		CHARACTER_MAXIMUM_LENGTH:int, CHARACTER_OCTET_LENGTH:int, NUMERIC_PRECISION:uint, NUMERIC_SCALE:uint, DATETIME_PRECISION:uint,
		CHARACTER_SET_NAME, COLLATION_NAME, COLUMN_TYPE:text, COLUMN_KEY, EXTRA, PRIVILEGES, COLUMN_COMMENT:text,
		GENERATION_EXPRESSION:text, SRS_ID:uint`, eachTable(addColumns)},
	{informationSchema, "STATISTICS", ofTable + `NON_UNIQUE:int, INDEX_SCHEMA:exact, INDEX_NAME, SEQ_IN_INDEX:uint, COLUMN_NAME,
		COLLATION, CARDINALITY:int, SUB_PART:int, PACKED, NULLABLE, INDEX_TYPE, COMMENT, INDEX_COMMENT, IS_VISIBLE, EXPRESSION:text`,
		eachTable(addStatistics)},
	{informationSchema, "VIEWS", ofTable + `VIEW_DEFINITION:text, CHECK_OPTION, IS_UPDATABLE, DEFINER, SECURITY_TYPE,
		CHARACTER_SET_CLIENT, COLLATION_CONNECTION`, eachTable(addView)},
	{informationSchema, "PARTITIONS", ofTable + `PARTITION_NAME, SUBPARTITION_NAME, PARTITION_ORDINAL_POSITION:uint,
		SUBPARTITION_ORDINAL_POSITION:uint, PARTITION_METHOD, SUBPARTITION_METHOD, PARTITION_EXPRESSION, SUBPARTITION_EXPRESSION,
		PARTITION_DESCRIPTION, TABLE_ROWS:uint, AVG_ROW_LENGTH:uint, DATA_LENGTH:uint, MAX_DATA_LENGTH:uint, INDEX_LENGTH:uint,
		DATA_FREE:uint, CREATE_TIME:timestamp, UPDATE_TIME:datetime, CHECK_TIME:datetime, CHECKSUM:int, PARTITION_COMMENT,
		NODEGROUP, TABLESPACE_NAME`, eachTable(addPartition)},
}

func fillSchemata(l *listing) error {
	for _, db := range l.databases() {
		l.add(theCatalog, db.Name, db.Collation.Charset(), db.Collation.Name(), nil, "NO")
	}
	return nil
}

func tableType(t *catalog.Table) string {
	switch {
	case t.Database == informationSchema:
		return "SYSTEM VIEW"
	case t.View != nil:
		return "VIEW"
	}
	return "BASE TABLE"
}

func addTable(l *listing, t *catalog.Table) error {
	status, err := l.tableStatus(t)
	l.add(append([]any{theCatalog, t.Database, t.Name, tableType(t)}, status...)...)
	return err
}

// tableStatus returns the cells from ENGINE to TABLE_COMMENT.
func (l *listing) tableStatus(t *catalog.Table) ([]any, error) {
	if t.View != nil || t.System {
		return []any{10: l.createdAt(t), 16: choose(t.System, "", "VIEW")}, nil
	}
	size, err := l.sizeOf(t)
	if err != nil {
		return nil, err
	}
	next, err := l.nextID(t)
	return []any{
		"InnoDB", 10, "Dynamic", size.rows, size.data / max(size.rows, 1), size.data, 0, size.indexes, 0, when(next != 0, next),
		l.createdAt(t), nil, nil, t.Collation.Name(), nil, "", t.Comment,
	}, err
}

func (l *listing) createdAt(t *catalog.Table) time.Time {
	if t.BuiltAt == 0 {
		return l.session.Server.Started
	}
	return tso.Physical(t.BuiltAt)
}

// nextID is zero for a table without AUTO_INCREMENT.
func (l *listing) nextID(t *catalog.Table) (uint64, error) {
	if t.View != nil || t.AutoIncrementColumn() < 0 {
		return 0, nil
	}
	return l.session.Server.Catalog.AutoIncrement(t).Peek()
}

type tableSize struct{ rows, data, indexes uint64 }

func (l *listing) sizeOf(t *catalog.Table) (size tableSize, err error) {
	srv := l.session.Server
	size.rows = srv.Stats.RowCount(t)
	if size.data, err = srv.Store.ApproximateSize(catalog.IndexSpan(t.ID, t.Indexes[0].ID)); err != nil || len(t.Indexes) == 1 {
		return size, err
	}
	total, err := srv.Store.ApproximateSize(table.Span(t))
	size.indexes = max(total, size.data) - size.data
	return size, err
}

func addPartition(l *listing, t *catalog.Table) error {
	if t.View != nil || t.System {
		return nil
	}
	size, err := l.sizeOf(t)
	l.add([]any{theCatalog, t.Database, t.Name, 12: size.rows, size.data / max(size.rows, 1), size.data, 0, size.indexes, 0,
		l.createdAt(t), 22: "", ""}...)
	return err
}

// columnsOf returns a table's columns; those of a view have the types that its query gives them now.
func (l *listing) columnsOf(t *catalog.Table) ([]*catalog.Column, error) {
	var columns []*catalog.Column
	if t.View == nil {
		for _, c := range t.Columns {
			if c.Role == catalog.RoleUser {
				columns = append(columns, c)
			}
		}
		return columns, nil
	}
	query, err := l.describeView(t)
	if err != nil {
		return nil, err
	}
	for _, result := range query.Columns {
		column := &catalog.Column{Name: result.Name, Type: result.Type}
		if origin := l.session.Schema().Table(result.Origin.Database, result.Origin.Table); origin != nil && origin.View == nil {
			if i := origin.FindColumn(result.Origin.Column); i >= 0 {
				column.Default, column.Comment = origin.Columns[i].Default, origin.Columns[i].Comment
			}
		}
		columns = append(columns, column)
	}
	return columns, nil
}

func columnKey(t *catalog.Table, position int) string {
	if len(t.Indexes) == 0 {
		return ""
	}
	return t.ColumnKey(position)
}

func (l *listing) columnPrivileges(t *catalog.Table) string {
	held := l.session.Rights().On(t.Database, t.Name) & (account.Select | account.Insert | account.Update | account.References)
	return strings.ToLower(strings.Join(held.Names(), ","))
}

func addColumns(l *listing, t *catalog.Table) error {
	columns, err := l.columnsOf(t)
	if err != nil {
		l.session.Context.Warn(l.session.Explain(err))
	}
	for i, c := range columns {
		spelling := c.Type.SQL()
		dataType, _, _ := strings.Cut(strings.Replace(spelling, "(", " ", 1), " ")
		characters, octets := lengthsOf(c.Type)
		precision, scale := digitsOf(c.Type)
		charset, collation := charsetOf(c.Type)
		l.add(theCatalog, t.Database, t.Name, c.Name, i+1, c.DefaultText(l.session.Vars.Zone), yesNo(!c.Type.NotNull), dataType,
			characters, octets, precision, scale, when(c.Type.IsTemporal() && c.Type.Code != value.TypeDate, c.Type.Scale),
			charset, collation, spelling, columnKey(t, i), c.Extra(), l.columnPrivileges(t), c.Comment, catalog.EscapeExpression(c.Generated))
	}
	return nil
}

func charsetOf(t *value.Type) (charset, collation any) {
	if t.Collation == 0 || t.Collation == value.CollationBinary || t.Code == value.TypeJSON {
		return nil, nil
	}
	return t.Collation.Charset(), t.Collation.Name()
}

var largeStringBytes = map[value.Code]int64{
	value.TypeTinyText: 1<<8 - 1, value.TypeText: 1<<16 - 1, value.TypeMediumText: 1<<24 - 1, value.TypeLongText: 1<<32 - 1,
}

func lengthsOf(t *value.Type) (characters, octets any) {
	switch {
	case t.IsLargeString():
		return largeStringBytes[t.Code], largeStringBytes[t.Code]
	case t.IsString(), t.Code == value.TypeEnum, t.Code == value.TypeSet:
		return t.Length, t.Length * t.Collation.MaxCharBytes()
	}
	return nil, nil
}

var integerDigits = map[value.Code]int{
	value.TypeTinyInt: 3, value.TypeSmallInt: 5, value.TypeMediumInt: 7, value.TypeInt: 10, value.TypeBigInt: 19,
}

func digitsOf(t *value.Type) (precision, scale any) {
	switch {
	case t.Code == value.TypeBigInt && t.Unsigned:
		return 20, 0
	case t.IsInteger():
		return integerDigits[t.Code], 0
	case t.Code == value.TypeBit:
		return t.Length, nil
	case t.Code == value.TypeFloat && t.Scale == value.FreeScale:
		return 12, nil
	case t.Code == value.TypeDouble && t.Scale == value.FreeScale:
		return 22, nil
	case t.IsNumber():
		return t.Length, t.Scale
	}
	return nil, nil
}

func addStatistics(l *listing, t *catalog.Table) error {
	l.eachIndexPart(t, func(index *catalog.Index, cells []any) {
		l.add(append([]any{theCatalog, t.Database, t.Name, nonUnique(index), t.Database}, cells...)...)
	})
	return nil
}

func nonUnique(index *catalog.Index) value.Value { return value.Bool(!index.Unique) }

// eachIndexPart yields the cells from INDEX_NAME to EXPRESSION.
func (l *listing) eachIndexPart(t *catalog.Table, yield func(*catalog.Index, []any)) {
	if len(t.Indexes) == 0 {
		return
	}
	for _, index := range t.DeclaredIndexes() {
		for i, part := range index.Parts {
			c := t.Columns[part.Column]
			isExpression := c.Role == catalog.RoleIndexExpr
			yield(index, []any{
				index.Name, i + 1, when(!isExpression, c.Name), choose(part.Descending, "D", "A"), l.cardinality(t, index, i+1),
				when(part.Prefix != 0, part.Prefix), nil, choose(c.Type.NotNull, "", "YES"), "BTREE", "", index.Comment,
				yesNo(!index.Invisible), when(isExpression, catalog.EscapeExpression(c.Generated)),
			})
		}
	}
}

// cardinality estimates the distinct values of an index's first parts.
func (l *listing) cardinality(t *catalog.Table, _ *catalog.Index, _ int) uint64 {
	return l.session.Server.Stats.RowCount(t)
}

func addView(l *listing, t *catalog.Table) error {
	if v := t.View; v != nil {
		mayShow := l.session.Rights().RequireOn(t.Database, t.Name, account.Select|account.ShowView) == nil
		l.add(theCatalog, t.Database, t.Name, choose(mayShow, v.Definition, ""), cmp.Or(v.CheckOption, "NONE"), yesNo(l.isUpdatable(t)),
			v.DefinerUser+"@"+v.DefinerHost, choose(v.InvokerSecurity, "INVOKER", "DEFINER"), v.Collation.Charset(), v.Collation.Name())
	}
	return nil
}
