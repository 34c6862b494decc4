package keyrange

import (
	"bytes"
	"slices"

	"github.com/percolite/percolite/sql/expr"
)

// addAllBut adds the gaps between values.
func (c keyColumn) addAllBut(values []expr.Expr) error {
	var points []interval
	for _, e := range values {
		point, possible, err := c.compared(expr.OpEQ, e)
		if err != nil || point.null {
			return err
		}
		// A value that is cut to a prefix shares its key with others.
		if possible && c.part.Prefix == 0 {
			points = append(points, point)
		}
	}
	slices.SortFunc(points, func(a, b interval) int { return bytes.Compare(a.low, b.low) })
	rest := c.notNull()
	for _, point := range points {
		c.add(rest.intersect(interval{high: point.low}))
		rest.low = point.high
	}
	c.add(rest)
	return nil
}

func (c keyColumn) addOutside(low, high expr.Expr) error {
	if err := c.addEach([]expr.Expr{low}, expr.OpLT); err != nil {
		return err
	}
	return c.addEach([]expr.Expr{high}, expr.OpGT)
}

// pushConstant pushes a box of all keys if a condition holds.
func (b *Builder) pushConstant(condition expr.Expr) error {
	holds, err := expr.Holds(condition, b.env)
	if holds {
		b.boxes = append(b.boxes, make([]interval, len(b.filter.Parts))...)
	}
	return err
}
