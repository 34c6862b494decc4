// Package collate holds the character sets and collations: how strings are encoded, compared and searched.
//
// Text is UTF-8 inside the server, whatever its character set, and gives back the bytes that it came from
// (see legacy.go). Strings that a [Collation] compares as equal have equal keys, and keys order as their strings do.
// Keys reach the disk and must not change. Tables are loaded on first use.
//
// The package is internal to Percolite and makes no promise to other programs.
package collate

import (
	"bytes"
	"cmp"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"
	"unsafe"
)

// A collationEntry is what is known of a collation before it is used.
type collationEntry struct {
	name       string
	charset    *charset
	sortLength int
	// bytewise is set if strings are ordered by their bytes or code points.
	bytewise bool
	padSpace bool
	rules    atomic.Pointer[collationRules]
}

// collationTable is indexed by id.
var collationTable [len(collationNames)]collationEntry

func init() {
	for i := range charsets {
		set := &charsets[i]
		set.bit, set.bytewise = 1<<i, set.usual
		if set.codec == nil {
			set.legacy = newLegacyCodec(set)
			set.codec = set.legacy
		}
	}
	for id, known := range collationNames {
		c := &collationTable[id]
		charset, order, _ := strings.Cut(known.name, "_")
		c.name, c.charset, c.sortLength = known.name, findCharset(charset), known.sortLength
		c.bytewise = c.name == "binary" || strings.HasSuffix(c.name, "_bin")
		c.padSpace = c.name != "binary" && !strings.Contains(c.name, "_0900_")
		if order == "bin" {
			c.charset.bytewise = Collation(id)
		}
	}
	defaultKeyCodes = newKeyCodes(Default.rules().ascii)
}

// entry treats an id that is no collation's as the default.
func (c Collation) entry() *collationEntry {
	if !c.Supported() {
		c = Default
	}
	return &collationTable[c]
}

// rules loads the collation's tables on first use.
func (c Collation) rules() *collationRules {
	entry := c.entry()
	if rules := entry.rules.Load(); rules != nil {
		return rules
	}
	entry.rules.CompareAndSwap(nil, newCollationRules(entry))
	return entry.rules.Load()
}

// Supported reports whether c is the id of a collation.
func (c Collation) Supported() bool {
	return int(c) < len(collationTable) && collationTable[c].charset != nil
}

// All lists the collations.
func All() []Collation {
	var all []Collation
	for c := range Collation(len(collationTable)) {
		if c.Supported() {
			all = append(all, c)
		}
	}
	return all
}

// Lookup finds a collation by name.
func Lookup(name string) (Collation, bool) {
	name = strings.ToLower(name)
	if rest, ok := strings.CutPrefix(name, "utf8_"); ok {
		name = "utf8mb3_" + rest
	}
	for c := range Collation(len(collationTable)) {
		if collationTable[c].name == name && name != "" {
			return c, true
		}
	}
	return 0, false
}

// Name returns the collation's name.
func (c Collation) Name() string { return c.entry().name }

// SortLength is MySQL's estimate of the weights of one character.
func (c Collation) SortLength() int { return c.entry().sortLength }

// IsBin reports whether c orders strings by their bytes or code points.
func (c Collation) IsBin() bool { return c.entry().bytewise }

// PadSpace reports whether c ignores trailing spaces.
func (c Collation) PadSpace() bool { return c.entry().padSpace }

// IgnoresCase reports whether c is case-insensitive.
func (c Collation) IgnoresCase() bool { return strings.HasSuffix(c.Name(), "_ci") }

// WeightString is WEIGHT_STRING(text).
func (c Collation) WeightString(text string) string {
	r := c.rules()
	if c.IsVerbatim() && c.Charset() != "utf8mb4" {
		text, _ = c.Restrict(text)
	}
	if r.shown != nil {
		return string(r.shown(nil, text))
	}
	return string(r.appendWeights(nil, text))
}

// ReadOnlyBytes views s as a slice that must not be written.
func ReadOnlyBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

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
	case r.verbatim && r.space == nil:
		return strings.Compare(a, b)
	case r.verbatim:
		return comparePadded(ReadOnlyBytes(a), ReadOnlyBytes(b), r.space)
	case !r.padSpace:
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
