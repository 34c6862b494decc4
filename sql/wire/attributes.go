package wire

import (
	"math"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/percolite/percolite/sql/value"
)

// maxConnectAttributeBytes bounds the names and values that are kept of a login's attributes, as in MySQL.
const maxConnectAttributeBytes = 512

// connectAttributes reads pairs of names and values, up to the first that is cut short or does not fit.
func connectAttributes(block []byte) (attributes []Attribute) {
	d := decoder{rest: block}
	for len(d.rest) > 0 {
		name, text := d.counted(), d.counted()
		if d.short || len(block)-len(d.rest) > maxConnectAttributeBytes {
			break
		}
		attributes = append(attributes, Attribute{string(name), value.Text(string(text))})
	}
	return attributes
}

// With CLIENT_QUERY_ATTRIBUTES, a list of values begins with its length, and each type has a name after it.
// Those beyond a prepared statement's parameters are its attributes. Before a query, all are:
//
//	| count | 1 | bitmap of NULLs | 1 | (type: 2, name)... | value... | text of the query |

// queryWithAttributes answers COM_QUERY.
func (c *conn) queryWithAttributes(d *decoder) {
	if c.has(mysql.CLIENT_QUERY_ATTRIBUTES) {
		count := d.number()
		d.number() // the number of sets, which is always 1
		var list valueList
		list.readHeader(d, count, true)
		valid := count == 0 || len(list.types) > 0
		if valid && !d.short {
			c.client.Link.QueryAttributes, valid = list.attributes(d, 0)
		}
		if !valid || d.short {
			c.sendError(errMalformedPacket.New())
			return
		}
	}
	c.query(string(d.rest))
}

// A valueList describes the values of a command.
type valueList struct {
	count int
	// nulls lasts as long as the command. A client sends types, which have two bytes each, only when they change.
	nulls, types []byte
	names        []string
}

func (l *valueList) readHeader(d *decoder, count uint64, named bool) {
	if count > math.MaxUint16 {
		d.short = true
		return
	}
	l.count, l.nulls = int(count), d.bytes((count+7)/8)
	if count == 0 || d.fixed(1) == 0 {
		return
	}
	l.types, l.names = l.types[:0], l.names[:0]
	for ; count > 0 && !d.short; count-- {
		l.types = append(l.types, d.bytes(2)...)
		if named {
			l.names = append(l.names, string(d.counted()))
		}
	}
}

func (l *valueList) isNull(i int) bool { return l.nulls[i/8]&(1<<(i%8)) != 0 }

// read returns value i, which is next. A client may leave out the types while every value is NULL.
func (l *valueList) read(d *decoder, i int) (v value.Value, valid bool) {
	switch {
	case l.isNull(i):
		return value.Null, true
	case len(l.types) <= 2*i:
		return value.Null, false
	}
	return d.param(l.types[2*i], l.types[2*i+1]&mysql.PARAM_UNSIGNED != 0)
}

// attributes reads the values from position first on.
func (l *valueList) attributes(d *decoder, first int) (attributes []Attribute, valid bool) {
	for i := first; i < l.count; i++ {
		v, valid := l.read(d, i)
		if !valid || i >= len(l.names) {
			return nil, false
		}
		attributes = append(attributes, Attribute{l.names[i], v})
	}
	return attributes, true
}
