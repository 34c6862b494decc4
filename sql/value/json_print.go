package value

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math"
	"slices"
	"strings"
)

func (v Value) appendJSONText(buf []byte) []byte { return v.JSON().appendText(buf, "", math.MaxInt) }

// String returns the text of j on one line.
func (j JSON) String() string { return string(j.appendText(nil, "", math.MaxInt)) }

// Pretty returns the text of j with each element and member on a line of its own.
// It leaves off soon after limit bytes.
func (j JSON) Pretty(limit int) string { return string(j.appendText(nil, "\n", limit)) }

// Unquoted returns the characters of a string, a time or an opaque value, and the text of anything else.
func (j JSON) Unquoted() string {
	switch j.Type() {
	case JSONString:
		return j.Str()
	case JSONDate, JSONTime, JSONDateTime:
		return j.Scalar().String()
	case JSONOpaque:
		const lineLength = 76
		encoded := base64.StdEncoding.AppendEncode(nil, []byte(j[2:]))
		lines := slices.Collect(slices.Chunk(encoded, lineLength))
		return fmt.Sprintf("base64:type%d:%s", j[1], bytes.Join(lines, []byte("\n")))
	}
	return j.String()
}

// appendText prints j. margin is the line break and indentation of j's own line, or empty to print on one line.
func (j JSON) appendText(buf []byte, margin string, limit int) []byte {
	switch j.Type() {
	case JSONNull:
		return append(buf, "null"...)
	case JSONFalse:
		return append(buf, "false"...)
	case JSONTrue:
		return append(buf, "true"...)
	case JSONInt, JSONUint, JSONDecimal:
		return j.Scalar().AppendText(buf)
	case JSONDouble:
		start := len(buf)
		if buf = j.Scalar().AppendText(buf); !bytes.ContainsAny(buf[start:], ".e") {
			buf = append(buf, ".0"...)
		}
		return buf
	case JSONArray:
		return append(j.appendContents(append(buf, '['), margin, limit), ']')
	case JSONObject:
		return append(j.appendContents(append(buf, '{'), margin, limit), '}')
	}
	return appendJSONQuoted(buf, j.Unquoted())
}

func (j JSON) appendContents(buf []byte, margin string, limit int) []byte {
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
		if j.Type() == JSONObject {
			buf = append(appendJSONQuoted(buf, j.Key(i)), ": "...)
		}
		buf = j.At(i).appendText(buf, inner, limit)
	}
	return append(buf, margin...)
}

func appendJSONQuoted(buf []byte, text string) []byte {
	buf = append(buf, '"')
	for i := range len(text) {
		if c := text[i]; c >= ' ' && c != '"' && c != '\\' {
			buf = append(buf, c)
		} else if escape := strings.IndexByte(jsonEscapedBytes, c); escape >= 0 {
			buf = append(buf, '\\', jsonEscapeLetters[escape])
		} else {
			buf = fmt.Appendf(buf, `\u%04x`, c)
		}
	}
	return append(buf, '"')
}
