// Package collate holds the character sets and collations: how strings are encoded, compared and searched.
//
// Text is UTF-8 inside the server, whatever its character set. Strings that a [Collation]
// compares as equal have equal keys, and keys order as their strings do. Keys reach
// the disk and must not change.
//
// The package is internal to Percolite and makes no promise to other programs.
package collate

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
	"unsafe"

	"vitess.io/vitess/go/mysql/collations"
	"vitess.io/vitess/go/mysql/collations/colldata"
)

// collationRules is how one collation orders strings. Vitess supplies the
// weights; PAD SPACE, which it ignores, is applied here.
type collationRules struct {
	name    string
	charset *charset
	table   colldata.Collation
	// bytewise is set if a string's weights are its bytes in the character set.
	bytewise bool
	// unit is the size of a weight in bytes.
	unit int
	// space is the weight of a space under PAD SPACE, and nil under NO PAD.
	space []byte
	// contextFree is set if a character weighs the same whatever its neighbours,
	// which tailorings for a language do not promise.
	contextFree bool
	// ascii holds the weights of the ASCII characters, if the collation is
	// context free and has one level. An ignorable character weighs 0.
	ascii *[utf8.RuneSelf]uint16
}

// collationTable is indexed by id. It is never changed.
var collationTable = loadCollations()

func loadCollations() []*collationRules {
	const idLimit = 512
	all := make([]*collationRules, idLimit)
	for id := range all {
		table := colldata.Lookup(collations.ID(id))
		for i := range charsets {
			if table != nil && table.Charset().Name() == charsets[i].name {
				all[id] = newCollationRules(table, &charsets[i])
			}
		}
	}
	return all
}

func newCollationRules(table colldata.Collation, set *charset) *collationRules {
	r := &collationRules{name: table.Name(), charset: set, table: table, unit: 1}
	r.bytewise = strings.HasSuffix(r.name, "_bin") || r.name == "binary"
	if !r.bytewise && set.maxCharBytes > 1 {
		r.unit = 2
	}
	if r.name != "binary" && !strings.Contains(r.name, "_0900_") {
		r.space = r.appendWeights(nil, " ")
	}
	switch strings.TrimPrefix(r.name, set.name) {
	case "_0900_ai_ci", "_general_ci", "_unicode_ci", "_unicode_520_ci":
		r.contextFree, r.ascii = true, new([utf8.RuneSelf]uint16)
		for c := range r.ascii {
			weight := 0
			for _, b := range r.appendWeights(nil, string(rune(c))) {
				weight = weight<<8 | int(b)
			}
			r.ascii[c] = uint16(weight)
		}
	case "_0900_as_cs", "_0900_as_ci":
		r.contextFree = true
	default:
		r.contextFree = r.unit == 1
	}
	return r
}

// rules treats an id that is not a supported collation's as the default.
func (c Collation) rules() *collationRules {
	if !c.Supported() {
		c = Default
	}
	return collationTable[c]
}

// Supported reports whether c is one of Collations.
func (c Collation) Supported() bool { return int(c) < len(collationTable) && collationTable[c] != nil }

// All lists the supported collations.
func All() []Collation {
	var all []Collation
	for id, rules := range collationTable {
		if rules != nil {
			all = append(all, Collation(id))
		}
	}
	return all
}

// Lookup finds a supported collation by name.
func Lookup(name string) (Collation, bool) {
	name = strings.ToLower(name)
	if rest, ok := strings.CutPrefix(name, "utf8_"); ok {
		name = "utf8mb3_" + rest
	}
	id := slices.IndexFunc(collationTable, func(r *collationRules) bool { return r != nil && r.name == name })
	return Collation(max(id, 0)), id >= 0
}

// Name returns the collation's name.
func (c Collation) Name() string { return c.rules().name }

// IsBin reports whether c orders strings by their bytes.
func (c Collation) IsBin() bool { return c.rules().bytewise }

// PadSpace reports whether c ignores trailing spaces.
func (c Collation) PadSpace() bool { return c.rules().space != nil }

// IgnoresCase reports whether c is case-insensitive.
func (c Collation) IgnoresCase() bool { return strings.HasSuffix(c.Name(), "_ci") }

