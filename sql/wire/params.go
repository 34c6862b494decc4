package wire

import (
	"fmt"
	"math"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/decimal"
	"github.com/percolite/percolite/sql/value/temporal"
)

const maxTime = 838*time.Hour + 59*time.Minute + 59*time.Second

// decodeParams fills in p.params, and returns the attributes that may follow them if the values are named.
func (p *prepared) decodeParams(d *decoder, flags byte, named bool) (attributes []Attribute, err error) {
	if p.longDataErr != nil {
		return nil, p.longDataErr
	}
	if p.params == nil {
		p.params = make([]value.Value, len(p.Params()))
	}
	list, count := &p.list, uint64(len(p.params))
	if named && (count > 0 || flags&mysql.PARAMETER_COUNT_AVAILABLE != 0) {
		count = d.number()
	}
	list.readHeader(d, count, named)
	defer func() { list.nulls = nil }()
	if d.short || list.count < len(p.params) {
		list.types = nil
		return nil, errMalformedPacket.New()
	}
	valid := true
	for i := 0; valid && i < len(p.params); i++ {
		switch data, sent := p.longData[i]; {
		case !sent:
			p.params[i], valid = list.read(d, i)
		case len(list.types) <= 2*i:
			valid = false
		default:
			p.params[i] = stringParam(list.types[2*i], string(data))
		}
	}
	if valid {
		attributes, valid = list.attributes(d, len(p.params))
	}
	switch {
	case d.short:
		return nil, errMalformedPacket.New()
	case !valid:
		return nil, sqlerr.WrongArguments.New("mysqld_stmt_execute")
	}
	return attributes, nil
}

func (d *decoder) param(code byte, unsigned bool) (v value.Value, valid bool) {
	switch code {
	case mysql.MYSQL_TYPE_NULL:
		return value.Null, true
	case mysql.MYSQL_TYPE_TINY:
		return d.integer(1, unsigned), true
	case mysql.MYSQL_TYPE_SHORT, mysql.MYSQL_TYPE_YEAR:
		return d.integer(2, unsigned), true
	case mysql.MYSQL_TYPE_LONG, mysql.MYSQL_TYPE_INT24:
		return d.integer(4, unsigned), true
	case mysql.MYSQL_TYPE_LONGLONG:
		return d.integer(8, unsigned), true
	case mysql.MYSQL_TYPE_FLOAT:
		return finite(float64(math.Float32frombits(uint32(d.fixed(4)))))
	case mysql.MYSQL_TYPE_DOUBLE:
		return finite(math.Float64frombits(d.fixed(8)))
	case mysql.MYSQL_TYPE_DATE, mysql.MYSQL_TYPE_DATETIME, mysql.MYSQL_TYPE_TIMESTAMP:
		return dateTimeParam(code, decoder{rest: d.counted()}), true
	case mysql.MYSQL_TYPE_TIME:
		return timeParam(decoder{rest: d.counted()}), true
	}
	return stringParam(code, string(d.counted())), true
}

func (d *decoder) integer(size uint64, unsigned bool) value.Value {
	n, spare := d.fixed(size), 64-8*size
	if unsigned {
		return value.Uint(n)
	}
	return value.Int(int64(n<<spare) >> spare)
}

// finite refuses infinities and NaN, which SQL does not have.
func finite(f float64) (value.Value, bool) { return value.Double(f), math.Abs(f) <= math.MaxFloat64 }

func stringParam(code byte, text string) value.Value {
	switch code {
	case mysql.MYSQL_TYPE_TINY_BLOB, mysql.MYSQL_TYPE_BLOB, mysql.MYSQL_TYPE_MEDIUM_BLOB, mysql.MYSQL_TYPE_LONG_BLOB,
		mysql.MYSQL_TYPE_BIT, mysql.MYSQL_TYPE_GEOMETRY:
		return value.Bytes(text)
	case mysql.MYSQL_TYPE_DECIMAL, mysql.MYSQL_TYPE_NEWDECIMAL:
		if d, ok := decimal.Parse(text); ok {
			return value.Decimal(d)
		}
	}
	return value.Text(text)
}

// dateTimeParam reads the parts, of which those left off are zero. It gives an
// impossible date as text, so that the statement treats it as any other bad date.
// One with a zone's offset is text too, which the statement brings into its own zone.
func dateTimeParam(code byte, d decoder) value.Value {
	part := func(size uint64) int { return int(d.fixed(size)) }
	t := temporal.DateTime{
		Year: part(2), Month: part(1), Day: part(1), Hour: part(1), Minute: part(1), Second: part(1), Micro: part(4),
	}
	zoned, offset := len(d.rest) >= 2, int(int16(part(2)))
	lastDay := time.Date(t.Year, time.Month(t.Month+1), 0, 0, 0, 0, 0, time.UTC).Day()
	switch {
	case t.Year > 9999 || t.Month > 12 || t.Day > lastDay || t.Hour > 23 || t.Minute > 59 ||
		t.Second > 59 || t.Micro > 999_999:
		return value.Text(fmt.Sprintf("%04d-%02d-%02d %02d:%02d:%02d", t.Year, t.Month, t.Day, t.Hour, t.Minute, t.Second))
	case code == mysql.MYSQL_TYPE_DATE:
		return value.Date(temporal.DateTime{Year: t.Year, Month: t.Month, Day: t.Day})
	case zoned:
		return value.Text(value.DateTime(t, shownDigits(t.Micro != 0)).String() + zoneOffset(offset))
	}
	return value.DateTime(t, shownDigits(t.Micro != 0))
}

// zoneOffset spells minutes east of UTC as the end of a date and time.
func zoneOffset(minutes int) string {
	sign := '+'
	if minutes < 0 {
		sign, minutes = '-', -minutes
	}
	return fmt.Sprintf("%c%02d:%02d", sign, minutes/60, minutes%60)
}

func timeParam(d decoder) value.Value {
	const maxDays = 35 // past maxTime, and far from overflow
	negative := d.fixed(1) != 0
	span := time.Duration(min(d.fixed(4), maxDays)) * day
	for _, unit := range [...]time.Duration{time.Hour, time.Minute, time.Second} {
		span += time.Duration(d.fixed(1)) * unit
	}
	span = min(span+time.Duration(d.fixed(4))*time.Microsecond, maxTime)
	if negative {
		span = -span
	}
	return value.Time(span, shownDigits(span%time.Second != 0))
}

func shownDigits(hasFraction bool) int {
	if hasFraction {
		return 6
	}
	return 0
}
