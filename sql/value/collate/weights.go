package collate

import (
	"encoding/binary"
	"strings"
	"unicode/utf8"

	"vitess.io/vitess/go/mysql/collations"
	"vitess.io/vitess/go/mysql/collations/colldata"

	"github.com/percolite/percolite/sql/value/collate/codemap"
)

// A weigher appends the weights of text.
type weigher func(buf []byte, text string) []byte

func appendText(buf []byte, text string) []byte { return append(buf, text...) }

// collationRules is how one collation orders strings. The weights take no account of PAD SPACE, which is applied here.
type collationRules struct {
	*collationEntry
	appendWeights weigher
	// shown gives WEIGHT_STRING, if that is not what MySQL compares by.
	shown weigher
	// table is set if Vitess supplies the weights.
	table colldata.Collation
	// verbatim is set if text is its own weights.
	verbatim bool
	// unit is the size of the smallest weight in bytes.
	unit int
	// space is the weight of a space under PAD SPACE, unless the weights leave out trailing spaces. Else it is nil.
	space []byte
	// contextFree is set if a character weighs the same whatever its neighbours,
	// which tailorings for a language do not promise.
	contextFree bool
	// ascii holds the weights of the ASCII characters, if the collation is
	// context free and has one level. An ignorable character weighs 0.
	ascii        *[utf8.RuneSelf]uint16
	upper, lower func() *codemap.Map
}

func newCollationRules(c *collationEntry) *collationRules {
	r := &collationRules{collationEntry: c, unit: 1}
	r.upper, r.lower = lazyCaseTable(c, ".upper"), lazyCaseTable(c, ".lower")
	order := strings.TrimPrefix(c.name, c.charset.name)
	oneLevel := false
	if c.charset.legacy == nil || order == "_unicode_520_ci" {
		oneLevel = r.useUnicodeWeights(order)
	} else {
		oneLevel = r.useLegacyWeights(order)
	}
	if c.padSpace && order != "_czech_cs" {
		r.space = r.appendWeights(nil, " ")
	}
	if oneLevel {
		r.contextFree, r.ascii = true, new([utf8.RuneSelf]uint16)
		for letter := range r.ascii {
			for _, b := range r.appendWeights(nil, string(rune(letter))) {
				r.ascii[letter] = r.ascii[letter]<<8 | uint16(b)
			}
		}
	}
	return r
}

// useUnicodeWeights reports whether the collation is context free and has one level.
// Text is UTF-8 in every form of Unicode, so each takes the weights of the UTF-8 collation that orders alike.
func (r *collationRules) useUnicodeWeights(order string) (oneLevel bool) {
	set := r.charset
	twin := r.name
	if !set.usual.IsVerbatim() {
		twin = "utf8mb4" + order
	}
	id, _ := Lookup(twin)
	r.table = colldata.Lookup(collations.ID(id))
	switch r.appendWeights = r.appendVitess; {
	case r.name == "ucs2_bin":
		r.appendWeights = func(buf []byte, text string) []byte { return append(buf, ucs2.encode(text)...) }
	case r.bytewise:
		r.appendWeights, r.shown, r.verbatim, r.contextFree = appendText, r.appendVitess, true, true
		return false
	case order == "_general_mysql500_ci", order == "_tolower_ci":
		r.appendWeights = weighCodePoints(codemap.Load("utf8mb3" + order + ".weight"))
	case set.codec == ucs2:
		r.appendWeights = r.appendWithSurrogates
	case set.legacy != nil:
		r.appendWeights = func(buf []byte, text string) []byte { return r.appendVitess(buf, set.usual.Unicode(text)) }
	}
	if set.codec == utf8Codec(lastOfBMP) {
		r.appendWeights = withinBMP(r.appendWeights)
	}
	if set.maxCharBytes > 1 {
		r.unit = 2
	}
	switch order {
	case "_0900_ai_ci", "_general_ci", "_unicode_ci", "_unicode_520_ci", "_general_mysql500_ci", "_tolower_ci", "_bin":
		return true
	case "_0900_as_cs", "_0900_as_ci":
		r.contextFree = true
	}
	return false
}

