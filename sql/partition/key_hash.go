package partition

import (
	"bytes"
	"encoding/binary"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/collate"
)

// PARTITION BY KEY hashes the bytes in which MySQL keeps each column of a row, under a collation.
// The result decides where rows lie on disk, so it must never change. Values that compare equal hash alike.

// A hash is MySQL's state between the bytes of a key.
type hash struct{ sum, step uint64 }

func (h *hash) addByte(b byte) {
	h.sum ^= (h.sum&63+h.step)*uint64(b) + h.sum<<8
	h.step += 3
}

func (h *hash) addBytes(raw []byte) {
	for _, b := range raw {
		h.addByte(b)
	}
}

// latin1Weights has the weight of each byte in latin1_swedish_ci.
var latin1Weights = sync.OnceValue(func() (weights *[256]byte) {
	weights = new([256]byte)
	latin1, _ := collate.LookupCharset("latin1")
	for b := range weights {
		text, _ := latin1.Decode(string([]byte{byte(b), 'a'})) // a last space may weigh nothing
		weights[b] = latin1.WeightString(text)[0]
	}
	return weights
})

// addAsLatin1 takes bytes for text, as MySQL does with those of a number.
func (h *hash) addAsLatin1(raw []byte) {
	weights := latin1Weights()
	for _, b := range bytes.TrimRight(raw, " ") {
		h.addByte(weights[b])
	}
}

func (l *Locator) keyHash(at *level, row []value.Value) uint32 {
	h := hash{sum: 1, step: 4}
	for i, column := range at.columns {
		v, t := row[column], at.types[i]
		switch {
		case v.IsNull():
			h.sum ^= h.sum<<1 | 1
		case t.IsString():
			h.addString(v.Str(), t)
		default:
			l.key = l.appendRecordForm(l.key[:0], v, t)
			if isHashedAsLatin1(t, at.OldHash) {
				h.addAsLatin1(l.key)
			} else {
				h.addBytes(l.key)
			}
		}
	}
	return uint32(h.sum)
}

func isHashedAsLatin1(t *value.Type, oldHash bool) bool {
	if oldHash {
		return t.Members != nil
	}
	return t.IsNumber() || t.Code == value.TypeYear || t.Code == value.TypeDate
}

func (h *hash) addString(text string, t *value.Type) {
	c := t.Collation
	switch {
	case c == value.CollationBinary:
		h.addBytes([]byte(text))
	case c.IsBin():
		h.addBytes([]byte(c.Bytes(strings.TrimRight(text, " "))))
	case c.PadSpace():
		h.addPaddedWeights(text, c)
	case t.Code == value.TypeChar:
		// MySQL fills a CHAR with spaces to its size in bytes, and so parts 'e' from its equal, 'é'.
		// Counting weights instead agrees with that for ASCII, and keeps equal strings together.
		spaces := t.MaxBytes() - primaryWeights(c.WeightString(text))
		h.addUnicodeWeights(c.WeightString(text + strings.Repeat(" ", max(spaces, 0))))
	default:
		h.addUnicodeWeights(c.WeightString(text))
	}
}

// primaryWeights counts the weights before the zero that ends their first level.
func primaryWeights(weights string) (n int) {
	for 2*n+1 < len(weights) && weights[2*n:2*n+2] != "\x00\x00" {
		n++
	}
	return n
}

// addUnicodeWeights is FNV-1a over the 16-bit weights of a utf8mb4_0900 collation.
func (h *hash) addUnicodeWeights(weights string) {
	const offsetBasis, prime = 14695981039346656037, 1099511628211
	h.sum ^= offsetBasis
	for i := 0; i+1 < len(weights); i += 2 {
		h.sum = (h.sum ^ uint64(weights[i])<<8 ^ uint64(weights[i+1])) * prime
	}
}

func (h *hash) addPaddedWeights(text string, c value.Collation) {
	weights := c.WeightString(text)
	space := strings.TrimSuffix(c.WeightString(" a"), c.WeightString("a"))
	for space != "" && strings.HasSuffix(weights, space) {
		weights = weights[:len(weights)-len(space)]
	}
	if len(space) != 2 || !strings.Contains(c.Name(), "_general_") {
		h.addBytes([]byte(weights))
		return
	}
	wide := c.Charset() == "utf32"
	for i := 0; i+1 < len(weights); i += 2 {
		if wide {
			h.addBytes([]byte{0, 0, weights[i], weights[i+1]})
		} else {
			h.addBytes([]byte{weights[i+1], weights[i]})
		}
	}
}

var integerSizes = [...]int{
	value.TypeTinyInt: 1, value.TypeSmallInt: 2, value.TypeMediumInt: 3, value.TypeInt: 4, value.TypeBigInt: 8,
}

