package collate

import (
	"bytes"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"vitess.io/vitess/go/mysql/collations"
	"vitess.io/vitess/go/mysql/collations/colldata"
)

// The shortcuts for ASCII must agree with the collation's own weights.
func TestCompareFollowsWeights(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, c := range All() {
		text := func() string {
			text, _ := c.Restrict(randomText(r, "a long start", " ", "\t", "\x00", "a",
				"A", "c", "h", "s", "_", "ß", "\u0301", "日"))
			return text
		}
		for range 500 {
			a, b := text(), text()
			if got, want := c.Compare(a, b), c.rules().compareWeights(a, b, c.rules().space); got != want {
				t.Fatalf("%s: %q and %q compare as %d, their weights as %d", c.Name(), a, b, got, want)
			}
		}
	}
}

func randomText(r *rand.Rand, parts ...string) (text string) {
	for range r.IntN(7) {
		text += parts[r.IntN(len(parts))]
	}
	return text
}

func TestLikeAgreesWithRegularExpressions(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	asRegexp := strings.NewReplacer("|%", "%", "|_", "_", "%", ".*", "_", ".", "a", "[aAá]", "á", "[aAá]")
	for range 5000 {
		text := randomText(r, "a", "A", "á", "b", "%", "_", " ")
		pattern := randomText(r, "a", "á", "b", "%", "%", "_", "|%", "|_", " ")
		want := regexp.MustCompile("^" + asRegexp.Replace(pattern) + "$").MatchString(text)
		if got := Default.Like(text, pattern, '|'); got != want {
			t.Fatalf("%q LIKE %q is %t", text, pattern, got)
		}
	}
}

// Text gives back its bytes, well-formed or not, and keys order as strings compare.
func FuzzDecode(f *testing.F) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		parts := []string{"a", " ", "\\", "0", "\x00", "ch", "\x80", "\x81", "\x8f", "\xa1", "\xc3", "\xd8", "\xe8", "\xfe"}
		f.Add(randomText(r, parts...), randomText(r, parts...))
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		for _, c := range All() {
			x, xValid := c.Decode(a)
			y, yValid := c.Decode(b)
			if xValid != c.Holds(x) {
				t.Fatalf("%s: %x is well-formed: %t, but not so its text", c.Name(), a, xValid)
			}
			if whole := c.MinCharBytes() == 1 || xValid && len(a)%c.MinCharBytes() == 0; whole && c.Bytes(x) != a {
				t.Fatalf("%s: %x comes back as %x", c.Name(), a, c.Bytes(x))
			}
			if xValid && yValid && c.Compare(x, y) != bytes.Compare(c.AppendKey(nil, x), c.AppendKey(nil, y)) {
				t.Fatalf("%s: %x and %x compare as %d, unlike their keys", c.Name(), a, b, c.Compare(x, y))
			}
		}
	})
}

// Format 1 has keys with Vitess's weights for latin1.
func TestLatin1KeepsItsWeights(t *testing.T) {
	var raw []byte
	for b := range 256 {
		raw = append(raw, byte(b))
	}
	text, _ := Latin1.Decode(string(raw))
	for _, c := range All() {
		released := colldata.Lookup(collations.ID(c))
		if c.SameCharset(Latin1) && released != nil && c.WeightString(text) != string(released.WeightString(nil, raw, 0)) {
			t.Errorf("the weights of %s have changed", c.Name())
		}
	}
}
