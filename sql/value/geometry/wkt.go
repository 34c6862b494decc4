package geometry

import (
	"strconv"
	"strings"
)

const collectionTag = "GEOMETRYCOLLECTION"

// AppendWKT appends g's text, with each coordinate as appendNumber spells it.
func (g Geometry) AppendWKT(buf []byte, appendNumber func([]byte, float64) []byte) []byte {
	switch {
	case g.Shape != Collection:
		buf = append(buf, g.Shape.String()...)
	case len(g.Parts) == 0:
		return append(buf, collectionTag+" EMPTY"...)
	default:
		buf = append(buf, collectionTag...)
	}
	return g.appendList(buf, appendNumber)
}

func (g Geometry) appendList(buf []byte, appendNumber func([]byte, float64) []byte) []byte {
	separator := byte('(')
	for _, p := range g.Points {
		buf = appendNumber(append(appendNumber(append(buf, separator), p.X), ' '), p.Y)
		separator = ','
	}
	for _, part := range g.Parts {
		if g.Shape == Collection {
			buf = part.AppendWKT(append(buf, separator), appendNumber)
		} else {
			buf = part.appendList(append(buf, separator), appendNumber)
		}
		separator = ','
	}
	return append(buf, ')')
}

// ParseWKT reads a geometry's text.
func ParseWKT(text string) (Geometry, error) {
	r := wktReader{rest: text}
	g := r.geometry(0)
	r.skipSpace()
	if r.failed || r.rest != "" || !g.IsWellFormed() {
		return Geometry{}, ErrMalformed
	}
	return g, nil
}

// A wktReader is at the end of its text once it has failed.
type wktReader struct {
	rest   string
	failed bool
}

func (r *wktReader) require(ok bool) {
	if !ok {
		r.rest, r.failed = "", true
	}
}

func (r *wktReader) skipSpace() { r.rest = strings.TrimLeft(r.rest, " \t\n\v\f\r") }

func (r *wktReader) accept(symbol string) (ok bool) {
	r.skipSpace()
	r.rest, ok = strings.CutPrefix(r.rest, symbol)
	return ok
}

// token reads the longest run of the characters.
func (r *wktReader) token(belongs func(c rune) bool) (text string) {
	r.skipSpace()
	rest := strings.TrimLeftFunc(r.rest, belongs)
	text, r.rest = r.rest[:len(r.rest)-len(rest)], rest
	return text
}

func (r *wktReader) word() string {
	return strings.ToUpper(r.token(func(c rune) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }))
}

func (r *wktReader) number() float64 {
	f, err := strconv.ParseFloat(r.token(func(c rune) bool { return strings.ContainsRune("0123456789.-+eE", c) }), 64)
	r.require(err == nil)
	return f
}

func (r *wktReader) position() XY { return XY{r.number(), r.number()} }

func (r *wktReader) geometry(depth int) Geometry {
	tag := r.word()
	shape := ShapeNamed(tag)
	r.require(shape != 0 && shape != Any && (shape != Collection || tag == collectionTag) && depth <= MaxNesting)
	if before := *r; shape == Collection {
		if r.word() == "EMPTY" {
			return Geometry{Shape: Collection}
		}
		*r = before
		if r.accept("(") && r.accept(")") {
			return Geometry{Shape: Collection}
		}
		*r = before
	}
	return r.list(shape, depth)
}

func (r *wktReader) list(shape Shape, depth int) Geometry {
	g := Geometry{Shape: shape}
	r.require(r.accept("("))
	r.skipSpace()
	barePoints := shape == MultiPoint && !strings.HasPrefix(r.rest, "(")
	for more := !r.failed; more; more = shape != Point && r.accept(",") {
		switch {
		case shape < Polygon:
			g.Points = append(g.Points, r.position())
		case barePoints:
			g.Parts = append(g.Parts, NewPoint(r.position()))
		case shape == Collection:
			g.Parts = append(g.Parts, r.geometry(depth+1))
		default:
			g.Parts = append(g.Parts, r.list(shape.Part(), depth+1))
		}
	}
	r.require(r.accept(")"))
	return g
}
