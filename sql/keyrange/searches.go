package keyrange

import (
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/multivalue"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/spatial"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/geometry"
	"github.com/percolite/percolite/sql/value/jsonb"
)

// addElements pushes the entries of a multi-valued index under which every row that passes a test is found.
func (c keyColumn) addElements(k *plan.KeyTest) error {
	v, err := k.Values[0].Eval(c.env)
	if err != nil || v.IsNull() {
		return err
	}
	elements := v.JSON().Elements()
	switch {
	case k.Op == plan.OpHasAll && len(elements) == 0:
		c.add(interval{})
	case k.Op == plan.OpHasAll:
		elements = elements[:1]
	case k.Op == plan.OpWithin:
		c.addElement(value.Null) // the empty array
	}
	c.addScalars(elements)
	return nil
}

func (c keyColumn) addScalars(elements []jsonb.Doc) {
	for _, element := range elements {
		if element.Type() == jsonb.Array {
			c.addScalars(element.Elements())
		} else if v, possible := multivalue.ValueOf(element, c.filter.Table.Columns[c.part.Column].Element); possible {
			c.addElement(v)
		}
	}
}

func (c keyColumn) addElement(v value.Value) {
	start := len(c.bytes)
	c.bytes = table.AppendElement(c.bytes, c.filter.Table, c.part, v)
	key := c.since(start)
	c.add(interval{low: key, high: c.after(key), point: true, null: v.IsNull()})
}

// addWindow pushes the cells of a spatial index under which every geometry near another is found.
func (c keyColumn) addWindow(window expr.Expr) error {
	v, err := window.Eval(c.env)
	if err != nil || v.IsNull() {
		return err
	}
	for _, cells := range spatial.Window(v.Str(), *c.typ.SRID, c.typ.Shape == geometry.Point) {
		c.add(interval{low: c.cellKey(cells.First), high: c.cellKey(cells.Last + 1)})
	}
	return nil
}

func (c keyColumn) cellKey(cell spatial.Cell) []byte {
	start := len(c.bytes)
	c.bytes = table.AppendCell(c.bytes, cell)
	return c.since(start)
}
