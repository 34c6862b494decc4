package table

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/decimal"
)

// people has a key that gives one column back and loses the other, and a column with an id out of order.
func people() *catalog.Table {
	text := value.VarcharType(100_000, value.CollationDefault)
	return &catalog.Table{
		ID: 300,
		Columns: []*catalog.Column{
			{ID: 0, Name: "team", Type: value.BigIntType(false)},
			{ID: 5, Name: "score", Type: value.DecimalType(40, 2)},
			{ID: 1, Name: "name", Type: text},
			{ID: 3, Name: "note", Type: text},
		},
		Indexes: []*catalog.Index{
			{ID: 1, Primary: true, Unique: true, Parts: []catalog.IndexPart{{Column: 0}, {Column: 2}}},
			{ID: 2, Unique: true, Parts: []catalog.IndexPart{{Column: 1, Descending: true}}},
			{ID: 3, Parts: []catalog.IndexPart{{Column: 3, Prefix: 1}}},
			{ID: 4, Unique: true, Parts: []catalog.IndexPart{{Column: 3}, {Column: 1}}},
		},
	}
}

func number(text string) value.Value {
	d, _ := decimal.Parse(text)
	return value.Decimal(d)
}

func encode(t *catalog.Table, index *catalog.Index, row []value.Value) (key, val []byte) {
	rowKey := AppendRowKey(nil, t, row)
	if index == t.Indexes[0] {
		return rowKey, AppendRowValue(nil, t, row)
	}
	key, _ = AppendIndexKey(nil, t, index, row, rowKey)
	return key, AppendIndexValue(nil, t, index, row, rowKey)
}

func covered(t *catalog.Table, index *catalog.Index) (columns []int) {
	for position := range t.Columns {
		if Covers(t, index, position) {
			columns = append(columns, position)
		}
	}
	return columns
}

func TestFormatsArePinned(t *testing.T) {
	table := people()
	full := []value.Value{value.Int(7), number("1.50"), value.Text("A"), value.Text("hi")}
	sparse := []value.Value{value.Int(7), value.Null, value.Text("A"), value.Text("")}
	var got strings.Builder
	for _, row := range [][]value.Value{full, sparse} {
		for _, index := range table.Indexes {
			key, val := encode(table, index, row)
			fmt.Fprintf(&got, "\n%x -> %x", key, val)
		}
	}
	const want = `
74f2012c011701620002 -> 41686902012c0001010303060600
74f2012c02fc7ee1 -> 0b17016200020241
74f2012c03017000021701620002 -> 0a0241
74f2012c04017072000203811e -> 0b17016200020368690241
74f2012c011701620002 -> 41000101010101200604
74f2012c02ff1701620002 -> 0a0241
74f2012c030100021701620002 -> 0a0241
74f2012c04010002001701620002 -> 0a010241`
	if got.String() != want {
		t.Errorf("the formats on disk have changed:%s\nwant%s", &got, want)
	}
}

func randomRow(rng *rand.Rand) []value.Value {
	text := func() value.Value {
		length := []int{0, 1, 3, 100, 600, 40_000}[rng.IntN(6)]
		return value.Text(strings.Repeat([]string{"a", "É", "\x00"}[rng.IntN(3)], length))
	}
	score := number(strings.Repeat("9", 1+rng.IntN(38)) + ".25")
	row := []value.Value{value.Int(int64(rng.Uint64()) >> rng.IntN(64)), score, text(), text()}
	for _, nullable := range []int{1, 3} {
		if rng.IntN(4) == 0 {
			row[nullable] = value.Null
		}
	}
	return row
}

func TestEntriesGiveBackWhatTheyCover(t *testing.T) {
	table, rng := people(), rand.New(rand.NewPCG(1, 2))
	for range 300 {
		row := randomRow(rng)
		for _, index := range table.Indexes {
			columns := slices.DeleteFunc(covered(table, index), func(int) bool { return rng.IntN(3) == 0 })
			key, val := encode(table, index, row)
			if index != table.Indexes[0] {
				if rowKey, err := AppendRowKeyOfEntry(nil, table, key, val); err != nil ||
					!bytes.Equal(rowKey, AppendRowKey(nil, table, row)) {
					t.Fatalf("index %d points to %.40x, %v", index.ID, rowKey, err)
				}
			}
			got := make([]value.Value, len(row))
			if err := NewDecoder(table, index, columns).Decode(key, val, time.UTC, got); err != nil {
				t.Fatal(err)
			}
			clear(key)
			clear(val)
			for position, v := range row {
				if !slices.Contains(columns, position) {
					v = value.Null
				}
				if got[position].String() != v.String() {
					t.Fatalf("index %d, column %d: got %.20q, want %.20q", index.ID, position, got[position], v)
				}
			}
		}
	}
}

