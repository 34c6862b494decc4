package jsonb

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/percolite/percolite/sql/value/decimal"
	"github.com/percolite/percolite/sql/value/temporal"
)

// String returns the text of j on one line.
func (j Doc) String() string { return string(j.appendText(nil, "", math.MaxInt)) }

// Pretty returns the text of j with each element and member on a line of its own.
// It leaves off soon after limit bytes.
func (j Doc) Pretty(limit int) string { return string(j.appendText(nil, "\n", limit)) }

// Unquoted returns the characters of a string, a time or an opaque value, and the text of anything else.
func (j Doc) Unquoted() string {
	switch j.Type() {
	case String:
		return j.Str()
	case Date:
		return string(temporal.Unpack(uint64(j.Int())).AppendDate(nil))
	case Time:
		return string(temporal.AppendTime(nil, time.Duration(j.Int())*time.Microsecond, temporal.MaxScale))
	case DateTime:
		return string(temporal.Unpack(uint64(j.Int())).AppendText(nil, temporal.MaxScale))
	case Opaque:
		const lineLength = 76
		encoded := base64.StdEncoding.AppendEncode(nil, []byte(j[2:]))
		lines := slices.Collect(slices.Chunk(encoded, lineLength))
		return fmt.Sprintf("base64:type%d:%s", j[1], bytes.Join(lines, []byte("\n")))
	}
	return j.String()
}

// appendText prints j. margin is the line break and indentation of j's own line, or empty to print on one line.
func (j Doc) appendText(buf []byte, margin string, limit int) []byte {
	switch j.Type() {
	case Null:
		return append(buf, "null"...)
	case False:
		return append(buf, "false"...)
	case True:
		return append(buf, "true"...)
	case Int:
		return strconv.AppendInt(buf, j.Int(), 10)
	case Uint:
		return strconv.AppendUint(buf, j.Uint(), 10)
	case Decimal:
		return j.Decimal().AppendText(buf)
	case Double:
		start := len(buf)
		buf = decimal.AppendFloat(buf, j.Double(), decimal.DoubleDigits, math.MaxInt)
		if !bytes.ContainsAny(buf[start:], ".e") {
			buf = append(buf, ".0"...)
		}
		return buf
	case Array:
		return append(j.appendContents(append(buf, '['), margin, limit), ']')
	case Object:
		return append(j.appendContents(append(buf, '{'), margin, limit), '}')
	}
	return appendQuoted(buf, j.Unquoted())
}

func (j Doc) appendContents(buf []byte, margin string, limit int) []byte {
	count := j.Len()
	if count == 0 {
		return buf
	}
	inner, separator := "", ", "
	if margin != "" {
		inner = margin + "  "
		separator = "," + inner
	}
	buf = append(buf, inner...)
	for i := 0; i < count && len(buf) <= limit; i++ {
		if i > 0 {
			buf = append(buf, separator...)
		}
		if j.Type() == Object {
			buf = append(appendQuoted(buf, j.Key(i)), ": "...)
		}
		buf = j.At(i).appendText(buf, inner, limit)
	}
	return append(buf, margin...)
}

func appendQuoted(buf []byte, text string) []byte {
	buf = append(buf, '"')
	for i := range len(text) {
		if c := text[i]; c >= ' ' && c != '"' && c != '\\' {
			buf = append(buf, c)
		} else if escape := strings.IndexByte(escapedBytes, c); escape >= 0 {
			buf = append(buf, '\\', escapeLetters[escape])
		} else {
			buf = fmt.Appendf(buf, `\u%04x`, c)
		}
	}
	return append(buf, '"')
}

// AppendText appends the text of j on one line.
func (j Doc) AppendText(buf []byte) []byte { return j.appendText(buf, "", math.MaxInt) }
