package collate

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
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

func TestLatin1HoldsEveryByte(t *testing.T) {
	for b := range 256 {
		raw := string([]byte{byte(b)})
		if text, valid := Latin1.Decode(raw); !valid || Latin1.Encode(text) != raw {
			t.Errorf("byte %02x decodes as %q, %t", b, text, valid)
		}
	}
}
