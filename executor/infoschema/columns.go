package infoschema

import (
	"strings"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/format"
	"github.com/percolite/percolite/sql/value"
)

// ColumnsOf returns a table's columns; those of a view have the types that its query gives them now.
func (l *Lister) ColumnsOf(t *catalog.Table) ([]*catalog.Column, error) {
	var columns []*catalog.Column
	if t.View == nil {
		for _, c := range t.Columns {
			if c.Role == catalog.RoleUser {
				columns = append(columns, c)
			}
		}
		return columns, nil
	}
	query, err := l.DescribeView(t)
	if err != nil {
		return nil, err
	}
	for i, result := range query.Columns {
		columns = append(columns, l.viewColumn(t.Columns[i].Name, result))
	}
	return columns, nil
}

// viewColumn describes a column of a view. One that shows a table's column has its default and comment.
func (l *Lister) viewColumn(name string, result value.ResultColumn) *catalog.Column {
	c, base := &catalog.Column{Name: name, Type: result.Type}, result.Origin.Base
	if t := l.Stmt.Tables.Schema().Table(base.Database, base.Table); t != nil && t.FindColumn(base.Column) >= 0 {
		shown := t.Columns[t.FindColumn(base.Column)]
		c.Type, c.Comment = shown.Type.WithNotNull(result.Type.NotNull), shown.Comment
		if !shown.AutoIncrement {
			c.Default, c.OnUpdateNow = shown.Default, shown.OnUpdateNow
			return c
		}
	} else if c.Type.Code == value.TypeInt && result.Origin.Computed {
		c.Type = value.BigIntType(c.Type.Unsigned).WithNotNull(c.Type.NotNull)
	}
	if c.Type.NotNull {
		c.Default = catalog.ZeroDefault(c.Type)
	}
	return c
}

// ColumnPrivileges spells what the account may do with a column. If that is nothing, it is not to be listed.
func (l *Lister) ColumnPrivileges(t *catalog.Table, c *catalog.Column) string {
	rights := l.Stmt.Access.Rights()
	if t.Temporary {
		rights = account.Administrator()
	}
	return strings.ToLower(strings.Join(rights.OnColumn(t.Database, t.Name, c.Name).Names(), ","))
}

// listedColumns is columnsOf for a listing of many tables, in which a broken view is only a warning.
func (l *Lister) listedColumns(t *catalog.Table) []*catalog.Column {
	if l.Stmt.Access.Rights().OnColumns(t.Database, t.Name) == 0 {
		return nil
	}
	columns, err := l.ColumnsOf(t)
	if err != nil {
		l.Stmt.Warn(l.Stmt.ClientError(err))
	}
	return columns
}

func addColumns(l *Lister, t *catalog.Table) error {
	for i, c := range l.listedColumns(t) {
		privileges := l.ColumnPrivileges(t, c)
		if privileges == "" {
			continue
		}
		spelling := c.Type.SQL()
		dataType, _, _ := strings.Cut(strings.Replace(spelling, "(", " ", 1), " ")
		characters, octets := lengthsOf(c.Type)
		precision, scale := digitsOf(c.Type)
		charset, collation := CharsetOf(c.Type)
		l.Add(theCatalog, t.Database, t.Name, c.Name, i+1, format.DefaultText(c, l.Stmt.Vars.Zone), YesNo(!c.Type.NotNull),
			dataType,
			characters, octets, precision, scale,
			when(c.Type.IsTemporal() && c.Type.Code != value.TypeDate, c.Type.Scale),
			charset, collation, spelling, format.ColumnKey(t, i), format.Extra(c), privileges, c.Comment,
			format.EscapeExpression(c.Generated), sridOf(c.Type))
	}
	return nil
}

// CharsetOf returns the character set and collation of a type, or nil for both.
func CharsetOf(t *value.Type) (charset, collation any) {
	if t.Collation == 0 || t.Collation == value.CollationBinary || t.Code == value.TypeJSON {
		return nil, nil
	}
	return t.Collation.Charset(), t.Collation.Name()
}

var largeStringBytes = map[value.Code]int64{
	value.TypeTinyText: 1<<8 - 1, value.TypeText: 1<<16 - 1, value.TypeMediumText: 1<<24 - 1,
	value.TypeLongText: 1<<32 - 1,
}

func lengthsOf(t *value.Type) (characters, octets any) {
	switch {
	case t.IsGeometry():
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
