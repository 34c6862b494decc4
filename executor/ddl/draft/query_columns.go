package draft

import (
	"math"
	"slices"

	"github.com/percolite/percolite/sql/builtin"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/decimal"
)

// columnFor defines the column for one of a query's. That of a table keeps its type, default and comment.
func (b *Builder) columnFor(d *Draft, p *plan.Plan, position int) *Column {
	q := p.Statement.(*plan.Query)
	output := q.Columns[position]
	c := &Column{Column: catalog.Column{Name: output.Name}}
	source := p.BaseColumn(output)
	if source == nil {
		c.Type = b.computedType(q, q.Outputs[position])
	} else {
		c.Type, c.Comment = source.Type.WithNotNull(output.Type.NotNull), source.Comment
		c.OwnCollation = source.OwnCollation || c.Type.Collation != d.Collation
	}
	// To MySQL a column of a merged view is only a reference, which has no default.
	isPlain := source != nil && !output.Origin.Merged
	isDate := c.Type.IsTemporal() && c.Type.Code != value.TypeTime
	switch {
	case isPlain && !source.AutoIncrement:
		c.Default, c.OnUpdateNow = source.Default, source.OnUpdateNow
	case (isPlain || c.Type.NotNull) && (!isDate || !b.Strict()):
		c.Default = catalog.ZeroDefault(c.Type)
	}
	return c
}

// computedType is the type of the column that MySQL makes for one of a query's expressions.
func (b *Builder) computedType(q *plan.Query, e expr.Expr) *value.Type {
	t := storableType(e.Type())
	call, isCall := e.(*expr.Call)
	param, isParam := e.(*expr.Param)
	switch aggregate := aggregateIn(q.Root, e); {
	case plan.IsStoredCall(e):
	case isParam && !param.Marker && !param.Lifted:
		return typeForVariable(*e.Type())
	case isCall:
		fitFunction(t, call)
	case aggregate == nil:
	case aggregate.Name == "group_concat":
		t.Code, t.Length = value.TypeVarchar, int(min(b.stmt.Vars.Named("group_concat_max_len").Uint(), math.MaxInt32))
		return storableType(t)
	case (aggregate.Name == "min" || aggregate.Name == "max") && !expr.IsTableColumn(aggregate.Args[0]):
		fitExtreme(t, e.Type())
	}
	return t
}

// fitFunction adjusts the type of a function's result, which unlike a column is never of the narrowest kinds.
func fitFunction(t *value.Type, call *expr.Call) {
	const intWidth = len("-2147483648")
	switch {
	case expr.IsUserVariable(call) && t.IsInteger():
		*t = *value.BigIntType(t.Unsigned)
	case t.IsLargeString() && (call.Type().IsLargeString() || expr.IsUserVariable(call)):
		catalog.FitLargeString(t, catalog.MaxLargeStringBytes)
	case t.Code == value.TypeChar:
		t.Code = value.TypeVarchar
	case t.Code == value.TypeBigInt && t.Length <= intWidth:
		t.Code = value.TypeInt
	case call.Name == "ifnull":
	case t.Code == value.TypeBit && t.Length >= intWidth:
		t.Code, t.Length = value.TypeBigInt, value.BigIntType(true).Length
	case t.Code == value.TypeBit, t.IsInteger() && t.Code < value.TypeInt:
		t.Code = value.TypeInt
	}
}

// typeForVariable is computedType for a variable of a stored program, of whose type MySQL keeps the class and width.
func typeForVariable(t value.Type) *value.Type {
	switch {
	case t.Code == value.TypeBit && t.Length > 32:
		return value.BigIntType(true)
	case t.Code == value.TypeBit, t.Code == value.TypeYear:
		t.Code, t.Unsigned, t.Zerofill = value.TypeInt, true, false
	case t.IsInteger():
		t.Code = value.TypeBigInt
	case t.Code == value.TypeChar, t.Code == value.TypeTinyText, t.Members != nil:
		t.Code, t.Members = value.TypeVarchar, nil
	case t.IsLargeString():
		catalog.FitLargeString(&t, t.MaxBytes()*t.Collation.MaxCharBytes())
	}
	return storableType(&t)
}

