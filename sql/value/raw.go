package value

import (
	"encoding/binary"

	"github.com/percolite/percolite/sql/value/collate"
)

// AppendRaw appends v, NULL or not, in a form that needs no type to read. It is
// for files that the process itself reads back, and may change between versions.
func (v Value) AppendRaw(buf []byte) []byte {
	buf = append(buf, byte(v.kind))
	if v.IsNull() {
		return buf
	}
	buf = binary.AppendUvarint(buf, uint64(v.detail))
	buf = binary.AppendVarint(buf, v.Int())
	return append(binary.AppendUvarint(buf, uint64(len(v.s))), v.s...)
}

// DecodeRaw reads the value that [Value.AppendRaw] put at the start of raw. It shares memory with raw.
func DecodeRaw(raw string) (v Value, rest string) {
	v.kind, rest = Kind(raw[0]), raw[1:]
	if v.IsNull() {
		return v, rest
	}
	details, rest := cutUvarint(rest)
	n, rest := cutUvarint(rest)
	length, rest := cutUvarint(rest)
	return Value{kind: v.kind, detail: detail(details), n: uint64(unzigzag(n)), s: rest[:length]}, rest[length:]
}

func cutUvarint(s string) (uint64, string) {
	n, size := binary.Uvarint(collate.ReadOnlyBytes(s))
	return n, s[size:]
}
