package collate

import (
	"slices"

	"github.com/percolite/percolite/sql/value/collate/codemap"
)

// These collations weigh a string in several passes over its bytes.

// czechLetters returns the weights of each letter, with a byte for each level. "ch" is one letter.
func czechLetters(raw string, weights *codemap.Map) []uint32 {
	letters := make([]uint32, 0, len(raw))
	for raw != "" {
		size := min(2, len(raw))
		weight, found := weights.Get(codemap.Key(raw[:size]))
		if !found || raw[0] == 0 {
			size = 1
			weight, _ = weights.Get(uint32(raw[0]))
		}
		letters, raw = append(letters, weight), raw[size:]
	}
	return letters
}

// czechTwoLevels is cp1250_czech_cs.
func czechTwoLevels(buf []byte, letters []uint32) []byte {
	for _, shift := range [...]int{8, 0} {
		for _, letter := range letters {
			buf = append(buf, byte(letter>>shift))
		}
	}
	return buf
}

// In latin2_czech_cs, these weights end the string and a level, and stand for a space. A letter may weigh 0 too.
const (
	czechEnd = iota
	czechEndOfLevel
	czechSpace
)

// czechFourLevels is latin2_czech_cs. Its first two levels take turns, a word at a time.
func czechFourLevels(buf []byte, letters []uint32) []byte {
	first, second := czechLevel(letters, 0), czechLevel(letters, 1)
	for len(first) > 0 {
		for _, level := range [...]*[]byte{&first, &second} {
			end := slices.IndexFunc(*level, func(weight byte) bool { return weight <= czechSpace }) + 1
			buf, *level = append(buf, (*level)[:end]...), (*level)[end:]
		}
	}
	buf = append(append(buf, czechLevel(letters, 2)...), czechLevel(letters, 3)...)
	buf[len(buf)-1] = czechEnd
	return buf
}

// czechLevel returns one level's weights and its end. Spaces in a row count as one,
// except on the last level, and those at the end not at all.
func czechLevel(letters []uint32, level int) []byte {
	const lastLevel = 3
	weightOf := func(i int) byte { return byte(letters[i] >> (8 * (lastLevel - level))) }
	end := len(letters)
	for end > 0 && weightOf(end-1) == czechSpace {
		end--
	}
	weights := make([]byte, 0, end+1)
	for i := range end {
		weight := weightOf(i)
		repeated := weight == czechSpace && level < lastLevel && i > 0 && weightOf(i-1) == czechSpace
		if weight != 0 && !repeated {
			weights = append(weights, weight)
		}
	}
	return append(weights, czechEndOfLevel)
}

func isThaiConsonant(b byte) bool    { return b >= 0xA1 && b <= 0xCE }
func isThaiLeadingVowel(b byte) bool { return b >= 0xE0 && b <= 0xE4 }

// appendThai is tis620_thai_ci. A leading vowel goes after its consonant. A tone mark goes to the end, with a weight
// that falls with its position. As in MySQL, only the last mark is kept there: the others leave the last byte.
func appendThai(buf []byte, raw string, weights *codemap.Map) []byte {
	const positionStep = 8
	var position, lastMark byte
	marks := 0
	for i := 0; i < len(raw); i++ {
		b := raw[i]
		weight, changed := weights.Get(uint32(b))
		if !changed || b == 0 {
			weight = uint32(b)
		}
		switch {
		case b < 0x80 || isThaiConsonant(b):
			position -= positionStep
		case isThaiLeadingVowel(b) && i+1 < len(raw) && isThaiConsonant(raw[i+1]):
			i++
			buf = append(buf, raw[i])
		case changed:
			marks, lastMark = marks+1, byte(weight)+position
			continue
		}
		buf = append(buf, byte(weight))
	}
	for ; marks > 1; marks-- {
		buf = append(buf, raw[len(raw)-1])
	}
	if marks > 0 {
		buf = append(buf, lastMark)
	}
	return buf
}
