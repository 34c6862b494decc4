package binlog

// A fields reads the parts of a body in turn. Past the end it gives zeros, and remembers that.
type fields struct {
	rest  []byte
	short bool
}

func (f *fields) bytes(n uint64) []byte {
	if n > uint64(len(f.rest)) {
		f.rest, f.short = nil, true
		return nil
	}
	field := f.rest[:n]
	f.rest = f.rest[n:]
	return field
}

// number reads a little-endian integer.
func (f *fields) number(size int) uint64 { return littleEndian(f.bytes(uint64(size))) }

func (f *fields) bigEndian(size int) (n uint64) {
	for _, b := range f.bytes(uint64(size)) {
		n = n<<8 | uint64(b)
	}
	return n
}

// counted reads bytes that follow their number, which has the given size.
func (f *fields) counted(size int) []byte { return f.bytes(f.number(size)) }

// packed reads an integer of one, three, four or nine bytes.
func (f *fields) packed() uint64 {
	switch n := f.number(1); n {
	case 0xFC:
		return f.number(2)
	case 0xFD:
		return f.number(3)
	case 0xFE:
		return f.number(8)
	default:
		return n
	}
}

func (f *fields) check(what string) error {
	if f.short {
		return corrupt(what + " is cut short")
	}
	return nil
}

func littleEndian(field []byte) (n uint64) {
	for i, b := range field {
		n |= uint64(b) << (8 * i)
	}
	return n
}

func appendNumber(buf []byte, n uint64, size int) []byte {
	for i := range size {
		buf = append(buf, byte(n>>(8*i)))
	}
	return buf
}

func appendBigEndian(buf []byte, n uint64, size int) []byte {
	for i := size - 1; i >= 0; i-- {
		buf = append(buf, byte(n>>(8*i)))
	}
	return buf
}

func appendCounted(buf []byte, text string, size int) []byte {
	return append(appendNumber(buf, uint64(len(text)), size), text...)
}

func appendPacked(buf []byte, n uint64) []byte {
	switch {
	case n < 0xFB:
		return append(buf, byte(n))
	case n < 1<<16:
		return appendNumber(append(buf, 0xFC), n, 2)
	case n < 1<<24:
		return appendNumber(append(buf, 0xFD), n, 3)
	}
	return appendNumber(append(buf, 0xFE), n, 8)
}

func appendPackedText[T string | []byte](buf []byte, text T) []byte {
	return append(appendPacked(buf, uint64(len(text))), text...)
}

// A Bitmap has a bit for each column, the first in the lowest place.
type Bitmap []byte

// NewBitmap returns one with room for n bits.
func NewBitmap(n int) Bitmap { return make(Bitmap, bitmapSize(n)) }

func bitmapSize(n int) int { return (n + 7) / 8 }

// Has reports whether a bit is set. Those beyond the end are not.
func (b Bitmap) Has(i int) bool { return i/8 < len(b) && b[i/8]&(1<<(i%8)) != 0 }

// Set sets a bit.
func (b Bitmap) Set(i int) { b[i/8] |= 1 << (i % 8) }

// count returns how many of the first n bits are set.
func (b Bitmap) count(n int) (set int) {
	for i := range n {
		if b.Has(i) {
			set++
		}
	}
	return set
}
