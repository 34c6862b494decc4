// Package partition works out where the rows of a partitioned table lie: the fragment that a row
// belongs in, which is the one that MySQL would choose, and the fragments that a scan must read.
//
// The place of a row depends on its values alone, and never on the settings of a connection.
// A [Map] is immutable. A [Locator] and a [Pruner] each serve one goroutine.
//
// The package is internal to Percolite and makes no promise to other programs.
package partition

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/percolite/percolite/sql/bind"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var (
	errMaxValueNotLast = sqlerr.Define(1481, "HY000", "MAXVALUE can only be used in last partition definition")
	errNotIncreasing   = sqlerr.Define(1493, "HY000",
		"VALUES LESS THAN value must be strictly increasing for each partition")
	errValueTwice    = sqlerr.Define(1495, "HY000", "Multiple definition of same constant in list partitioning")
	errOutsideDomain = sqlerr.Define(1563, "HY000", "Partition constant is out of partition function domain")
	errValueType     = sqlerr.Define(1654, "HY000", "Partition column values of incorrect type")
	errNotInteger    = sqlerr.Define(1697, "HY000", "VALUES value for partition '%s' must have type INT")
)

// aboveAll is MAXVALUE in a key. No key part begins with it.
const aboveAll = 0xFF

var integerType = value.BigIntType(false)

// A Map is the compiled form of a table's partitioning.
type Map struct {
	by *level
	// sub is nil if there are no subpartitions.
	sub *level
}

// A level chooses among a table's partitions, or among the subpartitions of one.
type level struct {
	catalog.Scheme
	count int
	// columns are positions in a row, and types those of the columns.
	columns []int
	types   []*value.Type
	// function is nil if the columns are used as they are.
	function expr.Expr
	shape    shape
	// bounds are in order: for RANGE the end of each partition, and for LIST every value.
	bounds []bound
}

// A bound is a tuple of values as a key, which orders as the tuple does.
type bound struct {
	key       []byte
	partition int
}

// Of returns the map of a partitioned table, which is compiled once.
func Of(t *catalog.Table) (*Map, error) {
	m, err := t.Partitioning.Compiled(func() (any, error) { return Compile(t) })
	if err != nil {
		return nil, err
	}
	return m.(*Map), nil
}

// Compile makes a table's map, and refuses a partitioning that does not suit the table's columns.
func Compile(t *catalog.Table) (m *Map, err error) {
	p := t.Partitioning
	m = &Map{}
	if m.by, err = compileLevel(t, &p.By, len(p.Partitions), "PARTITION"); err != nil {
		return nil, err
	}
	if p.Sub != nil {
		if m.sub, err = compileLevel(t, p.Sub, p.Width(), "SUBPARTITION"); err != nil {
			return nil, err
		}
	}
	return m, m.by.compileBounds(p.Partitions)
}

func compileLevel(t *catalog.Table, scheme *catalog.Scheme, count int, clause string) (*level, error) {
	l := &level{Scheme: *scheme, count: count}
	for _, name := range scheme.Columns {
		position := t.FindColumn(name)
		if position < 0 {
			return nil, ErrNoSuchColumn.New()
		}
		l.columns = append(l.columns, position)
	}
	if scheme.Method == catalog.ByKey {
		slices.Sort(l.columns) // MySQL hashes them in the order of the table
	}
	for _, position := range l.columns {
		l.types = append(l.types, t.Columns[position].Type)
	}
	if scheme.Function != "" {
		tree, err := parse.Expression(scheme.Function)
		if err != nil {
			return nil, err
		}
		settings := expr.Settings{Collation: value.CollationDefault, DivPrecisionIncrement: 4}
		if l.function, err = bind.OverTable(t, tree, settings, "partition function"); err != nil {
			return nil, err
		}
		l.shape = shapeOf(l.function)
	}
	return l, l.checkTypes(clause)
}

func (l *level) compileBounds(partitions []catalog.Partition) error {
	for i, partition := range partitions {
		for _, tuple := range partition.Values {
			key, err := l.keyOfTuple(tuple, partition.Name)
			if err != nil {
				return err
			}
			l.bounds = append(l.bounds, bound{key, i})
		}
	}
	disorder := errNotIncreasing
	if l.Method == catalog.ByList {
		slices.SortFunc(l.bounds, func(a, b bound) int { return bytes.Compare(a.key, b.key) })
		disorder = errValueTwice
	}
	for i := 1; i < len(l.bounds); i++ {
		switch before := l.bounds[i-1].key; {
		case l.function != nil && before[0] == aboveAll:
			return errMaxValueNotLast.New()
		case bytes.Compare(before, l.bounds[i].key) >= 0:
			return disorder.New()
		}
	}
	return nil
}

func (l *level) keyOfTuple(tuple []catalog.PartitionValue, partition string) (key []byte, err error) {
	for i, given := range tuple {
		v, t := value.Null, integerType
		switch {
		case given.Kind == catalog.PartitionMaxValue:
			return append(key, aboveAll), nil
		case given.Kind == catalog.PartitionNull:
		case l.function != nil:
			v, err = l.resultOf(given, partition)
		default:
			t = l.types[i]
			v, err = columnValueOf(given, t)
		}
		if err != nil {
			return nil, err
		}
		key = value.AppendKey(key, v, t)
	}
	return key, nil
}

func integerOf(given catalog.PartitionValue) value.Value {
	if n, err := strconv.ParseInt(string(given.Text), 10, 64); err == nil {
		return value.Int(n)
	}
	n, _ := strconv.ParseUint(string(given.Text), 10, 64) // it was printed from one or the other
	return value.Uint(n)
}

// resultOf reads a value as one that the function might give.
func (l *level) resultOf(given catalog.PartitionValue, partition string) (value.Value, error) {
	if given.Kind != catalog.PartitionInteger {
		return value.Null, errNotInteger.New(partition)
	}
	v := integerOf(given)
	switch t := l.function.Type(); {
	case !t.Unsigned && t.Code != value.TypeBit:
		return value.Int(v.Int()), nil
	case v.Kind() == value.KindInt && v.Int() < 0:
		return value.Null, errOutsideDomain.New()
	}
	return v, nil
}

// columnValueOf reads a value as one that a column might hold.
func columnValueOf(given catalog.PartitionValue, column *value.Type) (value.Value, error) {
	if (given.Kind == catalog.PartitionInteger) != column.IsInteger() {
		return value.Null, errValueType.New()
	}
	v := value.Text(string(given.Text))
	switch given.Kind {
	case catalog.PartitionBytes:
		v = value.Bytes(v.Str())
	case catalog.PartitionInteger:
		v = integerOf(given)
	}
	trial := value.Context{Zone: time.UTC}
	trial.Strict = true
	v, err := trial.Store(v, value.TypeOf(v, value.CollationDefault), column, "", 1)
	if cmp.Or(err, trial.Escalated()) != nil {
		return value.Null, errValueType.New()
	}
	return v, nil
}

// CompareEnds compares the upper end of a RANGE partition with that of one in another map on the same columns.
func (m *Map) CompareEnds(partition int, other *Map, otherPartition int) int {
	return bytes.Compare(m.by.bounds[partition].key, other.by.bounds[otherPartition].key)
}

// IsOrderedBy reports whether each fragment's values in a column are all below those of the next.
func (m *Map) IsOrderedBy(column int) bool {
	l := m.by
	return m.sub == nil && l.Method == catalog.ByRange && len(l.columns) == 1 && l.columns[0] == column &&
		(l.function == nil || l.shape == rising)
}
