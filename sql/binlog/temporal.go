package binlog

import (
	"time"

	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/temporal"
)

// A DATE is little-endian. The others are big-endian, and end with a byte for each two digits of their fraction:
//
//	DATE       | year: 15 bits | month: 4 | day: 5 |
//	DATETIME   | 1 | year * 13 + month: 17 | day: 5 | hour: 5 | minute: 6 | second: 6 |
//	TIME       | hour: 12 | minute: 6 | second: 6 |, negated with its fraction, and the first bit flipped
//	TIMESTAMP  | Unix seconds: 32 |

func (c Column) wholeSize() int {
	switch c.field {
	case fieldTime:
		return 3
	case fieldTimestamp:
		return 4
	}
	return 5
}

func (c Column) fractionSize() int { return (c.scale + 1) / 2 }

// fractionUnit is the microseconds that the last place of the fraction stands for.
func (c Column) fractionUnit() int { return [...]int{1_000_000, 10_000, 100, 1}[c.fractionSize()] }

func packClock(d temporal.DateTime) int64 { return int64(d.Hour)<<12 | int64(d.Minute<<6|d.Second) }

func packDateTime(d temporal.DateTime) int64 {
	return int64((d.Year*13+d.Month)<<5|d.Day)<<17 | packClock(d)
}

func unpackDateTime(whole int64, micro int) (d temporal.DateTime, valid bool) {
	months := int(whole >> 22)
	d = temporal.DateTime{
		Year: months / 13, Month: months % 13, Day: int(whole >> 17 & 31),
		Hour: int(whole >> 12 & 31), Minute: int(whole >> 6 & 63), Second: int(whole & 63), Micro: micro,
	}
	return d, whole >= 0 && d.Year <= 9999 && d.Hour < 24 && d.Minute < 60 && d.Second < 60 && micro < 1_000_000
}

// packTime returns a span with its fraction in the given number of bits.
func packTime(span time.Duration, fractionBits, unit int) int64 {
	d := temporal.ClockOf(span)
	n := packClock(d)<<fractionBits | int64(d.Micro/unit)
	if span < 0 {
		return -n
	}
	return n
}

func unpackTime(n int64, fractionBits, unit int) (span time.Duration, valid bool) {
	size := max(n, -n)
	whole, micro := size>>fractionBits, int(size&(1<<fractionBits-1))*unit
	d := temporal.DateTime{Hour: int(whole >> 12), Minute: int(whole >> 6 & 63), Second: int(whole & 63), Micro: micro}
	span = d.TimeOfDay()
	valid = size >= 0 && d.Hour < 1<<10 && span <= temporal.MaxTime && d.Minute < 60 && d.Second < 60 &&
		micro < 1_000_000
	if n < 0 {
		span = -span
	}
	return span, valid
}

func (c Column) appendTemporal(buf []byte, v value.Value) []byte {
	if c.field == fieldTime {
		size := c.wholeSize() + c.fractionSize()
		n := packTime(v.Duration(), 8*c.fractionSize(), c.fractionUnit())
		return appendBigEndian(buf, uint64(n+1<<(8*size-1)), size)
	}
	d := v.DateTime()
	var whole int64
	switch {
	case c.field == fieldDate:
		return appendNumber(buf, uint64(d.Year<<9|d.Month<<5|d.Day), c.size)
	case c.field == fieldDateTime:
		whole = 1<<39 | packDateTime(d)
	case d != temporal.DateTime{}:
		whole = v.Instant(time.UTC).Unix()
	}
	buf = appendBigEndian(buf, uint64(whole), c.wholeSize())
	return appendBigEndian(buf, uint64(d.Micro/c.fractionUnit()), c.fractionSize())
}

func (c Column) decodeTemporal(raw []byte) (v value.Value, valid bool) {
	f := fields{rest: raw}
	switch c.field {
	case fieldDate:
		n := int(littleEndian(raw))
		d := temporal.DateTime{Year: n >> 9, Month: n >> 5 & 15, Day: n & 31}
		return value.Date(d), d.Year <= 9999 && d.Month <= 12
	case fieldTime:
		n := int64(f.bigEndian(len(raw))) - 1<<(8*len(raw)-1)
		span, valid := unpackTime(n, 8*c.fractionSize(), c.fractionUnit())
		return value.Time(span, c.scale), valid
	}
	whole := int64(f.bigEndian(c.wholeSize()))
	micro := int(f.bigEndian(c.fractionSize())) * c.fractionUnit()
	switch {
	case c.field == fieldDateTime:
		d, valid := unpackDateTime(whole-1<<39, micro)
		return value.DateTime(d, c.scale), valid
	case whole == 0:
		return value.DateTime(temporal.DateTime{}, c.scale), true
	}
	return value.Timestamp(time.Unix(whole, int64(micro)*1000).UTC(), c.scale), micro < 1_000_000
}
