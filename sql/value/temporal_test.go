package value

import (
	"testing"
	"time"

	"github.com/percolite/percolite/sql/value/temporal"
)

func TestOrdinalOfADateIsStable(t *testing.T) {
	v := DateTime(temporal.DateTime{Year: 2024, Month: 2, Day: 29, Hour: 13, Minute: 14, Second: 15, Micro: 160000}, 6)
	const want = 2024<<46 | 2<<42 | 29<<37 | 13<<32 | 14<<26 | 15<<20 | 160000
	if got := v.temporalOrdinal(TemporalType(TypeDateTime, 6)); got != want {
		t.Fatalf("ordinal %#x, want %#x: the format on disk has changed", got, want)
	}
}

func TestTimestampsWhereClocksChange(t *testing.T) {
	paris, err := temporal.LoadZone("europe/paris")
	if err != nil {
		t.Fatal(err)
	}
	column := TemporalType(TypeTimestamp, 0)
	c := Context{Zone: paris}
	inUTC := func(v Value) string {
		return temporalFromOrdinal(c.storeTemporal(v, column, "c", 1).temporalOrdinal(column), column, time.UTC).String()
	}

	if got := inUTC(Text("2024-10-27 02:30:00")); got != "2024-10-27 00:30:00" {
		t.Errorf("a repeated time was stored as %s, not as its first occurrence", got)
	}
	second := temporalFromOrdinal(int64(temporal.DateTime{
		Year: 2024, Month: 10, Day: 27, Hour: 1, Minute: 30, Second: 0, Micro: 0,
	}.Pack()), column, paris)
	if got := inUTC(second); second.String() != "2024-10-27 02:30:00" || got != "2024-10-27 01:30:00" {
		t.Errorf("the second occurrence shows as %s and is rewritten as %s", second, got)
	}
	if got := inUTC(Text("2024-03-31 02:30:00")); got != "2024-03-31 01:00:00" || c.Count() != 1 {
		t.Errorf("a skipped time was stored as %s with %d warnings", got, c.Count())
	}
}

// FuzzTemporalText checks that whatever is read as a date or a time prints as something that reads the same.
func FuzzTemporalText(f *testing.F) {
	for _, seed := range []string{
		"2024-02-29 13:14:15.1234567+01:00", "240229T131415", "99/1/2", "-34 22:59:59.9", "1.5e3", "0-0-0",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		c := Context{Zone: time.UTC}
		for _, read := range []func(Value) Value{c.ToDateTime, c.ToTime} {
			if v := read(Text(text)); !v.IsNull() {
				if again := read(Text(v.String())); again.kind != v.kind || again.n != v.n {
					t.Fatalf("%q reads as %s, and that as %s", text, v, again)
				}
			}
		}
	})
}
