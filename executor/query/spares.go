package query

import (
	"sync"

	"github.com/percolite/percolite/sql/value"
)

// spareBytes is the largest buffer that passes from one statement to another.
const spareBytes = 1 << 20

// spares holds buffers that are too large for an idle operator to keep, so that
// a statement of a few thousand rows does not grow its own at each run.
type spares[T any] struct {
	pool sync.Pool
	size int // of an element
}

var (
	spareKeys    = spares[byte]{size: 1}
	spareValues  = spares[value.Value]{size: valueSize}
	spareEntries = spares[sortEntry]{size: sortEntrySize}
)

// grown is like the function of that name.
func (p *spares[T]) grown(s []T, n int) []T {
	wanted := len(s) + n
	if wanted > cap(s) && 2*wanted*p.size > retainedBytes && wanted*p.size <= spareBytes {
		if spare, ok := p.pool.Get().(*[]T); ok && cap(*spare) >= wanted {
			return append(*spare, s...)
		}
	}
	return grown(s, n)
}

// recycled is like the function of that name. Nothing may point into s any more.
func (p *spares[T]) recycled(s []T) []T {
	if bytes := cap(s) * p.size; bytes > retainedBytes && bytes <= spareBytes {
		clear(s)
		p.pool.Put(new(s[:0]))
	}
	return recycled(s, p.size)
}
