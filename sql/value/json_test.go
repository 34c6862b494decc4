package value

import (
	"fmt"
	"testing"
	"time"

	"github.com/percolite/percolite/sql/value/decimal"
	"github.com/percolite/percolite/sql/value/jsonb"
	"github.com/percolite/percolite/sql/value/temporal"
)

func TestBinaryJSONIsStable(t *testing.T) {
	document, err := jsonb.Parse(`{"aa": [-1, true, "x"], "b": null}`)
	if err != nil {
		t.Fatal(err)
	}
	scalar := func(v Value) jsonb.Doc { return JSONOf(v, &Type{Code: TypeVarchar}) }
	for want, j := range map[string]jsonb.Doc{
		"07 02 04 01 02 04 0f 62 01 61 61 08 01 03 02 03 05 02 01 0a 06 78": document,

		"03 ac 02":                   scalar(Uint(300)),
		"04 3f f8 00 00 00 00 00 00": scalar(Double(1.5)),
		"05 31 2e 35 30":             scalar(Decimal(decimal.New(150, 2))),
		"0b 80 80 80 80 80 88 22":    scalar(Date(temporal.DateTime{Year: 1, Month: 1, Day: 1})),
		"0c 02":                      scalar(Time(time.Microsecond, 6)),
		"0d 02":                      scalar(DateTime(temporal.DateTime{Micro: 1}, 6)),
		"0e 0f ff":                   scalar(Bytes("\xff")),
	} {
		if got := fmt.Sprintf("% x", string(j)); got != want {
			t.Errorf("%s is %s, want %s: the format on disk has changed", j, got, want)
		}
	}
}
