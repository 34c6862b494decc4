package stats

import (
	"testing"

	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/jsonb"
)

// FuzzHistogram checks that a histogram which USING DATA takes can be shown, and is taken again as shown.
func FuzzHistogram(f *testing.F) {
	types := []*value.Type{
		value.BigIntType(false), value.BigIntType(true), value.DecimalType(10, 2),
		value.VarcharType(20, value.CollationDefault), {Code: value.TypeDate}, {Code: value.TypeDouble},
	}
	for position, bound := range []string{"-1", "1", "1.5", `"base64:type254:YQ=="`, `"2020-01-01"`, "1e3"} {
		rest := `"data-type": "` + HistogramType(types[position]) + `", "auto-update": false, "null-values": 0.0,
			"collation-id": 255, "sampling-rate": 1.0, "number-of-buckets-specified": 4}`
		f.Add(uint8(position), `{"histogram-type": "singleton", "buckets": [[`+bound+`, 1.0]], `+rest)
		f.Add(uint8(position), `{"histogram-type": "equi-height", "buckets": [[`+bound+`, `+bound+`, 1.0, 1]], `+rest)
	}
	f.Fuzz(func(t *testing.T, position uint8, text string) {
		typ := types[int(position)%len(types)]
		document, err := jsonb.Parse(text)
		if err != nil {
			return
		}
		h, err := ParseHistogram(document, typ)
		if err != nil {
			return
		}
		shown, err := jsonb.Parse(HistogramJSON(h, typ).String())
		if err == nil {
			_, err = ParseHistogram(shown, typ)
		}
		if err != nil {
			t.Errorf("%s is refused once it has been shown: %v", text, err)
		}
	})
}
