package kv

import (
	"bytes"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/percolite/percolite/kv/invariants"
	"github.com/percolite/percolite/kv/span"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func testOptions(disk vfs.FS, dir string) Options {
	return Options{Dir: dir, FS: disk, Clock: time.Now, Logger: slog.New(slog.DiscardHandler), CacheSize: 8 << 20}
}

func openStore(t *testing.T, opts Options) *Store {
	s := must(Open(opts))
	t.Cleanup(func() { must(0, s.Close()) })
	return s
}

func commit(s *Store, mutations ...Mutation) uint64 {
	return must(s.CommitOnePhase(OnePhaseRequest{StartTS: must(s.Timestamp()), Mutations: mutations, Ordered: func() {}}))
}

func TestOpenRefusesDirectories(t *testing.T) {
	cases := []struct{ file, content, want string }{
		{"notes.txt", "mine", "is not a Percolite data directory"},
		{formatFile, "something else", "is not that of a Percolite data directory"},
		{formatFile, fmt.Sprintf(formatLine, formatVersion+1), "is newer than this server's"},
	}
	for _, c := range cases {
		dir := t.TempDir()
		must(0, os.WriteFile(filepath.Join(dir, c.file), []byte(c.content), 0o600))
		_, err := Open(testOptions(vfs.Default, dir))
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v, want one line with %q", err, c.want)
		}
		if entries := must(os.ReadDir(dir)); len(entries) != 1 {
			t.Errorf("the refused directory now has %v", entries)
		}
	}
}

func TestDirectoryIsPrivateAndHasOneUser(t *testing.T) {
	dir := t.TempDir()
	must(0, os.Chmod(dir, 0o755))
	openStore(t, testOptions(vfs.Default, dir))
	if mode := must(os.Stat(dir)).Mode().Perm(); mode != privateMode {
		t.Errorf("the mode is %o", mode)
	}
	if _, err := Open(testOptions(vfs.Default, dir+"/.")); err == nil || !strings.Contains(err.Error(), "another server") {
		t.Errorf("a second Open gave %v", err)
	}
}

func TestCacheAgreesWithPebbleWhileEvicting(t *testing.T) {
	s, rng := openStore(t, testOptions(vfs.NewMem(), "data")), rand.New(rand.NewPCG(1, 2))
	s.cache = newVersionCache(4 * cacheShards * segmentCost)
	for range 12_000 {
		key := fmt.Append(nil, rng.IntN(1+rng.IntN(8000)))
		switch rng.IntN(8) {
		case 0:
			commit(s, Mutation{Key: key})
		case 1, 2, 3:
			commit(s, Mutation{key, bytes.Repeat([]byte{byte(rng.Int())}, 1+rng.IntN(maxCachedEntry+500))})
		}
		got, want := must(s.Get(key, Latest, nil)), must(s.read(key, Latest, nil))
		if got.CommitTS != want.CommitTS || !bytes.Equal(got.Value, want.Value) {
			t.Fatalf("key %s: the cache has the commit at %d, and Pebble %d", key, got.CommitTS, want.CommitTS)
		}
	}
	if shard := &s.cache.shards[0]; shard.front == 0 || len(shard.segments) > s.cache.maxSegments {
		t.Errorf("a shard has %d segments, and has dropped %d", len(shard.segments), shard.front/segmentSize)
	}
}

func TestLoadedKeysAreNoLongerAbsent(t *testing.T) {
	s := openStore(t, testOptions(vfs.NewMem(), "data"))
	s.cache = newVersionCache(2 * cacheShards * segmentCost)
	for round := range 40 {
		key := func(i int) []byte { return fmt.Appendf(nil, "%02d-%0200d", round, i) }
		loader := s.NewLoader(span.Span{Start: key(0), End: key(500)})
		for i := range 500 {
			must(s.Get(key(i), Latest, nil))
			must(0, loader.Add(key(i), []byte("loaded")))
		}
		must(0, loader.Finish())
		for i := range 500 {
			if v := must(s.Get(key(i), Latest, nil)); string(v.Value) != "loaded" {
				t.Fatalf("round %d: key %d has %q", round, i, v.Value)
			}
		}
	}
}

// firstKey returns the first key of a scan, and how many moves Pebble made to find it.
func firstKey(s *Store, reverse bool, readTS uint64) (key string, moves int) {
	var sc Scanner
	must(0, sc.Open(s, span.Span{Start: []byte("a"), End: []byte("z")}, reverse, readTS))
	defer sc.Close()
	sc.cursor.iter.ResetStats()
	sc.Next()
	stats := sc.cursor.iter.Stats()
	return string(sc.Key()), stats.ForwardStepCount[0] + stats.ReverseStepCount[0] + stats.ForwardSeekCount[0] +
		stats.ReverseSeekCount[0]
}

func TestQueueHeadStaysCheap(t *testing.T) {
	length := 5000
	if invariants.Enabled {
		length = 300 // each jump is then checked key by key
	}
	for _, reverse := range []bool{false, true} {
		s := openStore(t, testOptions(vfs.NewMem(), "data"))
		s.ranges = newRangeCache(0)
		job := func(i int) []byte {
			if reverse {
				i = length - i
			}
			return fmt.Appendf(nil, "job%05d", i)
		}
		var full uint64
		for i := range length {
			full = commit(s, Mutation{job(i), []byte("v")})
		}
		for i := range length - 1 {
			if key, moves := firstKey(s, reverse, s.Watermark()); key != string(job(i)) || moves > 3*minDeadRun {
				t.Fatalf("reverse %v: found %s in %d moves, want %s", reverse, key, moves, job(i))
			}
			commit(s, Mutation{Key: job(i)})
		}
		commit(s, Mutation{job(length / 5), []byte("again")})
		if key, _ := firstKey(s, reverse, s.Watermark()); key != string(job(length/5)) {
			t.Errorf("reverse %v: found %s, not the job that was put back", reverse, key)
		}
		if key, _ := firstKey(s, reverse, full); key != string(job(0)) {
			t.Errorf("reverse %v: an old snapshot found %s", reverse, key)
		}
	}
}

func TestVersionsDoNotSlowAScan(t *testing.T) {
	s := openStore(t, testOptions(vfs.NewMem(), "data"))
	var stamps []uint64
	for range 1000 {
		stamps = append(stamps, commit(s, Mutation{[]byte("key"), []byte("v")}))
	}
	for _, reverse := range []bool{false, true} {
		for _, ts := range []uint64{stamps[0], stamps[500], stamps[999]} {
			if key, moves := firstKey(s, reverse, ts); key != "key" || moves > 2*stepsBeforeSeek {
				t.Errorf("reverse %v at %d: found %q in %d moves", reverse, ts, key, moves)
			}
		}
	}
}
