package geometry

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
)

// A geometry is stored, sent to clients and logged as MySQL does it: the SRID in 4 little-endian bytes, and then
// little-endian WKB, in which a longitude comes before its latitude whatever the system's own order.
const (
	sridSize   = 4
	headerSize = 5
	pointSize  = 16

	bigEndian, littleEndian = 0, 1
)

// ErrBigEndian is the error for a stored form that is WKB, but of the wrong byte order.
var ErrBigEndian = errors.New("big-endian geometry")

// Encode returns the stored form.
func Encode(srid uint32, g Geometry) string {
	var room [sridSize + headerSize + pointSize]byte
	return string(g.AppendWKB(binary.LittleEndian.AppendUint32(room[:0], srid)))
}

// Decode reads the stored form.
func Decode(stored string) (srid uint32, g Geometry, err error) {
	if len(stored) < sridSize+headerSize {
		return 0, g, ErrMalformed
	}
	r := wkbReader{rest: stored}
	srid = r.uint32()
	g, err = r.whole()
	if stored[sridSize] == bigEndian || err == nil && r.sawBigEndian {
		err = ErrBigEndian
	}
	return srid, g, err
}

// AppendWKB appends little-endian WKB.
func (g Geometry) AppendWKB(buf []byte) []byte {
	return g.appendBody(binary.LittleEndian.AppendUint32(append(buf, littleEndian), uint32(g.Shape)))
}

func (g Geometry) appendBody(buf []byte) []byte {
	if g.Shape != Point {
		buf = binary.LittleEndian.AppendUint32(buf, uint32(len(g.Points)+len(g.Parts)))
	}
	for _, p := range g.Points {
		buf = binary.LittleEndian.AppendUint64(buf, math.Float64bits(p.X))
		buf = binary.LittleEndian.AppendUint64(buf, math.Float64bits(p.Y))
	}
	for _, part := range g.Parts {
		if g.Shape == Polygon {
			buf = part.appendBody(buf)
		} else {
			buf = part.AppendWKB(buf)
		}
	}
	return buf
}

// ParseWKB reads WKB of either byte order.
func ParseWKB(wkb string) (Geometry, error) {
	r := wkbReader{rest: wkb}
	return r.whole()
}

// A wkbReader reads zeros once it has failed.
type wkbReader struct {
	rest                          string
	swapped, sawBigEndian, failed bool
}

func (r *wkbReader) whole() (Geometry, error) {
	g := r.geometry(0)
	if r.failed || r.rest != "" || !g.IsWellFormed() {
		return Geometry{}, ErrMalformed
	}
	return g, nil
}

func (r *wkbReader) fail() { r.rest, r.failed = "", true }

// number reads so many bytes in the present order.
func (r *wkbReader) number(size int) uint64 {
	if len(r.rest) < size {
		r.fail()
		return 0
	}
	var raw [8]byte
	copy(raw[:], r.rest[:size])
	r.rest = r.rest[size:]
	n := binary.LittleEndian.Uint64(raw[:])
	if r.swapped {
		return bits.ReverseBytes64(n) >> (64 - 8*size)
	}
	return n
}

func (r *wkbReader) uint32() uint32 { return uint32(r.number(4)) }

func (r *wkbReader) geometry(depth int) Geometry {
	order := r.number(1)
	r.swapped = order == bigEndian
	r.sawBigEndian = r.sawBigEndian || r.swapped
	shape := r.uint32()
	if order > littleEndian || shape < uint32(Point) || shape > uint32(Collection) || depth > MaxNesting {
		r.fail()
		return Geometry{}
	}
	return r.body(Shape(shape), depth)
}

// body believes a count only as far as the bytes that are left bear it out.
func (r *wkbReader) body(shape Shape, depth int) Geometry {
	g, count := Geometry{Shape: shape}, 1
	if shape != Point {
		count = int(r.uint32())
	}
	if shape < Polygon && count <= len(r.rest)/pointSize {
		g.Points = make([]XY, count)
		for i := range g.Points {
			g.Points[i] = XY{math.Float64frombits(r.number(8)), math.Float64frombits(r.number(8))}
		}
	} else if shape < Polygon {
		r.fail()
	}
	if count == 0 && shape != Collection {
		r.fail()
	}
	for shape >= Polygon && len(g.Parts) < count && !r.failed {
		if shape == Polygon {
			g.Parts = append(g.Parts, r.body(LineString, depth+1))
		} else {
			g.Parts = append(g.Parts, r.geometry(depth+1))
		}
	}
	return g
}
