package run

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/percolite/percolite/kv/span"
)

type memory struct{ bytes.Buffer }

func (m *memory) ReadAt(p []byte, offset int64) (int, error) {
	return bytes.NewReader(m.Bytes()).ReadAt(p, offset)
}

func (m *memory) Close() error { return nil }

func inOrder(a, b entry) int { return cmp.Or(bytes.Compare(a.key, b.key), cmp.Compare(b.tag, a.tag)) }

func write(t *testing.T, f *File, entries []entry) *Run {
	slices.SortFunc(entries, inOrder)
	w := f.NewWriter(len(entries))
	for _, e := range entries {
		if err := w.Add(e.key, e.value, e.tag); err != nil {
			t.Fatal(err)
		}
	}
	r, err := w.Finish()
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestMergedRunsAgreeWithAList(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	randomKey := func() []byte { return fmt.Appendf(nil, "%03d", rng.IntN(300)) }
	f := NewFile(&memory{})
	var all []entry
	var runs []*Run
	for range 5 {
		start := len(all)
		for range 400 {
			size := rng.IntN(400) + longValue*rng.IntN(50)/49
			all = append(all, entry{key: randomKey(), value: bytes.Repeat([]byte{byte(len(all))}, size), tag: uint64(len(all))})
		}
		runs = append(runs, write(t, f, slices.Clone(all[start:])))
		for _, e := range all[start:] {
			if !runs[len(runs)-1].MayHave(HashOf(e.key)) {
				t.Fatalf("the filter lacks %s", e.key)
			}
		}
	}
	slices.SortFunc(all, inOrder)
	for range 100 {
		sp, reverse, below := span.Span{Start: randomKey(), End: randomKey()}, rng.IntN(2) == 0, rng.Uint64N(2500)
		want := slices.DeleteFunc(slices.Clone(all), func(e entry) bool { return !sp.Contains(e.key) || e.tag >= below })
		if reverse {
			slices.Reverse(want)
		}
		var m Merger
		for _, r := range runs {
			m.Add(r, sp, reverse, below)
		}
		for c := m.Current(); c != nil; c = m.Current() {
			value, err := c.AppendValue(nil)
			if err != nil || len(want) == 0 || c.Tag() != want[0].tag || !bytes.Equal(value, want[0].value) {
				t.Fatalf("%s to %s: entry %d is out of place or wrong; error: %v", sp.Start, sp.End, c.Tag(), err)
			}
			want = want[1:]
			m.Advance()
		}
		if len(want) > 0 || m.Err() != nil {
			t.Fatalf("%s to %s: %d entries are missing; error: %v", sp.Start, sp.End, len(want), m.Err())
		}
	}
}

func TestDamageIsNoticed(t *testing.T) {
	storage := &memory{}
	r := write(t, NewFile(storage), []entry{{key: []byte("key"), value: []byte("value")}})
	storage.Bytes()[storage.Len()-1]++
	var c Cursor
	if c.Seek(r, r.Bounds(), false, 1); c.Next() || !errors.Is(c.Err(), ErrDamaged) {
		t.Errorf("reading gave %v", c.Err())
	}
}

func FuzzBlock(f *testing.F) {
	f.Add([]byte("\x03\x01\x07keyv"))
	f.Fuzz(func(t *testing.T, data []byte) {
		entries, _ := appendEntries(nil, data)
		size := 0
		for _, e := range entries {
			size += len(e.key) + len(e.value)
		}
		if size > len(data) {
			t.Errorf("%d bytes gave entries of %d", len(data), size)
		}
	})
}
