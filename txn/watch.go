package txn

import (
	"github.com/percolite/percolite/kv"
	"github.com/percolite/percolite/kv/span"
)

// A Watcher is a Txn whose store hears of every commit, and so can tell that what an earlier
// transaction scanned is what this one would. It must have no writes, and lock nothing that it reads.
type Watcher interface {
	// ScanWatched is a plain forward Scan, whose entries can be kept for other transactions.
	ScanWatched(span Span) (WatchedIterator, error)
	// Sees reports whether a scan of the watch's span would yield just what the watched one did.
	Sees(w *Watch) (bool, error)
}

// A WatchedIterator is an Iterator that can vouch for what it has yielded.
type WatchedIterator interface {
	Iterator
	// Keep closes the iterator, and returns a watch on the keys from its start through its present
	// one or, if it has ended, on all. It returns nil if they were not the newest, or cannot be watched.
	Keep() *Watch
}

// A Watch stands for the entries of a span until one of them changes. It is safe for concurrent use.
type Watch struct {
	span  span.Span
	watch *kv.Watch
	// newest is the timestamp of the last commit in the span. An older snapshot sees other entries.
	newest uint64
}

// Ended reports whether the watch is of no more use to any transaction.
func (w *Watch) Ended() bool { return w.watch.Ended() }

// End releases the watch, which costs every writer a little while it stands.
func (w *Watch) End() { w.watch.End() }

func (t *transaction) Sees(w *Watch) (bool, error) {
	readTS := t.ReadTS(Plain)
	if w.Ended() || readTS < w.newest {
		return false, nil
	}
	// A commit that the snapshot includes may still lie in locks. To resolve them ends the watch.
	for rest := w.span; !rest.Empty(); {
		resolved, _, err := t.store.resolveAhead(rest, false, readTS)
		if err != nil {
			return false, err
		}
		rest = rest.Past(resolved, false)
	}
	return !w.Ended(), t.usable()
}

type watchedIterator struct {
	scan storeScan
	// kept has no kv.Watch once that has been handed over or ended.
	kept      Watch
	exhausted bool
	err       error
}

func (t *transaction) ScanWatched(sp Span) (WatchedIterator, error) {
	if err := t.usable(); err != nil {
		return nil, err
	}
	all := span.Span(sp).Clone()
	return &watchedIterator{
		scan: storeScan{txn: t, rest: all, readTS: t.ReadTS(Plain)},
		kept: Watch{span: all, watch: t.store.kv.Watch(all)},
	}, nil
}

func (it *watchedIterator) Next() bool {
	for !it.scan.scanner.Next() {
		it.endSegment()
		it.err = it.scan.scanner.Err()
		if it.err == nil && !it.scan.rest.Empty() {
			it.err = it.scan.openSegment()
		} else {
			it.exhausted = true
		}
		if it.err != nil || it.exhausted {
			return false
		}
	}
	return true
}

func (it *watchedIterator) endSegment() {
	scanner := &it.scan.scanner
	it.kept.newest = max(it.kept.newest, scanner.Newest())
	if scanner.PassedNewer() {
		it.endWatch()
	}
	scanner.Close()
}

func (it *watchedIterator) endWatch() {
	if it.kept.watch != nil {
		it.kept.watch.End()
		it.kept.watch = nil
	}
}

func (it *watchedIterator) Key() []byte   { return it.scan.scanner.Key() }
func (it *watchedIterator) Value() []byte { return it.scan.scanner.Value() }
func (it *watchedIterator) Err() error    { return it.err }

func (it *watchedIterator) Keep() *Watch {
	defer it.Close()
	if !it.exhausted {
		it.kept.span.End = span.After(it.Key())
	}
	it.endSegment()
	kept := it.kept
	if kept.watch == nil || kept.Ended() || it.err != nil {
		return nil
	}
	it.kept.watch = nil
	kept.watch.Shorten(kept.span.End)
	return &kept
}

func (it *watchedIterator) Close() {
	it.scan.scanner.Close()
	it.endWatch()
}
