package write

import (
	"fmt"
	"strings"

	"github.com/percolite/percolite/sql/value"
)

// printable spells a key's value for a message: cut to prefix unless that is
// zero, and with the bytes of a binary string escaped as MySQL escapes them.
func printable(v value.Value, prefix int) string {
	text := v.String()
	if v.Kind() != value.KindBytes && v.Kind() != value.KindBit {
		if prefix > 0 {
			return fmt.Sprintf("%.*s", prefix, text)
		}
		return text
	}
	if prefix > 0 {
		text = text[:min(prefix, len(text))]
	}
	var escaped strings.Builder
	for _, b := range []byte(text) {
		if b >= ' ' && b <= '~' {
			escaped.WriteByte(b)
		} else {
			fmt.Fprintf(&escaped, `\x%02X`, b)
		}
	}
	return escaped.String()
}
