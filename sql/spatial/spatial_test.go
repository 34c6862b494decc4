package spatial

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/percolite/percolite/sql/value/geometry"
	"github.com/percolite/percolite/sql/value/interrupt"
)

// randomFigure makes a point, a line or a triangle, within size of a centre.
func randomFigure(random *rand.Rand, system *System, centre XY, size float64) *Figure {
	points := make([]XY, 1+random.IntN(3))
	for i := range points {
		p := XY{X: centre.X + size*(2*random.Float64()-1), Y: centre.Y + size*(2*random.Float64()-1)}
		if system.IsGeographic() {
			p = XY{X: wrapped(p.X), Y: max(-90, min(p.Y, 90))}
		}
		points[i] = p
	}
	shapes := []Geometry{geometry.NewPoint(points[0]), geometry.NewLine(points...), geometry.NewPolygon(points...)}
	return &Figure{Geometry: shapes[len(points)-1], System: system}
}

func TestAWindowFindsEveryBoxThatItMeets(t *testing.T) {
	random, pace, met := rand.New(rand.NewPCG(1, 2)), &interrupt.Pace{Cancel: t.Context()}, 0
	for round := range 3000 {
		system := SystemOf([]uint32{Unitless, WGS84}[round%2])
		centre := []XY{{}, {X: 180, Y: 10}, {X: 8, Y: 50}, {X: -100, Y: 88}}[random.IntN(4)]
		size := math.Pow(10, 5*random.Float64()-3.3)
		if !system.IsGeographic() && random.IntN(2) == 0 {
			centre, size = XY{X: centre.X * 1e5, Y: centre.Y * 1e12}, size*1e4
		}
		row, window := randomFigure(random, system, centre, size), randomFigure(random, system, centre, size)
		meets, _, err := RelateBoxes(pace, Intersects, row, window)
		if err != nil {
			t.Fatal(err)
		}
		if !meets {
			continue
		}
		met++
		ranges := Window(geometry.Encode(system.ID, window.Geometry), system.ID, row.Shape == geometry.Point)
		isRead := func(cell Cell) bool {
			return slices.ContainsFunc(ranges, func(r CellRange) bool { return r.First <= cell && cell <= r.Last })
		}
		if !slices.ContainsFunc(AppendCells(nil, geometry.Encode(system.ID, row.Geometry)), isRead) {
			t.Errorf("in SRID %d the window %v misses %v", system.ID, window.Geometry, row.Geometry)
		}
	}
	if met < 500 {
		t.Errorf("only %d pairs met", met)
	}
}

func TestCellsAreAsStored(t *testing.T) {
	line := geometry.NewLine(XY{X: 1, Y: 1}, XY{X: 2.5, Y: 1.5})
	got := AppendCells(AppendCells(nil, geometry.Encode(0, geometry.NewPoint(XY{X: 1, Y: -1}))), geometry.Encode(0, line))
	if want := []Cell{0x3555554d55555555, 0x6000001c00000000, 0x6000003400000000}; !slices.Equal(got, want) {
		t.Errorf("the cells are %#x, not %#x", got, want)
	}
}

func TestAGeodesicArrivesWhereItIsAimed(t *testing.T) {
	random, system := rand.New(rand.NewPCG(3, 4)), SystemOf(WGS84)
	for range 500 {
		from := XY{X: 160 * random.Float64(), Y: 170*random.Float64() - 85}
		to := XY{X: 160 * random.Float64(), Y: 170*random.Float64() - 85}
		edge := system.geodesicBetween(from, to)
		if end, _ := edge.at(edge.length); system.between(end, to) > 0.001 {
			t.Errorf("from %v to %v it ends at %v", from, to, end)
		}
		if rough := system.between(from, to); math.Abs(rough/edge.length-1) > 1e-4 {
			t.Errorf("from %v to %v it is %f m long, but they are %f m apart", from, to, edge.length, rough)
		}
	}
}

func areaOf(g Geometry, system *System) (area float64) {
	for element := range g.Elements() {
		if element.Shape == geometry.Polygon {
			area += Area(&Figure{Geometry: element, System: system})
		}
	}
	return area
}

func TestOverlaysKeepArea(t *testing.T) {
	random, pace := rand.New(rand.NewPCG(5, 6)), &interrupt.Pace{Cancel: t.Context()}
	for round := range 120 {
		system := SystemOf([]uint32{Unitless, WGS84}[round%2])
		centre := XY{X: 179.95 * float64(round%3-1), Y: 40}
		a, b := randomFigure(random, system, centre, 0.1), randomFigure(random, system, centre, 0.1)
		var parts float64
		for _, op := range []Operation{Union, Intersection} {
			g, err := Overlay(pace, op, a, b)
			if err != nil {
				t.Fatalf("%v and %v: %v", a.Geometry, b.Geometry, err)
			}
			parts += areaOf(g, system)
		}
		if whole := areaOf(a.Geometry, system) + areaOf(b.Geometry, system); math.Abs(parts-whole) > 1e-3*whole {
			t.Errorf("%v and %v have the area %g, but their union and intersection %g", a.Geometry, b.Geometry, whole, parts)
		}
	}
}

