package value

import "strings"

// bigEndian reads bytes as an unsigned integer, and reports whether it fits.
func bigEndian(raw string) (n uint64, ok bool) {
	raw = strings.TrimLeft(raw, "\x00")
	if len(raw) > 8 {
		return 0, false
	}
	return storedUint(raw), true
}

// appendBigEndian appends the lowest size bytes of n.
func appendBigEndian(buf []byte, n uint64, size int) []byte {
	for i := size - 1; i >= 0; i-- {
		buf = append(buf, byte(n>>(8*i)))
	}
	return buf
}
