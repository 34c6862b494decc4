package query

import (
	"slices"
	"sort"

	"github.com/percolite/percolite/executor/spill"
	"github.com/percolite/percolite/sql/value"
)

// rowPageSize is the memory of the rows that go to disk, and come back, together.
const rowPageSize = 32 << 10

// A rowList holds rows of one width, which it numbers from 0 and gives back in any order.
// A full page stays in memory if the quota has room for it, and otherwise goes to a file.
// Reading is fast from a few places that each move steadily.
type rowList struct {
	runtime *Runtime
	// width is not 0. places is how many pages are kept once they have been read back.
	width, places int

	count int
	// pages are full, and the rows of tail follow theirs.
	pages []rowPage
	tail  rowPage
	// loaded has copies of pages in the file, the most recently used first.
	loaded []rowPage
	file   *spillFile
	memory charge
	// err is the first failure to read. The rows that it hides are all NULL.
	err error
}

// A rowPage has the rows from first up to end: in values or, if that is nil, in the file.
type rowPage struct {
	first, end int
	values     []value.Value
	size       int
	stored     spill.Extent
}

func (p *rowPage) has(row int) bool { return p.first <= row && row < p.end }

// add copies a row.
func (l *rowList) add(row []value.Value) error {
	l.count++
	l.tail.values = append(grown(l.tail.values, l.width), row...)
	l.tail.end = l.count
	l.tail.size += memorySize(row)
	if l.tail.size < rowPageSize {
		return nil
	}
	page := l.tail
	l.tail = rowPage{first: l.count, end: l.count, values: make([]value.Value, 0, len(page.values))}
	if !l.memory.try(l.runtime.Memory, page.size, hashShare) {
		if err := l.store(&page); err != nil {
			return err
		}
	}
	l.pages = append(l.pages, page)
	return nil
}

// store writes a page as one record.
func (l *rowList) store(page *rowPage) (err error) {
	if l.file == nil {
		if l.file, err = l.runtime.newSpillFile(); err != nil {
			return err
		}
	}
	start := l.file.Size()
	err = l.file.writeRow(nil, page.values)
	page.values, page.size, page.stored = nil, 0, spill.Extent{Start: start, End: l.file.Size()}
	return err
}

// row returns a row that has not been dropped, which is valid until reset. The caller must then check err.
func (l *rowList) row(i int) []value.Value {
	page := &l.tail
	if !page.has(i) {
		page = &l.pages[sort.Search(len(l.pages), func(p int) bool { return l.pages[p].end > i })]
	}
	if page.values == nil {
		page = l.load(*page)
		if page == nil {
			return make([]value.Value, l.width)
		}
	}
	return page.values[(i-page.first)*l.width:][:l.width]
}

// load returns nil if it fails.
func (l *rowList) load(page rowPage) *rowPage {
	at := slices.IndexFunc(l.loaded, func(p rowPage) bool { return p.first == page.first })
	if at >= 0 {
		page = l.loaded[at]
	} else {
		if l.err == nil {
			page.values, l.err = l.read(page)
		}
		if l.err != nil {
			return nil
		}
		if len(l.loaded) < l.places {
			l.loaded = append(l.loaded, page)
		}
		at = len(l.loaded) - 1
	}
	copy(l.loaded[1:], l.loaded[:at])
	l.loaded[0] = page
	return &l.loaded[0]
}

func (l *rowList) read(page rowPage) ([]value.Value, error) {
	reader, err := l.file.open(page.stored)
	if err != nil {
		return nil, err
	}
	reader.row = make([]value.Value, 0, (page.end-page.first)*l.width)
	_, err = reader.next()
	return reader.row, err
}

// dropBefore lets go of the pages that end before a row.
func (l *rowList) dropBefore(row int) {
	for len(l.pages) > 0 && l.pages[0].end <= row {
		l.memory.giveBack(l.pages[0].size)
		l.pages[0] = rowPage{}
		l.pages = l.pages[1:]
	}
}

func (l *rowList) reset() {
	l.memory.release()
	l.file.close()
	tail := rowPage{values: recycled(l.tail.values, valueSize)}
	*l = rowList{runtime: l.runtime, width: l.width, places: l.places, tail: tail}
}
