package binlog

import (
	"bytes"
	"os"
	"testing"

	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/geometry"
	"github.com/percolite/percolite/sql/value/jsonb"
)

// typeOf returns a type that holds the values of c.
func typeOf(c Column) *value.Type {
	switch c.field {
	case fieldGeometry:
		return value.GeometryType(geometry.Any)
	case fieldDecimal:
		return value.DecimalType(c.size, c.scale)
	case fieldEnum, fieldSet:
		code := map[byte]value.Code{fieldEnum: value.TypeEnum, fieldSet: value.TypeSet}[c.field]
		return &value.Type{Code: code, Members: []string{"a", "b", "c"}, Collation: value.CollationBinary}
	}
	for code := value.TypeTinyInt; code <= value.TypeJSON; code++ {
		t := &value.Type{Code: code, Length: c.size, Scale: c.scale, Collation: value.CollationBinary}
		if ColumnOf(t) == c {
			return t
		}
	}
	return value.VarcharType(c.size, value.CollationBinary)
}

// recode decodes the images of an event, and encodes them again.
func recode(m *TableMap, e Event) (original, again []byte, err error) {
	rows, err := DecodeRows(e)
	if err != nil {
		return nil, nil, err
	}
	encoder, row := &Encoder{columns: m.Columns}, make([]value.Value, len(m.Columns))
	for _, c := range m.Columns {
		encoder.types = append(encoder.types, typeOf(c))
	}
	for original = rows.images.rest; rows.More(); {
		for _, present := range []Bitmap{rows.Before, rows.After} {
			if err := rows.ReadImage(m, present, encoder.types, row); err != nil {
				return nil, nil, err
			}
			again = encoder.AppendImage(again, present, row)
		}
	}
	return original, again, nil
}

// eachEvent reads a log in which MySQL 8.4 wrote the extreme values of every type. It gives the last table map too.
func eachEvent(t testing.TB, visit func(tableMap []byte, e Event)) {
	file, err := os.ReadFile("testdata/mysql.000001")
	if err != nil {
		t.Fatal(err)
	}
	reader, err := NewReader(bytes.NewReader(file), int64(len(file)))
	var tableMap []byte
	for err == nil && reader.Offset() < int64(len(file)) {
		var e Event
		if e, err = reader.Next(); err == nil {
			e = e.Clone()
			if e.Type == TypeTableMap {
				tableMap = e.Body
			}
			visit(tableMap, e)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestValuesAreEncodedAsMySQLDoes(t *testing.T) {
	compared := 0
	eachEvent(t, func(tableMap []byte, e Event) {
		if !e.Type.HasRows() {
			return
		}
		m, err := DecodeTableMap(tableMap)
		if err != nil {
			t.Fatal(err)
		}
		if original, again, err := recode(m, e); err != nil || !bytes.Equal(original, again) {
			t.Errorf("%s: %v\n got %x\nwant %x", m.Name, err, again, original)
		}
		compared++
	})
	if compared < 5 {
		t.Errorf("only %d events had rows", compared)
	}
}

func FuzzEvents(f *testing.F) {
	eachEvent(f, func(tableMap []byte, e Event) { f.Add(tableMap, byte(e.Type), e.Body) })
	f.Fuzz(func(t *testing.T, tableMap []byte, kind byte, body []byte) {
		raw := Header{Type: Type(kind)}.Build(body, true)
		e, err := (&Decoder{Checksummed: true}).Decode(raw)
		if err != nil {
			return
		}
		if reader, err := NewReader(bytes.NewReader(append([]byte(Magic), body...)), int64(len(body))); err == nil {
			_, _ = reader.PreviousGTIDs()
		}
		new(Boundary).Pass(e)
		_, _ = DecodeStart(body)
		_, _ = DecodeRotate(body)
		_, _, _ = DecodeIntvar(body)
		_, _, _ = DecodeXAPrepare(body)
		if q, err := DecodeQuery(body); err == nil {
			if again, err := DecodeQuery(q.Append(nil)); err != nil || again.Text != q.Text {
				t.Errorf("%q came back as %q: %v", q.Text, again.Text, err)
			}
		}
		if m, err := DecodeTableMap(tableMap); err == nil && e.Type.HasRows() {
			_, _, _ = recode(m, e)
		}
	})
}

func FuzzJSON(f *testing.F) {
	for _, text := range []string{`{"a": [1, -70000, 1.5, true, null, "é"], "": {}}`, "18446744073709551615"} {
		doc, _ := jsonb.Parse(text)
		f.Add(appendJSON(nil, doc))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		doc, err := decodeJSON(raw)
		if err != nil {
			return
		}
		if again, err := decodeJSON(appendJSON(nil, doc)); err != nil || again != doc {
			t.Errorf("%x came back as %x: %v", doc, again, err)
		}
	})
}
