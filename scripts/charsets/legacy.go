package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/percolite/percolite/sql/value/collate/codemap"
)

// A legacyCharset is one that is no form of Unicode, and so needs tables.
type legacyCharset struct {
	name, maxBytes string
	collations     []string
}

func (g *generator) legacyCharsets() (sets []legacyCharset) {
	g.each(`SELECT character_set_name, maxlen, GROUP_CONCAT(collation_name ORDER BY id)
		FROM information_schema.character_sets JOIN information_schema.collations USING (character_set_name)
		WHERE character_set_name NOT REGEXP '^(utf|ucs|ascii|binary)' GROUP BY 1, 2`, func(row []string) {
		sets = append(sets, legacyCharset{row[0], row[1], strings.Split(row[2], ",")})
	})
	return sets
}

// candidates is a query for the bytes that may be a character.
func (set legacyCharset) candidates() string {
	const (
		one   = "SELECT CHAR(n) AS raw FROM b"
		two   = " UNION ALL SELECT CHAR(x.n, y.n) FROM b x, b y WHERE x.n > 127"
		three = " UNION ALL SELECT CHAR(0x8F + 0, x.n, y.n) FROM b x, b y WHERE x.n > 127"
		four  = ` UNION ALL SELECT CHAR(w.n, x.n, y.n, z.n) FROM b w, b x, b y, b z
			WHERE w.n BETWEEN 129 AND 254 AND x.n BETWEEN 48 AND 57 AND y.n BETWEEN 129 AND 254 AND z.n BETWEEN 48 AND 57`
	)
	return map[string]string{"1": one, "2": one + two, "3": one + two + three, "4": one + two + four}[set.maxBytes]
}

// legacyTables asks for the Unicode of every well-formed character, and for its cases and weight in each collation.
func (g *generator) legacyTables(set legacyCharset) {
	var names []string
	columns := "raw, BINARY CONVERT(c USING utf32)"
	ask := func(name, expression string) {
		names = append(names, name)
		columns += ", BINARY " + expression
	}
	for _, name := range set.collations {
		ask(name+".upper", "UPPER(c COLLATE "+name+")")
		ask(name+".lower", "LOWER(c COLLATE "+name+")")
		switch {
		case strings.HasSuffix(name, "_czech_cs"):
			g.czechWeights(set.name, name)
		case !strings.HasSuffix(name, "_bin") && !strings.HasSuffix(name, "_520_ci"):
			ask(name+".weight", "WEIGHT_STRING(c COLLATE "+name+")")
		}
	}
	// The space is there because eucjpms takes a character that is cut short at the end of a string.
	query := fmt.Sprintf(`SELECT %s FROM (SELECT raw, CONVERT(raw USING %s) AS c FROM (%s) candidates) characters
		WHERE CHAR_LENGTH(CONVERT(CONCAT(raw, ' ') USING %[2]s)) = 2 AND BINARY c = raw
		ORDER BY LENGTH(raw), raw`, columns, set.name, set.candidates())
	var keys, characters []uint32
	g.each(withBytes+query, func(row []string) {
		key, character := codemap.Key(row[0]), number(row[1])
		if character == '?' && key != '?' {
			character = codemap.None
		}
		keys, characters = append(keys, key), append(characters, character)
		for i, name := range names {
			switch answer := row[2+i]; {
			case answer == row[0]:
			case strings.HasSuffix(name, ".weight"):
				g.table(name).Add(key, number(answer))
			default:
				g.table(name).Add(key, codemap.Key(answer))
			}
		}
	})
	g.conversions(set, keys, characters)
}

// conversions makes the three tables that sql/value/collate/legacy.go describes.
func (g *generator) conversions(set legacyCharset, keys, characters []uint32) {
	encoded := g.encodings(set)
	for i, key := range keys {
		character, held := characters[i], uint32(codemap.None)
		if code, found := encoded[character]; key < utf8.RuneSelf {
			held = key
		} else if found && code == key && character >= utf8.RuneSelf {
			held = character
		}
		g.table(set.name+".text").Add(key, held)
		if held != character {
			g.table(set.name+".from").Add(key, character)
		}
	}
	for character := range uint32(utf8.RuneSelf) {
		if _, found := encoded[character]; !found {
			encoded[character] = codemap.None
		}
	}
	inverse := g.table(set.name + ".text").Inverse()
	for _, character := range slices.Sorted(maps.Keys(encoded)) {
		if key, found := inverse.Get(character); !found || key != encoded[character] {
			g.table(set.name+".to").Add(character, encoded[character])
		}
	}
}

// encodings returns the key of each Unicode character that the character set has.
func (g *generator) encodings(set legacyCharset) map[uint32]uint32 {
	planes := 1
	if set.maxBytes == "4" {
		planes = 17
	}
	encoded := map[uint32]uint32{'?': '?'}
	query := fmt.Sprintf(`SELECT BINARY u, BINARY CONVERT(CONVERT(u USING utf8mb4) USING %s) AS raw
		FROM %s HAVING raw <> '?'`, set.name, codePoints(planes))
	g.each(withBytes+query, func(row []string) { encoded[number(row[0])] = codemap.Key(row[1]) })
	return encoded
}

// czechWeights gives each byte, and each spelling of the letter ch, a weight of one byte for each level.
func (g *generator) czechWeights(charset, name string) {
	// The digit keeps a space from being the last character.
	query := fmt.Sprintf(`SELECT raw, WEIGHT_STRING(CONVERT(CONCAT(raw, '1') USING %s) COLLATE %s)
		FROM (SELECT CHAR(n) AS raw FROM b UNION ALL VALUES ROW('CH'), ROW('Ch'), ROW('ch')) letters
		ORDER BY LENGTH(raw), raw`, charset, name)
	g.each(withBytes+query, func(row []string) {
		weights := row[1]
		levels := []byte{weights[0], weights[2]}
		if charset == "latin2" {
			levels = fourLevels(weights)
		}
		g.table(name+".weight").Add(codemap.Key(row[0]), number(string(levels)))
	})
}

// fourLevels takes the weights of a character from those of it and a digit. It has 0 on a level that ignores it.
func fourLevels(weights string) []byte {
	levels := make([]byte, 4)
	for i, level := range strings.Split(strings.TrimSuffix(weights, "\x00"), "\x01") {
		// The first two levels take turns at each space, so both weights of a space come first.
		copy(levels[i:], level[:len(level)-1])
	}
	return levels
}
