package kv

import (
	"bytes"

	"github.com/percolite/percolite/kv/invariants"
	"github.com/percolite/percolite/kv/span"
)

// stepsBeforeSeek is how many versions of a key a scan steps over before it seeks
// past the rest, so that a pile of versions costs no more than a few.
const stepsBeforeSeek = 6

// A Scanner yields the keys of a span that have a value at one timestamp. The zero
// Scanner is closed, and one that is closed can be opened again.
type Scanner struct {
	store   *Store // nil once closed
	page    *scanPage
	cursor  *cursor // nil while the scan reads the range cache
	span    span.Span
	reverse bool
	readTS  uint64

	// The next move is a seek to edge, if seek is set: to the first key at or above
	// it or, in reverse, to the last below it.
	seek bool
	edge []byte
	run  deadRun

	// untilAhead, unless zero, counts down the entries before a helper takes over. ahead is then set.
	untilAhead int
	ahead      *readAhead

	key, value  []byte
	newest      uint64
	passedNewer bool
	err         error
	previous    []byte // only for checkYield
}

// Open starts a scan of sp, whose memory must not change until Close.
func (sc *Scanner) Open(s *Store, sp span.Span, reverse bool, readTS uint64) error {
	return sc.open(s, sp, reverse, readTS, readTS != Latest)
}

// OpenSearch is Open at Latest for a caller that learns of each commit that comes meanwhile. Such
// a scan need not be of one moment, so it uses the range cache, and reads ahead once it has proved long.
func (sc *Scanner) OpenSearch(s *Store, sp span.Span, reverse bool) error {
	err := sc.open(s, sp, reverse, Latest, true)
	sc.untilAhead = readAheadAfter
	return err
}

func (sc *Scanner) open(s *Store, sp span.Span, reverse bool, readTS uint64, cached bool) (err error) {
	*sc = Scanner{store: s, page: s.scanPages.Get().(*scanPage), span: sp, reverse: reverse, readTS: readTS}
	edge := sp.Start
	if reverse {
		edge = sp.End
	}
	edge, _ = sc.pastDeadSpans(edge)
	sc.seekTo(edge)
	if reverse || !cached {
		err = sc.openCursor()
	} else {
		err = sc.turnPage()
	}
	if err != nil {
		sc.Close()
	}
	return err
}

func (sc *Scanner) openCursor() (err error) {
	sc.cursor, err = sc.store.spanCursor(writeColumn, sc.span.Start, sc.span.End)
	return sc.store.afterRead(sc.readTS, err)
}

// Close ends the scan. A second call does nothing.
func (sc *Scanner) Close() {
	if sc.store == nil {
		return
	}
	if sc.ahead != nil {
		sc.ahead.stop()
		sc.store, sc.ahead = nil, nil
		return
	}
	if sc.cursor != nil {
		sc.endRecording(false)
		sc.cursor.close()
	}
	sc.page.end, sc.page.recording = nil, false
	sc.store.scanPages.Put(sc.page)
	sc.store, sc.page, sc.cursor = nil, nil, nil
}

// Key returns the current key, which is valid until the next move.
func (sc *Scanner) Key() []byte { return sc.key }

// Value returns the current value, which is valid until the next move.
func (sc *Scanner) Value() []byte { return sc.value }

// Err returns the error that ended the scan, if one did.
func (sc *Scanner) Err() error { return blame(sc.span.Start, sc.err) }

// Newest returns the timestamp of the newest commit that the scan has seen so far.
func (sc *Scanner) Newest() uint64 { return sc.newest }

// PassedNewer reports whether a forward scan has passed over a commit after its timestamp.
func (sc *Scanner) PassedNewer() bool { return sc.passedNewer }

