package collate

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/percolite/percolite/sql/value/interrupt"
)

// sameChar reports whether two characters weigh the same.
func (r *collationRules) sameChar(a, b string) bool {
	switch {
	case r.ascii != nil && a[0]|b[0] < utf8.RuneSelf:
		return r.ascii[a[0]] == r.ascii[b[0]]
	case a == b:
		return true
	}
	return !r.bytewise && r.compareWeights(a, b, nil) == 0
}

// skipUnlike drops the ASCII characters at the start of text that cannot match c.
func (r *collationRules) skipUnlike(text string, c byte) string {
	if r.ascii == nil || c >= utf8.RuneSelf {
		return text
	}
	i, want := 0, r.ascii[c]
	for i < len(text) && text[i] < utf8.RuneSelf && r.ascii[text[i]] != want {
		i++
	}
	return text[i:]
}

// Like matches text against a LIKE pattern, one character against one: trailing
// spaces count, and 'ß' is not like 'ss'. A negative escape means none.
func (c Collation) Like(text, pattern string, escape rune) bool {
	return c.LikePaced(&interrupt.Pace{Cancel: context.Background()}, text, pattern, escape)
}

// LikePaced is Like for strings that may be long. Only the latest % is ever
// retried, so the time is at most the product of the lengths.
func (c Collation) LikePaced(pace *interrupt.Pace, text, pattern string, escape rune) bool {
	r := c.rules()
	var retryText, retryPattern string
	for {
		literal, rest := r.nextInPattern(pattern, escape)
		switch {
		case pattern == "" && text == "":
			return true
		case pattern != "" && literal == "" && pattern[0] == '%':
			if rest == "" {
				return true
			}
			pattern, retryPattern, retryText = rest, rest, text
			continue
		case text == "":
			return false
		case pattern != "":
			if size := r.charset.charSize(text); literal == "" || r.sameChar(text[:size], literal) {
				text, pattern = text[size:], rest
				continue
			}
		}
		if retryPattern == "" || !pace.Step(1+len(retryPattern)-len(pattern)) {
			return false
		}
		retryText = retryText[r.charset.charSize(retryText):]
		if first, _ := r.nextInPattern(retryPattern, escape); first != "" {
			retryText = r.skipUnlike(retryText, first[0])
		}
		text, pattern = retryText, retryPattern
	}
}

// nextInPattern splits off the first element of a pattern. literal is empty for a wildcard.
func (r *collationRules) nextInPattern(pattern string, escape rune) (literal, rest string) {
	if pattern == "" {
		return "", ""
	}
	first, size := rune(pattern[0]), r.charset.charSize(pattern)
	if size > 1 {
		first, _ = utf8.DecodeRuneInString(pattern)
	}
	switch {
	case first == escape && size < len(pattern):
		pattern = pattern[size:]
		size = r.charset.charSize(pattern)
	case first == '%' || first == '_':
		return "", pattern[1:]
	}
	return pattern[:size], pattern[size:]
}

// Index returns the offset in text of the first run that is equal to sought under the
// collation, and takes as many bytes in the character set; or -1. That is how LOCATE searches.
func (c Collation) Index(pace *interrupt.Pace, text, sought string) int {
	r := c.rules()
	switch {
	case r.bytewise || sought == "":
		return strings.Index(text, sought)
	case r.charset.maxCharBytes == 1 || !c.IsVerbatim():
		return c.indexByCharacters(pace, text, sought)
	}
	for at := 0; at+len(sought) <= len(text) && pace.Step(len(sought)); at += r.charset.charSize(text[at:]) {
		end := at + len(sought)
		if (end == len(text) || utf8.RuneStart(text[end])) && c.Compare(text[at:end], sought) == 0 {
			return at
		}
	}
	return -1
}

// indexByCharacters is Index where the length of UTF-8 says nothing of the bytes in the character set.
func (c Collation) indexByCharacters(pace *interrupt.Pace, text, sought string) int {
	at, length := 0, c.Length(sought)
	for left := c.Length(text); left >= length && pace.Step(len(sought)); left-- {
		rest := text[at:]
		if c.Compare(rest[:c.Offset(rest, length)], sought) == 0 {
			return at
		}
		at += c.Offset(rest, 1)
	}
	return -1
}
