package partition

import (
	"bytes"
	"context"
	"math"
	"math/bits"
	"slices"
	"sort"
	"time"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// The errors about the place of a row.
var (
	ErrNoPartition = sqlerr.Define(1526, "HY000", "Table has no partition for value %s")
	ErrMisplaced   = sqlerr.Define(1863, "HY000", "Found a row in wrong partition %s")
)

// nowhere is the place of a value that no partition takes.
const nowhere = -1

// A Locator finds the fragments that rows belong in.
type Locator struct {
	m       *Map
	context value.Context
	env     expr.Env
	key     []byte
	// result is what the function last gave.
	result value.Value
}

// NewLocator returns a locator for a partitioned table.
func NewLocator(t *catalog.Table) (*Locator, error) {
	m, err := Of(t)
	if err != nil {
		return nil, err
	}
	l := &Locator{m: m}
	l.context.Mode = value.ModeAllowInvalidDates | value.ModeErrorForDivisionByZero
	l.env.Context, l.env.Cancel = &l.context, context.Background()
	return l, nil
}

// Locate returns the position of a row's fragment. zone is that of the row's TIMESTAMP values.
func (l *Locator) Locate(row []value.Value, zone *time.Location) (int, error) {
	l.begin(zone)
	partition, err := l.place(l.m.by, row)
	switch {
	case err != nil:
		return 0, err
	case partition == nowhere && l.m.by.function == nil:
		return 0, ErrNoPartition.New("from column_list")
	case partition == nowhere && l.result.IsNull():
		return 0, ErrNoPartition.New("NULL")
	case partition == nowhere:
		return 0, ErrNoPartition.New(l.result.String())
	case l.m.sub == nil:
		return partition, nil
	}
	subpartition, err := l.place(l.m.sub, row)
	return partition*l.m.sub.count + subpartition, err
}

// DividedByZero reports whether the last row got its place from the NULL of such a division.
func (l *Locator) DividedByZero() bool {
	return slices.ContainsFunc(l.context.Conditions(), func(c sqlerr.Condition) bool {
		return sqlerr.DivisionByZero.Matches(c.Err)
	})
}

// begin forgets the warnings of earlier rows.
func (l *Locator) begin(zone *time.Location) {
	l.context.Reset()
	l.context.Zone = zone
}

// place returns the choice of one level.
func (l *Locator) place(at *level, row []value.Value) (_ int, err error) {
	if at.Method == catalog.ByKey {
		return at.spread(int64(l.keyHash(at, row))), nil
	}
	l.key = l.key[:0]
	if at.function == nil {
		for i, column := range at.columns {
			l.key = value.AppendKey(l.key, row[column], at.types[i])
		}
		return at.find(l.key), nil
	}
	l.env.Slots = row
	l.result, err = at.function.Eval(&l.env)
	switch {
	case err != nil:
		return nowhere, err
	case at.HasValues():
		l.key = value.AppendKey(l.key, l.result, integerType)
		return at.find(l.key), nil
	case l.result.IsNull():
		return at.spread(math.MinInt64), nil
	}
	return at.spread(l.result.Int()), nil
}

// above returns the position of the first bound above key.
func (l *level) above(key []byte) int {
	return sort.Search(len(l.bounds), func(i int) bool { return bytes.Compare(l.bounds[i].key, key) > 0 })
}

// find returns the RANGE or LIST partition that takes a key.
func (l *level) find(key []byte) int {
	i := l.above(key)
	switch {
	case l.Method == catalog.ByRange && i < len(l.bounds):
		return i
	case l.Method == catalog.ByList && i > 0 && bytes.Equal(l.bounds[i-1].key, key):
		return l.bounds[i-1].partition
	}
	return nowhere
}

// spread returns the HASH or KEY partition that takes a number.
func (l *level) spread(n int64) int {
	if !l.Linear {
		remainder := int(n % int64(l.count))
		return max(remainder, -remainder)
	}
	mask := 1<<bits.Len(uint(l.count-1)) - 1
	if int(n)&mask >= l.count {
		mask >>= 1
	}
	return int(n) & mask
}
