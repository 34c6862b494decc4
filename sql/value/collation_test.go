package value

import (
	"regexp"
	"strings"
	"testing"
)

// The shortcuts for ASCII must agree with the collation's own weights.
func TestCompareFollowsWeights(t *testing.T) {
	r := newRandomSource()
	for _, typ := range sampleTypes(t) {
		for i := 0; typ.IsString() && i < 3000; i++ {
			c := typ.Collation
			a, b := r.text(c), r.text(c)
			if got, want := c.Compare(a, b), c.rules().compareWeights(a, b, c.rules().space); got != want {
				t.Fatalf("%s: %q and %q compare as %d, their weights as %d", c.Name(), a, b, got, want)
			}
		}
	}
}

func TestLikeAgreesWithRegularExpressions(t *testing.T) {
	r := newRandomSource()
	asRegexp := strings.NewReplacer("|%", "%", "|_", "_", "%", ".*", "_", ".", "a", "[aAá]", "á", "[aAá]")
	join := func(parts ...string) (text string) {
		for range r.IntN(7) {
			text += oneOf(r, parts...)
		}
		return text
	}
	for range 5000 {
		text, pattern := join("a", "A", "á", "b", "%", "_", " "), join("a", "á", "b", "%", "%", "_", "|%", "|_", " ")
		want := regexp.MustCompile("^" + asRegexp.Replace(pattern) + "$").MatchString(text)
		if got := CollationDefault.Like(text, pattern, '|'); got != want {
			t.Fatalf("%q LIKE %q is %t", text, pattern, got)
		}
	}
}

func TestLatin1HoldsEveryByte(t *testing.T) {
	for b := range 256 {
		raw := string([]byte{byte(b)})
		if text, valid := collationLatin1.Decode(raw); !valid || collationLatin1.Encode(text) != raw {
			t.Errorf("byte %02x decodes as %q, %t", b, text, valid)
		}
	}
}
