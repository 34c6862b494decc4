package collate

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

// checkPrepared reports whether the prepared pattern decided.
func checkPrepared(t *testing.T, c Collation, text, pattern string) bool {
	t.Helper()
	prepared := c.PrepareLike(pattern, '\\')
	if prepared == nil {
		return false
	}
	matches, decided := prepared.Match(text)
	if decided && matches != c.Like(text, pattern, '\\') {
		t.Fatalf("%s: %q LIKE %q is %v once prepared", c.Name(), text, pattern, matches)
	}
	return decided
}

func TestPreparedLikeAgreesWithLike(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	spell := func(most int, pieces ...string) string {
		var text strings.Builder
		for range random.IntN(most) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		return text.String()
	}
	collations, decided := []Collation{Default, Binary, UTF8Bin, System}, 0
	for i := range 40000 {
		text := spell(40, "a", "A", "b", "B", "@", "`", " ", "\x00", "ab") + spell(2, "", "é")
		if checkPrepared(t, collations[i%len(collations)], text, spell(7, "%", "%", "a", "B", "@", " ", "\x00")) {
			decided++
		}
	}
	if decided < 10000 {
		t.Errorf("only %d matches were decided", decided)
	}
}

func FuzzPreparedLike(f *testing.F) {
	f.Add("On the Origin of Species", "%origin%SPECIES", uint16(Default))
	f.Fuzz(func(t *testing.T, text, pattern string, c uint16) {
		if Collation(c).Supported() && utf8.ValidString(text) {
			checkPrepared(t, Collation(c), text, pattern)
		}
	})
}