// Next moves to the first or the following key. After false, check Err and Close.
func (sc *Scanner) Next() bool {
	if sc.store == nil {
		return false
	}
	if sc.untilAhead > 0 {
		sc.untilAhead--
		if sc.untilAhead == 0 {
			sc.startAhead()
		}
	}
	if sc.ahead != nil {
		return sc.nextAhead()
	}
	for {
		var w writeRecord
		var ok bool
		switch {
		case sc.cursor == nil:
			w, ok = sc.nextCached()
		case sc.reverse:
			w, ok = sc.previousVersion()
		default:
			w, ok = sc.nextVersion()
		}
		sc.newest = max(sc.newest, w.commitTS)
		switch {
		case !ok || sc.err != nil:
			if sc.err == nil && sc.cursor != nil {
				sc.err = sc.cursor.iter.Error()
				sc.endRecording(sc.err == nil)
			}
			sc.endDeadRun()
			return false
		case w.op == opDelete:
			sc.passDeadKey()
		default:
			if invariants.Enabled {
				sc.checkYield()
			}
			sc.endDeadRun()
			sc.value = w.value
			if w.op.hasData() {
				sc.readData(w)
			}
			return sc.err == nil
		}
	}
}

func (sc *Scanner) seekTo(edge []byte) {
	sc.endRecording(false)
	sc.seek, sc.edge = true, edge
	sc.run.edge, sc.run.count = edge, 0
}

// nextVersion moves to the version that readTS sees of the next key that has one.
func (sc *Scanner) nextVersion() (w writeRecord, ok bool) {
	c := sc.cursor
	if sc.seek {
		sc.seek = false
		ok = c.iter.SeekGE(c.encode(writeColumn, sc.edge, 0))
	} else {
		ok = c.iter.NextPrefix()
	}
	for steps := 1; ok; steps++ {
		key, commitTS := c.version()
		if commitTS <= sc.readTS {
			sc.key = key
			if w, sc.err = c.write(); sc.page.recording && sc.err == nil {
				sc.record(w)
			}
			return w, true
		}
		sc.passedNewer = true
		sc.endRecording(false)
		if steps%stepsBeforeSeek == 0 {
			ok = c.iter.SeekGE(c.encode(writeColumn, key, sc.readTS))
		} else {
			ok = c.iter.Next()
		}
	}
	return w, false
}

// previousVersion is nextVersion in reverse. That way a key's versions come oldest
// first, so the iterator rests one key ahead, and the scanner yields copies.
func (sc *Scanner) previousVersion() (w writeRecord, found bool) {
	c := sc.cursor
	if sc.seek {
		sc.seek = false
		c.iter.SeekLT(c.encode(writeColumn, sc.edge, 0))
	}
	for !found && c.iter.Valid() {
		key, _ := splitKey(c.iter.Key())
		c.key = append(c.key[:0], key...)
		sc.key = c.key
		w, found = sc.climbVersions()
	}
	return w, found
}

// climbVersions goes from the oldest version of the current key to the key before
// it, and returns the version that readTS sees.
func (sc *Scanner) climbVersions() (w writeRecord, found bool) {
	c := sc.cursor
	for steps := 1; ; steps++ {
		key, commitTS := c.version()
		if !bytes.Equal(key, sc.key) {
			return w, found
		}
		if commitTS > sc.readTS {
			break
		}
		if steps == stepsBeforeSeek && !sc.seekVersion() {
			return w, false
		}
		w, sc.err = c.write()
		c.value = append(c.value[:0], w.value...)
		w.value, found = c.value, true
		if sc.err != nil || steps == stepsBeforeSeek {
			break
		}
		if !c.iter.Prev() {
			return w, c.iter.Error() == nil
		}
	}
	c.iter.SeekLT(c.encode(writeColumn, sc.key, 0))
	return w, found
}

// seekVersion moves to the version that readTS sees of the current key, which has one.
func (sc *Scanner) seekVersion() bool {
	c := sc.cursor
	for ok := c.iter.SeekGE(c.encode(writeColumn, sc.key, sc.readTS)); ok; ok = c.iter.Next() {
		if _, commitTS := c.version(); commitTS <= sc.readTS {
			return true
		}
	}
	return false
}

// readData fetches a long value from the data column.
func (sc *Scanner) readData(w writeRecord) {
	s := sc.store
	data, err := s.pointCursor()
	if err != nil {
		sc.err = err
		return
	}
	defer data.close()
	value, err := data.valueOf(sc.key, w)
	sc.cursor.value = append(sc.cursor.value[:0], value...)
	sc.value, sc.err = sc.cursor.value, s.afterRead(sc.readTS, err)
}
