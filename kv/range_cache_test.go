package kv

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/percolite/percolite/kv/invariants"
	"github.com/percolite/percolite/kv/span"
)

func numbered(i int) []byte { return fmt.Appendf(nil, "%04d", i) }

func numberedSpan(from, to int) span.Span { return span.Span{Start: numbered(from), End: numbered(to)} }

// scanned lists up to limit entries in key order. It calls between after each, and reports whether it needed Pebble.
func scanned(
	s *Store, sp span.Span, reverse bool, readTS uint64, limit int, between func(),
) (entries []string, missed bool) {
	var sc Scanner
	if readTS == Latest && !reverse {
		must(0, sc.OpenSearch(s, sp, false))
	} else {
		must(0, sc.Open(s, sp, reverse, readTS))
	}
	defer sc.Close()
	for len(entries) != limit && sc.Next() {
		entries = append(entries, fmt.Sprintf("%s=%s", sc.Key(), sc.Value()))
		between()
	}
	must(0, sc.Err())
	if reverse {
		slices.Reverse(entries)
	}
	return entries, sc.cursor != nil
}

// checkScan compares a random scan with one in reverse, which never uses the cache.
func checkScan(t *testing.T, s *Store, rng *rand.Rand, readTS uint64, between func()) (missed bool) {
	from, limit := rng.IntN(600), 1+rng.IntN(200)
	sp := numberedSpan(from, from+1+rng.IntN(80))
	got, missed := scanned(s, sp, false, readTS, limit, between)
	want, _ := scanned(s, sp, true, readTS, -1, func() {})
	if want = want[:min(limit, len(want))]; !slices.Equal(got, want) {
		t.Errorf("from %d at %d:\n got %.20q\nwant %.20q", from, readTS, got, want)
	}
	return missed
}

func writeAtRandom(s *Store, rng *rand.Rand, key []byte) uint64 {
	size := 1 + rng.IntN(200)
	switch n := rng.IntN(200); {
	case n < 40:
		return commit(s, Mutation{Key: key})
	case n == 40:
		size = pageSize - 100 + rng.IntN(200)
	}
	return commit(s, Mutation{key, bytes.Repeat([]byte{'a' + byte(rng.IntN(26))}, size)})
}

func TestRangeCacheAgreesWithPebble(t *testing.T) {
	rounds := 4000
	if invariants.Enabled {
		rounds = 500 // Pebble's own checks grow with the versions that pile up
	}
	for _, limit := range []int64{10 * pageSize, 1000 * pageSize} {
		s, rng := openStore(t, testOptions(vfs.NewMem(), "data")), rand.New(rand.NewPCG(3, 4))
		s.ranges = newRangeCache(limit)
		stamps, hits := []uint64{s.Watermark()}, 0
		write := func() { stamps = append(stamps, writeAtRandom(s, rng, numbered(rng.IntN(680)))) }
		for i := 0; i < rounds && !t.Failed(); i++ {
			write()
			switch from := rng.IntN(600); rng.IntN(200) {
			case 0:
				reload(s, from, from+rng.IntN(40))
			case 1:
				for n := range 2 * minDeadRun {
					commit(s, Mutation{Key: numbered(from + n)})
				}
			}
			readTS := s.Watermark()
			if rng.IntN(8) == 0 {
				readTS = stamps[max(len(stamps)-1-rng.IntN(50), 0)]
			}
			if !checkScan(t, s, rng, readTS, func() {
				if rng.IntN(200) == 0 {
					write()
				}
			}) {
				hits++
			}
			if i%4 == 0 {
				checkScan(t, s, rng, Latest, func() {})
			}
		}
		if size := s.ranges.size.Load(); hits < rounds/40 || size > limit {
			t.Errorf("%d scans were answered by a cache of %d bytes, whose limit is %d", hits, size, limit)
		}
	}
}

// reload removes a span whole, lets a scan cache that, and loads new entries into it.
func reload(s *Store, from, to int) {
	var removed span.Set
	removed.Add(numberedSpan(from, to))
	must(0, s.RemoveSpans(&removed))
	scanned(s, numberedSpan(0, 700), false, s.Watermark(), -1, func() {})
	loader := s.NewLoader(numberedSpan(from, to))
	for i := from; i < to; i++ {
		must(0, loader.Add(numbered(i), []byte("loaded")))
	}
	must(0, loader.Finish())
}

func TestRangeCacheFollowsConcurrentWriters(t *testing.T) {
	s := openStore(t, testOptions(vfs.NewMem(), "data"))
	const workers = 4
	var running sync.WaitGroup
	for worker := range workers {
		running.Go(func() {
			rng := rand.New(rand.NewPCG(5, uint64(worker)))
			for i := 0; i < 1000 && !t.Failed(); i++ {
				writeAtRandom(s, rng, numbered(rng.IntN(170)*workers+worker))
				checkScan(t, s, rng, s.Watermark(), func() {})
			}
		})
	}
	running.Wait()
}