func TestABufferIsValidAndHoldsWhatIsNear(t *testing.T) {
	random, pace, plane := rand.New(rand.NewPCG(7, 8)), &interrupt.Pace{Cancel: t.Context()}, SystemOf(Unitless)
	for range 60 {
		f := randomFigure(random, plane, XY{}, 5)
		g, err := Buffer(pace, f, 1, DefaultBufferStyle)
		buffer := &Figure{Geometry: g, System: plane}
		if valid, _ := IsValid(pace, buffer); err != nil || !valid || g.Shape != geometry.Polygon {
			t.Fatalf("the buffer of %v is %v, with the error %v", f.Geometry, g, err)
		}
		for range 50 {
			p := &Figure{Geometry: geometry.NewPoint(XY{X: 12*random.Float64() - 6, Y: 12*random.Float64() - 6}), System: plane}
			distance, _ := Distance(pace, p, f)
			if inside, _, _ := Relate(pace, Contains, buffer, p); inside != (distance < 1) && math.Abs(distance-1) > 0.01 {
				t.Errorf("%v is %f from %v, and its buffer's holding it is %t", p.Points, distance, f.Geometry, inside)
			}
		}
	}
}

func TestABufferCanBeBuffered(t *testing.T) {
	random, pace, plane := rand.New(rand.NewPCG(9, 10)), &interrupt.Pace{Cancel: t.Context()}, SystemOf(Unitless)
	for range 12 {
		given := randomFigure(random, plane, XY{}, 3).Map(func(p XY) XY { return XY{X: math.Round(p.X), Y: math.Round(p.Y)} })
		once, err := Buffer(pace, &Figure{Geometry: given, System: plane}, 3, DefaultBufferStyle)
		twice := given
		for _, distance := range []float64{1, 2.5, -0.5} {
			if err == nil {
				twice, err = Buffer(pace, &Figure{Geometry: twice, System: plane}, distance, DefaultBufferStyle)
			}
		}
		if err != nil || math.Abs(areaOf(twice, plane)/areaOf(once, plane)-1) > 0.01 {
			t.Errorf("%v grows to %f at once, to %f by steps: %v", given, areaOf(once, plane), areaOf(twice, plane), err)
		}
	}
}

func TestTooManyCrossingsAreRefused(t *testing.T) {
	var zigzag []XY
	for i := range 1000 {
		zigzag = append(zigzag, XY{X: float64(i), Y: float64(i%2*1002 - 1)})
	}
	line, plane := geometry.NewLine(zigzag...), SystemOf(Unitless)
	a, b := &Figure{Geometry: line, System: plane}, &Figure{Geometry: line.Swapped(), System: plane}
	if _, err := Overlay(&interrupt.Pace{Cancel: t.Context()}, Union, a, b); !errors.Is(err, ErrTooLarge) {
		t.Errorf("the union gives %v", err)
	}
}

// FuzzOperations requires that no geometry, however invalid, causes a panic, and that Intersects is symmetric.
func FuzzOperations(f *testing.F) {
	f.Add("POLYGON((0 0,2 2,2 0,0 2,0 0))", "LINESTRING(0 0,0 0)", false)
	f.Add("GEOMETRYCOLLECTION(POINT(1 1),POLYGON((0 0,0 0,0 0,0 0)))", "MULTIPOINT(1e308 0,-1e308 1)", false)
	f.Add("POLYGON((0 80,120 80,-120 80,0 80))", "MULTILINESTRING((0 0,180 0),(0 90,5 -90))", true)
	f.Add("POLYGON((0 80,100 0,-100 1,0 80))", "MULTILINESTRING((0 0,180 0,1 -1))", true)
	f.Fuzz(func(t *testing.T, first, second string, onGlobe bool) {
		var figures []*Figure
		for _, text := range []string{first, second} {
			g, err := geometry.ParseWKT(text)
			if err != nil || g.IsEmpty() || onGlobe && CheckDegrees(g) != nil {
				return
			}
			figures = append(figures, &Figure{Geometry: g, System: SystemOf(map[bool]uint32{true: WGS84}[onGlobe])})
		}
		a, b, pace := figures[0], figures[1], &interrupt.Pace{Cancel: t.Context()}
		forwards, _, _ := Relate(pace, Intersects, a, b)
		if backwards, _, _ := Relate(pace, Intersects, b, a); forwards != backwards {
			t.Errorf("%s meets %s is %t, but not the other way round", first, second, forwards)
		}
		_, _, _ = Relate(pace, Touches, a, b)
		_, _ = Overlay(pace, SymmetricDifference, a, b)
		_, _ = Distance(pace, a, b)
		for _, f := range figures {
			_, _ = IsValid(pace, f)
			_, _ = IsSimple(pace, f)
			_, _ = Cast(f, geometry.MultiPolygon)
			if !onGlobe {
				_, _ = Buffer(pace, f, 1, DefaultBufferStyle)
				_, _ = Centroid(f.Geometry)
				_, _ = ConvexHull(f.Geometry)
			}
		}
	})
}
