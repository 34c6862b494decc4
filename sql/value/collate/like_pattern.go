package collate

import (
	"math/bits"
	"strings"
	"unicode/utf8"
)

// longestPiece bounds the work at one position of a text, which is not paced.
const longestPiece = 64

// A LikePattern is a pattern of ASCII characters and %, made ready for many texts.
type LikePattern struct {
	rules *collationRules
	// pieces are what lies before, between and after the % signs.
	pieces []string
}

// PrepareLike returns nil for a pattern, or a collation, that only [Collation.Like] can match.
func (c Collation) PrepareLike(pattern string, escape rune) *LikePattern {
	r := c.rules()
	if ASCIIPrefix(pattern) < len(pattern) || strings.ContainsRune(pattern, '_') ||
		escape >= 0 && strings.ContainsRune(pattern, escape) || r.ascii == nil && !r.bytewise {
		return nil
	}
	p := &LikePattern{rules: r, pieces: strings.Split(pattern, "%")}
	for _, piece := range p.pieces {
		if len(piece) > longestPiece {
			return nil
		}
		if piece != "" && (!r.variesOnlyInCase(piece[0]) || !r.variesOnlyInCase(piece[len(piece)-1])) {
			return nil
		}
	}
	return p
}

const caseBit = 'a' - 'A'

// variesOnlyInCase reports whether the ASCII characters that match c differ from it in caseBit at most.
func (r *collationRules) variesOnlyInCase(c byte) bool {
	for other := byte(0); r.ascii != nil && other < utf8.RuneSelf; other++ {
		if r.ascii[other] == r.ascii[c] && other|caseBit != c|caseBit {
			return false
		}
	}
	return true
}

// Match reports whether text is like the pattern. It may leave a text that is not all ASCII undecided.
func (p *LikePattern) Match(text string) (matches, decided bool) {
	if p.rules.ascii != nil && !isASCII(text) {
		return false, false
	}
	first, last := p.pieces[0], p.pieces[len(p.pieces)-1]
	if len(p.pieces) == 1 {
		return len(text) == len(first) && p.begins(text, first), true
	}
	end := len(text) - len(last)
	if end < len(first) || !p.begins(text, first) || !p.begins(text[end:], last) {
		return false, true
	}
	text = text[len(first):end]
	for _, piece := range p.pieces[1 : len(p.pieces)-1] {
		at := p.index(text, piece)
		if at < 0 {
			return false, true
		}
		text = text[at+len(piece):]
	}
	return true, true
}

const eachByte = 0x0101010101010101

func isASCII(text string) bool {
	var seen uint64
	for ; len(text) >= 32; text = text[32:] {
		seen |= word(text) | word(text[8:]) | word(text[16:]) | word(text[24:])
	}
	for ; len(text) >= 8; text = text[8:] {
		seen |= word(text)
	}
	for i := range len(text) {
		seen |= uint64(text[i])
	}
	return seen&(eachByte*utf8.RuneSelf) == 0
}

// begins takes a text that is no shorter than piece.
func (p *LikePattern) begins(text, piece string) bool {
	weights := p.rules.ascii
	if weights == nil {
		return text[:len(piece)] == piece
	}
	for i := range len(piece) {
		if weights[text[i]%utf8.RuneSelf] != weights[piece[i]%utf8.RuneSelf] {
			return false
		}
	}
	return true
}

// index tries eight positions at once on the first and last characters of piece, and the rest only where those fit.
func (p *LikePattern) index(text, piece string) int {
	if p.rules.ascii == nil || piece == "" {
		return strings.Index(text, piece)
	}
	const cases, highBits = eachByte * caseBit, eachByte * utf8.RuneSelf
	reach := len(piece) - 1
	first, last := eachByte*uint64(piece[0]|caseBit), eachByte*uint64(piece[reach]|caseBit)
	at := 0
	for ; at+reach+8 <= len(text); at += 8 {
		unlike := ((word(text[at:]) | cases) ^ first) | ((word(text[at+reach:]) | cases) ^ last)
		for fits := (highBits - unlike) & highBits; fits != 0; fits &= fits - 1 {
			if found := at + bits.TrailingZeros64(fits)/8; p.begins(text[found:], piece) {
				return found
			}
		}
	}
	for ; at+reach < len(text); at++ {
		if p.begins(text[at:], piece) {
			return at
		}
	}
	return -1
}