func TestOldRowsReadAddedColumnsAsTheirFill(t *testing.T) {
	before, after := people(), people()
	text := after.Columns[3].Type
	after.Columns[3] = &catalog.Column{ID: 6, Type: text, Fill: []byte("first")}
	after.Columns = append(after.Columns, &catalog.Column{ID: 7, Type: text, Fill: []byte{}},
		&catalog.Column{ID: 300, Type: text})
	for _, c := range []struct {
		writer *catalog.Table
		row    []value.Value
		want   string
	}{
		{before, []value.Value{value.Int(1), value.Null, value.Text("a"), value.Text("dropped")}, "[1 NULL a first  NULL]"},
		{
			after, []value.Value{
				value.Int(1), value.Null, value.Text("a"), value.Null, value.Null, value.Text("z"),
			}, "[1 NULL a NULL NULL z]",
		},
	} {
		key, val := encode(c.writer, c.writer.Indexes[0], c.row)
		got := make([]value.Value, len(after.Columns))
		err := NewDecoder(after, after.Indexes[0], covered(after, after.Indexes[0])).Decode(key, val, time.UTC, got)
		if err != nil || fmt.Sprint(got) != c.want {
			t.Errorf("got %v, %v; want %s", got, err, c.want)
		}
	}
}

func TestScanningAllocatesLessThanOncePerRow(t *testing.T) {
	table := people()
	row := []value.Value{value.Int(7), number("1.50"), value.Text("Ada"), value.Text("a short note")}
	key, val := encode(table, table.Indexes[0], row)
	decoder := NewDecoder(table, table.Indexes[0], covered(table, table.Indexes[0]))
	allocations := testing.AllocsPerRun(1000, func() {
		val = AppendRowValue(val[:0], table, row)
		if err := decoder.Decode(key, val, time.UTC, row); err != nil {
			t.Fatal(err)
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations per row", allocations)
	}
}

func TestOnlyLentValuesAreOverwritten(t *testing.T) {
	table := people()
	decoder := NewRowDecoder(table).Lend([]int{3})
	decode := func(name, note string) []value.Value {
		stored := []value.Value{value.Int(7), value.Null, value.Text(name), value.Text(note)}
		key, val := encode(table, table.Indexes[0], stored)
		row := make([]value.Value, len(table.Columns))
		if err := decoder.Decode(key, val, time.UTC, row); err != nil {
			t.Fatal(err)
		}
		clear(val)
		return row
	}
	first, second := decode("Ada", "first"), decode("Bea", "later")
	if got := fmt.Sprint(first[2], first[3], second[2], second[3]); got != "Ada later Bea later" {
		t.Errorf("the rows have %s", got)
	}
}

// FuzzDecode requires that any bytes either fail to decode or give a row that can be stored again.
func FuzzDecode(f *testing.F) {
	table := people()
	for i, index := range table.Indexes {
		key, val := encode(table, index, []value.Value{value.Int(7), number("1.50"), value.Text("A"), value.Null})
		for cut := range val {
			f.Add(uint8(i), key, val[cut:])
			f.Add(uint8(i), key[:min(cut, len(key))], val[:cut])
		}
	}
	f.Fuzz(func(t *testing.T, number uint8, key, val []byte) {
		index := table.Indexes[int(number)%len(table.Indexes)]
		if rowKey, err := AppendRowKeyOfEntry(nil, table, key, val); err == nil &&
			!bytes.HasPrefix(rowKey, Span(table).Start) {
			t.Errorf("the entry points outside its table, to %x", rowKey)
		}
		row := make([]value.Value, len(table.Columns))
		if NewDecoder(table, index, covered(table, index)).Decode(key, val, time.UTC, row) != nil {
			return
		}
		if !new(rowValue).open(AppendRowValue(nil, table, row)) {
			t.Errorf("%v does not encode", row)
		}
	})
}
