package geometry

import (
	"math"
	"strings"
)

// Each character of a geohash has five bits, which halve the longitudes and the latitudes in turn.
const (
	geohashDigits = "0123456789bcdefghjkmnpqrstuvwxyz"
	geohashBits   = 5
	// MaxGeohash is the length of the longest that is made. No more than maxGeohashRead characters are read.
	MaxGeohash     = 100
	maxGeohashRead = 433
)

// A span is the longitudes or the latitudes of a cell.
type span struct{ low, high float64 }

func (s span) middle() float64 { return (s.low + s.high) / 2 }

func (s *span) halve(upper bool) {
	if upper {
		s.low = s.middle()
	} else {
		s.high = s.middle()
	}
}

// shortest returns the middle, with as few decimals as keep it in the span.
func (s span) shortest() float64 {
	const mostDecimals = 15
	decimals := 0
	for width := s.high - s.low; width <= 0.1 && decimals < mostDecimals; width *= 10 {
		decimals++
	}
	for ; decimals <= mostDecimals; decimals++ {
		unit := math.Pow10(decimals)
		if rounded := math.RoundToEven(s.middle()*unit) / unit; rounded >= s.low && rounded <= s.high {
			return rounded
		}
	}
	return s.middle()
}

// Geohash names the cell of a position in so many characters, or fewer once the position is the cell's centre.
func Geohash(p XY, length int) string {
	cell, position := [2]span{{-180, 180}, {-90, 90}}, [2]float64{p.X, p.Y}
	hash := make([]byte, 0, length)
	for len(hash) < length {
		digit := 0
		for bit := range geohashBits {
			axis := (len(hash)*geohashBits + bit) % 2
			upper := position[axis] >= cell[axis].middle()
			cell[axis].halve(upper)
			digit *= 2
			if upper {
				digit++
			}
		}
		hash = append(hash, geohashDigits[digit])
		if p == (XY{cell[0].middle(), cell[1].middle()}) {
			break
		}
	}
	return string(hash)
}

// ParseGeohash returns a position near the centre of a cell.
func ParseGeohash(hash string) (p XY, ok bool) {
	cell := [2]span{{-180, 180}, {-90, 90}}
	for i, c := range []byte(strings.ToLower(hash[:min(len(hash), maxGeohashRead)])) {
		digit := strings.IndexByte(geohashDigits, c)
		if digit < 0 {
			return p, false
		}
		for bit := range geohashBits {
			cell[(i*geohashBits+bit)%2].halve(digit>>(geohashBits-1-bit)&1 == 1)
		}
	}
	return XY{cell[0].shortest(), cell[1].shortest()}, hash != ""
}