// WeightString is WEIGHT_STRING(text).
func (c Collation) WeightString(text string) string {
	return string(c.rules().table.WeightString(nil, []byte(c.Encode(text)), 0))
}

// ReadOnlyBytes views s as a slice that must not be written.
func ReadOnlyBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

func (r *collationRules) appendWeights(buf []byte, text string) []byte {
	if r.charset.repertoire == RepertoireLatin1 && ASCIIPrefix(text) < len(text) {
		text = encodeLatin1(text)
	}
	if r.bytewise {
		return append(buf, text...)
	}
	if r.charset.repertoire == RepertoireBMP {
		if at := RepertoireBMP.firstLacking(text); at >= 0 {
			return appendIllFormed(r.table.WeightString(buf, ReadOnlyBytes(text[:at]), 0), text[at:])
		}
	}
	return r.table.WeightString(buf, ReadOnlyBytes(text), 0)
}

// appendIllFormed weighs bytes that are no characters, so that they equal nothing that a column holds.
func appendIllFormed(buf []byte, raw string) []byte {
	for _, b := range []byte(raw) {
		buf = append(buf, 0xFF, 0xFF, 0xFF, b)
	}
	return buf
}

// weightBuffers spares comparisons and keys an allocation. It holds nothing that lasts.
var weightBuffers = sync.Pool{New: func() any { return new([]byte) }}

// Compare orders two strings.
func (c Collation) Compare(a, b string) int {
	r := c.rules()
	if r.ascii != nil {
		var order int
		order, a, b = r.compareASCII(a, b)
		if order != 0 {
			return order
		}
	}
	switch {
	case a == b:
		return 0
	case r.bytewise && r.space == nil:
		return strings.Compare(a, b)
	case r.bytewise && r.charset.repertoire != RepertoireLatin1:
		return comparePadded(ReadOnlyBytes(a), ReadOnlyBytes(b), r.space)
	case r.space == nil:
		return cmp.Compare(r.table.Collate(ReadOnlyBytes(a), ReadOnlyBytes(b), false), 0)
	}
	return r.compareWeights(a, b, r.space)
}

// compareASCII orders a and b if their leading ASCII characters decide it. If
// not, it returns 0 and what remains to compare.
func (r *collationRules) compareASCII(a, b string) (order int, restA, restB string) {
	const highBits = 0x8080808080808080
	i, end := 0, min(len(a), len(b))
	for i+8 <= end && word(a[i:]) == word(b[i:]) && word(a[i:])&highBits == 0 {
		i += 8
	}
	for ; i < end && a[i]|b[i] < utf8.RuneSelf; i++ {
		x, y := r.ascii[a[i]], r.ascii[b[i]]
		if x == 0 || y == 0 {
			break
		}
		if x != y {
			return cmp.Compare(x, y), "", ""
		}
	}
	return 0, a[i:], b[i:]
}

func (r *collationRules) compareWeights(a, b string, pad []byte) int {
	buf := weightBuffers.Get().(*[]byte)
	defer weightBuffers.Put(buf)
	*buf = r.appendWeights((*buf)[:0], a)
	split := len(*buf)
	*buf = r.appendWeights(*buf, b)
	return comparePadded((*buf)[:split], (*buf)[split:], pad)
}

// comparePadded orders two strings of weights as if each went on with pad, if any, for ever.
func comparePadded(a, b, pad []byte) int {
	if pad == nil {
		return bytes.Compare(a, b)
	}
	shared := min(len(a), len(b))
	if order := bytes.Compare(a[:shared], b[:shared]); order != 0 {
		return order
	}
	return compareWithPad(a[shared:], pad) - compareWithPad(b[shared:], pad)
}

func compareWithPad(weights, pad []byte) int {
	for bytes.HasPrefix(weights, pad) {
		weights = weights[len(pad):]
	}
	if len(weights) == 0 {
		return 0
	}
	return bytes.Compare(weights, pad)
}

// A Collation is MySQL's id for a character set and its ordering.
type Collation uint16

// The collations that the engine itself refers to.
const (
	Binary  Collation = 63
	Default Collation = 255 // utf8mb4_0900_ai_ci
	UTF8Bin Collation = 46  // utf8mb4_bin, that of text taken from JSON
	System  Collation = 33  // utf8mb3_general_ci
)
