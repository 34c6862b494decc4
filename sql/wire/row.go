package wire

import (
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/temporal"
)

// nullField is NULL in a text row, and the first length that needs more than one byte.
const nullField = 0xfb

func (l *layout) appendTextRow(packet []byte, row []value.Value) []byte {
	for i, v := range row {
		if v.IsNull() {
			packet = append(packet, nullField)
		} else {
			packet = l.fields[i].appendText(packet, v)
		}
	}
	return packet
}

// appendText appends the text of v after its length.
func (f *field) appendText(packet []byte, v value.Value) []byte {
	switch kind := v.Kind(); {
	case f.encoding != 0 && kind != value.KindBytes:
		return appendCounted(packet, f.encoding.Transcode(v.String(), f.typ.TextCollation()))
	case kind == value.KindText || kind == value.KindBytes:
		return appendCounted(packet, v.Str())
	}
	start := len(packet)
	packet = v.AppendText(append(packet, 0))
	length := len(packet) - start - 1
	if length < nullField {
		packet[start] = byte(length)
		return packet
	}
	var prefix [9]byte
	return slices.Replace(packet, start, start+1, mysql.AppendLengthEncodedInteger(prefix[:0], uint64(length))...)
}

// appendBinaryRow appends a header, a bitmap of NULLs that starts at its third bit, and the other values.
func (l *layout) appendBinaryRow(packet []byte, row []value.Value) ([]byte, error) {
	const bitmapOffset = 2
	packet = append(packet, mysql.OK_HEADER)
	bitmap := len(packet)
	packet = append(packet, make([]byte, (len(row)+bitmapOffset+7)/8)...)
	for i, v := range row {
		f := &l.fields[i]
		if !v.IsNull() && v.Kind() != f.kind && f.typ.Code < value.TypeChar {
			// A client reads by the column's type, so another kind would reach it as garbage.
			var err error
			context := value.Context{Zone: time.UTC}
			if v, err = context.Convert(v, value.TypeOf(v, value.CollationDefault), f.typ); err != nil {
				return nil, err
			}
		}
		if bit := i + bitmapOffset; v.IsNull() {
			packet[bitmap+bit/8] |= 1 << (bit % 8)
		} else {
			packet = f.appendBinary(packet, v)
		}
	}
	return packet, nil
}

func (f *field) appendBinary(packet []byte, v value.Value) []byte {
	switch f.typ.Code {
	case value.TypeTinyInt:
		return append(packet, byte(v.Uint()))
	case value.TypeSmallInt, value.TypeYear:
		return binary.LittleEndian.AppendUint16(packet, uint16(v.Uint()))
	case value.TypeMediumInt, value.TypeInt:
		return binary.LittleEndian.AppendUint32(packet, uint32(v.Uint()))
	case value.TypeBigInt:
		return binary.LittleEndian.AppendUint64(packet, v.Uint())
	case value.TypeFloat:
		return binary.LittleEndian.AppendUint32(packet, math.Float32bits(float32(v.Double())))
	case value.TypeDouble:
		return binary.LittleEndian.AppendUint64(packet, math.Float64bits(v.Double()))
	case value.TypeDate, value.TypeDateTime, value.TypeTimestamp:
		return appendDateTime(packet, v.DateTime())
	case value.TypeTime:
		return appendTime(packet, v.Duration())
	}
	return f.appendText(packet, v)
}

// appendDateTime appends a length and the parts, less those at the end that are zero.
func appendDateTime(packet []byte, d temporal.DateTime) []byte {
	length := 0
	switch {
	case d.Micro != 0:
		length = 11
	case d.Hour|d.Minute|d.Second != 0:
		length = 7
	case d.Year|d.Month|d.Day != 0:
		length = 4
	}
	end := len(packet) + 1 + length
	packet = binary.LittleEndian.AppendUint16(append(packet, byte(length)), uint16(d.Year))
	packet = append(packet, byte(d.Month), byte(d.Day), byte(d.Hour), byte(d.Minute), byte(d.Second))
	return binary.LittleEndian.AppendUint32(packet, uint32(d.Micro))[:end]
}

const day = 24 * time.Hour

// appendTime appends a length, a sign and the parts, as appendDateTime does.
func appendTime(packet []byte, d time.Duration) []byte {
	length, sign := 0, byte(0)
	if d < 0 {
		d, sign = -d, 1
	}
	if d%time.Second != 0 {
		length = 12
	} else if d != 0 {
		length = 8
	}
	end := len(packet) + 1 + length
	packet = binary.LittleEndian.AppendUint32(append(packet, byte(length), sign), uint32(d/day))
	packet = append(packet, byte(d%day/time.Hour), byte(d%time.Hour/time.Minute), byte(d%time.Minute/time.Second))
	return binary.LittleEndian.AppendUint32(packet, uint32(d%time.Second/time.Microsecond))[:end]
}