// fitExtreme adjusts the type of the MIN or MAX of an expression of type of.
func fitExtreme(t, of *value.Type) {
	switch {
	case t.Code == value.TypeBit, of.IsInteger() && of.Code < value.TypeBigInt:
		*t = *value.BigIntType(t.Unsigned)
	case t.IsString() && of.Length <= maxComputedVarchar:
		t.Code, t.Length = value.TypeVarchar, of.Length
	case of.IsLargeString() && of.Code < value.TypeLongText && of.Length < of.MaxBytes():
		catalog.FitLargeString(t, of.Length*of.Collation.MaxCharBytes())
	}
}

// aggregateIn returns the aggregate beneath n whose result e reads, or nil.
func aggregateIn(n plan.Node, e expr.Expr) *builtin.Aggregate {
	// What is neither a call nor a column only stands for a value's passing through a derived table.
	if _, isCall := e.(*expr.Call); !isCall && len(e.Children()) == 1 {
		return aggregateIn(n, e.Children()[0])
	}
	column, isColumn := e.(*expr.Column)
	for isColumn && len(n.Inputs()) == 1 {
		switch n := n.(type) {
		case *plan.Project:
			if i := slices.Index(n.Slots, column.Slot); i >= 0 {
				return aggregateIn(n.Input, n.Exprs[i])
			}
		case *plan.Aggregate:
			if i := slices.Index(n.CallSlots, column.Slot); i >= 0 {
				return n.Calls[i]
			}
		}
		n = *n.Inputs()[0]
	}
	return nil
}

// storableType is the type of a column that is made to hold the values of an expression.
func storableType(of *value.Type) *value.Type {
	t := &value.Type{
		Code: of.Code, Unsigned: of.Unsigned, Zerofill: of.Zerofill, NotNull: of.NotNull,
		Length: of.Length, Scale: of.Scale, Members: of.Members, Shape: of.Shape,
	}
	if of.IsString() || of.Members != nil {
		t.Collation, t.Coercibility = of.Collation, value.CoercibilityColumn
	}
	switch {
	case t.Code == value.TypeNull:
		return value.VarcharType(0, value.CollationBinary)
	case t.Code == value.TypeBigInt && t.Length < len("4294967295"):
		t.Code, t.Length = value.TypeInt, max(t.Length, 2)
	case t.Code == value.TypeDecimal:
		scale := min(t.Scale, decimal.MaxScale)
		t.Length, t.Scale = min(t.Length-t.Scale+scale, decimal.MaxPrecision), scale
	case t.Code == value.TypeDouble && t.Scale < value.FreeScale:
		t.Length = min(max(t.Length, t.Scale), catalog.MaxDisplayWidth)
	case t.Code == value.TypeChar && t.Length > catalog.MaxCharLength && t.Length <= maxComputedVarchar:
		t.Code = value.TypeVarchar
	case t.IsString() && !t.IsLargeString() && t.Length > maxComputedVarchar:
		catalog.FitLargeString(t, max(t.MaxBytes(), catalog.MaxCharLength+1))
	case t.IsLargeString():
		t.Length = t.MaxBytes()
	}
	return t
}

// AddQueryColumns puts a query's columns after those that only the statement declares, and returns their positions.
func (b *Builder) AddQueryColumns(d *Draft, p *plan.Plan, q *plan.Query) (positions []int, err error) {
	if len(q.Columns) > maxColumns {
		return nil, sqlerr.TooManyColumns.New()
	}
	var selected []*Column
	for i, output := range q.Columns {
		c := b.columnFor(d, p, i)
		if declared := d.findColumn(output.Name); declared >= 0 {
			c = d.ColumnDrafts[declared]
			d.ColumnDrafts = slices.Delete(d.ColumnDrafts, declared, declared+1)
		}
		if c.IsGenerated() {
			return nil, sqlerr.ValueForGenerated.New(c.Name, d.Name)
		}
		selected = append(selected, c)
	}
	for i := range selected {
		positions = append(positions, len(d.ColumnDrafts)+i)
	}
	d.ColumnDrafts = append(d.ColumnDrafts, selected...)
	return positions, nil
}
