package jsonb

import (
	"bytes"
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/percolite/percolite/sql/value/interrupt"
)

func mustParseJSON(t *testing.T, text string) Doc {
	t.Helper()
	j, err := Parse(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return j
}

func TestContainersAroundEachWordWidth(t *testing.T) {
	for _, limit := range []int{1 << 8, 1 << 16} {
		for n := limit - 20; n < limit+5; n++ {
			text := `{"a": "` + strings.Repeat("x", n) + `", "b": [1]}`
			if got := mustParseJSON(t, text).String(); got != text {
				t.Fatalf("a string of %d bytes damaged its object", n)
			}
		}
	}
}

func TestJSONOrder(t *testing.T) {
	ascending := mustParseJSON(t,
		`[null, -1e300, -9223372036854775808, -10, -1.25, -1.2, -1e-9, 0, 0.5, 2, 10, 9007199254740992.0,
		9007199254740993, 18446744073709551615, 1e20, "", "A", "a", "a\u0000", "ab", {}, {"a": 2}, {"b": 1}, {"a": 1, "b": 1},
		[], [1], [1, null], [2], false, true]`).Elements()
	for i, a := range ascending {
		for _, b := range ascending[i+1:] {
			if a.Compare(b) >= 0 || b.Compare(a) <= 0 || bytes.Compare(a.AppendKey(nil), b.AppendKey(nil)) >= 0 {
				t.Errorf("%s does not come before %s", a, b)
			}
		}
	}
}

// FuzzJSONText checks that valid text survives printing, that keys order as documents do, and that edits take effect.
func FuzzJSONText(f *testing.F) {
	f.Add(`{"a": [1, 2.5e3, "\ud83d\ude00\n"], "": {}}`, `[1, -0.0, true]`, `$.a[last-1]`)
	f.Add(`[[1, 2], {"b": null}]`, `"x"`, `$**[0 to 1]."b"`)
	f.Fuzz(func(t *testing.T, first, second, pathText string) {
		a, err := Parse(first)
		if err != nil {
			return
		}
		if !json.Valid([]byte(first)) || mustParseJSON(t, a.String()) != a || mustParseJSON(t, a.Pretty(math.MaxInt)) != a {
			t.Fatalf("%q was read as %s", first, a)
		}
		b, err := Parse(second)
		if err != nil {
			return
		}
		if a.Compare(b) != bytes.Compare(a.AppendKey(nil), b.AppendKey(nil)) {
			t.Fatalf("the keys of %s and %s disagree with their order", a, b)
		}
		path, err := ParsePath(pathText)
		if err != nil {
			return
		}
		if !path.SelectsMany() && a.Nesting()+b.Nesting() < MaxDepth {
			for _, edited := range []Doc{path.Add(a, b), path.Remove(a)} {
				if mustParseJSON(t, edited.String()) != edited {
					t.Fatalf("editing %s in %s gave the malformed %x", pathText, a, string(edited))
				}
			}
		}
		for _, m := range path.Select(&interrupt.Pace{Cancel: t.Context()}, a) {
			if !strings.HasPrefix(string(a[m.Offset:]), string(m.Value)) {
				t.Fatalf("%s is not at offset %d of %s", m.Value, m.Offset, a)
			}
			if !path.SelectsMany() && !strings.Contains(string(path.Update(a, func(Doc) Doc { return b })), string(b)) {
				t.Fatalf("replacing %s in %s had no effect", pathText, a)
			}
		}
	})
}
