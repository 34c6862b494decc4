package collate

import (
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/percolite/percolite/sql/value/collate/codemap"
)

// caseTables holds the tables that have been loaded, by name. Many collations share one.
var caseTables sync.Map

// casesOf names the collation whose tables give the cases of c's letters.
func casesOf(c *collationEntry) string {
	switch {
	case c.charset.legacy != nil:
		return c.name
	case strings.Contains(c.name, "_0900_"):
		return "utf8mb4_0900_ai_ci"
	case strings.HasSuffix(c.name, "_520_ci"):
		return "utf8mb4_unicode_520_ci"
	case strings.HasSuffix(c.name, "_turkish_ci"):
		return "utf8mb4_turkish_ci"
	}
	return "utf8mb4_general_ci"
}

func lazyCaseTable(c *collationEntry, suffix string) func() *codemap.Map {
	return sync.OnceValue(func() *codemap.Map {
		name := casesOf(c) + suffix
		table, found := caseTables.Load(name)
		if !found {
			table, _ = caseTables.LoadOrStore(name, codemap.Load(name))
		}
		return table.(*codemap.Map)
	})
}

// Upper is UPPER(text).
func (c Collation) Upper(text string) string {
	return c.changeCase(text, c.rules().upper, strings.ToUpper)
}

// Lower is LOWER(text).
func (c Collation) Lower(text string) string {
	return c.changeCase(text, c.rules().lower, strings.ToLower)
}

func (c Collation) changeCase(text string, load func() *codemap.Map, changeASCII func(string) string) string {
	switch {
	case c == Binary:
		return text
	case c == Default && isASCII(text):
		return changeASCII(text)
	}
	cases, set, out := load(), c.charset(), make([]byte, 0, len(text))
	if l := set.legacy; l != nil {
		for t := l.tables(); text != ""; {
			key, size, _ := l.next(t, text)
			if changed, found := cases.Get(key); found {
				held, _ := t.text.Get(changed)
				out = l.appendHeld(out, changed, held)
			} else {
				out = append(out, text[:size]...)
			}
			text = text[size:]
		}
		return string(out)
	}
	for text != "" {
		r, size := set.codec.toUnicode(text)
		if changed, found := cases.Get(uint32(r)); found {
			out = utf8.AppendRune(out, rune(changed))
		} else {
			out = append(out, text[:size]...)
		}
		text = text[size:]
	}
	return string(out)
}
