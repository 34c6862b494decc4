package pipeline

import (
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/percolite/percolite/executor/vector"
	"github.com/percolite/percolite/sql/value"
)

// Joins and groups compare codes: integers that are equal exactly when the values are. An integer or
// a date is its own code. Any other value is numbered by its key, and the numbers follow Null.
const firstOwnCode = vector.Null + 1<<32

// A codeBook has the numbers of one column of keys.
type codeBook struct {
	// ownCodes is set if the values of all the types that meet here can be their own codes.
	ownCodes bool
	numbers  map[string]int64
	size     int
}

func newCodeBook(types ...*value.Type) *codeBook {
	needsKey := func(t *value.Type) bool {
		return !t.IsInteger() && t.Code != value.TypeYear && (!t.IsTemporal() || t.Code == value.TypeTimestamp)
	}
	return &codeBook{ownCodes: !slices.ContainsFunc(types, needsKey)}
}

// A coder finds the codes of values of one type. Several may share a book that none of them adds to.
type coder struct {
	book *codeBook
	typ  *value.Type
	// adds is set if a new value gets a number, and not Null. rounds drops hidden digits, as grouping does.
	adds, rounds bool
	key          []byte
	// known has the codes of pool's entries by memoIndex, or 0.
	pool  *vector.Pool
	known []int64
}

func (c *coder) codeOf(v value.Value) int64 {
	const overhead = 64
	book := c.book
	switch {
	case v.IsNull():
		return vector.Null
	case book.ownCodes && vector.IsOwnCell(v) && v.Int() >= firstOwnCode:
		return v.Int()
	case c.rounds:
		v = v.Rounded()
	}
	c.key = value.AppendKey(c.key[:0], v, c.typ)
	if code, ok := book.numbers[string(c.key)]; ok {
		return code
	}
	if !c.adds {
		return vector.Null
	}
	if book.numbers == nil {
		book.numbers = map[string]int64{}
	}
	code := vector.Null + 1 + int64(len(book.numbers))
	book.numbers[string(c.key)] = code
	book.size += overhead + len(c.key)
	return code
}

// codes returns those of a vector, which may be its own cells.
func (c *coder) codes(v vector.Vector, s *scratch) []int64 {
	if c.book.ownCodes && v.Pool == nil && !hasNumberedCell(v.Cells) {
		return v.Cells
	}
	codes := s.cells.take(len(v.Cells))
	if !v.HasSmallPool() {
		for i, cell := range v.Cells {
			if i > 0 && cell == v.Cells[i-1] {
				codes[i] = codes[i-1]
			} else {
				codes[i] = c.codeOf(v.ValueOf(cell))
			}
		}
		return codes
	}
	if c.pool != v.Pool {
		c.pool, c.known = v.Pool, make([]int64, v.Pool.Len()+1)
	}
	for i, cell := range v.Cells {
		code := &c.known[memoIndex(cell)]
		if *code == 0 {
			*code = c.codeOf(v.ValueOf(cell))
		}
		codes[i] = *code
	}
	return codes
}

func hasNumberedCell(cells []int64) bool {
	for _, cell := range cells {
		if cell < firstOwnCode && cell != vector.Null {
			return true
		}
	}
	return false
}

// hashSeed keeps anyone from choosing keys that collide.
var hashSeed = rand.Uint64()

// hashOf hashes a row of some columns of codes.
func hashOf(keys [][]int64, row int) uint64 {
	hash := hashSeed
	for _, codes := range keys {
		high, low := bits.Mul64(hash^uint64(codes[row]), 0x9E3779B97F4A7C15)
		hash = high ^ low
	}
	return hash
}

func sameKeys(a [][]int64, i int, b [][]int64, j int) bool {
	for k, codes := range a {
		if codes[i] != b[k][j] {
			return false
		}
	}
	return true
}