func appendLittleEndian(buf []byte, n uint64, size int) []byte {
	return binary.LittleEndian.AppendUint64(buf, n)[:len(buf)+size]
}

func appendBigEndian(buf []byte, n uint64, size int) []byte {
	return binary.BigEndian.AppendUint64(buf, n<<(64-8*size))[:len(buf)+size]
}

// appendRecordForm appends a value that is not a string, as a record of MySQL's holds it.
func (l *Locator) appendRecordForm(buf []byte, v value.Value, t *value.Type) []byte {
	switch t.Code {
	case value.TypeYear:
		return append(buf, byte(max(v.Int()-1900, 0)))
	case value.TypeFloat, value.TypeDouble:
		f := l.context.ToDouble(v)
		if f == 0 {
			f = 0 // and not -0
		}
		if t.Code == value.TypeFloat {
			return binary.LittleEndian.AppendUint32(buf, math.Float32bits(float32(f)))
		}
		return binary.LittleEndian.AppendUint64(buf, math.Float64bits(f))
	case value.TypeDecimal:
		return appendDecimal(buf, v, t)
	case value.TypeBit:
		return binary.BigEndian.AppendUint64(buf, v.Uint())
	case value.TypeEnum:
		return appendLittleEndian(buf, v.Uint(), min(1+len(t.Members)/256, 2))
	case value.TypeSet:
		if size := (len(t.Members) + 7) / 8; size <= 4 {
			return appendLittleEndian(buf, v.Uint(), size)
		}
		return appendLittleEndian(buf, v.Uint(), 8)
	case value.TypeTime:
		return appendTime(buf, v.Duration(), t.Scale)
	case value.TypeDate, value.TypeDateTime, value.TypeTimestamp:
		return l.appendDateTime(buf, v, t)
	}
	return appendLittleEndian(buf, v.Uint(), integerSizes[t.Code])
}

// fractionOf returns the number that stands for microseconds at a scale, and its size in bytes.
func fractionOf(micros int64, scale int) (fraction uint64, size int) {
	size = (scale + 1) / 2
	return uint64(micros / [...]int64{1e6, 1e4, 1e2, 1}[size]), size
}

func clockBits(span time.Duration) uint64 {
	seconds := uint64(span / time.Second)
	return seconds/3600<<12 | seconds/60%60<<6 | seconds%60
}

func appendTime(buf []byte, span time.Duration, scale int) []byte {
	fraction, size := fractionOf((span.Abs() % time.Second).Microseconds(), scale)
	n := clockBits(span.Abs())<<(8*size) | fraction
	if span < 0 {
		n = -n
	}
	return appendBigEndian(buf, n+1<<(23+8*size), 3+size)
}

func (l *Locator) appendDateTime(buf []byte, v value.Value, t *value.Type) []byte {
	d := v.DateTime()
	year, month, day := uint64(d.Year), uint64(d.Month), uint64(d.Day)
	switch {
	case t.Code == value.TypeDate:
		return appendLittleEndian(buf, year<<9|month<<5|day, 3)
	case t.Code == value.TypeDateTime:
		buf = appendBigEndian(buf, 1<<39|(year*13+month)<<22|day<<17|clockBits(d.TimeOfDay()), 5)
	case d.HasZeroPart():
		buf = append(buf, 0, 0, 0, 0)
	default:
		buf = appendBigEndian(buf, uint64(v.Instant(l.context.Zone).Unix()), 4)
	}
	fraction, size := fractionOf((d.TimeOfDay() % time.Second).Microseconds(), t.Scale)
	return appendBigEndian(buf, fraction, size)
}

// appendDecimal writes groups of nine digits, counted from the point. All bits are flipped in a
// negative number, and then the first bit in any.
func appendDecimal(buf []byte, v value.Value, t *value.Type) []byte {
	const groupDigits = 9
	d := v.Decimal().Round(t.Scale)
	digits := strings.Repeat("0", t.Length) + string(d.AppendDigits(nil)) +
		strings.Repeat("0", max(t.Scale-d.ExactScale(), 0))
	digits = digits[len(digits)-t.Length:]
	start := len(buf)
	for size := (t.Length - t.Scale) % groupDigits; digits != ""; size = min(groupDigits, len(digits)) {
		var group uint64
		for _, digit := range digits[:size] {
			group = 10*group + uint64(digit-'0')
		}
		buf, digits = appendBigEndian(buf, group, min((size+1)/2, 4)), digits[size:]
	}
	for i := start; d.Sign() < 0 && i < len(buf); i++ {
		buf[i] = ^buf[i]
	}
	buf[start] ^= 0x80
	return buf
}
