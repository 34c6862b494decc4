package kv

import "runtime"

// A long search, whose caller has work to do for each entry, reads ahead on another core.
// The caller's watch covers all the time since the search was opened, so it may be moved early.

const (
	readAheadAfter = 2048 // entries
	aheadPageSize  = 256 << 10
	aheadPages     = 3
)

// helpers bounds the goroutines that share the work of one caller, so that a busy server starts none.
type helpers chan struct{}

func newHelpers() helpers { return make(helpers, max(runtime.GOMAXPROCS(0)/2, 1)) }

// Help runs work on another goroutine, unless enough are helping already. It reports whether it does.
func (s *Store) Help(work func()) bool {
	select {
	case s.helpers <- struct{}{}:
		go func() {
			defer func() { <-s.helpers }()
			work()
		}()
		return true
	default:
		return false
	}
}

// A readAhead is the caller's end of a scan that a helper moves.
type readAhead struct {
	// filled is closed when the helper has stopped. Until then source is the helper's.
	filled, empty chan *aheadPage
	source        Scanner
	page          *aheadPage
	next          int // in page.entries
}

type aheadPage struct {
	data    []byte
	entries []aheadEntry
}

// An aheadEntry has places in the page's data, and what Newest is after it.
type aheadEntry struct {
	key, value, end int
	newest          uint64
}

// startAhead hands the scan to a helper, or tries again later.
func (sc *Scanner) startAhead() {
	a := &readAhead{
		filled: make(chan *aheadPage, aheadPages), empty: make(chan *aheadPage, aheadPages),
		source: *sc, page: &aheadPage{},
	}
	for range aheadPages - 1 {
		a.empty <- &aheadPage{}
	}
	if sc.store.Help(a.fill) {
		sc.ahead, sc.cursor, sc.page = a, nil, nil
	} else {
		sc.untilAhead = readAheadAfter
	}
}

func (a *readAhead) fill() {
	defer close(a.filled)
	for p := range a.empty {
		if p.data == nil || cap(p.data) > 2*aheadPageSize {
			p.data = make([]byte, 0, aheadPageSize+defaultMaxShortValue)
		}
		p.data, p.entries = p.data[:0], p.entries[:0]
		for len(p.data) < aheadPageSize && a.source.Next() {
			e := aheadEntry{key: len(p.data), value: len(p.data) + len(a.source.key), newest: a.source.newest}
			p.data = append(append(p.data, a.source.key...), a.source.value...)
			e.end = len(p.data)
			p.entries = append(p.entries, e)
		}
		isLast := len(p.data) < aheadPageSize
		a.filled <- p
		if isLast {
			return
		}
	}
}

func (sc *Scanner) nextAhead() bool {
	a := sc.ahead
	for a.next == len(a.page.entries) {
		p, more := <-a.filled
		if !more {
			sc.newest, sc.err = a.source.newest, a.source.err
			return false
		}
		a.empty <- a.page
		a.page, a.next = p, 0
	}
	e := a.page.entries[a.next]
	a.next++
	sc.key, sc.value, sc.newest = a.page.data[e.key:e.value:e.value], a.page.data[e.value:e.end:e.end], e.newest
	return true
}

// stop waits for the helper, and closes its scan.
func (a *readAhead) stop() {
	close(a.empty)
	for range a.empty {
		continue // a page that is taken here is not filled
	}
	for range a.filled {
		continue
	}
	a.source.Close()
}
