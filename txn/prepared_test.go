package txn

import (
	"bufio"
	"bytes"
	"errors"
	"math"
	"reflect"
	"testing"
)

// Any bytes are either damaged, or items that are read the same after they have been written again.
func FuzzPreparedRecord(f *testing.F) {
	f.Add([]byte("n\x01t\x01\x00w\x01k\x02vvx\x01a\x00"))
	f.Add([]byte("w\xff\xff\xff\xff\xff\xff\xff\xff\x7fk"))
	read := func(record []byte, w *recordWriter) (items []string, err error) {
		err = eachItem(bufio.NewReader(bytes.NewReader(record)), func(kind byte, first, second []byte) error {
			items = append(items, string(kind), string(first), string(second))
			return w.add(kind, first, second)
		})
		return items, err
	}
	f.Fuzz(func(t *testing.T, record []byte) {
		w := &recordWriter{size: math.MaxInt}
		items, err := read(record, w)
		if err != nil && !errors.Is(err, errRecordDamaged) {
			t.Fatal(err)
		}
		if again, err := read(w.pending, &recordWriter{size: math.MaxInt}); err != nil || !reflect.DeepEqual(items, again) {
			t.Fatalf("%q came back as %q, %v", items, again, err)
		}
	})
}
