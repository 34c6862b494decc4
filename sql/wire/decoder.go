package wire

import (
	"bytes"

	"github.com/go-mysql-org/go-mysql/mysql"
)

// A decoder reads the fields of a packet. Past its end it gives zeros, and sets short.
type decoder struct {
	rest  []byte
	short bool
}

func (d *decoder) bytes(n uint64) []byte {
	if n > uint64(len(d.rest)) {
		d.rest, d.short = nil, true
		return nil
	}
	field := d.rest[:n]
	d.rest = d.rest[n:]
	return field
}

// fixed reads a little-endian integer of the given number of bytes.
func (d *decoder) fixed(size uint64) uint64 { return mysql.FixedLengthInt(d.bytes(size)) }

// number reads a length-encoded integer.
func (d *decoder) number() uint64 {
	switch n := d.fixed(1); n {
	case 0xfc:
		return d.fixed(2)
	case 0xfd:
		return d.fixed(3)
	case 0xfe:
		return d.fixed(8)
	default:
		return n
	}
}

// counted reads bytes that follow their number.
func (d *decoder) counted() []byte { return d.bytes(d.number()) }

// terminated reads a string up to a NUL, or to the end of the packet.
func (d *decoder) terminated() string {
	field, rest, _ := bytes.Cut(d.rest, []byte{0})
	d.rest = rest
	return string(field)
}
