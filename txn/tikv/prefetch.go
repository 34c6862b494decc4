package tikv

import (
	"maps"

	"golang.org/x/sync/errgroup"

	"github.com/percolite/percolite/txn"
)

const (
	// A statement keeps at most about this many values and pages from reading ahead.
	maxFetched, maxFetchedPages = 1 << 15, 1 << 10
	// prefetchedPage is how much is read of each span, and scansAtOnce how many are read in parallel.
	prefetchedPage, scansAtOnce = 32, 64
)

type readKey struct {
	key string
	ts  uint64
}

type pageKey struct {
	start, end string
	reverse    bool
	ts         uint64
}

func (t *transaction) Prefetch(p txn.Prefetch) error {
	ts, err := t.readTS(p.Read.Intent)
	if err != nil {
		return err
	}
	keys := make([]string, len(p.Keys))
	for i, key := range p.Keys {
		keys[i] = string(key)
	}
	if err := t.fetchKeys(keys, ts); err != nil {
		return err
	}
	found, err := t.fetchPages(p.Spans, p.Reverse, ts)
	if err != nil || p.LeadsTo == nil {
		return err
	}
	for i, key := range keys {
		if value, _ := t.inHand(key, ts); value != nil {
			found = append(found, entry{p.Keys[i], value})
		}
	}
	return t.fetchTargets(found, p.LeadsTo, ts)
}

// fetchTargets fetches the keys that entries lead to.
func (t *transaction) fetchTargets(entries []entry, leadsTo txn.LeadsTo, ts uint64) error {
	keys := make([]string, len(entries))
	for i, e := range entries {
		key, err := leadsTo(nil, e.key, e.value)
		if err != nil {
			return err
		}
		keys[i] = string(key)
	}
	return t.fetchKeys(keys, ts)
}

func (t *transaction) fetchKeys(keys []string, ts uint64) error {
	missing := 0
	for _, key := range keys {
		if _, found := t.inHand(key, ts); !found {
			missing++
		}
	}
	if missing == 0 {
		return nil
	}
	values, err := t.getAll(keys, ts)
	s := &t.statement
	if s.fetched == nil || len(s.fetched)+missing > maxFetched {
		s.fetched = map[readKey][]byte{}
	}
	for key, value := range values {
		s.fetched[readKey{key, ts}] = value
	}
	return err
}

// fetchPages keeps the first entries of each span for its iterator, and returns them all.
func (t *transaction) fetchPages(spans []txn.Span, reverse bool, ts uint64) (all []entry, err error) {
	s := &t.statement
	if len(s.pages)+len(spans) > maxFetchedPages {
		clear(s.pages)
	}
	pages := map[pageKey]*[]entry{}
	var scans errgroup.Group
	scans.SetLimit(scansAtOnce)
	for _, span := range spans {
		key := pageKey{string(span.Start), string(span.End), reverse, ts}
		if pages[key] != nil || s.pages[key] != nil {
			continue
		}
		page := new([]entry)
		pages[key] = page
		scans.Go(func() (err error) {
			*page, err = t.store.scan(s.ctx, ts, span, reverse, prefetchedPage)
			return err
		})
	}
	if err := scans.Wait(); err != nil {
		return nil, err
	}
	for _, page := range pages {
		all = append(all, *page...)
	}
	if s.pages == nil {
		s.pages = pages
	} else {
		maps.Copy(s.pages, pages)
	}
	return all, nil
}
