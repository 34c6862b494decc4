package kv

import (
	"bufio"
	"bytes"
	"testing"
)

// FuzzChanges reads any bytes as changes. Those that are read must come back the same when written again.
func FuzzChanges(f *testing.F) {
	f.Add([]byte("\x01a\x00\x01b\x01\x01c\x03xy"))
	f.Add([]byte("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"))
	f.Fuzz(func(t *testing.T, input []byte) {
		parseIncrement(string(input))
		changes := &changeReader{in: bufio.NewReader(bytes.NewReader(input))}
		for key, value, err := changes.next(); key != nil && err == nil; key, value, err = changes.next() {
			var written bytes.Buffer
			out := bufio.NewWriter(&written)
			must(0, writeChange(out, key, value))
			must(0, out.Flush())
			again := &changeReader{in: bufio.NewReader(&written)}
			sameKey, sameValue, err := again.next()
			if err != nil || !bytes.Equal(sameKey, key) || !bytes.Equal(sameValue, value) ||
				(sameValue == nil) != (value == nil) {
				t.Errorf("%q = %q came back as %q = %q, %v", key, value, sameKey, sameValue, err)
			}
		}
	})
}
