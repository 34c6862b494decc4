package table

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"
	"unicode"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/collate"
)

// A KeyDescription is a key as people read it.
type KeyDescription struct {
	Table  *catalog.Table
	Index  *catalog.Index
	Values []string
	// IsLargeValue says that the key holds a value stored apart from the row that the other fields name.
	IsLargeValue bool
}

// Describe explains a key, if it belongs to a table of the schema. A key has only the weights of a
// string, which are shown as some string that has them, or else in hex.
// Values has one element for each of the index's parts that the key holds in full.
func Describe(key []byte, schema *catalog.Schema) (KeyDescription, bool) {
	tableID, indexID, rest, ok := catalog.CutIndexPrefix(key)
	t := schema.OwnerOfRange(tableID)
	if !ok || t == nil {
		return KeyDescription{}, false
	}
	i := slices.IndexFunc(t.Indexes, func(index *catalog.Index) bool { return index.ID == indexID })
	isLarge := indexID == largeValuesID && len(rest) >= columnIDLength
	if isLarge {
		i, rest = 0, rest[columnIDLength:]
	}
	if i < 0 {
		return KeyDescription{}, false
	}
	description := KeyDescription{Table: t, Index: t.Indexes[i], IsLargeValue: isLarge}
	parts := description.Index.Parts
	switch description.Index.Kind {
	case catalog.FullTextIndex:
		parts = parts[:1] // a word of any of them
	case catalog.SpatialIndex:
		parts, description.Values = nil, []string{fmt.Sprintf("0x%X", rest)}
	}
	for _, part := range parts {
		typ := cmp.Or(t.Columns[part.Column].Element, t.Columns[part.Column].Type)
		length, err := value.KeyLength(rest, typ, part.Descending)
		if err != nil {
			break
		}
		description.Values = append(description.Values, describePart(rest[:length], typ, part.Descending))
		rest = rest[length:]
	}
	return description, true
}

func describePart(part []byte, t *value.Type, inverted bool) string {
	if t.KeyIsReversible() {
		if v, err := value.DecodeKey(part, t, inverted, time.UTC); err == nil {
			return v.String()
		}
	}
	if t.IsString() {
		if text, ok := spellWeights(part, t, inverted); ok {
			return text
		}
	}
	return fmt.Sprintf("0x%X", part)
}

// spellWeights looks for a string whose key is part.
func spellWeights(part []byte, t *value.Type, inverted bool) (string, bool) {
	const longestCode = 6
	part = slices.Clone(part)
	if inverted {
		for i := range part {
			part[i] = ^part[i]
		}
	}
	var text []rune
	letters := lettersOf(t)
	for rest, size := part[1:], 1; size <= min(longestCode, len(rest)); size++ {
		if letter, ok := letters[string(rest[:size])]; ok {
			text, rest, size = append(text, letter), rest[size:], 0
		}
	}
	return string(text), bytes.Equal(value.AppendKey(nil, value.Text(string(text)), t), part)
}

// alphabets holds the result of lettersOf for each collation that was asked about.
var alphabets sync.Map

// lettersOf maps the weights of single characters back to them, preferring lower-case letters.
func lettersOf(t *value.Type) map[string]rune {
	if known, ok := alphabets.Load(t.Collation); ok {
		return known.(map[string]rune)
	}
	letters := map[string]rune{}
	// A character is weighed before another, since a last space may weigh nothing.
	last, _ := collate.PrefixKeyRange("a", t.Collation)
	for letter := rune(0xFFFF); letter >= ' '; letter-- {
		key, _ := collate.PrefixKeyRange(string(letter)+"a", t.Collation)
		if len(key) > len(last) && unicode.IsPrint(letter) {
			code := string(key[1 : len(key)-len(last)+1])
			if other := letters[code]; other != unicode.ToLower(letter) &&
				(unicode.IsLetter(letter) || !unicode.IsLetter(other)) {
				letters[code] = letter
			}
		}
	}
	alphabets.Store(t.Collation, letters)
	return letters
}