func (r *collationRules) appendVitess(buf []byte, text string) []byte {
	return r.table.WeightString(buf, ReadOnlyBytes(text), 0)
}

// withinBMP weighs bytes that are no characters of utf8mb3, so that they equal nothing that a column holds.
func withinBMP(weigh weigher) weigher {
	return func(buf []byte, text string) []byte {
		at := utf8Codec(lastOfBMP).firstLacking(text)
		if at < 0 {
			return weigh(buf, text)
		}
		buf = weigh(buf, text[:at])
		for _, b := range []byte(text[at:]) {
			buf = append(buf, 0xFF, 0xFF, 0xFF, b)
		}
		return buf
	}
}

// appendWithSurrogates weighs a surrogate as any other code point that the collation does not know.
func (r *collationRules) appendWithSurrogates(buf []byte, text string) []byte {
	const implicitWeight = 0xFBC1
	for {
		at := strings.IndexFunc(text, isSurrogateStandIn)
		if at < 0 {
			return r.appendVitess(buf, text)
		}
		buf = r.appendVitess(buf, text[:at])
		if r.name != "ucs2_general_ci" {
			buf = binary.BigEndian.AppendUint16(buf, implicitWeight)
		}
		standIn, size := utf8.DecodeRuneInString(text[at:])
		buf, text = binary.BigEndian.AppendUint16(buf, uint16(standIn)), text[at+size:]
	}
}

// weighCodePoints gives each character two bytes: its code point, unless the table has others.
func weighCodePoints(weights *codemap.Map) weigher {
	return func(buf []byte, text string) []byte {
		for _, r := range text {
			weight, found := weights.Get(uint32(r))
			if !found {
				weight = uint32(r)
			}
			buf = binary.BigEndian.AppendUint16(buf, uint16(weight))
		}
		return buf
	}
}

// useLegacyWeights reports whether the collation is context free and has one level.
func (r *collationRules) useLegacyWeights(order string) (oneLevel bool) {
	l, weights := r.charset.legacy, codemap.Load(r.name+".weight")
	r.appendWeights = l.weigher(weights, codemap.None)
	switch {
	case r.name == "big5_chinese_ci":
		// MySQL shows the number of strokes, and compares the bytes.
		r.shown, r.appendWeights = r.appendWeights, l.weigher(weights, 0xFF)
	case order == "_czech_cs":
		weigh := czechTwoLevels
		if l.name == "latin2" {
			weigh = czechFourLevels
		}
		r.shown = func(buf []byte, text string) []byte { return weigh(buf, czechLetters(l.encode(text), weights)) }
		r.appendWeights = func(buf []byte, text string) []byte { return r.shown(buf, strings.TrimRight(text, " ")) }
		return false
	case order == "_thai_ci":
		r.appendWeights = func(buf []byte, text string) []byte { return appendThai(buf, l.encode(text), weights) }
		r.shown = func(buf []byte, text string) []byte { // as far as the first NUL
			shown, _, _ := strings.Cut(text, "\x00")
			return append(r.appendWeights(buf, shown), strings.Repeat(" ", r.charset.usual.Length(text[len(shown):]))...)
		}
		return false
	}
	return true
}

// weigher gives each character its own bytes, unless the table has a weight for it and its key is at most lastKey.
func (l *legacyCodec) weigher(weights *codemap.Map, lastKey uint32) weigher {
	t := l.tables()
	return func(buf []byte, text string) []byte {
		for text != "" {
			key, size, _ := l.next(t, text)
			if weight, found := weights.Get(key); found && key <= lastKey {
				buf = codemap.AppendNumber(buf, weight)
			} else {
				buf = codemap.AppendBytes(buf, key)
			}
			text = text[size:]
		}
		return buf
	}
}
