package geometry

import (
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/percolite/percolite/sql/value/jsonb"
)

var samples = []string{
	"POINT(1.5 -2)",
	"LINESTRING(0 0,1 1,2 0)",
	"POLYGON((0 0,9 0,9 9,0 0),(5 1,8 1,8 4,5 1))",
	"MULTIPOINT((1 1),(2 2))",
	"MULTILINESTRING((0 0,1 1),(2 2,3 3))",
	"MULTIPOLYGON(((0 0,1 0,1 1,0 0)))",
	"GEOMETRYCOLLECTION(POINT(1 2),GEOMETRYCOLLECTION EMPTY)",
}

func textOf(g Geometry) string {
	return string(g.AppendWKT(nil, func(buf []byte, f float64) []byte { return strconv.AppendFloat(buf, f, 'g', -1, 64) }))
}

func mustParse(tb testing.TB, text string) Geometry {
	tb.Helper()
	g, err := ParseWKT(text)
	if err != nil {
		tb.Fatalf("%s: %v", text, err)
	}
	return g
}

// checkRoundTrips requires that what one reader has accepted survive the other formats.
func checkRoundTrips(t *testing.T, g Geometry) {
	t.Helper()
	text := textOf(g)
	if again := textOf(mustParse(t, text)); again != text {
		t.Errorf("%s is read back as %s", text, again)
	}
	if srid, stored, err := Decode(Encode(7, g)); err != nil || srid != 7 || textOf(stored) != text {
		t.Errorf("%s is stored as %s, with SRID %d and error %v", text, textOf(stored), srid, err)
	}
	var reader GeoJSONReader
	if read, err := reader.Read(g.GeoJSON(true, ShortCRS+"7")); err != nil || reader.SRID != 7 || textOf(read) != text {
		t.Errorf("%s is read from GeoJSON as %s, with SRID %d and error %v", text, textOf(read), reader.SRID, err)
	}
}

func FuzzWKT(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if g, err := ParseWKT(text); err == nil {
			checkRoundTrips(t, g)
		}
	})
}

func FuzzWKB(f *testing.F) {
	for _, sample := range samples {
		f.Add(mustParse(f, sample).AppendWKB(nil))
	}
	f.Fuzz(func(t *testing.T, wkb []byte) {
		if g, err := ParseWKB(string(wkb)); err == nil {
			checkRoundTrips(t, g)
		}
	})
}

func FuzzGeoJSON(f *testing.F) {
	for _, sample := range samples {
		f.Add(mustParse(f, sample).GeoJSON(false, LongCRS+"4326").String())
	}
	f.Add(`{"type": "FeatureCollection", "features": [{"type": "Feature", "geometry": null, "properties": {}}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		doc, err := jsonb.Parse(text)
		if err != nil {
			return
		}
		if g, err := new(GeoJSONReader).Read(doc); err == nil && g.Shape != 0 {
			checkRoundTrips(t, g)
		}
	})
}

func FuzzGeohash(f *testing.F) {
	f.Add("u4pruydqqvj")
	f.Fuzz(func(t *testing.T, hash string) {
		if p, ok := ParseGeohash(hash); ok && !(Box{p, p}).Meets(Box{XY{-180, -90}, XY{180, 90}}) {
			t.Errorf("%q is at %v", hash, p)
		}
	})
}

func TestDeepNestingAndFalseCountsAreRefused(t *testing.T) {
	const depth = 100_000
	if _, err := ParseWKT(strings.Repeat("GEOMETRYCOLLECTION(", depth)); !errors.Is(err, ErrMalformed) {
		t.Errorf("deep text gives %v", err)
	}
	for _, wkb := range []string{
		strings.Repeat("\x01\x07\x00\x00\x00\x01\x00\x00\x00", depth),
		"\x01\x02\x00\x00\x00\xff\xff\xff\xff",
		"\x01\x07\x00\x00\x00\xff\xff\xff\xff",
	} {
		if _, err := ParseWKB(wkb); !errors.Is(err, ErrMalformed) {
			t.Errorf("%.20x gives %v", wkb, err)
		}
	}
}
